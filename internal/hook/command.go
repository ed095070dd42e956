package hook

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A Command is how an agent runs the hook.
type Command struct {
	Program string
	Flags   []string
}

// line returns the command for one event, in the shell that the agent runs hooks with.
func (c Command) line(agent Agent, event, system string) string {
	words := append([]string{c.Program, "hook", string(agent)}, c.Flags...)
	if system == "windows" {
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], `\`, "/")
		}
		switch agent {
		case Codex: // cmd
			return strings.Join(quoteAll(words, func(word string) string { return `"` + word + `"` }), " ")
		case Gemini, Cursor: // PowerShell
			return "& " + strings.Join(quoteAll(words, func(word string) string { return "'" + strings.ReplaceAll(word, "'", "''") + "'" }), " ")
		}
	}
	// A program that crashed or is gone must block a call. Blocking a prompt
	// would lock the person out, and blocking the end of a turn would loop.
	fallback := "exit 1"
	if stage := stageOf(event); stage == call || stage == result {
		fallback = `sh -c 'echo Blocked: the hook of Handrail failed. >&2; exit 2'`
	}
	return strings.Join(quoteAll(words, quotePOSIX), " ") + " || " + fallback
}

// quoteAll quotes the words that need it.
func quoteAll(words []string, quote func(string) string) []string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:"
	words = slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			words[i] = quote(word)
		}
	}
	return words
}

// quotePOSIX also parts "$" from what follows, since agents expand variables in their settings, whatever the quotes.
func quotePOSIX(word string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "$", `$''`).Replace(word) + "'"
}

// wordsOf returns the words of a line's first command.
func wordsOf(line string) (words []string) {
	if runtime.GOOS == "windows" {
		line = strings.TrimPrefix(line, "& ")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			for _, word := range call.Args {
				words = append(words, literal(word))
			}
			break
		}
	}
	return words
}

// literal returns a word without its quotes. It runs and reads nothing, and is empty if it would have to.
func literal(word *syntax.Word) string {
	fields, err := expand.Fields(&expand.Config{}, word)
	if err != nil {
		return ""
	}
	return strings.Join(fields, " ")
}

// isHook reports whether a line runs Handrail's hook, as this program or as one of that name.
func isHook(line, program string) bool {
	words := wordsOf(line)
	at := slices.Index(words, "hook")
	if at < 1 || at+1 == len(words) {
		return false
	}
	_, err := ParseAgent(words[at+1])
	name := strings.TrimSuffix(path.Base(words[0]), ".exe")
	return err == nil && (name == "handrail" || words[0] == strings.ReplaceAll(program, `\`, "/") || words[0] == program || slices.Contains(words, "--no-env"))
}
