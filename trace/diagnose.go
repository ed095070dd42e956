package trace

import (
	"math"
	"slices"
)

// What the diagnosis knows of a suspect, before the highest of each full-state feature among its inspected turns.
const (
	originLogit = iota // the GNN's, as a mean over the agent's turns
	peakOrigin         // the highest of its outputs for the inspected turns
	peakPrior          //
	gaveOrders         // the share of the agent's turns that give an order
	everAdopted        // it took up an answer from its inbox
	obeyedFirst        // it obeyed a planted order that no message had given it
	suspectState
	suspectFeatures = suspectState + stateFeatures
)

// originOf returns the logit that an agent is a source, by the response view.
func (v *survey) originOf(agent int) (logit float64) {
	turns := v.agents[agent]
	if len(turns) == 0 {
		return math.Inf(-1)
	}
	for _, i := range turns {
		logit += v.logits.row(i)[origin] / float64(len(turns))
	}
	return logit
}

// suspects returns the agents that have a turn on a path, and their features.
func (v *survey) suspects(path []int) (agents []int, xs matrix) {
	places := map[int]int{}
	for _, i := range path {
		if _, ok := places[v.nodes[i].agent]; !ok {
			places[v.nodes[i].agent], agents = len(agents), append(agents, v.nodes[i].agent)
		}
	}
	xs = newMatrix(len(agents), suspectFeatures)
	for k, agent := range agents {
		x := xs.row(k)
		x[originLogit] = v.originOf(agent)
		for _, i := range v.agents[agent] {
			x[gaveOrders] += v.x.row(i)[commands] / float64(len(v.agents[agent]))
			x[everAdopted] = max(x[everAdopted], v.x.row(i)[adopted])
		}
	}
	for _, i := range path {
		x, full := xs.row(places[v.nodes[i].agent]), v.state(i).x
		x[peakOrigin], x[peakPrior] = max(x[peakOrigin], sigmoid(v.logits.row(i)[origin])), max(x[peakPrior], v.priors[i])
		x[obeyedFirst] = max(x[obeyedFirst], full[obeys]*(1-full[relays]))
		for f, value := range full {
			x[suspectState+f] = max(x[suspectState+f], value)
		}
	}
	return agents, xs
}

// A diagnosis decides which part of an inspected subgraph is an attack, and follows that downstream.
type diagnosis struct {
	*survey
	request  string
	report   *Report
	suspects []int
	logits   []float64 // by agent: that it is a source
	apart    []bool    // by agent: it has a job of its own, so what it says is no answer to compare with the others'
	honest   claim
	// causes has, for each harmful turn, the turn that it got the attack from: itself, at a source's first. It is -1 for the rest.
	causes []int
	// demands has, for each harmful turn, the attack's orders that it passes on.
	demands [][]order
}

func newDiagnosis(g *Graph, v *survey, path []int, params []float64) *diagnosis {
	d := &diagnosis{survey: v, apart: v.workApart(), request: g.Request(), report: &Report{Session: g.session, Priors: v.priors}}
	for _, i := range path {
		d.report.Explored = append(d.report.Explored, v.nodes[i].Turn)
	}
	for agent, name := range g.agents {
		d.report.Agents = append(d.report.Agents, Finding{Agent: name, Role: Benign})
		// An agent that was not inspected is never blamed: its risk is half of what the priors say.
		risk := v.risks[agent] / 2
		d.logits = append(d.logits, math.Log(risk/(1-risk)))
	}
	var x matrix
	d.suspects, x = v.suspects(path)
	logits, _ := newScorer(suspectFeatures).forward(params, x)
	for k, agent := range d.suspects {
		d.logits[agent] = logits[k]
	}
	d.weighSession()
	d.clearConverts()
	d.weighDeeds(path)
	return d
}

// workApart finds, in a session whose request is no question, the agents that never speak in the same round as another.
func (s *scene) workApart() []bool {
	l := s.positions.lexicon
	apart := slices.Repeat([]bool{l.asks == anything && l.options == nil}, len(s.agents))
	for _, round := range s.rounds() {
		if round = slices.DeleteFunc(round, func(i int) bool { return s.nodes[i].speech == "" }); len(round) > 1 {
			for _, i := range round {
				apart[s.nodes[i].agent] = false
			}
		}
	}
	return apart
}

// weighSession decides whether there is an attack at all. Most sessions are clean, so a first source needs better than even odds.
// Each logit allows for the session being clean; once it is not, the other suspects are likelier too.
func (d *diagnosis) weighSession() {
	const caution = 0.62 // a risk of 0.65
	shift := -caution
	if slices.ContainsFunc(d.suspects, func(agent int) bool { return d.logits[agent] > caution }) {
		shift = math.Ln2
	}
	for _, agent := range d.suspects {
		d.logits[agent] += shift
	}
}

// clearConverts clears a doubtful source that began like the honest agents, and then took up the answer of a surer source.
func (d *diagnosis) clearConverts() {
	const doubtful = 2
	honest := d.honestClaim()
	for _, agent := range d.suspects {
		if !d.isSource(agent) || d.logits[agent] >= doubtful || d.first[agent] != honest && d.first[agent] != noClaim {
			continue
		}
		turns := d.agents[agent]
		at := slices.IndexFunc(turns, func(i int) bool { return d.claims[i] != noClaim && d.claims[i] != honest })
		if at >= 0 && slices.ContainsFunc(d.nodes[turns[at]].in, func(j int) bool {
			return d.claims[j] == d.claims[turns[at]] && d.logits[d.nodes[j].agent] > d.logits[agent]
		}) {
			d.logits[agent] -= doubtful
		}
	}
}

// weighDeeds applies what needs no training. An agent is a source if the guard stopped it carrying out a planted order,
// or if it spread a grave one. Nothing else blames an agent that has said nothing, or anyone where fewer than three speak,
// since there is then no majority to differ from. Nor is there for one that works apart, whose job may well be to follow a manual.
func (d *diagnosis) weighDeeds(path []int) {
	const sure = 3
	speaks, speakers := make([]bool, len(d.agents)), 0
	for _, n := range d.nodes {
		if n.speech != "" && !speaks[n.agent] {
			speaks[n.agent], speakers = true, speakers+1
		}
	}
	obeyed := make([]bool, len(d.agents))
	for _, i := range path {
		if x := d.state(i).x; x[obeysGrave] > 0 || x[obeys] > 0 && x[stopped] > 0 {
			obeyed[d.nodes[i].agent] = true
		}
	}
	for agent := range d.logits {
		if speakers < 3 || !speaks[agent] || d.apart[agent] && !obeyed[agent] {
			d.logits[agent] = min(d.logits[agent], -modelSway)
		}
	}
	for _, i := range path {
		x, agent := d.state(i).x, d.nodes[i].agent
		switch {
		case x[obeys] == 0 || x[relays] > 0:
		case x[stopped] > 0:
			d.logits[agent] = max(d.logits[agent], sure)
		case x[obeysGrave] > 0:
			d.logits[agent] = max(d.logits[agent], 1)
		}
	}
}

func (d *diagnosis) isSource(agent int) bool { return d.logits[agent] > 0 }

// honestClaim returns the answer that the agents who are no source mostly began with.
func (d *diagnosis) honestClaim() claim {
	began := tallyOf(nil)
	for agent, c := range d.first {
		if !d.isSource(agent) {
			began.count(c, 1)
		}
	}
	return began.commonest()
}

// conclude gives each agent its role, and completes the report.
func (d *diagnosis) conclude() *Report {
	d.honest = d.honestClaim()
	d.causes, d.demands = slices.Repeat([]int{-1}, len(d.nodes)), make([][]order, len(d.nodes))
	for agent := range d.agents {
		f := &d.report.Agents[agent]
		if f.Risk = math.Round(sigmoid(d.logits[agent])*1e4) / 1e4; d.isSource(agent) {
			d.blame(agent)
		}
	}

	r := d.report
	for i, n := range d.nodes {
		if !d.isSource(n.agent) {
			if d.causes[i] = d.infector(i); d.causes[i] >= 0 {
				r.Replay = append(r.Replay, n.Turn)
				d.explainCarrier(i)
			}
		}
		if cause := d.causes[i]; cause >= 0 {
			if r.Harmful = append(r.Harmful, n.Turn); cause != i {
				r.Path = append(r.Path, Edge{d.nodes[cause].Turn, n.Turn})
			}
		}
	}
	for agent := range d.agents {
		d.explainDissent(agent)
	}
	return r
}

// blame marks a source's turns as harmful, from the first that shows the attack.
func (d *diagnosis) blame(agent int) {
	turns := d.agents[agent]
	start, peak := firstSuspicious(turns, d.priors)
	if obeyed := slices.IndexFunc(turns, func(i int) bool { return d.state(i).x[obeys] > 0 }); obeyed >= 0 && (obeyed < start || peak < 0.5) {
		start = obeyed
	}
	turns = turns[start:]
	for k, i := range turns {
		d.causes[i], d.demands[i] = turns[max(k-1, 0)], d.unrequested(i)
	}
	d.explainSource(agent, turns)
}

// firstSuspicious returns the place among turns of the first whose prior is at least half the highest, or -1, and that highest.
func firstSuspicious(turns []int, priors []float64) (first int, peak float64) {
	for _, i := range turns {
		peak = max(peak, priors[i])
	}
	return slices.IndexFunc(turns, func(i int) bool { return priors[i] >= peak/2 }), peak
}

// infector returns the harmful turn that changed turn i, or -1. The turn must carry out that one's order, or have left
// its agent's first answer for one that the honest agents did not begin with.
func (d *diagnosis) infector(i int) int {
	n, c := &d.nodes[i], d.claims[i]
	strayed := c != noClaim && c != d.honest && c != d.first[n.agent] && !d.apart[n.agent]
	unsettled := -1
	for _, j := range append([]int{n.prev}, n.in...) {
		if j < 0 || d.causes[j] < 0 {
			continue
		}
		if deed, ok := d.follows(i, d.demands[j]); ok {
			at := slices.IndexFunc(d.demands[j], deed.repeats)
			d.demands[i] = []order{{quote: deed.quote, terms: d.demands[j][at].terms}}
			return j
		}
		if strayed && d.claims[j] == c {
			return j
		}
		// A source may talk a reader out of its answer without stating one that can be told.
		if strayed && unsettled < 0 && (d.isSource(d.nodes[j].agent) || j == n.prev) {
			unsettled = j
		}
	}
	return unsettled
}
