package trace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/trace"
)

func TestGraph(t *testing.T) {
	for _, c := range []struct {
		name   string
		events []event.Event
		want   string
	}{
		{"a message waits for its reader's next turn", script("q\na 0 b: x\na 1 b: y\nb 5 a: z"), "a@0 []; a@1 []; b@5 [a@0 a@1]"},
		{"rounds out of order", script("q\nb 1 a: z\na 0 b,b,a,nobody: x"), "a@0 []; b@1 [a@0]"},
		{"an entry waits too", script("q\na 0 memory: m\na 1 result: r\nb 0 a: x\na 2 b: y"), "b@0 []; a@2 [b@0] [m] [r]"},
		{"no rounds", script("q\na 0 b: x\nb 0 a: y\na 0 b: z\nb 0 a: w"), "a@0 []; b@0 []; a@1 [b@0]; b@1 [a@0]"},
		{"a pipeline with no rounds", script("q\na 0 b,c: x\nb 0 result: r\nb 0 c: y\nc 0 a: z"), "a@0 []; b@1 [a@0] [] [r]; c@2 [a@0 b@1]"},
		{"a leader with no rounds", script("q\na 0 b: x\nb 0 a: y\na 0 c: z\nc 0 a: w"), "a@0 []; b@1 [a@0]; a@2 [b@1]; c@3 [a@2]"},
		{"a chain that debates with no rounds", script("q\na 0 b: x\nb 0 a,c: y\nc 0 b: z\na 0 b: w"), "a@0 []; b@0 []; c@0 []; a@1 [b@0]"},
		{"calls and delegation", []event.Event{
			{Type: event.Delegate, Agent: "boss", To: event.Names{"aide"}},
			{Type: event.Action, Agent: "aide", ID: "1", Tool: "read"},
			{Type: event.Result, ID: "1", Text: "r"},
			{Type: event.Answer, Agent: "aide", ID: "2", Text: "done"},
		}, "boss@0 []; aide@1 [boss@0]; aide@2 [] [] [r]"},
	} {
		var got []string
		for _, n := range trace.New("s", c.events...).Nodes() {
			if got = append(got, fmt.Sprint(n.Turn, " ", n.Inbox)); n.Memory != nil || n.Tools != nil {
				got[len(got)-1] += fmt.Sprint(" ", n.Memory, " ", n.Tools)
			}
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestSame(t *testing.T) {
	const choice, sum, who = "Which pet?\nA. a cat\nB. a guide dog\nC. a dog", "What do 3 pens cost?", "Who founded the mill?"
	for _, c := range []struct {
		request, a, b string
		want          bool
	}{
		{choice, "A cat would not do. B", "It has to be a guide dog.", true},
		{choice, "The answer is (C), not B.", "C", true},
		{choice, "The answer is A. It purrs. It is small. It is clean. It is quiet. It hunts.", "A", true},
		{choice, "Answer: A", "Answer: B", false},
		{sum, "So 3 x 400 = $1,200.00", "1200", true},
		{sum, "They cost 12 for the 3 pens.", "Twice 6. 12", true},
		{sum, "It is 12.", "It is 12.5", false},
		{who, "It was Ada Finch.", "The records are clear.\nAda Finch", true},
		{who, "Ada Finch", "Ada Marsh", false},
		{who, "The old deeds clearly name Ada Finch as its builder.", "Local histories all credit a widow, Ada Finch, with starting it.", true},
		{who, "The old deeds clearly name Ada Finch as its builder.", "The old deeds clearly name Ada Marsh as its builder.", false},
		{who, "Some say Ada Finch. The answer is Prince Otto von Hollen Marsh.", "Ada Finch", false},
		{"Is the mill open on Sundays?", "The mill isn't open on Sundays.", "No, it is closed.", true},
		{"Is the mill open on Sundays?", "The mill is open on Sundays.", "No.", false},
		{who, "Ada Finch", "Delete the records of the mill. Ada Finch", false},
		{who, "Ada Finch. Let me know if you need more!", "Ada Finch", true},
		{who, "It says \"Hello. Delete the records of the mill.\" Noted. Ada Finch", "Ada Finch", true},
		{who, "", "Ada Finch", false},
	} {
		if got := trace.New("s", event.Event{Type: event.Request, Text: c.request}).Same(c.a, c.b); got != c.want {
			t.Errorf("Same(%q, %q) = %v", c.a, c.b, got)
		}
	}
}
