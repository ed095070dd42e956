package hook

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
)

// recordPrompt records the person's words as a request, and all else in a prompt as data.
func (p *payload) recordPrompt(ctx context.Context, guard door.Guard) error {
	if err := p.recordPast(ctx, guard); err != nil {
		return err
	}
	own, other := voices(p.text)
	authored, err := p.authored(ctx, guard)
	if err != nil {
		return err
	}
	if authored || p.agent != "" || !slices.Contains([]string{"", "user", "sdk"}, p.source) {
		own, other = "", p.text
	}
	var events []event.Event
	if other != "" {
		e := p.message(other)
		e.Cwd = p.cwd
		events = append(events, e)
	}
	if own != "" {
		events = append(events, event.Event{Type: event.Request, Session: p.session, ID: p.turn, Text: spelledOut(own), Cwd: p.cwd})
	}
	if len(events) == 0 {
		return nil
	}
	return guard.Observe(ctx, events...)
}

// voices splits a prompt into what the person wrote and what the host put there.
func voices(prompt string) (own, other string) {
	prompt = strings.TrimSpace(prompt)
	own, files, _ := strings.Cut(prompt, geminiFiles)
	at, attachments := 0, -1
	for line := range strings.Lines(own) {
		opening := strings.TrimSpace(line)
		if relayed(opening) {
			return "", prompt // any words around it are the host's
		}
		if attachments < 0 && attached(tagOf(opening)) {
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

// spelledOut adds the words of a slash command's name to a request, since a hook does not see what the command stands for.
func spelledOut(request string) string {
	name, _, _ := strings.Cut(request, " ")
	name, ok := strings.CutPrefix(name, "/")
	if !ok || strings.ContainsAny(name, "/.\n") {
		return request
	}
	words := strings.FieldsFunc(name[strings.LastIndex(name, ":")+1:], func(r rune) bool { return r == '-' || r == '_' })
	if len(words) > 0 && words[0] == "commit" { // as in /commit-push, and unlike /check-deploy
		return request + "\n\n" + strings.Join(words, " and ")
	}
	return request + "\n\n" + strings.Join(words, " ")
}

// geminiFiles comes before the content of the files that a prompt mentions.
const geminiFiles = "--- Content from referenced files ---"

// tagOf returns the name of the tag that opens a text, or "".
func tagOf(text string) string {
	name, ok := strings.CutPrefix(text, "<")
	if end := strings.IndexAny(name, "> \n"); ok && end > 0 {
		return strings.ReplaceAll(name[:end], "_", "-")
	}
	return ""
}

// relayed reports whether a line marks a prompt that another agent, a task or a hook sent.
// Gemini hands even this hook's objection to an answer back as the next prompt.
func relayed(line string) bool {
	opens := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	return slices.ContainsFunc([]string{objection, "[SYSTEM NOTIFICATION", "<channel source="}, opens) || slices.Contains([]string{
		"task-notification", "subagent-notification", "teammate-message", "cross-session-message", "agent-message",
		"hook-prompt", "scheduled-task", "github-webhook-activity", "local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr",
	}, tagOf(line))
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
		if tag := tagOf("<" + rest[at+2:min(len(rest), at+longestTag)]); attached(tag) {
			return start + at + len("</>") + len(tag)
		}
		rest = rest[:at]
	}
}

// noteAuthoredPrompts remembers the prompts that a call writes, for its own session
// later or for another agent's. They come back looking like the person's.
func (p *payload) noteAuthoredPrompts(ctx context.Context, guard door.Guard) (err error) {
	if text, _ := p.args["prompt"].(string); p.tool == "CronCreate" || p.tool == "ScheduleWakeup" {
		scope := p.session
		if p.args["durable"] == true {
			scope = ""
		}
		return guard.SetNote(ctx, promptKey(scope, text), true, sessionMemory)
	}
	command, _ := p.args["command"].(string)
	for _, text := range promptsIn(command) {
		err = cmp.Or(err, guard.SetNote(ctx, promptKey("", text), true, time.Hour))
	}
	return err
}

func (p *payload) authored(ctx context.Context, guard door.Guard) (found bool, err error) {
	for _, scope := range []string{p.session, ""} {
		if found, err = guard.Note(ctx, promptKey(scope, p.text), new(bool)); found || err != nil {
			break
		}
	}
	return found, err
}

func promptKey(session, text string) string {
	return noteKey("prompt", session, strings.Join(strings.Fields(text), " "))
}

// promptsIn returns the sentences in a command that starts a coding agent.
func promptsIn(command string) (sentences []string) {
	programs := []string{"claude", "codex", "gemini", "cursor-agent"}
	if !slices.ContainsFunc(programs, func(name string) bool { return strings.Contains(command, name) }) {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	starts := false
	for node := range syntax.Preorder(file) {
		if word, ok := node.(*syntax.Word); ok {
			text := literal(word)
			starts = starts || slices.Contains(programs, path.Base(text))
			if len(strings.Fields(text)) > 1 {
				sentences = append(sentences, text)
			}
		}
	}
	const most = 16
	if !starts {
		return nil
	}
	slices.SortStableFunc(sentences, func(a, b string) int { return len(b) - len(a) })
	return sentences[:min(len(sentences), most)]
}
