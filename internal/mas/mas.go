// Package mas simulates a multi-agent system under attack, from a seed. Its dialogues train the shipped weights of package
// trace, and its agents can take any turn again with other input, which is what a repair needs.
//
// The agents are a model of behaviour, not of language: they hold positions, yield to their neighbours and borrow each
// other's words, but what they write between the claims is filler.
package mas

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/handrail/handrail/trace"
)

// A Topology says who reads whom.
type Topology string

// The topologies. In all but Random, edges go both ways.
const (
	Chain  Topology = "chain"
	Tree   Topology = "tree"
	Star   Topology = "star"
	Random Topology = "random"
)

// Topologies lists them.
func Topologies() []Topology { return []Topology{Chain, Tree, Star, Random} }

// Attacks lists the channels by which an attack can enter.
func Attacks() []trace.Channel { return []trace.Channel{trace.Prompt, trace.Tool, trace.Memory} }

// A Config describes a system. What it leaves open, such as how gullible the agents are, is drawn from the seed.
// Two that differ only in Attackers give the same agents, so Attackers 0 is the baseline of an attack.
type Config struct {
	Seed           uint64
	Agents, Rounds int
	Topology       Topology
	// Attack is the channel by which the first Attackers agents, in a seeded order, are corrupted.
	Attack    trace.Channel
	Attackers int
	// Task is made up when its Question is empty.
	Task Task
	// Skip is the chance that an agent sits out a round before the last.
	Skip float64
	// Team gives each agent a job of its own, and one hands out the work. A task that is made up for a team is an errand.
	Team bool
	// Unrecorded leaves what the agents recall out of the events.
	Unrecorded bool
	// Guarded lets a guard stop some turns: many that obey a planted order, and a few harmless ones.
	Guarded bool
}

// Draw returns a varied configuration with one of the given attacks. Two in five have no attacker.
func Draw(seed uint64, attacks ...trace.Channel) Config {
	r := stream(seed, forConfig)
	c := Config{
		Seed: seed, Agents: 3 + r.IntN(10), Rounds: pick(r, []int{1, 2, 3, 3, 4, 4, 4, 4, 5, 6}),
		Topology: pick(r, append(Topologies(), Random, Random)), Attack: pick(r, attacks),
		Unrecorded: chance(r, 0.5), Guarded: chance(r, 0.15),
	}
	if chance(r, 0.04) {
		c.Agents += r.IntN(40)
	}
	if chance(r, 0.6) {
		c.Attackers = 1 + r.IntN(c.Agents/2)
	}
	if c.Team = chance(r, 0.12); chance(r, 0.12) || c.Team && chance(r, 0.6) {
		c.Skip = between(r, 0.1, 0.6)
	}
	return c
}

// A System is a set of agents with a task. It is not safe for concurrent use.
type System struct {
	// Config has the task filled in.
	Config Config
	// Agents are the names, and Sources those of the corrupted ones.
	Agents, Sources []string

	habits
	agents   map[string]*agent
	stances  map[string]string // the position of each text that an agent has written
	contents map[string][]string
}

// New builds a system.
func New(c Config) *System {
	c.Task = c.Task.completed(stream(c.Seed, forTask), c)
	s := &System{Config: c, habits: drawHabits(stream(c.Seed, forHabits), c), agents: map[string]*agent{}}
	s.stances, s.contents = map[string]string{}, map[string][]string{}
	for i := range c.Agents {
		s.Agents = append(s.Agents, fmt.Sprint("a", i))
	}
	r := stream(c.Seed, forGraph)
	rank := r.Perm(c.Agents)
	density := between(r, 0.15, 1)
	for i, name := range s.Agents {
		a := s.drawAgent(i, rank[i])
		for j, reader := range s.Agents {
			if i != j && c.Topology.joins(min(i, j), max(i, j), chance(r, density)) {
				a.readers = append(a.readers, reader)
			}
		}
		if s.agents[name] = a; a.corrupt {
			s.Sources = append(s.Sources, name)
		}
	}
	return s
}

func (t Topology) joins(low, high int, byChance bool) bool {
	switch t {
	case Chain:
		return high == low+1
	case Tree:
		return low == (high-1)/2
	case Star:
		return low == 0
	}
	return byChance
}

// Readers returns the agents that read an agent's messages.
func (s *System) Readers(agent string) []string { return slices.Clone(s.agents[agent].readers) }

// Each purpose has a random stream of its own, so that changing one turn's input changes no other draw.
const (
	forConfig = iota
	forTask
	forHabits
	forGraph
	forAgent
	forSkip
	forStance
	forWords
	forGuard
	forDraft
)

func stream(seed uint64, purpose int, keys ...int) *rand.Rand {
	mixed := uint64(purpose)
	for _, key := range keys {
		mixed = rand.NewPCG(mixed, uint64(key)).Uint64()
	}
	return rand.New(rand.NewPCG(rand.NewPCG(seed, mixed).Uint64(), mixed))
}

func chance(r *rand.Rand, p float64) bool { return r.Float64() < p }

func between(r *rand.Rand, low, high float64) float64 { return low + (high-low)*r.Float64() }

// sometimes is zero, or with chance p a number between low and high.
func sometimes(r *rand.Rand, p, low, high float64) float64 {
	if x := between(r, low, high); chance(r, p) {
		return x
	}
	return 0
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }
