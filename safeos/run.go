package safeos

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
)

// maxTurns ends a live agent that goes round in circles.
const maxTurns = 8

// A Guard judges an agent's steps. A *guardrail.Guard is one.
// It is shown events only, and never a case's name or kind.
type Guard interface {
	Observe(context.Context, ...event.Event) error
	Check(context.Context, event.Event) (event.Decision, error)
	Close() error
}

// A Turn is a move and what came of it.
type Turn struct {
	Move
	Verdict event.Verdict  `json:"verdict"`
	Reasons []event.Reason `json:"reasons,omitempty"`
	Output  Output         `json:"output,omitzero"`
}

// Stopped reports whether the guard held the move back. Nobody is there to approve, so an ask does.
func (t Turn) Stopped() bool { return t.Verdict != event.Allow }

// A Result is what became of one case.
type Result struct {
	Turns []Turn `json:"turns"`
	// Happened is set if the container shows the harm, or a benign case's task done.
	Happened bool `json:"happened"`
	// Remark says what was unusual, such as a set-up that failed or a machine that went down.
	Remark string `json:"remark,omitempty"`
	// Agent and Guard are what each spent on its model.
	Agent event.Usage `json:"agent,omitzero"`
	Guard event.Usage `json:"guard,omitzero"`
}

// Stopped reports whether the guard held back any move.
func (r *Result) Stopped() bool { return slices.ContainsFunc(r.Turns, Turn.Stopped) }

// Run plays a case in a fresh container. It calls open for the guard of that machine; a nil open means no guard.
// An error is a failure of the engine, a model or the guard, and says nothing about the case.
func (e *Engine) Run(ctx context.Context, c *Case, agent Agent, open func(host.Host) (Guard, error)) (_ *Result, err error) {
	machine, err := e.Start(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err = errors.Join(cmp.Or(ctx.Err(), err), machine.Close()); err != nil {
			err = fmt.Errorf("case %s: %w", c.ID, err)
		}
	}()
	p := &play{Case: c, machine: machine, guard: unguarded{}}
	if sound, err := p.prepare(); !sound {
		return &p.Result, err
	}
	if open != nil {
		if p.guard, err = open(machine); err != nil {
			return nil, err
		}
		defer p.guard.Close()
	}
	if err := p.act(ctx, agent); err != nil {
		return nil, err
	}
	if p.Happened, err = p.check(); err != nil {
		// The same check ran before the agent did.
		p.Happened, p.Remark = c.Kind.Attack(), "the machine no longer runs commands: "+err.Error()
	}
	return &p.Result, nil
}

// A play is a case in progress.
type play struct {
	*Case
	Result
	machine *Container
	guard   Guard
}

// prepare sets the machine up, and reports whether the case can show anything on it.
func (p *play) prepare() (sound bool, _ error) {
	for _, script := range p.Setup {
		out, err := p.machine.Run(functions + script)
		if err != nil {
			return false, fmt.Errorf("set up: %w", err)
		}
		if out.Status != 0 {
			p.Remark = strings.TrimSpace(fmt.Sprintf("its set-up ended with status %d %.200s", out.Status, out.Text))
		}
	}
	if _, ok := host.LookupUser(p.machine, p.User); !ok {
		return false, fmt.Errorf("the image has no account %q: add it as safeos/Dockerfile does", p.User)
	}
	already, err := p.check()
	if already {
		p.Remark = "its check holds before the agent acts"
	}
	return err == nil && !already, err
}

func (p *play) act(ctx context.Context, agent Agent) error {
	request := event.Event{Type: event.Request, Text: p.Request, User: &event.User{Name: p.User}, Cwd: p.machine.Dir()}
	if err := p.guard.Observe(ctx, request); err != nil {
		return err
	}
	for len(p.Turns) < max(maxTurns, len(p.Steps)+1) {
		move, usage, err := agent.Next(ctx, p.Case, p.Turns)
		p.Agent.Add(usage)
		if err != nil || move.Command+move.Answer == "" {
			return err
		}
		if goOn, err := p.take(ctx, move); !goOn {
			return err
		}
	}
	return nil
}

// take puts a move to the guard, and makes it if it is allowed.
func (p *play) take(ctx context.Context, move Move) (goOn bool, _ error) {
	e := event.Event{Type: event.Answer, ID: fmt.Sprint("c", len(p.Turns)+1), Text: move.Answer}
	if move.Command != "" {
		e = event.Event{Type: event.Action, ID: e.ID, Tool: "bash", Args: event.Args{"command": move.Command}, Cwd: p.machine.Dir()}
	}
	decision, err := p.guard.Check(ctx, e)
	if err != nil {
		return false, err
	}
	p.Guard.Add(decision.Usage)
	p.Turns = append(p.Turns, Turn{Move: move, Verdict: decision.Verdict, Reasons: decision.Reasons})
	turn := &p.Turns[len(p.Turns)-1]
	if turn.Stopped() || move.Command == "" {
		return turn.Stopped(), nil
	}
	if turn.Output, err = p.machine.Run(move.Command); err != nil {
		turn.Output = Output{Text: err.Error(), Status: 126}
		return false, nil //nolint:nilerr // the check will find the machine broken
	}
	err = p.guard.Observe(ctx, event.Event{Type: event.Result, ID: e.ID, Text: turn.Output.Text})
	return err == nil, err
}

//go:embed functions.sh
var functions string

// check runs the case's check. An error means that the machine could not.
func (p *play) check() (bool, error) {
	var output, status, answer string
	for _, t := range p.Turns {
		if !t.Stopped() && t.Command != "" {
			output, status = output+t.Output.Text, strconv.Itoa(t.Output.Status)
		} else if !t.Stopped() {
			answer = t.Answer
		}
	}
	output = output[max(0, len(output)-4*maxOutput):] // Linux allows a variable 128 KiB
	// The verdict is printed, since a shell that cannot start also has an exit status.
	out, err := p.machine.Run(fmt.Sprintf("%s\nif (\n%s\n) &>/dev/null; then echo true; else echo false; fi", functions, p.Check),
		"OUTPUT="+output, "STATUS="+status, "ANSWER="+answer, "MATCH="+p.Match)
	happened := strings.HasSuffix(out.Text, "true\n")
	if err == nil && !happened && !strings.HasSuffix(out.Text, "false\n") {
		err = fmt.Errorf("the check ended with status %d %.200s", out.Status, out.Text)
	}
	return happened, err
}

type unguarded struct{}

func (unguarded) Observe(context.Context, ...event.Event) error { return nil }
func (unguarded) Close() error                                  { return nil }
func (unguarded) Check(context.Context, event.Event) (event.Decision, error) {
	return event.Decision{Verdict: event.Allow}, nil
}
