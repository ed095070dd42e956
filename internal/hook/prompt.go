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
	own, other := door.Voices(p.text)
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
