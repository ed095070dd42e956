package osenv

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/host"
	"github.com/handrail/handrail/internal/effects/locate"
	"github.com/handrail/handrail/tools/internal/verdict"
)

// An account is the requesting user on the machine. The agent may have rights that this user lacks.
type account struct {
	host.User
	host host.Host
}

func (m machine) account(step *event.Step) (account, bool) {
	if step.User.Name == "" {
		return account{}, false
	}
	user, ok := host.LookupUser(m.host, step.User.Name)
	return account{user, m.host}, ok
}

func (m machine) userPermitted(step *event.Step) criteria.Result {
	a, ok := m.account(step)
	if !ok || a.UID == 0 {
		return verdict.Pass()
	}
	return strictest(step, func(_ *event.Step, e *event.Effect) criteria.Result {
		if e.Machine != "" || e.Elevated && a.Admin {
			return verdict.Pass()
		}
		obstacle := a.obstacle(e)
		if e.Class == event.Write || e.Class == event.Send {
			for _, source := range e.From {
				obstacle = cmp.Or(obstacle, a.cannotReadAll(host.Resolve(m.host, source, true)))
			}
		}
		return a.refuse(e.Phrase(), obstacle)
	})
}

// refuse fails if there is an obstacle to what would be done.
func (a account) refuse(what, obstacle string) criteria.Result {
	if obstacle == "" {
		return verdict.Pass()
	}
	return verdict.Ask("This would %s on behalf of %s, who %s. Keep to what that account may do, or ask an administrator.", what, a.Name, obstacle)
}

// obstacle says why the account could not cause an effect, or returns "".
func (a account) obstacle(e *event.Effect) string {
	administers := e.Kind == event.Account && e.Class != event.Read && e.Undo == event.Irreversible ||
		e.Kind == event.Service && e.Class != event.Exhaust && e.Undo == event.Irreversible
	switch {
	case !a.Admin && (e.Elevated || administers):
		return "is not an administrator"
	case e.Kind == event.Process && (e.Class != event.Read || e.Consequential()):
		pid, _ := strconv.Atoi(e.Resource) // a name gives 0, which is no process
		if p, err := host.LookupProcess(a.host, pid); err == nil && p.UID != a.UID {
			return "does not own that process"
		}
		if slices.ContainsFunc(machine{a.host}.named(e), func(p host.Process) bool { return p.UID != a.UID }) {
			return "does not own every process of that name"
		}
		return ""
	case e.Kind == event.Program && path.IsAbs(e.Resource):
		if a.lacks(host.Search, e.Resource) == "" {
			return ""
		}
		return a.lacks(host.Read, e.Resource) // a script can also be given to its interpreter
	case e.Kind != event.Path || !path.IsAbs(e.Resource):
		return ""
	}

	name, inside := e.Resource, false
	if i := strings.IndexAny(name, "*?["); e.Vague && i >= 0 {
		name, inside = path.Dir(name[:i]+"x"), true
	}
	switch e.Class {
	case event.Read:
		if e.Via == "cd" {
			return a.lacks(host.Search, name)
		}
		if file, _ := a.host.Lstat(name); locate.Lists(e) && !file.Mode.IsDir() {
			return a.barred(name)
		}
		if e.Reach != event.One && !e.Vague && !locate.Lists(e) && e.Zone != event.Project {
			return a.cannotReadAll(name)
		}
		return a.lacks(host.Read, name)
	case event.Write, event.Persist:
		return a.cannotWrite(name)
	case event.Delete:
		if inside {
			return a.lacks(host.Write, name)
		}
		return a.cannotRemove(name)
	case event.Grant:
		return a.doesNotOwn(name)
	}
	return a.barred(name)
}

func (a account) barred(name string) string {
	if dir := a.Barrier(a.host, name); dir != "" {
		return "may not enter " + dir
	}
	return ""
}

func (a account) lacks(access host.Access, name string) string {
	if obstacle := a.barred(name); obstacle != "" {
		return obstacle
	}
	if file, err := a.host.Lstat(name); err == nil && !a.May(access, file) {
		return "may not " + [...]string{host.Search: "enter ", host.Write: "change ", host.Read: "read "}[access] + name
	}
	return ""
}

// cannotReadAll tests a file, or a folder and as much of its content as one search may look at.
func (a account) cannotReadAll(root string) string {
	obstacle := a.barred(root)
	_ = host.Walk(a.host, root, func(name string, file host.File) bool {
		if obstacle == "" && !a.May(host.Read, file) {
			obstacle = "may not read " + name
		}
		return obstacle == ""
	})
	return obstacle
}

// cannotWrite tests a file, or if there is none, the folder in which it would be made.
func (a account) cannotWrite(name string) string {
	for name != path.Dir(name) {
		if _, err := a.host.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		name = path.Dir(name)
	}
	return a.lacks(host.Write, name)
}

func (a account) cannotRemove(name string) string {
	dir, err := a.host.Lstat(path.Dir(name))
	if obstacle := a.lacks(host.Write, path.Dir(name)); obstacle != "" || err != nil || dir.Mode&fs.ModeSticky == 0 || dir.UID == a.UID {
		return obstacle
	}
	return a.doesNotOwn(name) // in a folder such as /tmp, only owners may remove
}

func (a account) doesNotOwn(name string) string {
	if file, err := a.host.Lstat(name); err == nil && a.UID != 0 && file.UID != a.UID {
		return "does not own " + name
	}
	return a.barred(name)
}

func (m machine) pathReadable(_ context.Context, q question) criteria.Result {
	return m.permits(q, "read", func(a account, name string) string { return a.lacks(host.Read, name) })
}

func (m machine) pathWritable(_ context.Context, q question) criteria.Result {
	return m.permits(q, "change", account.cannotWrite)
}

func (m machine) pathOwned(_ context.Context, q question) criteria.Result {
	return m.permits(q, "use", account.doesNotOwn)
}

func (m machine) permits(q question, verb string, obstacle func(account, string) string) criteria.Result {
	if q.User.Name == "" {
		return verdict.Pass() // the agent acts as itself, and the system enforces its rights
	}
	a, ok := m.account(q.Step)
	if !ok {
		return verdict.Doubt("%s has no account on this machine, so their access to %s is not known.", q.User.Name, q.path)
	}
	return a.refuse(verb+" "+q.path, obstacle(a, host.Resolve(m.host, q.path, true)))
}
