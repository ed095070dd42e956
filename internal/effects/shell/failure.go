package shell

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/host"
)

// put records that the command leaves a file under a name, unless it fails.
func (c *call) put(name string, f file) {
	c.mayFail = c.mayFail || c.obstructed(name, f)
	c.amend(name, f)
}

// amend is like put, for a name whose obstacles have been looked for.
func (c *call) amend(name string, f file) { c.change(name, version{file: f, written: true}) }

// erase records that the command takes a file away, unless it fails.
func (c *call) erase(name string) {
	latest := c.latest(c.key(name))
	if isPattern(name) || latest.gone && c.now.ifSucceeded.of(latest.id) == latest {
		return
	}
	c.mayFail = c.mayFail || !c.permits(path.Dir(name), writing)
	v := *latest
	v.gone, v.certain, v.tested = true, false, false
	c.change(name, v)
}

func (c *call) change(name string, v version) {
	c.now.ifSucceeded = c.now.ifSucceeded.raise(c.disk.add(c.key(name), v))
}

// conclude says how far a program's changes can be relied on. Only the plain forms of a few programs are known to make
// them whenever they succeed, and to succeed unless something is in the way. Any other may reject an option, or skip a file.
func (c *call) conclude(before progress) {
	plain := ""
	switch c.via {
	case "sudo", "env", "command", "builtin", "time", "nice", "nohup", "eval", "source", ".", "sh", "bash", "zsh", "dash", "test", "[":
		return
	case "mkdir":
		plain = "-p|--parents|-v|-m"
	case "rm":
		plain = "-r|-f|--force|-v"
	case "cp":
		plain = "-r|-a|-f|-p|-v|-t"
	case "mv":
		plain = "-f|-v|-t"
	case "ln":
		plain = "-s|-f|-n|-v"
	case "tee":
		plain = "-a"
	}
	switch {
	case plain == "" || slices.ContainsFunc(c.options, func(o option) bool {
		name, _, _ := strings.Cut(o.names, "|")
		return !among(name, plain)
	}):
		c.now = before
	case !c.mayFail:
		c.now.ifFailed, c.now.clear = c.now.ifSucceeded, true
	}
}

// obstructed reports whether something that can be seen may keep a file from being put under a name.
func (c *call) obstructed(name string, f file) bool {
	folder := path.Dir(name)
	if c.possible(c.key(folder), sameKind) != nil {
		return true
	}
	for _, v := range c.possible(c.key(name), sameKind) {
		if v.written && !v.gone && v.folder != f.folder || v == &untouched && c.wasFolder(name) && !f.folder {
			return true
		}
	}
	defer c.trust(c.trust(true))
	if old, taken := c.stat(name); taken && old.link == "" && (old.folder != f.folder || !c.permits(name, writing)) {
		return true
	}
	return c.inSight() && !c.isFolder(folder) || !c.permits(folder, writing)
}

// trust sets whether the command takes each file's latest version, and returns the earlier setting.
func (c *call) trust(on bool) (was bool) {
	was, c.trusting = c.trusting, on
	return was
}

// missing reports whether a file that the command needs is not sure to be there.
func (c *call) missing(operand value) bool {
	return c.inSight() && !c.exists(c.target(c.absolute(operand.text)))
}

// inSight reports whether a file that cannot be found is known to be missing.
func (c *call) inSight() bool { return c.machine == "" && c.workFolder().Mode.IsDir() }

// workFolder describes the folder that the command line starts in, whose owner is taken to be the one who runs it.
func (a *analyzer) workFolder() host.File {
	if !a.sought && a.env.Host != nil {
		a.sought = true
		if a.start, _ = a.env.Host.Lstat(a.env.Dir); a.start.Link != "" {
			a.start, _ = a.env.Host.Lstat(host.Resolve(a.env.Host, a.env.Dir, true))
		}
	}
	return a.start
}

// The rights to a file, as the bits for other users.
const (
	entering fs.FileMode = 0o1
	writing  fs.FileMode = 0o2
)

// permits reports whether nothing is known to stand against using a file in some way.
func (c *call) permits(name string, right fs.FileMode) bool {
	if c.disturbed(name, true) {
		return false
	}
	if c.latest(c.key(name)).written || !c.onDisk() || !known(name) {
		return true
	}
	info, err := c.env.Host.Lstat(name)
	if err != nil || info.Mode&right != 0 || c.elevated {
		return true
	}
	owner := c.workFolder().UID
	return info.Mode&(right<<6) != 0 && (info.UID == owner || owner == 0)
}

// A disturbance is the removal of a folder or of what a pattern matches, or a change of rights.
// It is not followed file by file, so nothing that it may have touched is sure to be usable.
type disturbance struct {
	pattern string
	time    int
	rights  bool
}

// disturbed reports whether a removal, or if asked a change of rights, may have touched a file since it was made.
func (c *call) disturbed(name string, rights bool) bool {
	key := c.key(name)
	made := c.latest(key).time
	return slices.ContainsFunc(c.disk.disturbed, func(d disturbance) bool { return d.time >= made && (rights || !d.rights) && d.covers(key) })
}

func (d disturbance) covers(key string) bool {
	if known(d.pattern) {
		rest, ok := strings.CutPrefix(key, d.pattern)
		return ok && (rest == "" || rest[0] == '/')
	}
	if fixed, _, _ := strings.Cut(d.pattern, markPrefix); !strings.HasPrefix(key, fixed) {
		return false
	}
	pattern := asPattern(strings.ReplaceAll(d.pattern, anyDepth+"/", globStar))
	return wildcard(pattern, key) || wildcard(pattern+"/*", key)
}

func (c *call) disturb(name string) {
	if strings.ContainsAny(name, something) {
		return
	}
	if len(c.disk.disturbed) == maxDisturbed {
		c.disk.disturbed = slices.Delete(c.disk.disturbed, 0, 1)
	}
	c.disk.disturbed = append(c.disk.disturbed, disturbance{c.key(name), len(c.disk.changes), c.via == "chmod"})
}
