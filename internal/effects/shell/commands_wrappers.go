package shell

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

func wrapperCommands() []Command {
	return []Command{
		{
			Name: "sudo|doas|pkexec|run0", Leading: true, Runs: "operands", Elevates: true, Dir: "-D", DryRun: "-l -v",
			Effects: does(edits("operands").when("-e")),
			Options: "-u|--user= -g|--group= -p|--prompt= -C= -D|--chdir= -h|--host= -R= -T= -U= -l|--list -e|--edit -E|--preserve-env=?",
		},
		{Name: "sudoedit", Effects: does(edits("operands"))},
		{Name: "su|sg", Options: "-c|--command= -s|--shell= -g= -G=", Shell: "-c", Elevates: true},
		{Name: "runuser", Options: "-c|--command= -u|--user= -s= -g=", Shell: "-c", Runs: "operands", Elevates: true},
		{Name: "gosu|su-exec|chroot", Leading: true, Runs: "2+", Elevates: true},
		{Name: "env", Options: "-u|--unset= -C|--chdir= -S|--split-string= -P=", Leading: true, Dir: "-C", handle: env},
		{Name: "nohup|setsid|unbuffer|chronic|busybox|toybox|torsocks|proxychains|fakeroot|eatmydata|cross-env|" +
			"winpty|xcrun|unshare|setpriv|prlimit|valgrind|catchsegv|firejail", Leading: true, Runs: "operands"},
		{Name: "time", Options: "-o|--output= -f|--format=", Leading: true, Runs: "operands"},
		{Name: "nice|ionice", Options: "-n|--adjustment= -c|--class= -p=", Leading: true, Runs: "operands"},
		{Name: "stdbuf", Options: "-i= -o= -e=", Leading: true, Runs: "operands"},
		{Name: "caffeinate", Options: "-t= -w=", Leading: true, Runs: "operands"},
		{Name: "xvfb-run", Options: "-n= -s|--server-args= -e= -f=", Leading: true, Runs: "operands"},
		{Name: "strace|ltrace|dtruss", Options: "-e= -o= -p= -s= -u= -E= -P=", Leading: true, Runs: "operands"},
		{Name: "nsenter", Options: "-t|--target=", Leading: true, Runs: "operands", Elevates: true},
		{Name: "systemd-run", Options: "-u|--unit= -p|--property= -E=", Leading: true, Runs: "operands", Effects: does(
			schedules().when("--on-calendar --on-boot --on-active --on-startup --on-unit-active"))},
		{Name: "timeout", Options: "-s|--signal= -k|--kill-after=", Leading: true, Runs: "2+"},
		{Name: "taskset|chrt|faketime|setarch", Leading: true, Runs: "2+"},
		{Name: "flock", Options: "-w|--timeout= -E= -c|--command=", Leading: true, handle: func(c *call) {
			if len(c.operands) > 1 && c.onDisk() && !c.exists(c.target(c.absolute(c.first("1").text))) {
				c.unfamiliar(c.via) // an empty lock file is too slight to count as a write
			}
			if among(c.first("2").text, "-c|--command") {
				c.holdsLock(c.pick("3"))
				c.subshell(c.first("3"), nil)
			} else {
				c.holdsLock(c.pick("2+"))
				c.spawn(c.pick("2+"))
			}
		}},
		{Name: "watch", Options: "-n|--interval=", Leading: true, Shell: "operands"},
		{Name: "script", Options: "-c|--command= -a|--append", Shell: "-c", Effects: does(overwrites("1 =typescript").unless("-a"), edits("1 =typescript").when("-a"))},
		{Name: "nix-shell", Options: "-c|--command|--run=", Shell: "-c"},
		{Name: "hyperfine|concurrently", Options: "-w|--warmup= -r|--runs= -p|--prepare= -n|--names=", handle: func(c *call) {
			for _, code := range c.pick("-p operands") {
				c.subshell(code, nil)
			}
		}},
		{Name: "entr|watchexec", Options: "-e= -w=", Leading: true, Runs: "operands"},
		{Name: "dotenv|dotenvx|env-cmd", Options: "-e= -f= -c= -v=", Leading: true, Runs: "operands"},
		{Name: "dotenv|dotenvx run", Leading: true, Runs: "operands"},
		{Name: "direnv", Effects: does(executes())},
		{Name: "direnv exec", Leading: true, Runs: "2+"},
		{Name: "sshpass", Options: "-p= -f= -d= -P=", Leading: true, Runs: "operands"},
		{Name: "wsl", Options: "-d|--distribution= -u|--user=", Leading: true, Runs: "operands", Effects: does(destroys("a whole Linux distribution").when("--unregister"))},
		{
			Name: "xargs", Leading: true, handle: xargs,
			Options: "-I|-J= -i|--replace=? -n|--max-args= -P|--max-procs= -L= -l=? -s= -E= -d|--delimiter= -a|--arg-file= -0|--null",
		},
		{Name: "parallel", Options: "-j|--jobs= -n= -N= -I= -a= -S=", Leading: true, DryRun: "--dry-run", handle: parallel},
		{Name: "tmux", Options: "-L= -S= -f= -t="},
		{Name: "tmux new-session|new|new-window|neww|split-window|splitw|run-shell|run|respawn-pane", Options: "-s= -n= -c= -x= -y= -e= -l=", Leading: true, Shell: "operands"},
		{Name: "tmux send-keys|send", Leading: true, handle: func(c *call) {
			var typed []value
			for _, key := range c.operands {
				if among(key.text, "Enter|C-m|C-j|KPEnter") {
					key.text = "\n"
				}
				typed = append(typed, key)
			}
			// The keys may be meant for any program, so only valid shell code counts.
			if code := join(typed, " "); isShellCode(code.text) {
				c.subshell(code, nil)
			}
		}},
		{Name: "tmux kill-server", Effects: does(costly(event.Disrupt, event.Process).on("=tmux").many())},
		{Name: "screen", Options: "-S= -p= -c= -t= -X", Leading: true, handle: func(c *call) {
			if !c.has("-X") {
				c.spawn(c.operands)
			} else if code := c.first("2"); c.first("1").text == "stuff" && isShellCode(escapes(code.text)) {
				c.subshell(code.with(escapes(code.text)), nil)
			}
		}},
		{
			Name: "sh|bash|zsh|dash|ksh|ash|mksh|fish|csh|tcsh", Leading: true, DryRun: "-n", handle: runShell,
			Options: "-c|--command -o= -O= --rcfile|--init-file=",
		},
	}
}

func isShellCode(text string) bool {
	_, rest := parse(text)
	return rest == ""
}

func runShell(c *call) {
	if first := c.first("1").text; strings.HasPrefix(first, "+") {
		skip := 1
		if among(first, "+o|+O") {
			skip = min(2, len(c.operands))
		}
		c.spawn(slices.Concat([]value{literal("sh")}, c.args[:len(c.args)-len(c.operands)], c.operands[skip:]))
		return
	}
	outer := c.vars
	defer func() { c.vars = outer }()
	for _, option := range c.pick("-O -o") {
		c.state = c.bind(binding{name: optionPrefix + option.text, values: []value{option}, exported: true})
	}
	switch {
	case c.has("-c"):
		c.subshell(c.first("1"), c.pick("2+"))
	case c.has("-s") || len(c.operands) == 0 || c.operands[0].text == "-":
		c.obeyInput(c.operands)
	default:
		c.runScript(shellLanguage)
	}
}

// runScript runs the file that is the first operand.
func (c *call) runScript(lang language) {
	child := c.fork()
	child.printed = nil
	child.script(c.operands[0], lang, c.operands[1:])
	c.relay([]state{child.state})
}

func env(c *call) {
	child := c.fork()
	child.printed = nil
	for _, name := range c.pick("-u") {
		child.state = child.bind(binding{name: name.text, exported: true})
	}
	switch argv := child.exports(c.operands); {
	case c.has("-S"):
		child.subshell(concat(c.first("-S"), literal(" "), quote(argv)), nil)
	case len(argv) > 0:
		child.spawn(argv)
	default:
		child.printEnvironment()
	}
	c.relay([]state{child.state})
}
