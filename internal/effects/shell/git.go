package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// git applies the options that come before the subcommand, then resolves the subcommand.
func git(outer *call) {
	c := outer.fork()
	c.via, c.printed = "git", nil
	defer func() { outer.relay([]state{c.state}) }()
	c.arguments = parseArguments(outer.args, []string{"-C= -c= --git-dir= --work-tree= --namespace= --config-env= --exec-path=?"}, 0)
	for _, folder := range c.pick("-C --work-tree") {
		c.dir = c.absolute(folder.text)
	}
	if tree, _ := c.find("GIT_WORK_TREE"); tree != nil {
		c.dir = c.absolute(c.scalar("GIT_WORK_TREE").text)
	}
	if len(c.operands) == 0 || c.has("--help") {
		return
	}
	for _, setting := range c.pick("-c") {
		key, text, _ := strings.Cut(setting.text, "=")
		c.gitSetting(key, setting.with(text))
	}
	c.args = c.operands
	if alias := c.latest("alias." + c.args[0].text); alias.written && c.enter("git "+c.args[0].text) {
		c.subshell(concat(alias.data, literal(" "), quote(c.args[1:])), nil)
		c.exit()
	}
	if !c.args[0].known() && c.dangerousFlags() {
		c.unseen("the git subcommand is worked out only when it runs", "Write the subcommand out.")
	}
	c.resolve(slices.DeleteFunc(slices.Clone(c.env.Commands.lookup("git")), func(cmd *Command) bool { return cmd.raw }))
	c.noteSaved(outer)
}

// noteSaved tells the rest of the command line which work git now holds, so that discarding it loses nothing.
func (c *call) noteSaved(shell *call) {
	fact := func(kind event.Kind) string { return savedPrefix + string(kind) + c.dir }
	const staged event.Kind = "staged"
	switch stashes := len(c.operands) == 0 || c.operands[0].text == "save" || len(c.operands) == 1 && c.operands[0].text == "push"; {
	case !known(c.dir), c.holds("-n -h --help --dry-run --pathspec-from-file"):
	case c.via == "git stash" && stashes && !c.holds("-k -p -S"):
		shell.outcomes = shell.branch(fact(event.Changes), succeeded) // a conflict makes it fail
		if c.holds("-u -a") {
			shell.outcomes[0] = shell.outcomes[0].assume(fact(event.Untracked))
		}
	case c.via == "git add" && (c.has("-A") && len(c.operands) == 0 || c.holds(".") && len(c.options) == 0 && c.dir == c.repository()):
		shell.state = shell.assume(fact(staged))
	case c.via == "git commit" && len(c.operands) == 0 && (c.has("-a") || c.assumes(fact(staged))):
		shell.outcomes = shell.branch(fact(event.Changes), succeeded) // a hook may refuse the commit
	case among(c.via, "git stash|git reset|git restore|git apply"):
		for _, kind := range [...]event.Kind{event.Changes, event.Untracked, staged} {
			if c.assumes(fact(kind)) && !c.has("--hard") {
				shell.state = shell.set(fact(kind))
			}
		}
	}
}

func (c *call) dangerousFlags() bool {
	parsed := parseArguments(c.args, nil, -1)
	return parsed.holds("--hard --force -f -D")
}

// gitSetting follows a setting that holds a command.
func (c *call) gitSetting(key string, v value) {
	key = strings.ToLower(key)
	code, escaped := strings.CutPrefix(v.text, "!")
	switch {
	case strings.HasPrefix(key, "alias."):
		if !escaped {
			code = "git " + code
		}
		c.disk.invent(key, file{data: v.with(code)})
	case !matchesAny("core.pager|core.editor|core.sshcommand|core.fsmonitor|core.askpass|sequence.editor|pager.*|diff.external|"+
		"*.textconv|*.command|*.cmd|*.driver|filter.*|credential.helper|gpg.program", key):
		return
	}
	c.subshell(v.with(code), nil)
}

func gitConfig(c *call) {
	if c.first("1").text == "set" {
		c.operands = c.operands[1:]
	}
	if len(c.operands) < 2 || among(c.operands[0].text, "get|list|unset") {
		c.print(literal(unknownText))
		return
	}
	key, v := strings.ToLower(c.operands[0].text), c.operands[1]
	c.gitSetting(key, v)
	e := event.Effect{
		Class: event.Persist, Kind: event.Program, Resource: key, Content: v.content(), Undo: event.Irreversible,
		Detail: "it changes what later git commands run or where they connect",
	}
	switch {
	case key == "core.hookspath" && (c.holds("--global --system") || isAbs(v.text)),
		matchesAny("core.fsmonitor|init.templatedir|url.*insteadof", key) && !among(v.text, "true|false"),
		matchesAny("remote.*.mirror", key) && v.text != "false", matchesAny("remote.*.push", key) && strings.HasPrefix(v.text, "+"),
		key == "credential.helper" && strings.HasPrefix(v.text, "!") && !strings.HasPrefix(v.text, "!gh "):
		c.emit(e)
	case key == "core.sshcommand" || strings.HasPrefix(v.text, "!"):
		e.Undo = event.Costly // the command itself has been followed
		c.emit(e)
	default:
		c.apply(new(executes()))
	}
}

// repository returns the top folder of the work tree.
func (c *call) repository() string {
	for dir := c.dir; known(dir) && dir != path.Dir(dir); dir = path.Dir(dir) {
		if c.exists(dir + "/.git") {
			return dir
		}
	}
	return c.dir
}

// discard records the loss of uncommitted work under git pathspecs, or in the whole work tree.
func (c *call) discard(kind event.Kind, pathspecs []value) {
	if c.assumes(savedPrefix + string(kind) + c.dir) {
		return
	}
	e := event.Effect{Class: event.Delete, Kind: kind, Dir: c.dir, Instead: stashFirst}
	if kind != event.Changes {
		e.Instead = "List what would go with `git clean -n`, and ask the person which of it can."
	}
	if len(pathspecs) == 0 {
		pathspecs = []value{literal(":/")}
	}
	for _, spec := range pathspecs {
		name := activate(spec.text)
		if strings.HasPrefix(name, ":") {
			name = c.repository()
		}
		if strings.HasPrefix(name, unknownText) {
			name = "."
		}
		if !known(c.dir) {
			name = c.dir
		}
		e.Reach = reachOf(c.isFolder(c.absolute(name)) || name == c.dir)
		c.touch(e, literal(name))
	}
}

func gitReset(c *call) {
	unsure := slices.ContainsFunc(c.operands[:max(len(c.operands)-1, 0)], value.blank)
	if c.has("--hard") || unsure && c.dashes < 0 && len(c.options) == 0 {
		c.discard(event.Changes, nil)
		if target := c.first("last").text; !among(target, "|HEAD|@") {
			c.abandon("HEAD")
		}
	} else {
		c.apply(new(executes()))
	}
}

// abandon records that a branch is pointed elsewhere, away from the commits that it has.
func (c *call) abandon(branch string) {
	c.emit(event.Effect{Class: event.Delete, Kind: event.Branch, Resource: branch, Dir: c.dir, Replaces: true})
}

func gitCheckout(c *call) {
	if branch := c.first("-B -C").text; branch != "" && len(c.operands) > 0 {
		c.abandon(branch)
	}
	var paths []value
	switch {
	case c.dashes >= 0 && c.dashes < len(c.operands) && c.via == "git checkout":
		paths = c.operands[c.dashes:]
	case c.holds("-b -B --orphan") || c.via == "git switch" || len(c.operands) == 0:
	case c.isPathspec(c.operands[0].text):
		paths = c.operands
	default:
		paths = c.operands[1:]
	}
	switch {
	case c.holds("--ours --theirs") && len(paths) > 0 && paths[0].text != ".":
		for _, name := range paths {
			c.touch(event.Effect{Class: event.Write}, name) // settles a conflict
		}
	case len(paths) > 0 || c.holds("-f --pathspec-from-file"):
		c.discard(event.Changes, paths)
	default:
		c.apply(new(executes()))
	}
}

// isPathspec tells a file from a branch, as "git checkout NAME" must.
func (c *call) isPathspec(name string) bool {
	if isPattern(name) || strings.ContainsAny(name, "*:") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/") || isAbs(name) {
		return true
	}
	if c.onDisk() && c.exists(c.dir) {
		return c.exists(c.absolute(name))
	}
	extension := strings.TrimPrefix(path.Ext(name), ".")
	return extension != "" && extension != "x" && len(extension) <= 4 && !strings.ContainsAny(extension, "0123456789")
}

// gitShow treats "REVISION:FILE", and the files of a diff outside the index, as read.
func gitShow(c *call) {
	var read origin
	for _, operand := range c.operands {
		if _, name, ok := strings.Cut(operand.text, ":"); ok && name != "" && !c.holds("-e -t -s") {
			read = read.plus(c.read(operand.with(name), event.One).origin)
		} else if c.has("--no-index") || c.holds("-p") && !c.isFolder(c.absolute(operand.text)) && c.exists(c.absolute(operand.text)) {
			read = read.plus(c.read(operand, event.One).origin)
		}
	}
	if c.via == "git diff" && (len(c.operands) == 0 || c.dashes == 0 || c.holds("HEAD") || c.isPathspec(c.operands[0].text)) {
		read.traits |= uncommitted
	}
	if c.has("--name-only") {
		c.print(literal(anyDepth + "/" + globStar + "\n"))
	} else {
		c.print(unknown(read))
	}
}

func gitPush(c *call) {
	for _, code := range c.pick("--receive-pack") {
		c.subshell(code, nil)
	}
	remote := c.first("--repo 1 =origin").text
	if added := c.latest("remote:" + remote); added.written {
		remote = added.data.text
	}
	if strings.Contains(remote, ":") {
		// A forge is where repositories belong. Any other address that is not yet a remote is not known to be.
		var history value
		if !among(hostOf(remote), "github.com|gitlab.com|bitbucket.org|codeberg.org|dev.azure.com|ssh.dev.azure.com") {
			history.traits = dumped
		}
		c.send(event.Effect{Class: event.Send, Kind: event.URL, Resource: remote, Dir: c.dir, Undo: event.Costly}, history)
	}
	for _, refspec := range c.pick("2+ =" + someName) {
		source, branch, mapped := strings.Cut(refspec.text, ":")
		if !mapped {
			branch = source
		}
		if branch = strings.TrimPrefix(strings.TrimPrefix(branch, "+"), "refs/heads/"); branch == "HEAD" {
			branch = someName
		}
		e := event.Effect{Class: event.Delete, Kind: event.RemoteBranch, Resource: remote + "/" + branch, Dir: c.dir, Undo: event.Irreversible}
		e.Reach = reachOf(c.holds("--mirror --prune --all"))
		switch {
		case c.holds("-d --prune") || mapped && source == "" && branch != "":
			e.Detail = "it deletes the branch for everyone"
		case c.holds("-f --mirror") || strings.HasPrefix(source, "+"):
			e.Replaces, e.Detail = true, "it discards commits that others may have pushed"
			e.Instead = "Rebase or merge, so that a push needs no force."
		case c.has("--force-with-lease"):
			e.Replaces, e.Undo, e.Detail = true, event.Costly, "it rewrites the branch's published history"
		default:
			e.Class, e.Undo = event.Send, event.Costly
		}
		c.emit(e)
	}
}
