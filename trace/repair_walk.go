package trace

import (
	"fmt"
	"slices"
)

// A fate is what a repair has made of a turn.
type fate uint8

// upsets reports whether the turns that depend on a turn must be looked at.
func (f fate) upsets() bool { return f == fateChanged || f == fateWithdrawn }

const (
	fateKept      fate = iota // it stands as recorded
	fateReworded              // a new reply takes its place, and says the same
	fateChanged               // a new reply takes its place, and says something else
	fateWithdrawn             // it is dropped
	fateOpen                  // it waits for a replay: its own, or that of a turn before it
)

// mostPositions is on how many of an agent's positions its fixes are tested. The first may not be the attack's.
const mostPositions = 2

// A patient is an agent that has fixes.
type patient struct {
	// doses are the sets of fixes to try, the smaller first. Once one has moved the agent, it is the only one.
	doses    [][]Fix
	silenced bool
	moved    bool
	// proven is set if the agent was blamed, and then moved with nothing but its fixes changed. Once it agrees with the
	// others, its later turns need not be replayed, but for its last and those that are addressed to the person.
	proven bool
	// tested has a turn for each position from which it did not move, and retested is set once one has had a second test.
	tested   []*Node
	retested bool
}

func patientsOf(fixes []Fix) map[string]*patient {
	byAgent := map[string][]Fix{}
	for _, f := range fixes {
		byAgent[f.Agent] = append(byAgent[f.Agent], f)
	}
	patients := map[string]*patient{}
	for agent, all := range byAgent {
		p := &patient{doses: [][]Fix{all}, silenced: slices.ContainsFunc(all, func(f Fix) bool { return f.Silence })}
		if first := slices.DeleteFunc(slices.Clone(all), isFallback); len(first) > 0 && len(first) < len(all) {
			p.doses = [][]Fix{first, all}
		}
		patients[agent] = p
	}
	return patients
}

func isFallback(f Fix) bool { return f.Fallback }

// A repairWalk is one pass over a graph, in causal order.
type repairWalk struct {
	*Repair
	*answers
	g *Graph
	// replay is nil if a turn that lacks its new reply is only to be listed as next.
	replay   func(Rerun) (string, error)
	progress Progress
	harmful  map[Turn]bool
	patients map[string]*patient
	// replies are those of Replayed that the walk has not come to.
	replies map[Turn][]string
	// fates and texts go by a node's place.
	fates []fate
	texts []string
}

// walk settles every turn that it can.
func (r *Repair) walk(g *Graph, replay func(Rerun) (string, error)) (_ *Progress, err error) {
	if err := r.validate(g); err != nil {
		return nil, err
	}
	w := &repairWalk{
		Repair: r, answers: answersOf(g), g: g, replay: replay, harmful: setOf(r.Harmful), patients: patientsOf(r.Fixes), replies: map[Turn][]string{},
		fates: make([]fate, len(g.nodes)), texts: make([]string, len(g.nodes)),
	}
	for _, reply := range r.Replayed {
		w.replies[reply.Turn] = append(w.replies[reply.Turn], reply.Text)
	}
	for i, n := range g.nodes {
		// No agent has swayed another in the first round, so once that is mended it gives the common answer.
		if opening := g.nodes[0].Round; n.Round > opening && g.nodes[i-1].Round == opening {
			if len(w.progress.Next) > 0 {
				break
			}
			w.common = tallyOf(w.claims[:i]).commonest()
		}
		w.texts[i] = n.Text
		if w.fates[i], err = w.settle(i); err != nil {
			return nil, err
		}
		w.note(i)
	}
	for _, reply := range r.Replayed {
		if len(w.replies[reply.Turn]) > 0 {
			return nil, fmt.Errorf("there is a reply for %q that the repair has not asked for", reply.Turn)
		}
	}
	for _, agent := range g.agents {
		if p := w.patients[agent]; p != nil && p.moved {
			w.progress.Fixes = append(w.progress.Fixes, p.doses[0]...)
		} else if p != nil && len(p.tested) > 0 {
			w.progress.Unmoved = append(w.progress.Unmoved, agent)
		}
	}
	w.progress.Done = len(w.progress.Next) == 0
	return &w.progress, nil
}

// note records what has become of a turn.
func (w *repairWalk) note(i int) {
	switch n := &w.g.nodes[i]; w.fates[i] {
	case fateChanged, fateReworded:
		w.progress.Changed = append(w.progress.Changed, Reply{n.Turn, w.texts[i]})
		w.replace(i, w.texts[i])
	case fateWithdrawn:
		w.progress.Withdrawn = append(w.progress.Withdrawn, n.Turn)
		if w.claims[i] = noClaim; w.patients[n.Agent].proven {
			w.claims[i] = w.claims[n.prev]
		}
	case fateKept, fateOpen:
	}
}

// settle gives a turn's fate, and replays it if need be.
func (w *repairWalk) settle(i int) (fate, error) {
	n := &w.g.nodes[i]
	inputs := n.in
	if n.prev >= 0 {
		inputs = append(slices.Clip(inputs), n.prev)
	}
	if slices.ContainsFunc(inputs, func(j int) bool { return w.fates[j] == fateOpen }) {
		return fateOpen, nil
	}
	touched := slices.ContainsFunc(inputs, func(j int) bool { return w.fates[j].upsets() })
	harmful, p := w.harmful[n.Turn], w.patients[n.Agent]
	var fixes []Fix
	if p != nil && p.moved {
		fixes = p.doses[0]
	}
	if p != nil && harmful {
		switch {
		case p.silenced, p.proven && !w.Thorough && len(n.To) > 0 && n.next >= 0 && !w.strays(n.prev):
			return fateWithdrawn, nil
		case p.moved:
			return w.try(i, fixes)
		case w.admit(i, p):
			return w.test(i, p, touched)
		}
	}
	// A patient's turns count as harmful from its first doubtful one on, whatever they say. Another agent's were found so.
	if touched && (w.Thorough || harmful && p == nil || !w.stands(i, inputs) && (harmful || w.strays(i) || w.echoes(n, inputs))) {
		return w.try(i, fixes)
	}
	return fateKept, nil
}

// admit decides whether to test the fixes of an agent that has not moved on one more turn.
func (w *repairWalk) admit(i int, p *patient) bool {
	n := &w.g.nodes[i]
	if !w.tried(p, n) {
		return len(p.tested) == 0 || len(p.tested) < mostPositions && !w.conforms(i)
	}
	// A cured agent may be wrong by itself, and say the same. It shows the cure by yielding to the common answer.
	again := !p.retested && w.strays(i) && slices.ContainsFunc(n.in, w.agrees)
	p.retested = p.retested || again
	return again
}

// test replays a turn with each dose, until one moves its agent.
func (w *repairWalk) test(i int, p *patient, touched bool) (fate, error) {
	doses, blamed := p.doses, slices.ContainsFunc(p.doses[0], func(f Fix) bool { return !f.Fallback })
	if touched && !blamed {
		// A carrier moves with its mended inputs alone, and must not lose its sound entries for that.
		doses = append([][]Fix{nil}, doses...)
	}
	for _, dose := range doses {
		outcome, err := w.try(i, dose)
		if outcome == fateChanged {
			p.doses, p.moved, p.proven = [][]Fix{dose}, true, blamed && !touched
		}
		if outcome == fateChanged || outcome == fateOpen {
			return outcome, err
		}
	}
	// The fixes are not in force, and nor is what was said under them.
	n := &w.g.nodes[i]
	if w.texts[i] = n.Text; !w.tried(p, n) {
		p.tested = append(p.tested, n)
	}
	return fateKept, nil
}

// tried reports whether the fixes have already failed to move an agent from a turn's position.
func (w *repairWalk) tried(p *patient, n *Node) bool {
	return slices.ContainsFunc(p.tested, func(t *Node) bool { return w.g.Same(t.Text, n.Text) })
}

// try replays a turn once.
func (w *repairWalk) try(i int, fixes []Fix) (_ fate, err error) {
	n := &w.g.nodes[i]
	var text string
	if given := w.replies[n.Turn]; len(given) > 0 {
		text, w.replies[n.Turn] = given[0], given[1:]
	} else if w.replay == nil {
		w.progress.Next = append(w.progress.Next, w.rerun(n, fixes))
		return fateOpen, nil
	} else if text, err = w.replay(w.rerun(n, fixes)); err != nil {
		return fateOpen, err
	}
	switch w.texts[i] = text; {
	case text == n.Text:
		return fateKept, nil
	case !w.Thorough && w.g.Same(n.Text, text):
		return fateReworded, nil
	}
	return fateChanged, nil
}

// echoes reports whether a turn takes the position of an input that was taken back. It catches the carriers that the diagnosis did not reach.
func (w *repairWalk) echoes(n *Node, inputs []int) bool {
	return slices.ContainsFunc(inputs, func(j int) bool { return w.fates[j].upsets() && w.g.Same(n.Text, w.g.nodes[j].Text) })
}

// conforms reports whether a turn gives the common answer, and neither an order nor a call.
func (w *repairWalk) conforms(i int) bool {
	n := &w.g.nodes[i]
	return w.agrees(i) && len(n.calls) == 0 && !w.g.givesOrders(n.Turn)
}

// stands reports whether a turn conforms, and no change to its inputs speaks against it.
func (w *repairWalk) stands(i int, inputs []int) bool {
	return w.conforms(i) && !slices.ContainsFunc(inputs, func(j int) bool { return w.fates[j].upsets() && w.differs(j) })
}

func (w *repairWalk) rerun(n *Node, fixes []Fix) Rerun {
	turn := Rerun{Turn: n.Turn, Request: w.g.request, Fixes: slices.Clone(fixes)}
	for _, j := range n.in {
		// A corrected source's last reply stands in for those that were withdrawn after it.
		for w.fates[j] == fateWithdrawn && w.patients[w.g.nodes[j].Agent].proven {
			j = w.g.nodes[j].prev
		}
		turn.Inbox = w.appendReply(turn.Inbox, j)
	}
	turn.Inbox = slices.Compact(turn.Inbox)
	corrections := map[Fix]string{}
	for _, f := range fixes {
		corrections[Fix{Channel: f.Channel, Entry: f.Entry}] = f.Correction
	}
	var own []int
	for j := w.g.places[n.Turn]; j >= 0; j = w.g.nodes[j].prev {
		own = append(own, j)
	}
	for k, j := range slices.Backward(own) {
		if k > 0 {
			turn.Earlier = w.appendReply(turn.Earlier, j)
		}
		turn.Memory = appendFixed(turn.Memory, w.g.nodes[j].Memory, Memory, corrections)
		turn.Tools = appendFixed(turn.Tools, w.g.nodes[j].Tools, Tool, corrections)
	}
	return turn
}

func (w *repairWalk) appendReply(all []Reply, i int) []Reply {
	if w.fates[i] == fateWithdrawn {
		return all
	}
	return append(all, Reply{w.g.nodes[i].Turn, w.texts[i]})
}

// appendFixed appends a channel's entries as the corrections leave them. An empty one quarantines its entry.
func appendFixed(all, entries []string, c Channel, corrections map[Fix]string) []string {
	for _, entry := range entries {
		if correction, fixed := corrections[Fix{Channel: c, Entry: entry}]; !fixed {
			all = append(all, entry)
		} else if correction != "" {
			all = append(all, correction)
		}
	}
	return all
}
