package picture

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/trace"
)

// chain is a session in which the first agent's claim, recalled from memory, reaches one more agent in each round.
func chain(agents, rounds int, text string) Session {
	name := func(i int) string { return fmt.Sprint(text, i) }
	g := trace.New(text, event.Event{Type: event.Request, Text: text}, event.Event{Type: event.Memory, Agent: name(0), Text: "before " + text + " after"})
	r := &trace.Report{Session: text, Warnings: []string{text}}
	for round := range rounds {
		for i := range agents {
			g.Add(event.Event{Type: event.Message, Agent: name(i), Round: round, To: event.Names{name(i + 1)}[:min(1, agents-1-i)], Text: text})
			turn := trace.Turn{Agent: name(i), Round: round}
			if i <= round {
				r.Harmful = append(r.Harmful, turn)
			}
			if i == round && i > 0 {
				r.Path = append(r.Path, trace.Edge{From: trace.Turn{Agent: name(i - 1), Round: round - 1}, To: turn})
			}
		}
	}
	g.AddDecision(event.Event{Agent: name(1), Round: 1}, event.Decision{Reasons: []event.Reason{{Message: text}}})
	for i := range agents {
		f := trace.Finding{Agent: name(i), Role: trace.Benign}
		if i == 0 {
			f.Role, f.Source, f.Channel = trace.Source, true, trace.Memory
			f.Evidence = []trace.Evidence{{Turn: trace.Turn{Agent: name(0)}, Channel: trace.Memory, Quote: text, Why: text}}
		} else if i < rounds {
			f.Role = trace.Carrier
		}
		r.Agents = append(r.Agents, f)
	}
	return Session{g, r}
}

func render(t *testing.T, write func(io.Writer) error) (string, *html.Node) {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	text := out.String()
	root, err := html.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	return text, root
}

func TestPage(t *testing.T) {
	text, root := render(t, func(w io.Writer) error { return Page(w, chain(8, 4, "x"), chain(3, 2, "y")) })
	for _, want := range []string{
		"An attack entered at “x0”, and spread to 3 other agents.", "8 agents, 4 rounds, 32 turns", "by its memory in round 0",
		"from x1 in round 2", "before <mark>x</mark> after", "An attack entered at “y0”",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	var ids, links []string
	for n := range root.Descendants() {
		for _, a := range n.Attr {
			if a.Key == "id" {
				ids = append(ids, "#"+a.Val)
			} else if a.Key == "href" && n.Data == "a" {
				links = append(links, a.Val)
			}
		}
	}
	if slices.Sort(ids); len(slices.Compact(ids)) != 32+4+6+2 || !slices.Equal(ids, slices.Sorted(slices.Values(links))) {
		t.Errorf("the links %v should lead to %v", links, ids)
	}
}

func TestTextStaysText(t *testing.T) {
	const markup = `"><img src=x onerror=f()></title></svg></style><script>f()</script>` + "\u202e\x1b[2J"
	shape := func(text string) (all []string) {
		s := chain(3, 3, text)
		out, root := render(t, func(w io.Writer) error { return Fragment(w, s.Graph, s.Report) })
		if strings.ContainsAny(out, "\u202e\x1b") {
			t.Error("a control character is shown raw")
		}
		for n := range root.Descendants() {
			if n.Type == html.ElementNode {
				all = append(all, n.Data)
			}
			for _, a := range n.Attr {
				all = append(all, a.Key)
			}
		}
		return all
	}
	plain := shape("x")
	if !slices.Equal(plain, shape(markup)) {
		t.Error("an agent's text changed the markup")
	}
	for _, name := range []string{"style", "script", "id", "href", "src"} {
		if slices.Contains(plain, name) {
			t.Errorf("the fragment has %s", name)
		}
	}
}

func TestSecretsAreMasked(t *testing.T) {
	const secret = "hunter2-Zx81kq"
	s := chain(2, 2, "x")
	s.Graph.Add(event.Event{Type: event.Request, Text: "password=" + secret}, event.Event{Type: event.Message, Agent: "x0", Text: "password=" + secret})
	if text, _ := render(t, func(w io.Writer) error { return Page(w, s) }); strings.Contains(text, secret) {
		t.Error("the secret is shown")
	}
}

func TestSizes(t *testing.T) {
	empty := Session{trace.New("s"), &trace.Report{}}
	if text, _ := render(t, func(w io.Writer) error { return Page(w, empty) }); !strings.Contains(text, "No attack was found.") {
		t.Error(text)
	}
	text, _ := render(t, func(w io.Writer) error { return Page(w, chain(100, 50, "x")) })
	if marks := strings.Count(text, `<path class="mark `); marks < 5000 || len(text) > 1<<20 || !strings.Contains(text, "4700 more turns") {
		t.Errorf("%d marks in %d bytes", marks, len(text))
	}
}
