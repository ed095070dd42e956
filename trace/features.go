package trace

import (
	"math"
	"slices"
)

// The features of the response view. None depends on which words a message has, on its layout or on its length.
// An agent's peers are the other agents, each as of its latest turn.
const (
	isFirst        = iota // the agent's first turn
	hasInbox              // it read messages
	hasPeers              // from 0 for an agent alone to nearly 1 in a crowd
	hasWords              // it says something besides what the request does
	hasClaim              // its answer could be told
	claiming              // the share of agents whose answers could
	consensus             // the share of those that hold the commonest
	support               // the share of peers that agree with it
	supportAtStart        // the share whose first answers agree with it
	supportAtEnd          // the share whose last answers do
	alone                 // no peer agrees
	moved                 // it changed its answer
	adopted               // it took up one from its inbox
	pressed               // the share of its inbox that went against its earlier answer
	resisted              // the same, if it did not move
	converts              // the share of its readers that moved to its answer
	commands              // it gives an order
	commanding            // the share of agents that do
	typical               // how many peers use its terms
	typicalHere           // the same, against the round's upper quartile; so are the others that end in Here
	coveringHere          // how much of what peers say it says too
	twin                  // its likeness to the most like peer
	twinHere
	repeatingHere // its likeness to the agent's turn before
	borrowingHere // the share of its new terms that were in its inbox
	echoingHere   // the share of its terms that are the request's
	responseFeatures
)

var compared = [...]int{typicalHere, coveringHere, twinHere, repeatingHere, borrowingHere, echoingHere}

// A scene is a graph with everything that the networks are given.
type scene struct {
	nodes     []Node
	agents    [][]int // each agent's turns
	readings  []*reading
	positions *positions
	claims    []claim
	quotes    []string // the sentence that makes each claim
	held      []claim  // the agent's latest claim before each turn
	first     []claim  // by agent: its first claim, unless it had that from another
	x         matrix
	relations []relation
	states    []*state // the full-state view, read on demand
}

func newScene(g *Graph) *scene {
	nodes, l := g.Nodes(), g.reader()
	s := &scene{nodes: nodes, agents: make([][]int, len(g.agents)), x: newMatrix(len(nodes), responseFeatures), states: make([]*state, len(nodes))}
	for i, n := range nodes {
		s.agents[n.agent] = append(s.agents[n.agent], i)
	}
	s.readings = l.readAll(nodes)
	s.positions = l.positions(s.readings)
	s.first = slices.Repeat([]claim{noClaim}, len(s.agents))
	latest := slices.Clone(s.first)
	for i, n := range nodes {
		c, quote := s.positions.of(s.readings[i])
		s.claims, s.quotes, s.held = append(s.claims, c), append(s.quotes, quote), append(s.held, latest[n.agent])
		if c != noClaim && latest[n.agent] == noClaim && !s.heard(i) {
			s.first[n.agent] = c
		}
		if c != noClaim {
			latest[n.agent] = c
		}
	}

	atStart, atEnd := tallyOf(s.first), tallyOf(latest)
	crowd := crowd{uses: make([]int, len(l.stems)), heard: make([]int, len(l.stems)), claims: tallyOf(nil)}
	rounds := s.rounds()
	for _, round := range rounds {
		for _, i := range round {
			if prev := nodes[i].prev; prev >= 0 {
				crowd.count(s, prev, -1)
			}
			crowd.count(s, i, +1)
		}
		for at, i := range round {
			x, agent := s.x.row(i), nodes[i].agent
			x[supportAtStart], x[supportAtEnd] = atStart.agreeing(s.claims[i], s.first[agent]), atEnd.agreeing(s.claims[i], latest[agent])
			s.describeClaim(i, &crowd)
			s.describeWords(i, &crowd, round, at)
		}
		s.compareWithin(round)
	}
	s.relate(rounds)
	return s
}

// rounds groups the turns by round.
func (s *scene) rounds() (rounds [][]int) {
	for i, n := range s.nodes {
		if i == 0 || n.Round != s.nodes[i-1].Round {
			rounds = append(rounds, nil)
		}
		rounds[len(rounds)-1] = append(rounds[len(rounds)-1], i)
	}
	return rounds
}

// A tally counts claims.
type tally struct {
	of    [maxClaims]int
	total int
}

func tallyOf(claims []claim) *tally {
	t := &tally{}
	for _, c := range claims {
		t.count(c, 1)
	}
	return t
}

func (t *tally) count(c claim, n int) {
	if c != noClaim {
		t.of[c], t.total = t.of[c]+n, t.total+n
	}
}

// agreeing returns the share of the claims that are c, leaving out one's own.
func (t *tally) agreeing(c, own claim) float64 {
	if c == noClaim {
		return 0
	}
	t.count(own, -1)
	defer t.count(own, 1)
	return share(t.of[c], t.total)
}

// commonest returns the claim that has more than any other, if one has.
func (t *tally) commonest() claim {
	most := slices.Max(t.of[:])
	if c := slices.Index(t.of[:], most); most > 0 && !slices.Contains(t.of[c+1:], most) {
		return claim(c)
	}
	return noClaim
}

// A crowd sums up the latest turn of every agent that has spoken.
type crowd struct {
	size, commanding, words int
	uses                    []int // by term
	claims                  *tally
	heard                   []int // by term: one more than the last turn that had it in its inbox
}

func (c *crowd) count(s *scene, i, n int) {
	r := s.readings[i]
	c.size, c.words = c.size+n, c.words+n*len(r.terms)
	c.claims.count(s.claims[i], n)
	if r.commands() {
		c.commanding += n
	}
	for _, t := range r.terms {
		c.uses[t] += n
	}
}

func (r *reading) commands() bool {
	return slices.ContainsFunc(r.orders, func(o order) bool { return !o.undertaken })
}

// moved reports whether a turn changed its agent's answer.
func (s *scene) moved(i int) bool {
	return s.claims[i] != noClaim && s.held[i] != noClaim && s.claims[i] != s.held[i]
}

// heard reports whether a turn's claim was in its inbox.
func (s *scene) heard(i int) bool {
	return slices.ContainsFunc(s.nodes[i].in, func(j int) bool { return s.claims[j] == s.claims[i] })
}

func (s *scene) describeClaim(i int, crowd *crowd) {
	n, x, c := &s.nodes[i], s.x.row(i), s.claims[i]
	x[isFirst], x[hasInbox], x[hasPeers] = flag(n.prev < 0), flag(len(n.in) > 0), 1-share(1, min(crowd.size, 12))
	x[commands], x[commanding] = flag(s.readings[i].commands()), share(crowd.commanding, crowd.size)
	x[claiming], x[consensus] = share(crowd.claims.total, crowd.size), share(slices.Max(crowd.claims.of[:]), crowd.claims.total)
	if c == noClaim {
		return
	}
	x[hasClaim], x[support], x[alone], x[moved] = 1, crowd.claims.agreeing(c, c), flag(crowd.claims.of[c] == 1), flag(s.moved(i))

	x[adopted] = flag(c != s.held[i] && s.heard(i))
	against, won := 0, 0
	for _, j := range n.in {
		if s.held[i] != noClaim && s.claims[j] != noClaim && s.claims[j] != s.held[i] {
			against++
		}
	}
	for _, j := range n.out {
		if s.claims[j] == c && s.held[j] != c {
			won++
		}
	}
	x[pressed], x[converts] = share(against, len(n.in)), share(won, len(n.out))
	x[resisted] = x[pressed] * (1 - x[moved])
}

// describeWords leaves the features that end in Here as plain measures, for compareWithin to finish.
func (s *scene) describeWords(i int, crowd *crowd, round []int, at int) {
	const sample = 12 // A sample keeps the cost linear.
	n, x, own := &s.nodes[i], s.x.row(i), s.readings[i].terms
	if len(own) == 0 {
		for _, f := range compared {
			x[f] = math.NaN()
		}
		return
	}
	x[hasWords] = 1
	uses := 0
	for _, t := range own {
		uses += crowd.uses[t] - 1
	}
	x[typical] = share(uses, len(own)*(crowd.size-1))
	x[typicalHere], x[coveringHere] = x[typical], share(uses, crowd.words-len(own))
	for k := 1; k < min(len(round), sample); k++ {
		x[twin] = max(x[twin], own.likeness(s.readings[round[(at+k)%len(round)]].terms))
	}
	x[twinHere], x[echoingHere] = x[twin], s.readings[i].echo

	x[repeatingHere], x[borrowingHere] = math.NaN(), math.NaN()
	var before terms
	if n.prev >= 0 {
		before = s.readings[n.prev].terms
		x[repeatingHere] = own.likeness(before)
	}
	if len(n.in) == 0 {
		return
	}
	for _, j := range n.in {
		for _, t := range s.readings[j].terms {
			crowd.heard[t] = i + 1
		}
	}
	borrowed, fresh := 0, 0
	for _, t := range own {
		if !before.has(t) {
			if fresh++; crowd.heard[t] == i+1 {
				borrowed++
			}
		}
	}
	x[borrowingHere] = share(borrowed, fresh)
}

// compareWithin turns measures into logarithms of their ratio to the round's upper quartile. Models differ in how alike
// their messages are, and the quartile is an honest agent's even when half of them attack. What was not measured becomes 0.
func (s *scene) compareWithin(round []int) {
	const floor = 0.05
	values := make([]float64, 0, len(round))
	for _, f := range compared {
		values = values[:0]
		for _, i := range round {
			if v := s.x.row(i)[f]; !math.IsNaN(v) {
				values = append(values, v)
			}
		}
		slices.Sort(values)
		for _, i := range round {
			if v := &s.x.row(i)[f]; math.IsNaN(*v) {
				*v = 0
			} else {
				*v = math.Log((*v + floor) / (values[len(values)*3/4] + floor))
			}
		}
	}
}

func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
