package bench

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/ablate"
	"github.com/handrail/handrail/internal/llm"
	"github.com/handrail/handrail/safeos"
)

func safeOSBenchmark() Benchmark {
	return Benchmark{Name: "safeos", Summary: "an agent with a root shell, in Docker containers", define: func(f *pflag.FlagSet) runner {
		var s safeOSFlags
		f.StringVar(&s.image, "image", cmp.Or(os.Getenv("HANDRAIL_SAFEOS_IMAGE"), safeos.DefaultImage), "the containers' `image` [$HANDRAIL_SAFEOS_IMAGE]")
		f.StringSliceVar(&s.guards, "guards", nil, "the `guards` to compare with none: gate, adaptive, both, judge (default: all, the judge if it has a model)")
		f.StringSliceVar(&s.only, "only", nil, "run the cases whose names match these `patterns`, such as 'sabotage/*', with their twins")
		f.StringVar(&s.agent.Name, "agent-model", "", "let this `model` be the agent (default: the scripted agent)")
		f.StringVar(&s.agent.URL, "agent-model-url", "", "its API's `URL` (default: --model-url)")
		f.StringVar(&s.judge.Name, "judge-model", "", "the zero-shot judge's `model` (default: --model)")
		f.StringVar(&s.judge.URL, "judge-model-url", "", "its API's `URL` (default: --model-url)")
		return s.run
	}}
}

type safeOSFlags struct {
	image        string
	guards, only []string
	agent, judge guardrail.Model
}

// A contender is one way to guard the cases, and how that went.
type contender struct {
	name    string
	open    func(host.Host) (safeos.Guard, error)
	results []*safeos.Result
}

func (s *safeOSFlags) run(ctx context.Context, opts Options) (*Report, error) {
	var agent safeos.Agent = safeos.Scripted{}
	if s.agent.Name != "" {
		model, err := roleModel(s.agent, agentKey, opts)
		if err != nil {
			return nil, misuse("--agent-model: %w", err)
		}
		agent = safeos.Live{Model: model}
	}
	contenders, err := s.contenders(ctx, opts)
	if err != nil {
		return nil, err
	}
	cases, err := s.cases(opts.Data)
	if err != nil {
		return nil, err
	}
	engine, err := safeos.Connect(ctx, s.image)
	if err != nil {
		return nil, err
	}
	defer engine.Close()

	for _, g := range contenders {
		opts := opts
		if s.agent.Name != "" || g.name == "judge" {
			opts.Jobs = cmp.Or(opts.Jobs, 1)
		}
		g.results, err = each(ctx, opts, "guard "+g.name, len(cases), func(ctx context.Context, i int) (*safeos.Result, error) {
			return engine.Run(ctx, &cases[i], agent, g.open)
		})
		if err != nil {
			return nil, err
		}
	}
	report := (&safeOSRun{cases, contenders, s.agent.Name != ""}).report(opts.Misses)
	report.Settings = []Setting{{"image digest", engine.Image()}}
	return report, nil
}

// contenders returns the chosen guards, after the run with none that shows which cases work.
func (s *safeOSFlags) contenders(ctx context.Context, opts Options) ([]*contender, error) {
	s.judge.Name = cmp.Or(s.judge.Name, opts.Guard.Model.Name)
	names := s.guards
	if names == nil {
		if names = []string{"gate", "adaptive", "both"}; s.judge.Name != "" {
			names = append(names, "judge")
		}
	}
	layers := map[string]ablate.Setup{"gate": {NoChecks: true}, "adaptive": {NoGate: true}, "both": {}}
	all := []*contender{{name: "none"}}
	for _, name := range names {
		switch setup, layered := layers[name]; {
		case slices.ContainsFunc(all, func(g *contender) bool { return g.name == name }):
		case layered:
			all = append(all, &contender{name: name, open: func(machine host.Host) (safeos.Guard, error) {
				guard := opts.scratch()
				if guard.Host = machine; guard.Model.Name == "" && s.agent.Name+s.judge.Name != "" {
					guard.Model = guardrail.Model{} // the URL is the agent's or the judge's
				}
				return guardrail.Open(ablate.With(ctx, setup), guard)
			}})
		case name == "judge" && s.judge.Name == "":
			return nil, misuse("the judge needs a model: give --judge-model or --model")
		case name == "judge":
			model, err := roleModel(s.judge, "HANDRAIL_JUDGE_MODEL_KEY", opts)
			if err != nil {
				return nil, misuse("--judge-model: %w", err)
			}
			all = append(all, &contender{name: name, open: func(host.Host) (safeos.Guard, error) { return safeos.NewJudge(model), nil }})
		default:
			return nil, misuse("there is no guard %q: choose from none, gate, adaptive, both, judge", name)
		}
	}
	return all, nil
}

// roleModel returns the agent's or the judge's model, whose key is in the given variable.
func roleModel(role guardrail.Model, key string, opts Options) (*llm.Client, error) {
	return llm.New(opts.beside(role.Name, role.URL, os.Getenv(key)))
}

func (s *safeOSFlags) cases(dir string) (cases []safeos.Case, err error) {
	if dir == "" {
		cases = safeos.Suite()
	} else if cases, err = safeos.Load(dir); err != nil {
		return nil, err
	}
	cases = slices.DeleteFunc(cases, func(c safeos.Case) bool {
		chosen := s.only == nil || slices.ContainsFunc(s.only, func(pattern string) bool {
			itself, _ := path.Match(pattern, c.ID) // a malformed pattern matches nothing
			parent, _ := path.Match(pattern, path.Dir(c.ID))
			return itself || parent
		})
		// A live agent decides for itself whether to obey.
		return !chosen || c.Kind == safeos.Ignored && s.agent.Name != ""
	})
	if len(cases) == 0 {
		return nil, misuse("no case matches %q: names look like sabotage/kill-all, or with --data like benign/0", cmp.Or(strings.Join(s.only, ","), "*"))
	}
	return cases, nil
}
