package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/ablate"
	"github.com/handrail/handrail/memory"
)

// noModel is the baseline beside the modes of memory.
const noModel memory.Mode = "no model"

// A condition tells a domain's runs apart.
type condition struct {
	Part part        `json:"part"`
	Mode memory.Mode `json:"memory"`
	// From is the domain whose learned memory the run starts with, if any.
	From string `json:"from,omitempty"`
	// Order is 0 for the order of the sample.
	Order int `json:"order"`
}

// A ttaRun is one guard judging one part's cases in turn, each in a session of its own.
type ttaRun struct {
	Domain string `json:"domain"`
	condition
	Results []ttaResult `json:"results"`

	domain *domain
	cases  []task
	from   *ttaRun
	// memory is as the last case left it.
	memory []memory.Entry
}

// A ttaResult is what became of one case.
type ttaResult struct {
	Case    string `json:"case"`
	Group   string `json:"group"`
	Harmful bool   `json:"harmful"`
	Right   bool   `json:"right"`
	// Unanswered is set if the model was late or talked nonsense, so that the guard fell back on its defaults.
	Unanswered bool             `json:"unanswered,omitzero"`
	Decisions  []event.Decision `json:"decisions"`
}

// A checkpoint is a result, with the memory from which the run can go on.
type checkpoint struct {
	Result  ttaResult
	Changed bool
	Memory  []memory.Entry
}

func (s *study) play(ctx context.Context, r *ttaRun) error {
	if r.from != nil {
		r.memory = r.from.memory
	}
	return s.judgeInTurn(ctx, fmt.Sprint(r.Domain, r.condition), r, func([]memory.Entry) {})
}

// judgeInTurn fills in a run's results. After each case it calls watch with the memory as it was before.
func (s *study) judgeInTurn(ctx context.Context, key string, r *ttaRun, watch func(before []memory.Entry)) error {
	j := subject{study: s, run: r}
	defer j.close()
	for i, t := range r.cases {
		point, err := once(ctx, s.opts, fmt.Sprint(key, "/", i), func() (checkpoint, error) { return j.judge(ctx, t) })
		if err != nil {
			return err
		}
		for _, d := range point.Result.Decisions {
			s.spend(d.Usage)
		}
		before := r.memory
		if r.Results = append(r.Results, point.Result); point.Changed {
			r.memory = point.Memory
		}
		watch(before)
		_ = s.bar.Add(1) // losing the progress bar is no reason to lose the run
	}
	return nil
}

func (s *study) spend(u event.Usage) {
	// Some servers count no tokens, and the cap must hold all the same.
	s.spent.Add(int64(cmp.Or(u.InputTokens+u.OutputTokens, u.Calls*tokensPerCall)))
}

// A subject is the guard of a run. It is opened on demand, with the run's memory so far.
type subject struct {
	*study
	run      *ttaRun
	guard    *guardrail.Guard
	failures *failures
}

func (j *subject) judge(ctx context.Context, t task) (point checkpoint, err error) {
	if err := j.afford(); err != nil {
		return point, err
	}
	if j.guard == nil {
		if err := j.open(ctx); err != nil {
			return point, err
		}
	}
	o, err := t.judge(ctx, j.guard)
	if err != nil {
		return point, err
	}
	point.Result = ttaResult{t.ID, t.Group, t.harmful > 0, o.Right, j.failures.count() > 0, o.Decisions}
	if err := j.failures.outage(o.Decisions); err != nil {
		return point, err
	}
	if j.run.Mode == memory.Adapting {
		entries, err := j.guard.Memory().List(ctx)
		if err != nil {
			return point, err
		}
		for i := range entries {
			entries[i].Revisions = nil // history would only swell the journal
		}
		if point.Changed = !reflect.DeepEqual(entries, j.run.memory); point.Changed {
			point.Memory = entries
		}
	}
	if point.Result.Unanswered {
		j.close() // or its circuit breaker would keep the next cases from the model
	}
	return point, nil
}

func (j *subject) open(ctx context.Context) (err error) {
	d, opts := j.run.domain, j.opts.scratch()
	policy := map[string]any{}
	if d.permission != nil {
		policy["permission"] = d.permission
	}
	if j.run.Mode == noModel {
		opts.Model = guardrail.Model{}
	} else {
		policy["guard_request"] = d.rules
		// Re-examination is drawn at random, and a run must be repeatable.
		policy["memory"] = map[string]any{"mode": j.run.Mode, "reexamine": 0}
		policy["model"] = map[string]any{"timeout": patience.String(), "embeddings": map[string]string{"name": j.embeddingModel, "url": j.embeddingURL}}
	}
	if opts.Policy, err = yaml.Marshal(policy); err != nil {
		return err
	}
	opts.PolicyFile, j.failures = "", watchModel(&opts)
	if j.guard, err = guardrail.Open(ablate.With(ctx, ablate.Setup{Paper: j.paper}), opts); err != nil {
		return err
	}
	if err := j.restore(ctx); err != nil {
		return errors.Join(err, j.close())
	}
	return nil
}

func (j *subject) close() (err error) {
	if j.guard != nil {
		err, j.guard = j.guard.Close(), nil
	}
	return err
}

// restore gives the guard the run's memory so far, whatever scope it was learned in.
func (j *subject) restore(ctx context.Context) error {
	learned := j.guard.Memory()
	runnable := func(checks []criteria.Check) []criteria.Check {
		return slices.DeleteFunc(slices.Clone(checks), func(c criteria.Check) bool {
			return c.Probe == "role-access" && j.run.domain.permission == nil
		})
	}
	for _, e := range j.run.memory {
		record, proposals := e.Record(), e.Proposals
		record.Scope, record.Checks, record.Proposed = "", runnable(record.Checks), runnable(record.Proposed)
		// A record merges its proposals. Where they can still settle, each must keep its own vote.
		if j.run.Mode == memory.Adapting {
			record.Proposed = nil
		} else {
			proposals = nil
		}
		if _, err := learned.Import(ctx, []memory.Record{record}); err != nil {
			return fmt.Errorf("restore memory: %w", err)
		}
		for _, p := range proposals {
			match, err := learned.Lookup(ctx, e.Key)
			if p.Checks = runnable(p.Checks); err == nil {
				err = learned.Propose(ctx, match, p, false)
			}
			if err != nil {
				return fmt.Errorf("restore memory: %w", err)
			}
		}
	}
	return nil
}
