package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

func ssh(c *call) {
	options := []string{"-i= -p= -l= -o= -F= -J= -L= -R= -D= -b= -c= -E= -e= -m= -O= -Q= -S= -W= -w= -B= -I="}
	c.arguments = parseArguments(c.args, options, 1)
	if len(c.operands) == 0 || c.has("-G") {
		return
	}
	destination := c.operands[0]
	machine := hostOf(destination.text)
	for _, setting := range c.pick("-o") {
		if key, code, _ := strings.Cut(setting.text, "="); among(strings.ToLower(key), "proxycommand|localcommand") {
			c.subshell(literal(code), nil)
		}
	}
	if c.has("-R") {
		c.emit(event.Effect{Class: event.Grant, Kind: event.URL, Resource: machine, Undo: event.Costly, Detail: "it opens a tunnel into this machine"})
	}
	code := join(c.pick("2+"), " ")
	c.transmit(destination.with(machine), value{origin: code.plus(c.input().origin)})
	child := c.fork()
	child.printed = nil
	if !isLoopback(machine) {
		child.moveTo(machine)
		child.remote = true
	} else {
		child.dir = c.env.Home
	}
	if code.text != "" {
		child.subshell(code, nil)
	} else {
		child.obeyInput(nil)
	}
	c.print(unknown(child.output().plus(origin{traits: downloaded})))
}

// splitRemote splits "host:path". The machine is empty for a local path.
func splitRemote(operand string) (machine, name string) {
	before, after, ok := strings.Cut(operand, ":")
	if !ok || strings.Contains(before, "/") || isAbs(operand) {
		return "", operand
	}
	return hostOf(operand), cmp.Or(after, ".")
}

// remoteCopy handles scp and rsync.
func remoteCopy(c *call) {
	if len(c.operands) < 2 {
		return
	}
	sources, target := c.pick("but-last"), c.first("last")
	machine, targetName := splitRemote(target.text)
	there := c.fork()
	if machine != "" {
		there.moveTo(machine)
	}
	for _, source := range sources {
		from, name := splitRemote(source.text)
		into := targetName
		if !strings.HasSuffix(name, "/") && (machine != "" || len(sources) > 1 || strings.HasSuffix(into, "/") || c.isFolder(c.absolute(into))) {
			into += "/" + path.Base(name)
		}
		recursive := c.holds("-r -a")
		switch {
		case machine != "":
			c.transmit(literal(machine), c.upload(source))
		case from != "":
			c.transmit(literal(from), value{})
			c.write(literal(into), unknown(origin{traits: downloaded}), !recursive && known(into) && !strings.Contains(into, "*"))
		default:
			c.copy(transfer{source, literal(into)}, c.has("--remove-source-files"), recursive, !c.has("--ignore-existing"))
		}
		if c.has("--delete") {
			there.touch(event.Effect{
				Class: event.Delete, Reach: event.Many, Instead: "Leave out --delete, or see what would go with --dry-run.",
			}, literal(into))
		}
		if c.has("--remove-source-files") && machine != "" {
			c.remove(source, reachOf(recursive))
		}
	}
	if shell := c.first("-e -S"); shell.text != "" && !slices.Contains(strings.Fields(shell.text), "ssh") {
		c.subshell(shell, nil)
	}
}
