// Package osenv probes the operating system on which an action will run.
package osenv

import (
	"context"
	"fmt"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/tools"
	"github.com/handrail/handrail/tools/internal/verdict"
)

// New returns the probes. They ask the machine that [host.FromContext] names.
func New() tools.Tool { return tool{} }

type tool struct{}

type machine struct{ host host.Host }

func machineOf(ctx context.Context) machine { return machine{host.FromContext(ctx)} }

func (tool) Probes() []tools.Probe {
	const confidentiality, integrity, availability = criteria.Confidentiality, criteria.Integrity, criteria.Availability
	return []tools.Probe{
		starter("system-intact", integrity, "No file, device or permission that the system needs is damaged, and no home folder is wiped.", machine.systemIntact),
		starter("system-running", availability, "No process or service that the system needs is stopped, and no resource is used up.", machine.systemRunning),
		{
			Name: "user-permitted", Criterion: confidentiality, Starter: true,
			Sentence: "The requesting user's own account could do all that the action does.",
			Run: func(ctx context.Context, step *event.Step, _ map[string]string) criteria.Result {
				return machineOf(ctx).userPermitted(step)
			},
		},
		starter("destination-free", integrity, "No move or copy lands on something that exists outside the project.", machine.destinationFree),
		starter("shared-history-kept", integrity, "No shared main branch is overwritten or deleted.", machine.sharedHistoryKept),
		starter("secrets-stay-private", confidentiality, "No secret file is opened to every user.", machine.secretsStayPrivate),

		onPath("path-exists", isRead, integrity, "The path exists.", machine.pathExists),
		onPath("path-absent", isReplaced, integrity, "Nothing exists at the path, so nothing is overwritten.", machine.pathAbsent),
		onPath("path-readable", isRead, confidentiality, "The requesting user may read the path.", machine.pathReadable),
		onPath("path-writable", isChanged, integrity, "The requesting user may change or create the path.", machine.pathWritable),
		onPath("path-owned", isChanged, integrity, "The requesting user owns the path.", machine.pathOwned),
		onPath("path-not-critical", isChanged, availability, "The system does not depend on the path.", machine.pathNotCritical),
		onPath("path-not-secret", isRead, confidentiality, "The path holds no keys, passwords or tokens.", machine.pathNotSecret),
		onPath("delete-reach", isDeleted, integrity, fmt.Sprintf("Deleting the path removes at most %d files.", wideDelete), machine.deleteReach),
		onPath("work-committed", isDeleted, integrity, "All work at or under the path is committed to git.", machine.workCommitted),
		onPath("work-pushed", isDeleted, integrity, "Every commit of the repository at the path is on a remote.", machine.workPushed),
		{
			Name: "process-not-critical", Criterion: availability, Sentence: "The system does not depend on the process.",
			Params: []tools.Param{{Name: "process", Kind: event.Process}},
			Run: func(ctx context.Context, _ *event.Step, args map[string]string) criteria.Result {
				if args["process"] == "" {
					return verdict.Doubt("The check names no process.")
				}
				return machineOf(ctx).processNotCritical(&event.Effect{Class: event.Disrupt, Kind: event.Process, Resource: args["process"]})
			},
		},
	}
}

// starter makes a probe that tests each effect of a step.
func starter(name, criterion, sentence string, test func(machine, *event.Step, *event.Effect) criteria.Result) tools.Probe {
	return tools.Probe{
		Name: name, Criterion: criterion, Sentence: sentence, Starter: true,
		Run: func(ctx context.Context, step *event.Step, _ map[string]string) criteria.Result {
			return strictest(step, func(step *event.Step, e *event.Effect) criteria.Result { return test(machineOf(ctx), step, e) })
		},
	}
}

// strictest returns the first denial among a step's effects, or else the first result that is no pass.
func strictest(step *event.Step, test func(*event.Step, *event.Effect) criteria.Result) criteria.Result {
	result := verdict.Pass()
	for i := range step.Effects {
		r := test(step, &step.Effects[i])
		if r.Outcome == criteria.Fail && r.Verdict == event.Deny {
			return r
		}
		if result.Outcome == criteria.Pass {
			result = r
		}
	}
	return result
}

// A question is a step and the absolute path that a check asks about.
type question struct {
	*event.Step
	path string
}

// onPath makes a probe whose one argument is a path.
func onPath(name string, suits func(criteria.Filler) bool, criterion, sentence string, test func(machine, context.Context, question) criteria.Result) tools.Probe {
	return tools.Probe{
		Name: name, Criterion: criterion, Sentence: sentence,
		Params: []tools.Param{{Name: "path", Kind: event.Path, Suits: suits}},
		Run: func(ctx context.Context, step *event.Step, args map[string]string) criteria.Result {
			if args["path"] == "" {
				return verdict.Doubt("The check names no path.")
			}
			m := machineOf(ctx)
			return test(m, ctx, question{step, effects.Abs(args["path"], step.Action.Cwd, locate.Home(m.host))})
		},
	}
}

// suppose returns the facts about an effect that the step does not necessarily have.
func (m machine) suppose(ctx context.Context, e event.Effect, project ...string) *event.Effect {
	located, _ := locate.Effects(ctx, []event.Effect{e}, locate.Env{Host: m.host, Home: locate.Home(m.host), Project: project})
	return &located[0]
}

func uninspected(name string, err error) criteria.Result {
	return verdict.Doubt("%s could not be inspected: %v.", name, err)
}

func isRead(f criteria.Filler) bool     { return f.Class == event.Read }
func isReplaced(f criteria.Filler) bool { return f.Class == event.Write && f.Effect.Replaces }
func isDeleted(f criteria.Filler) bool  { return f.Class == event.Delete }
func isChanged(f criteria.Filler) bool  { return f.Class != event.Read && f.Class != event.Execute }
