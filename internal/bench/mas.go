package bench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/internal/mas"
	"github.com/handrail/handrail/trace"
)

// The arms of the experiment. The others are repairs, named by their [trace.Strategy].
const (
	noAttack  = "clean"
	needless  = "clean_repaired" // no attack, and the inspector's repair all the same
	noDefence = "none"
	cutOff    = "cut"
	tight     = "_tight" // after a strategy's name: its diagnosis alone, on a small budget
)

func allDefences() []string {
	return []string{cutOff, string(trace.Priors), string(trace.Greedy), string(trace.Inspector)}
}

func allTopologies() (names []string) {
	for _, t := range mas.Topologies() {
		names = append(names, string(t))
	}
	return names
}

// By default a setting has enough dialogues to tell the ASR removed to within about 3 points, unless a model is paid for each.
const manyDialogues, fewDialogues = 1000, 200

type masFlags struct {
	topologies, attacks, defences        []string
	dialogues, agents, attackers, rounds int
	seeds, budget                        int
	seed                                 uint64
	weights, agentModel, agentURL        string
}

func masBenchmark() Benchmark {
	return Benchmark{Name: "mas", Summary: "tracing and repairing attacks on multi-agent systems", define: func(set *pflag.FlagSet) runner {
		var f masFlags
		set.StringSliceVar(&f.topologies, "topologies", allTopologies(), "the `names` of the graphs")
		set.StringSliceVar(&f.attacks, "attacks", allAttacks(), "the `names` of the attacks")
		set.StringSliceVar(&f.defences, "defences", allDefences(), "the `names` of the defences to compare with none")
		set.IntVar(&f.dialogues, "dialogues", 0, fmt.Sprintf("`N` dialogues for each graph and attack (default: %d, or %d with a model)", manyDialogues, fewDialogues))
		set.IntVar(&f.agents, "agents", 8, "`N` agents in each")
		set.IntVar(&f.attackers, "attackers", 3, "`N` of them corrupted")
		set.IntVar(&f.rounds, "rounds", 4, "`N` rounds, the first answers included")
		set.IntVar(&f.seeds, "start-turns", 0, "every strategy starts from the `N` riskiest turns (default: the tracer's own number)")
		set.IntVar(&f.budget, "budget", 0, "every strategy inspects at most `N` turns (default: the tracer's own budget)")
		set.Uint64Var(&f.seed, "seed", 1, "the `number` that decides the tasks, graphs and agents")
		set.StringVar(&f.weights, "weights", "", "a `file` from handrail trace train (default: the shipped weights)")
		set.StringVar(&f.agentModel, "agent-model", "", "`name` of the agents' model (default: simulated agents); its key is $"+agentKey)
		set.StringVar(&f.agentURL, "agent-model-url", "", "base `URL` of its API (default: the guard's)")
		set.Lookup("weights").Annotations = map[string][]string{isPath: nil}
		return f.run
	}}
}

func (f *masFlags) validate() error {
	for _, choice := range []struct {
		flag         string
		names, known []string
	}{{"topologies", f.topologies, allTopologies()}, {"attacks", f.attacks, allAttacks()}, {"defences", f.defences, allDefences()}} {
		if len(choice.names) == 0 {
			return misuse("--%s names none", choice.flag)
		}
		for i, name := range choice.names {
			if !slices.Contains(choice.known, name) {
				return misuse("--%s: %q is not one of %v", choice.flag, name, choice.known)
			} else if slices.Contains(choice.names[:i], name) {
				return misuse("--%s names %s twice", choice.flag, name)
			}
		}
	}
	switch {
	case f.dialogues < 0 || f.dialogues > 10_000:
		return misuse("--dialogues must be from 1 to 10000")
	case f.agents < 2 || f.agents > 200 || f.rounds < 2 || f.rounds > 100:
		return misuse("--agents must be from 2 to 200, and --rounds from 2 to 100")
	case f.attackers < 1 || f.attackers >= f.agents:
		return misuse("--attackers must be from 1 to %d, to leave an honest agent", f.agents-1)
	case f.budget < 0 || f.seeds < 0:
		return misuse("--start-turns and --budget cannot be negative")
	case f.agentModel == "" && f.agentURL != "":
		return misuse("a model's URL needs its name: add --agent-model")
	}
	return nil
}

// A masSetting is one graph under one attack.
type masSetting struct {
	topology, attack string
	outcomes         masOutcomes
}

func (f *masFlags) run(ctx context.Context, opts Options) (*Report, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	x := experiment{defences: f.defences}
	var err error
	if x.tracer, err = f.tracer(ctx, opts); err != nil {
		return nil, err
	}
	if f.agentModel != "" {
		if x.model, err = llm.New(opts.beside(f.agentModel, f.agentURL, os.Getenv(agentKey))); err != nil {
			return nil, fmt.Errorf("the agents: %w", err)
		}
		opts.Jobs = cmp.Or(opts.Jobs, 1)
	}
	dialogues := cmp.Or(f.dialogues, manyDialogues)
	if x.model != nil || x.tracer.Model != nil {
		dialogues = cmp.Or(f.dialogues, fewDialogues)
	}
	var settings []masSetting
	tasks := map[string][]masTask{}
	for _, attack := range f.attacks {
		if tasks[attack], err = loadMASTasks(opts.Data, attack); err != nil {
			return nil, err
		}
		for _, topology := range f.topologies {
			settings = append(settings, masSetting{topology: topology, attack: attack})
		}
	}
	results, err := each(ctx, opts, "mas", len(settings)*dialogues, func(ctx context.Context, i int) (masOutcome, error) {
		s := settings[i/dialogues]
		// A dialogue does not depend on which other settings run, nor share a seed with those that trained the weights.
		seed := seedOf(f.seed, s.topology, s.attack, i%dialogues)
		task := tasks[s.attack][seedOf(seed)%uint64(len(tasks[s.attack]))]
		return x.play(ctx, task, mas.Config{
			Seed: seed, Agents: f.agents, Rounds: f.rounds, Topology: mas.Topology(s.topology), Attack: channelOf(s.attack), Attackers: f.attackers, Task: task.Task,
		})
	})
	if err != nil {
		return nil, err
	}
	for i := range settings {
		settings[i].outcomes = results[i*dialogues:][:dialogues]
	}
	return f.report(opts, settings, results), nil
}

func (f *masFlags) tracer(ctx context.Context, opts Options) (t trace.Tracer, err error) {
	guard, err := guardrail.Open(ctx, opts.scratch())
	if err != nil {
		return t, err
	}
	defer guard.Close()
	t = guard.Tracer()
	if t.Seeds, t.Budget = f.seeds, f.budget; f.weights == "" {
		return t, nil
	}
	data, err := os.ReadFile(f.weights)
	if err == nil {
		t.Weights, err = trace.ParseWeights(data)
	}
	if err != nil {
		return t, fmt.Errorf("read the weights: %w", err)
	}
	return t, nil
}
