package shell

import (
	"path"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/handrail/handrail/event"
)

func packageCommands() []Command {
	const systemManagers = "apt|apt-get|aptitude|dnf|yum|zypper|apk|brew|port|snap|flatpak|choco|winget"
	const node = "npm|pnpm|yarn|bun"
	builds := does(executes())
	return []Command{
		{Name: systemManagers, Options: "-o= -t= -s|--simulate|--dry-run", DryRun: "-s", Effects: builds},
		{Name: systemManagers + " install|add|reinstall|upgrade|build-dep", Effects: does(installs())},
		{Name: systemManagers + " remove|purge|erase|del|uninstall|autoremove|autopurge", handle: removePackages},
		{Name: "brew services stop|kill|restart", Effects: does(costly(event.Disrupt, event.Service))},
		{Name: "dpkg|rpm|pacman", Options: "-r|-R|-P|-e|--remove|--purge|--erase -i|-S|-U|--install -q|-Q|--query", DryRun: "-q", handle: func(c *call) {
			if c.has("-r") {
				removePackages(c)
			} else if c.has("-i") {
				c.apply(new(installs()))
			}
		}},

		{
			Name: "pip|pipx|uv|poetry|pipenv|pdm|hatch|rye|conda|mamba|micromamba|pixi|flit|maturin", Effects: builds, DryRun: "--dry-run",
			Options: "-r|--requirement= -e|--editable= -i|--index-url= --extra-index-url= -n|--name= -p|--prefix|--python= -c= --with= " +
				"--directory= --project= --group= --extra= --env-file= --package=",
		},
		{Name: "pip|pipx|uv|poetry|pipenv|pdm|conda|mamba|micromamba|pixi install|add|sync|download", Effects: does(installs())},
		{Name: "uv pip|tool install", Effects: does(installs())},
		{Name: "pipx|uv|poetry|pipenv|pdm|hatch|rye|conda|mamba|micromamba|pixi run", Leading: true, Dir: "--directory", Runs: "operands"},
		{Name: "uvx", Options: "--from= --with= -p|--python=", Leading: true, Runs: "operands"},
		{Name: "conda|mamba|micromamba env remove", Effects: does(costly(event.Delete, event.Package).on("-n -p"))},
		{Name: "uv|poetry|pdm|hatch|rye|flit|maturin publish", Effects: does(publishes())},
		{Name: "twine upload", Effects: does(publishes().from("operands"))},

		{Name: node, Options: "-w|--workspace= --prefix|--cwd|-C|--dir= --filter|-F= --registry= --tag= --otp= -e|--eval=", Dir: "--prefix", DryRun: "--dry-run", Effects: builds, handle: packageScript},
		{Name: node + " install|i|ci|add|update|upgrade", Effects: does(installs()), handle: func(c *call) {
			if len(c.operands) == 0 && !c.has("--ignore-scripts") {
				c.packageScripts("install", nil)
			}
		}},
		{Name: "npm|pnpm|yarn|pip config set", Effects: does(executes(), final(event.Persist, event.Program, "it changes where later installs get their code").
			on("1").when("registry *index-url").unless("*registry.npmjs.org* *pypi.org/*").instead("Name the registry for the one install instead."))},
		{Name: node + " run|run-script", Effects: builds, handle: packageScript},
		{Name: node + " exec|dlx|x", Options: "-p|--package= -c|--call=", Leading: true, handle: runPackage},
		{Name: "npx|pnpx|bunx", Options: "-p|--package= -c|--call=", Leading: true, handle: runPackage},
		{Name: node + "|lerna|changeset|vsce|jsr publish", Effects: does(publishes()), DryRun: "--dry-run"},
		{Name: "yarn npm publish", Effects: does(publishes())},
		{Name: node + " unpublish", Effects: does(destroys("a published package").of(event.Package))},
		{Name: node + " deprecate", Effects: does(changes())},
		{Name: node + " token create", Effects: does(showsSecret())},
		{Name: node + "|cargo|gem owner|access|token|dist-tag", Effects: does(costly(event.Grant, event.Account).unless("ls list --list"))},

		{Name: "cargo|go|gem|bundle|composer|dotnet|mvn|mvnw|gradle|gradlew|sbt|mix|swift|stack|cabal|dart|flutter|rustup|nuget|pod", Effects: builds, DryRun: "--dry-run"},
		{Name: "cargo|go|gem|bundle|composer install|add|get|require", Effects: does(installs())},
		{Name: "bundle|composer|rbenv|pyenv|asdf exec", Leading: true, Runs: "operands"},
		{Name: "mise exec|x", Options: "-c|--command=", handle: func(c *call) {
			c.subshell(c.first("-c"), nil)
			c.spawn(c.operands[max(c.dashes, 0):])
		}},
		{Name: "cargo|dart|flutter|gradle|gradlew|sbt ** publish", Effects: does(publishes())},
		{Name: "gem|nuget|dotnet|pod ** push", Effects: does(publishes())},
		{Name: "mvn|mvnw ** deploy|release:perform", Effects: does(publishes())},
		{Name: "mix hex.publish", Effects: does(publishes())},
		{Name: "cargo|gem yank", Effects: does(costly(event.Delete, event.Package))},

		{
			Name: "make|gmake", Options: "-f|--file|--makefile= -C|--directory= -j|--jobs=? -I= -n|--dry-run|--just-print|--recon -q|--question",
			Dir: "-C", DryRun: "-n -q", Effects: builds, handle: runMake,
		},
		{Name: "just|task|cmake|ctest|ninja|meson|bazel|configure|autoreconf|xcodebuild|rustc|javac|java|kotlinc|tsc|esbuild|vite|webpack|" +
			"pytest|py.test|unittest|tox|nox|coverage|jest|vitest|mocha|playwright|rspec|phpunit|eslint|prettier|biome|black|ruff|isort|flake8|" +
			"mypy|pyright|pylint|pre-commit|gofmt|golangci-lint|rubocop|sphinx-build|mkdocs|virtualenv|venv|pyenv|nvm|rbenv|asdf|mise|" +
			"uvicorn|gunicorn|flask|jupyter|py_compile|compileall|ensurepip|pdb|next|turbo|nx|strip|ranlib|" +
			"gcov|gfortran|ffmpeg|convert|magick|mogrify|pdftotext|pandoc|pdflatex|dot", Effects: builds},
		{Name: "gcc|g++|cc|c++|clang|clang++|ld|as", Options: "-o= -I= -L= -D= -x=", Effects: does(executes(), edits("-o"))},
	}
}

func removePackages(c *call) {
	for _, name := range c.pick("operands =unused") {
		e := event.Effect{Class: event.Delete, Kind: event.Package, Resource: name.text, Undo: event.Costly}
		if matchesAny("libc6|glibc|musl|coreutils|bash|systemd*|sudo|apt|dpkg|rpm|dnf|yum|openssh-server|linux-image*|kernel*|grub*|init|base|util-linux", render(name.text)) {
			e.Undo, e.Detail = event.Irreversible, "the system needs it to start or to be repaired"
		}
		c.emit(e)
	}
}

// runPackage runs the program of a Node package, such as "rimraf@5".
func runPackage(c *call) {
	for _, code := range c.pick("-c") {
		c.subshell(code, nil)
	}
	if argv := c.pick("operands"); len(argv) > 0 {
		argv[0].text, _, _ = strings.Cut(path.Base(argv[0].text), "@")
		c.spawn(argv)
	}
}

// packageScript follows the script of that name in package.json, or a listed program run in its place.
func packageScript(c *call) {
	if c.via == "bun" && c.has("-e") {
		interpreter(javaScript, "-e")(c)
		return
	}
	name := c.first("1").text
	if name == "" || among(name, "rm|remove|uninstall|link|ls|list|init|info|view|outdated|audit|why|config|version") && !strings.Contains(c.via, " run") {
		return
	}
	switch {
	case c.packageScripts(name, c.pick("2+")), strings.HasPrefix(c.via, "npm"):
	case c.env.Commands.lookup(name) != nil:
		c.spawn(c.args[c.position(name):])
	case strings.HasPrefix(c.via, "bun") && languageOf(strings.TrimPrefix(path.Ext(name), ".")) == javaScript:
		c.runScript(javaScript)
	}
}

// packageScripts follows a script and those that run before and after it, and reports whether there is one.
func (c *call) packageScripts(name string, args []value) bool {
	var parsed struct {
		Scripts map[string]string `json:"scripts"`
	}
	manifest := c.load(literal("package.json")).text
	if !strings.Contains(manifest, name+`"`) || json.Unmarshal([]byte(manifest), &parsed) != nil {
		return false
	}
	for _, script := range [...]string{"pre" + name, name, "post" + name} {
		if code, ok := parsed.Scripts[script]; ok && c.enter(c.dir+" package.json "+script) {
			if script == name {
				code += " " + quote(args).text
			}
			child := c.fork()
			child.inFile, child.captured = true, false
			child.subshell(join(args, "").with(code), nil)
			c.exit()
		}
	}
	return parsed.Scripts[name] != ""
}
