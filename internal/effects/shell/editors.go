package shell

import (
	"path"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects/patch"
)

// transform records the effects of a tool that edits files in place or prints them changed.
// An edit keeps the old file under the name that backup gives: a suffix, or a pattern with a "*" for the name.
func (c *call) transform(files []value, inPlace bool, backup string) {
	var read origin
	for _, file := range files {
		if inPlace {
			c.touch(event.Effect{Class: event.Write}, file)
			if strings.Contains(backup, "*") {
				folder, name := path.Split(file.text)
				c.backUp(file, folder+strings.Replace(backup, "*", name, 1))
			} else if backup != "" {
				c.backUp(file, file.text+backup)
			}
			note(&c.disk.edited, c.key(c.absolute(file.text)))
		} else {
			read = read.plus(c.read(file, event.One).origin)
		}
	}
	c.filter(read, true)
}

// editor follows the shell escapes among an editor's commands.
func editor(c *call) {
	for _, command := range c.pick("-c operands") {
		if code, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimLeft(command.text, "+:"), "silent "), "!"); ok {
			c.subshell(literal(code), nil)
		}
	}
}

func patchFiles(c *call) {
	if target := c.first("-o 1"); target.text != "" {
		c.touch(event.Effect{Class: event.Write}, target)
		return
	}
	c.applyDiff(c.load(c.first("-i =-")), c.first("-p =1").text != "0")
}

// applyDiff records a write to each file that a unified diff names.
func (c *call) applyDiff(diff value, prefixed bool) {
	for line := range strings.Lines(diff.text) {
		if name, ok := strings.CutPrefix(line, "+++ "); ok {
			name, _, _ = strings.Cut(strings.TrimSpace(name), "\t")
			if _, rest, ok := strings.Cut(name, "/"); ok && prefixed && name != "/dev/null" {
				name = rest
			}
			c.touch(event.Effect{Class: event.Write}, literal(name))
		}
	}
	if diff.blank() {
		c.unfamiliar(c.via)
	}
}

// applyPatch handles the patch format that coding agents pass to their own command.
func applyPatch(c *call) {
	text := c.first("1 stdin")
	if text.blank() {
		c.unfamiliar(c.via)
	}
	for _, e := range patch.Effects(text.text, c.absolute, func(name string) string { return c.load(literal(name)).content() }) {
		name := literal(e.Resource)
		switch {
		case e.Class == event.Delete && e.From == nil:
			c.remove(name, event.One)
		case e.Class == event.Delete:
			c.touch(e, name)
		default:
			c.touch(e, name)
			c.put(c.follow(e.Resource), file{data: value{e.Content, text.plus(origin{files: e.From})}})
		}
	}
}
