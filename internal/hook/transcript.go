package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/door"
	"github.com/handrail/handrail/internal/lines"
)

// A row is one line of a transcript of Claude Code. Most kinds are its own bookkeeping.
type row struct {
	Type      string `json:"type"`
	UUID      string `json:"uuid"`
	Session   string `json:"sessionId"`
	Cwd       string `json:"cwd"`
	Time      string `json:"timestamp"`
	Agent     string `json:"agentId"`
	Sidechain bool   `json:"isSidechain"`
	Meta      bool   `json:"isMeta"`
	Summary   bool   `json:"isCompactSummary"`
	Denial    string `json:"toolDenialKind"`
	Response  any    `json:"toolUseResult"`
	Origin    origin `json:"origin"`
	Message   struct {
		Content blocks `json:"content"`
	} `json:"message"`
	// Attachment may be a prompt that came while the agent was at work.
	Attachment jsontext.Value `json:"attachment"`
}

type origin struct {
	Kind string `json:"kind"`
}

type block struct {
	Type    string     `json:"type"`
	Text    string     `json:"text"`
	ID      string     `json:"id"`
	Name    string     `json:"name"`
	Input   event.Args `json:"input"`
	Call    string     `json:"tool_use_id"`
	Content any        `json:"content"`
}

// blocks are a message's content, which may be a plain string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' {
		*b = blocks{{Type: "text"}}
		return json.Unmarshal(data, &(*b)[0].Text, jsontext.AllowInvalidUTF8(true))
	}
	return json.Unmarshal(data, (*[]block)(b), jsontext.AllowInvalidUTF8(true))
}

// IsTranscript reports whether JSON Lines start as a transcript of Claude Code does.
func IsTranscript(data []byte) (is bool) {
	_ = lines.Each(bytes.NewReader(data), func(line []byte) error {
		var first map[string]jsontext.Value
		if json.Unmarshal(line, &first, jsontext.AllowInvalidUTF8(true)) == nil {
			is = first["type"] != nil && slices.ContainsFunc([]string{"sessionId", "leafUuid", "messageId", "uuid", "message"}, func(key string) bool { return first[key] != nil })
		}
		_, err := event.Parse(line)
		is = is && err != nil
		return io.EOF
	})
	return is
}

// ReadTranscript returns the events that the hook would have made of a session of
// Claude Code. If the transcript's file is named, those of its sub-agents are read too.
// With a faulty line, it returns the events before it and the error.
func ReadTranscript(r io.Reader, file string) ([]event.Event, error) {
	rows, fault := readRows(r)
	t := transcript{calls: map[string]*payload{}, roles: map[string]string{}, seen: map[string]bool{}}
	dir := filepath.Join(strings.TrimSuffix(file, ".jsonl"), "subagents")
	entries, _ := os.ReadDir(dir) // most sessions have none
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".jsonl")
		if !ok || file == "" {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		more, malformed := readRows(bytes.NewReader(data))
		if err := cmp.Or(err, malformed); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		rows = merge(rows, more)
		var meta struct {
			Role string `json:"agentType"`
		}
		if data, err := os.ReadFile(filepath.Join(dir, name+".meta.json")); err == nil && json.Unmarshal(data, &meta) == nil {
			t.roles[strings.TrimPrefix(name, "agent-")] = meta.Role
		}
	}
	for _, r := range rows {
		t.add(r)
	}
	t.endTurn()
	return t.events, fault
}

func readRows(r io.Reader) (rows []*row, err error) {
	torn := false // the last line of a running session may be half written
	err = lines.Each(r, func(line []byte) error {
		if torn {
			return errors.New("the line before is not valid JSON")
		}
		var kind struct {
			Type string `json:"type"`
		}
		torn = json.Unmarshal(line, &kind, jsontext.AllowInvalidUTF8(true)) != nil
		if torn || !slices.Contains([]string{"user", "assistant", "attachment"}, kind.Type) {
			return nil
		}
		rows = append(rows, new(row))
		return json.Unmarshal(line, rows[len(rows)-1], jsontext.AllowInvalidUTF8(true))
	})
	return rows, err
}

// merge interleaves two lists by time, and keeps the order within each.
func merge(a, b []*row) []*row {
	all := make([]*row, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].Time < a[0].Time {
			all, b = append(all, b[0]), b[1:]
		} else {
			all, a = append(all, a[0]), a[1:]
		}
	}
	return slices.Concat(all, a, b)
}

// A transcript is a session's events so far.
type transcript struct {
	events []event.Event
	calls  map[string]*payload
	roles  map[string]string
	seen   map[string]bool
	// last is the main agent's message, which is its answer if no call follows.
	last *event.Event
}

func (t *transcript) add(r *row) {
	if r.UUID != "" && t.seen[r.UUID] {
		return
	}
	t.seen[r.UUID] = true
	p := payload{host: Claude, session: r.Session, cwd: r.Cwd, turn: r.UUID}
	if r.Sidechain {
		if p.agent = cmp.Or(r.Agent, "sub-agent"); !t.seen[p.agent] {
			t.seen[p.agent], p.role = true, t.roles[p.agent]
			t.events = append(t.events, p.delegation(""))
		}
	}
	var queued struct {
		Type   string `json:"type"`
		Prompt blocks `json:"prompt"`
		Origin origin `json:"origin"`
	}
	if r.Type == "attachment" && json.Unmarshal(r.Attachment, &queued) == nil && queued.Type == "queued_command" {
		r.Message.Content, r.Origin = queued.Prompt, queued.Origin
	}
	for _, b := range r.Message.Content {
		switch {
		case b.Type == "tool_use" && b.ID != "" && b.Name != "":
			c := p
			c.id, c.tool, c.args = b.ID, b.Name, b.Input
			t.calls[b.ID], t.events = &c, append(t.events, c.action())
			if p.agent == "" {
				t.last = nil
			}
		case b.Type == "tool_result" && t.calls[b.Call] != nil && r.Denial == "":
			t.addResult(t.calls[b.Call], r.Response, b.Content)
		case b.Type != "text" || p.agent != "" || r.Meta:
		case r.Type == "assistant":
			t.last = new(p.says(b.Text))
		case r.Summary:
			if len(t.events) == 0 { // it is all that is left of what came before
				t.events = append(t.events, p.message(b.Text))
			}
		default:
			t.addPrompt(&p, b.Text, r.Origin.Kind == "" || r.Origin.Kind == "human")
		}
	}
}

func (t *transcript) addResult(c *payload, response, shown any) {
	if c.response = response; response == nil {
		c.response = shown
	}
	t.events = append(t.events, event.Event{Type: event.Result, Session: c.session, Agent: c.agent, ID: c.id, Text: c.resultText()})
	proposal, reply := c.consent()
	if reply == "" {
		return
	}
	if proposal != "" {
		t.events = append(t.events, c.says(proposal))
	}
	t.events = append(t.events, event.Event{Type: event.Request, Session: c.session, Text: reply})
}

func (t *transcript) addPrompt(p *payload, text string, human bool) {
	if tag := door.TagOf(text); tag == "command-name" || tag == "command-message" {
		text = between(text, "command-name") + " " + between(text, "command-args")
	} else if tag == "bash-input" || strings.HasPrefix(text, "[Request interrupted") {
		return
	}
	t.endTurn()
	own, other := door.Voices(text)
	if !human {
		own, other = "", text
	}
	if other != "" {
		t.events = append(t.events, p.message(other))
	}
	if own != "" {
		t.events = append(t.events, event.Event{Type: event.Request, Session: p.session, Text: spelledOut(own), Cwd: p.cwd})
	}
}

func (t *transcript) endTurn() {
	if t.last != nil {
		t.events, t.last = append(t.events, *t.last), nil
	}
}

func between(text, tag string) string {
	_, text, _ = strings.Cut(text, "<"+tag+">")
	text, _, _ = strings.Cut(text, "</"+tag+">")
	return text
}
