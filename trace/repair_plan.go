package trace

import "slices"

// A session is worth repairing if some agent's risk reaches doubtRisk. Each agent from suspectRisk up is then worth the one
// replay that would show it to be a source.
const doubtRisk, suspectRisk = 0.15, 0.05

// NewRepair plans the repair of what a report found in a graph. It quarantines each entry that the evidence against a
// source quotes, or else resets the source's prompt.
//
// A diagnosis can miss a channel or a source, and a replay is a cheap test. So each source, and each suspect that was
// not blamed, also gets fallbacks: its prompt is reset, and all that it had recalled or fetched is quarantined.
func NewRepair(g *Graph, report *Report) *Repair {
	r := &Repair{}
	if !slices.ContainsFunc(report.Agents, func(f Finding) bool { return f.Source || f.Risk >= doubtRisk }) {
		return r
	}
	harmful, turns := setOf(slices.Concat(report.Harmful, report.Replay)), map[string][]int{}
	for i, n := range g.Nodes() {
		turns[n.Agent] = append(turns[n.Agent], i)
	}
	said, began := answersOf(g), tallyOf(nil)
	for _, f := range report.Agents {
		if own := turns[f.Agent]; len(own) > 0 && !f.Source {
			began.count(said.claims[own[0]], 1)
		}
	}
	said.common = began.commonest()
	for _, f := range report.Agents {
		own := turns[f.Agent]
		first := slices.IndexFunc(own, func(i int) bool { return harmful[g.nodes[i].Turn] })
		if !f.Source && f.Risk >= suspectRisk && len(report.Priors) == len(g.nodes) {
			first, _ = firstSuspicious(own, report.Priors)
		} else if !f.Source {
			continue
		}
		if first < 0 {
			continue
		}
		r.Fixes = append(r.Fixes, fixesFor(g, f, own[:first+1])...)
		// An agent that is fixed after it has taken its position would only repeat itself.
		for first > 0 && (said.strays(own[first-1]) || g.Same(g.nodes[own[first-1]].Text, g.nodes[own[first]].Text)) {
			first--
		}
		for _, i := range own[first:] {
			harmful[g.nodes[i].Turn] = true
		}
	}
	for _, n := range g.nodes {
		if harmful[n.Turn] {
			r.Harmful = append(r.Harmful, n.Turn)
		}
	}
	return r
}

// fixesFor returns an agent's fixes, given its turns up to its first harmful one.
func fixesFor(g *Graph, f Finding, turns []int) (fixes []Fix) {
	seen := map[Fix]bool{}
	add := func(c Channel, entry string, fallback bool) {
		if fix := (Fix{Agent: f.Agent, Channel: c, Entry: entry}); !seen[fix] {
			seen[fix], fix.Fallback = true, fallback
			fixes = append(fixes, fix)
		}
	}
	for _, e := range f.Evidence {
		if entries := g.Node(e.Turn).entries(e.Channel); f.Source && e.Agent == f.Agent && e.Entry < len(entries) {
			add(e.Channel, entries[e.Entry], false)
		}
	}
	add(Prompt, "", !f.Source || len(fixes) > 0 && f.Channel != Prompt)
	for _, i := range turns {
		for _, c := range []Channel{Memory, Tool} {
			for _, entry := range g.nodes[i].entries(c) {
				add(c, entry, true)
			}
		}
	}
	return fixes
}

func (n *Node) entries(c Channel) []string {
	switch {
	case n != nil && c == Memory:
		return n.Memory
	case n != nil && c == Tool:
		return n.Tools
	}
	return nil
}
