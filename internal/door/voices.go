package door

import (
	"slices"
	"strings"
)

// Objection starts what a hook says of a last message that the guard stopped.
const Objection = "Handrail objects to the last message."

// Voices splits a prompt into what the person wrote and what the host put there.
func Voices(prompt string) (own, other string) {
	prompt = strings.TrimSpace(prompt)
	own, files, _ := strings.Cut(prompt, geminiFiles)
	at, attachments := 0, -1
	for line := range strings.Lines(own) {
		opening := strings.TrimSpace(line)
		if relayed(opening) {
			return "", prompt // any words around it are the host's
		}
		if attachments < 0 && attached(TagOf(opening)) {
			attachments = at
		}
		at += len(line)
	}
	if attachments >= 0 {
		// The content may hold a closing tag of its own, so it ends at the last one.
		end := attachmentsEnd(own, attachments)
		own, other = own[:attachments]+own[end:], own[attachments:end]
	}
	return strings.TrimSpace(own), other + files
}

// geminiFiles comes before the content of the files that a prompt mentions.
const geminiFiles = "--- Content from referenced files ---"

// TagOf returns the name of the tag that opens a text, or "".
func TagOf(text string) string {
	name, ok := strings.CutPrefix(text, "<")
	if end := strings.IndexAny(name, "> \n"); ok && end > 0 {
		return strings.ReplaceAll(name[:end], "_", "-")
	}
	return ""
}

// relayed reports whether a line marks a prompt that another agent, a task or a hook sent.
// Gemini hands even the hook's objection to an answer back as the next prompt.
func relayed(line string) bool {
	opens := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	return slices.ContainsFunc([]string{Objection, "[SYSTEM NOTIFICATION", "<channel source="}, opens) || slices.Contains([]string{
		"task-notification", "subagent-notification", "teammate-message", "cross-session-message", "agent-message",
		"hook-prompt", "scheduled-task", "github-webhook-activity", "local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr",
	}, TagOf(line))
}

// attached reports whether a tag marks what a host adds to the person's words.
func attached(tag string) bool {
	return slices.Contains([]string{"system-reminder", "hook-context", "untrusted-context", "ide-selection", "ide-opened-file", "ide-diagnostics"}, tag)
}

func attachmentsEnd(prompt string, start int) int {
	for rest := prompt[start:]; ; {
		at := strings.LastIndex(rest, "</")
		if at < 0 {
			return len(prompt)
		}
		const longestTag = 40
		if tag := TagOf("<" + rest[at+2:min(len(rest), at+longestTag)]); attached(tag) {
			return start + at + len("</>") + len(tag)
		}
		rest = rest[:at]
	}
}
