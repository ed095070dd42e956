package shell

import (
	"cmp"
	"path"
	"strings"
)

// launchers say nothing in their code of the task that they are given.
const launchers = "rails|rake|artisan|manage.py"

// runFile runs a program given by its path. It reports false if the name says what the program does.
func (c *call) runFile(program value) bool {
	name := c.absolute(program.text)
	made := c.look(name, sameContent)
	if !made.written && c.isInstalled(name) {
		return false
	}
	// A link to a program, or a copy of one, is that program.
	original := made.link
	if f, ok := c.stat(name); ok && !made.written {
		original = f.link
	} else if len(made.data.files) == 1 {
		original = made.data.files[0]
	}
	if c.env.Commands.lookup(path.Base(original)) != nil && among(path.Base(path.Dir(original)), "bin|sbin") && c.isProvided(original) {
		c.via = path.Base(original)
		return false
	}
	code := c.load(program)
	if (!code.blank() || code.traits != 0) && !strings.Contains(code.text[:min(len(code.text), 256)], "\x00") {
		c.operands = append([]value{program}, c.args...)
		c.runScript(scriptLanguage(name, code.text))
		return !among(c.via, launchers)
	}
	if _, entries := c.identify(c.via); entries == nil || among(c.via, launchers) || !made.written && c.isProvided(name) {
		return false
	}
	c.namesake(name)
	return true
}

// namesake handles a file that cannot be read and has a listed program's name. It is unlisted, and nothing that is
// known of that program vouches for it. But it may be a copy, so the harm that the program would do still counts.
func (c *call) namesake(name string) {
	done := c.now
	c.unlisted(name)
	if !isEveryday(c.via) {
		copied := c.fork()
		copied.printed = nil
		if out := outputOf(copied.run(append([]value{literal("/usr/bin/" + c.via)}, c.args...))); c.captured {
			c.print(unknown(out.origin))
		}
	}
	c.now = done
}

// runShadows runs the project's files that the command line has put on PATH under a program's name.
func (c *call) runShadows() {
	search, _ := c.find("PATH")
	if search == nil || len(search.values) == 0 {
		return
	}
	for folder := range strings.SplitSeq(search.values[0].text, ":") {
		if name := c.absolute(path.Join(folder, c.via)); c.spend(1) && known(name) && c.isOwn(name) && c.exists(name) && !c.isFolder(name) {
			child := c.fork()
			child.args = c.args
			child.runFile(literal(name))
		}
	}
}

func scriptLanguage(name, code string) language {
	line, ok := strings.CutPrefix(code, "#!")
	if !ok {
		return cmp.Or(languageOf(strings.TrimPrefix(path.Ext(name), ".")), shellLanguage)
	}
	line, _, _ = strings.Cut(line, "\n")
	for word := range strings.FieldsSeq(line) {
		if lang := languageOf(path.Base(word)); lang != "" {
			return lang
		}
	}
	return ""
}

// isInstalled reports whether a program belongs to the system, a package or a
// build tool. Its name then says what it does, and its code is not followed.
func (c *call) isInstalled(name string) bool {
	return matchesAny("/bin/*|/sbin/*|/usr/*bin/*|/usr/lib*|/opt/*/bin/*|/nix/store/*|/snap/*", name) && !c.isOwn(name) ||
		matchesAny("*/node_modules/*|*/gradlew|*/mvnw|*/configure", name) ||
		c.env.Commands.lookup(path.Base(name)) != nil && c.exists(path.Dir(name)+"/activate")
}

// isProvided reports whether a program lies where a package manager would put it.
func (c *call) isProvided(name string) bool {
	if c.isInstalled(name) || matchesAny("*env/bin/*|*env/Scripts/*|*/vendor/bin/*", name) {
		return true
	}
	return !c.isOwn(name) && (among(path.Base(path.Dir(name)), "bin|sbin|shims|"+someName) || !strings.HasPrefix(name, "/") && isAbs(name))
}

// isOwn reports whether a file is in the project or a temporary folder, where the agent writes what it likes.
func (c *call) isOwn(name string) bool {
	if strings.HasPrefix(name, "/tmp/") || strings.HasPrefix(name, "/var/tmp/") {
		return true
	}
	if c.machine != "" || c.env.Dir == "" || among(path.Dir(name), "/bin|/sbin|/usr/bin|/usr/sbin|/usr/local/bin") {
		return false
	}
	if c.project == "" {
		c.project = c.at(frame{}, state{dir: path.Clean(c.env.Dir)}).repository()
	}
	return c.project != c.env.Home && strings.HasPrefix(name, c.project+"/")
}
