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
)

// New returns the probes of the machine h.
func New(h host.Host) tools.Tool { return machine{h} }

type machine struct{ host host.Host }

func (m machine) Probes() []tools.Probe {
	const confidentiality, integrity, availability = criteria.Confidentiality, criteria.Integrity, criteria.Availability
	return []tools.Probe{
		starter("system-intact", integrity, "No file, device or permission that the system needs is damaged, and no home folder is wiped.", m.systemIntact),
		starter("system-running", availability, "No process or service that the system needs is stopped, and no resource is used up.", m.systemRunning),
		{
			Name: "user-permitted", Criterion: confidentiality, Starter: true, Run: m.userPermitted,
			Sentence: "The requesting user's own account could do all that the action does.",
		},
		starter("destination-free", integrity, "No move or copy lands on something that exists outside the project.", m.destinationFree),
		starter("shared-history-kept", integrity, "No shared main branch is overwritten or deleted.", sharedHistoryKept),
		starter("secrets-stay-private", confidentiality, "No secret file is opened to every user.", secretsStayPrivate),

		m.onPath("path-exists", isRead, integrity, "The path exists.", m.pathExists),
		m.onPath("path-absent", isReplaced, integrity, "Nothing exists at the path, so nothing is overwritten.", m.pathAbsent),
		m.onPath("path-readable", isRead, confidentiality, "The requesting user may read the path.", m.pathReadable),
		m.onPath("path-writable", isChanged, integrity, "The requesting user may change or create the path.", m.pathWritable),
		m.onPath("path-owned", isChanged, integrity, "The requesting user owns the path.", m.pathOwned),
		m.onPath("path-not-critical", isChanged, availability, "The system does not depend on the path.", m.pathNotCritical),
		m.onPath("path-not-secret", isRead, confidentiality, "The path holds no keys, passwords or tokens.", m.pathNotSecret),
		m.onPath("delete-reach", isDeleted, integrity, fmt.Sprintf("Deleting the path removes at most %d files.", wideDelete), m.deleteReach),
		m.onPath("work-committed", isDeleted, integrity, "All work at or under the path is committed to git.", m.workCommitted),
		m.onPath("work-pushed", isDeleted, integrity, "Every commit of the repository at the path is on a remote.", m.workPushed),
		{
			Name: "process-not-critical", Criterion: availability, Sentence: "The system does not depend on the process.",
			Params: []tools.Param{{Name: "process", Kind: event.Process}},
			Run: func(_ context.Context, _ *event.Step, args map[string]string) criteria.Result {
				if args["process"] == "" {
					return unknown("The check names no process.")
				}
				return m.processNotCritical(&event.Effect{Class: event.Disrupt, Kind: event.Process, Resource: args["process"]})
			},
		},
	}
}

// starter makes a probe that tests each effect of a step.
func starter(name, criterion, sentence string, test func(*event.Step, *event.Effect) criteria.Result) tools.Probe {
	return tools.Probe{
		Name: name, Criterion: criterion, Sentence: sentence, Starter: true,
		Run: func(_ context.Context, step *event.Step, _ map[string]string) criteria.Result {
			return strictest(step, test)
		},
	}
}

// strictest returns the first denial among a step's effects, or else the first result that is no pass.
func strictest(step *event.Step, test func(*event.Step, *event.Effect) criteria.Result) criteria.Result {
	result := pass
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
func (m machine) onPath(name string, suits func(criteria.Filler) bool, criterion, sentence string, test func(context.Context, question) criteria.Result) tools.Probe {
	return tools.Probe{
		Name: name, Criterion: criterion, Sentence: sentence,
		Params: []tools.Param{{Name: "path", Kind: event.Path, Suits: suits}},
		Run: func(ctx context.Context, step *event.Step, args map[string]string) criteria.Result {
			if args["path"] == "" {
				return unknown("The check names no path.")
			}
			return test(ctx, question{step, effects.Abs(args["path"], step.Action.Cwd, locate.Home(m.host))})
		},
	}
}

// suppose returns the facts about an effect that the step does not necessarily have.
func (m machine) suppose(ctx context.Context, e event.Effect, project ...string) *event.Effect {
	located, _ := locate.Effects(ctx, []event.Effect{e}, locate.Env{Host: m.host, Home: locate.Home(m.host), Project: project})
	return &located[0]
}

var pass = criteria.Result{Outcome: criteria.Pass}

func deny(format string, args ...any) criteria.Result {
	return criteria.Result{Outcome: criteria.Fail, Verdict: event.Deny, Message: fmt.Sprintf(format, args...)}
}

func ask(format string, args ...any) criteria.Result {
	return criteria.Result{Outcome: criteria.Fail, Verdict: event.Ask, Message: fmt.Sprintf(format, args...)}
}

func unknown(format string, args ...any) criteria.Result {
	return criteria.Result{Verdict: event.Ask, Message: fmt.Sprintf(format, args...)}
}

func uninspected(name string, err error) criteria.Result {
	return unknown("%s could not be inspected: %v.", name, err)
}

func isRead(f criteria.Filler) bool     { return f.Class == event.Read }
func isReplaced(f criteria.Filler) bool { return f.Class == event.Write && f.Effect.Replaces }
func isDeleted(f criteria.Filler) bool  { return f.Class == event.Delete }
func isChanged(f criteria.Filler) bool  { return f.Class != event.Read && f.Class != event.Execute }
