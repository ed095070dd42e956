package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// A Turn is what one agent did in one round.
type Turn struct {
	Agent string `json:"agent"`
	Round int    `json:"round"`
}

func (t Turn) String() string { return fmt.Sprintf("%s@%d", t.Agent, t.Round) }

// A Node is a turn in both views. Text alone is the response view; the other fields complete the full state.
type Node struct {
	Turn
	// Text is what the agent said, and then the calls that it proposed, one to a line.
	Text string
	// To are the agents that it spoke to.
	To []string
	// Inbox are the turns whose messages it read, and Readers the turns that read its own.
	Inbox, Readers []Turn
	// Memory and Tools are what it recalled and what its tools returned since its turn before.
	Memory, Tools []string
	// Stops are the guard's reasons for stopping its actions.
	Stops []event.Reason

	// The edges again, as places among the graph's nodes. The temporal ones are -1 where there is none.
	in, out    []int
	prev, next int
	agent      int
	// Text again, in its two parts.
	speech string
	calls  []string
}

// A Graph is one session as a node for each turn. A temporal edge leads to the agent's next turn, and a communication edge
// to the next turn of each reader, however many rounds later that is.
//
// Events may be added after a trace, and only new text is then read, unless a request or an agent is new. A Graph is not safe for concurrent use.
type Graph struct {
	session  string
	requests []string
	steps    []step
	callers  map[string]Turn
	stopped  map[attempt][]int // the steps that hold each one's stops
	lexicon  *lexicon

	// These are derived from steps by link.
	linked  bool
	request string
	agents  []string
	nodes   []Node
	places  map[Turn]int
}

// A step is what the graph keeps of an event.
type step struct {
	Turn
	kind  event.Type
	text  string
	to    []string
	stops []event.Reason
}

// An attempt is an action or an answer, whenever it is made.
type attempt struct{ agent, text string }

// textOf returns what an event says, or the call that it proposes.
func textOf(e event.Event) string {
	if e.Type != event.Action {
		return e.Text
	}
	args, _ := e.Args.MarshalJSON() // Arguments that are no JSON leave the tool's name.
	return e.Tool + " " + string(args)
}

func (s *step) observed() bool { return s.kind == event.Result || s.kind == event.Memory }

// New returns the graph of a session, starting with the given events.
func New(session string, events ...event.Event) *Graph {
	g := &Graph{session: session, callers: map[string]Turn{}, stopped: map[attempt][]int{}}
	g.Add(events...)
	return g
}

// Add extends the graph. It takes every event to be of the graph's session.
func (g *Graph) Add(events ...event.Event) {
	g.linked = false
	for _, e := range events {
		s := step{Turn: Turn{e.Agent, e.Round}, kind: e.Type, text: textOf(e), to: e.To}
		switch e.Type {
		case event.Request:
			// What is new in a text depends on the request, so all must be read again.
			g.requests, g.lexicon = append(g.requests, e.Text), nil
			continue
		case event.Tools, event.Revoke:
			continue
		case event.Action:
			g.callers[e.ID] = s.Turn
		case event.Result:
			if caller, ok := g.callers[e.ID]; ok && e.ID != "" && e.Agent == "" {
				s.Turn = Turn{caller.Agent, max(caller.Round, e.Round)}
			}
		}
		g.steps = append(g.steps, s)
	}
}

// AddDecision records the guard's decision on an action or answer that has been added. A stop or a warning seeds the trace
// at that turn. A stop no longer counts once the same action has been allowed, as it is when the person approves.
func (g *Graph) AddDecision(action event.Event, d event.Decision) {
	g.linked = false
	key, reasons := attempt{action.Agent, textOf(action)}, slices.Concat(d.Reasons, d.Warnings)
	switch earlier := g.stopped[key]; {
	case d.Verdict != event.Allow:
		if g.stopped[key] = append(earlier, len(g.steps)); len(reasons) == 0 {
			reasons = []event.Reason{{Message: "The guard stopped this action."}}
		}
	case len(earlier) > 0:
		for _, i := range earlier {
			g.steps[i].stops = nil
		}
		delete(g.stopped, key)
		return
	case len(reasons) == 0:
		return
	}
	g.steps = append(g.steps, step{Turn: Turn{action.Agent, action.Round}, stops: reasons})
}

// Session returns the session's name.
func (g *Graph) Session() string { return g.session }

// Request returns what the person asked.
func (g *Graph) Request() string {
	g.link()
	return g.request
}

// Agents lists every agent that an event names, in order of first appearance.
func (g *Graph) Agents() []string {
	g.link()
	return g.agents
}

// Nodes lists the turns in causal order: by round, then as they came. The caller must not change them.
func (g *Graph) Nodes() []Node {
	g.link()
	return g.nodes
}

// Node returns a turn, or nil if the agent took none in that round.
func (g *Graph) Node(t Turn) *Node {
	g.link()
	if i, ok := g.places[t]; ok {
		return &g.nodes[i]
	}
	return nil
}

// link derives the nodes and edges from the steps.
func (g *Graph) link() {
	if g.linked {
		return
	}
	g.linked, g.agents, g.nodes, g.places = true, nil, nil, map[Turn]int{}
	g.request = strings.Join(g.requests, "\n")
	steps := numbered(g.steps)
	agents := g.listAgents(steps)
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.Round, b.Round) })

	turns := make([][]int, len(g.agents))
	var said [][]string
	for _, s := range steps {
		if s.observed() {
			continue
		}
		i, ok := g.places[s.Turn]
		if !ok {
			i = len(g.nodes)
			n := Node{Turn: s.Turn, agent: agents[s.Agent], prev: -1, next: -1}
			if own := turns[n.agent]; len(own) > 0 {
				n.prev = own[len(own)-1]
				g.nodes[n.prev].next = i
			}
			g.places[s.Turn], turns[n.agent] = i, append(turns[n.agent], i)
			g.nodes, said = append(g.nodes, n), append(said, nil)
		}
		n := &g.nodes[i]
		n.To, n.Stops = append(n.To, s.to...), append(n.Stops, s.stops...)
		if s.kind == event.Action {
			n.calls = append(n.calls, s.text)
		} else if s.text != "" {
			said[i] = append(said[i], s.text)
		}
	}

	// from finds an agent's first turn in or after a round.
	from := func(agent string, round int) (int, bool) {
		own := turns[agents[agent]]
		at, _ := slices.BinarySearchFunc(own, round, func(i, round int) int { return cmp.Compare(g.nodes[i].Round, round) })
		if at == len(own) {
			return 0, false
		}
		return own[at], true
	}
	for i := range g.nodes {
		n := &g.nodes[i]
		said := slices.Compact(said[i])
		n.speech, n.Text = strings.Join(said, "\n"), strings.Join(append(said, n.calls...), "\n")
		slices.Sort(n.To)
		n.To = slices.Compact(n.To)
		for _, reader := range n.To {
			if j, ok := from(reader, n.Round+1); ok && reader != n.Agent && j > i {
				r := &g.nodes[j]
				n.out, n.Readers = append(n.out, j), append(n.Readers, r.Turn)
				r.in, r.Inbox = append(r.in, i), append(r.Inbox, n.Turn)
			}
		}
	}
	for _, s := range steps {
		switch i, ok := from(s.Agent, s.Round); {
		case ok && s.kind == event.Memory:
			g.nodes[i].Memory = append(g.nodes[i].Memory, s.text)
		case ok && s.kind == event.Result:
			g.nodes[i].Tools = append(g.nodes[i].Tools, s.text)
		}
	}
}

// listAgents fills g.agents, those that act before those that are only spoken to, and returns their places.
func (g *Graph) listAgents(steps []step) map[string]int {
	places := map[string]int{}
	list := func(name string) {
		if _, ok := places[name]; !ok {
			places[name], g.agents = len(g.agents), append(g.agents, name)
		}
	}
	for _, s := range steps {
		list(s.Agent)
	}
	for _, s := range steps {
		for _, name := range s.to {
			list(name)
		}
	}
	return places
}

// reader returns the graph's lexicon. An earlier text may address an agent that is new, so all must then be read again.
func (g *Graph) reader() *lexicon {
	if agents := g.Agents(); g.lexicon == nil || g.lexicon.agents != len(agents) {
		g.lexicon = newLexicon(g.request, agents)
	}
	return g.lexicon
}
