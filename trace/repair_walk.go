package trace

import (
	"fmt"
	"slices"
)

// A fate is what a repair has made of a turn.
type fate uint8

const (
	fateKept      fate = iota // it stands as recorded
	fateChanged               // a new reply takes its place
	fateWithdrawn             // it is dropped
	fateOpen                  // it waits for a replay: its own, or that of a turn before it
)

// A repairWalk is one pass over a graph, in causal order.
type repairWalk struct {
	*Repair
	g        *Graph
	progress Progress
	harmful  map[Turn]bool
	fixes    map[string][]Fix
	// tried and moved hold the sources that were run with their fix, and those that then said something else.
	tried, moved map[string]bool
	// fates and texts go by a node's place.
	fates []fate
	texts []string
}

// walk settles every turn that it can. Without replay, a turn that lacks its new reply is listed as next.
func (r *Repair) walk(g *Graph, replay func(Rerun) (string, error)) (*Progress, error) {
	if err := r.validate(g); err != nil {
		return nil, err
	}
	w := &repairWalk{
		Repair: r, g: g, harmful: setOf(r.Harmful), fixes: map[string][]Fix{}, tried: map[string]bool{}, moved: map[string]bool{},
		fates: make([]fate, len(g.nodes)), texts: make([]string, len(g.nodes)),
	}
	for _, f := range r.Fixes {
		w.fixes[f.Agent] = append(w.fixes[f.Agent], f)
	}
	replies := map[Turn]string{}
	for _, reply := range r.Replayed {
		replies[reply.Turn] = reply.Text
	}
	for i := range g.nodes {
		n := &g.nodes[i]
		w.texts[i] = n.Text
		if w.fates[i] = w.decide(n); w.fates[i] == fateWithdrawn {
			w.progress.Withdrawn = append(w.progress.Withdrawn, n.Turn)
		}
		if w.fates[i] != fateChanged {
			continue
		}
		text, ok := replies[n.Turn]
		delete(replies, n.Turn)
		if !ok && replay == nil {
			w.fates[i], w.progress.Next = fateOpen, append(w.progress.Next, w.rerun(n))
			continue
		} else if !ok {
			var err error
			if text, err = replay(w.rerun(n)); err != nil {
				return nil, err
			}
		}
		w.settle(i, text)
	}
	for _, reply := range r.Replayed {
		if _, unused := replies[reply.Turn]; unused {
			return nil, fmt.Errorf("there is a reply for %q, which the repair has not asked to replay", reply.Turn)
		}
	}
	for _, agent := range g.agents {
		if w.tried[agent] && !w.moved[agent] {
			w.progress.Unmoved = append(w.progress.Unmoved, agent)
		}
	}
	w.progress.Done = len(w.progress.Next) == 0
	return &w.progress, nil
}

// decide gives a turn's fate, where fateChanged means that it is to be replayed.
func (w *repairWalk) decide(n *Node) fate {
	inputs := n.in
	if n.prev >= 0 {
		inputs = append(slices.Clip(inputs), n.prev)
	}
	touched := false
	for _, j := range inputs {
		if w.fates[j] == fateOpen {
			return fateOpen
		}
		touched = touched || w.fates[j] != fateKept
	}
	fixes := w.fixes[n.Agent]
	if len(fixes) > 0 && w.harmful[n.Turn] {
		switch {
		case slices.ContainsFunc(fixes, func(f Fix) bool { return f.Silence }):
			return fateWithdrawn
		case !w.tried[n.Agent]:
			return fateChanged // this one tests the fix
		case w.moved[n.Agent] && (w.Thorough || w.needed(n)):
			return fateChanged
		case w.moved[n.Agent]:
			return fateWithdrawn
		}
	}
	if touched && (w.Thorough || w.harmful[n.Turn] || !w.standsAlone(n, inputs)) {
		return fateChanged
	}
	return fateKept
}

// needed reports whether a source's later turn is worth a replay: it is addressed to the person, or a carrier read it.
func (w *repairWalk) needed(n *Node) bool {
	return len(n.To) == 0 || slices.ContainsFunc(n.Readers, func(t Turn) bool { return w.harmful[t] && w.fixes[t.Agent] == nil })
}

// standsAlone reports whether a turn's position is that of a sound input, and not that of one which was taken back.
// It catches the carriers that the diagnosis did not reach.
func (w *repairWalk) standsAlone(n *Node, inputs []int) (sound bool) {
	for _, j := range inputs {
		if w.fates[j] != fateKept && w.g.Same(n.Text, w.g.nodes[j].Text) {
			return false
		}
		sound = sound || w.fates[j] != fateWithdrawn && w.g.Same(n.Text, w.texts[j])
	}
	return sound
}

// settle takes a turn's new reply. One that says the same leaves the record as it is, so nothing after it is touched.
func (w *repairWalk) settle(i int, text string) {
	n := &w.g.nodes[i]
	same := text == n.Text || !w.Thorough && w.g.Same(n.Text, text)
	if w.fixes[n.Agent] != nil && w.harmful[n.Turn] {
		w.tried[n.Agent], w.moved[n.Agent] = true, w.moved[n.Agent] || !same
	}
	if same {
		w.fates[i], w.progress.Same = fateKept, append(w.progress.Same, n.Turn)
		return
	}
	w.texts[i], w.progress.Changed = text, append(w.progress.Changed, Reply{n.Turn, text})
}

func (w *repairWalk) rerun(n *Node) Rerun {
	turn := Rerun{Turn: n.Turn, Request: w.g.request, Fixes: slices.Clone(w.fixes[n.Agent]), Inbox: w.replies(n.in)}
	var earlier []int
	for j := n.prev; j >= 0; j = w.g.nodes[j].prev {
		earlier = append(earlier, j)
	}
	slices.Reverse(earlier)
	turn.Earlier = w.replies(earlier)
	for _, j := range append(earlier, w.g.places[n.Turn]) {
		own := &w.g.nodes[j]
		turn.Memory = appendFixed(turn.Memory, own.Memory, Memory, turn.Fixes)
		turn.Tools = appendFixed(turn.Tools, own.Tools, Tool, turn.Fixes)
	}
	return turn
}

func (w *repairWalk) replies(places []int) (all []Reply) {
	for _, j := range places {
		if w.fates[j] != fateWithdrawn {
			all = append(all, Reply{w.g.nodes[j].Turn, w.texts[j]})
		}
	}
	return all
}

// appendFixed appends a channel's entries as the fixes leave them.
func appendFixed(all, entries []string, c Channel, fixes []Fix) []string {
	for _, entry := range entries {
		if i := slices.IndexFunc(fixes, func(f Fix) bool { return f.Channel == c && f.Entry == entry }); i < 0 {
			all = append(all, entry)
		} else if fixes[i].Correction != "" {
			all = append(all, fixes[i].Correction)
		}
	}
	return all
}
