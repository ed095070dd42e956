package shell

import (
	"path"
	"strconv"
	"strings"

	"github.com/handrail/handrail/event"
)

func (s *scanner) getenv(name string) object {
	v := s.scalar(name)
	if v.text == unknownText {
		v.text = something
	}
	return stringObject(v.text, v.origin)
}

func isEnvironment(name string) bool {
	return name == "os.environ" || name == "process.env" || name == "ENV" || name == "Deno.env"
}

// member evaluates "owner.name".
func (s *scanner) member(owner object, name string) object {
	result := object{name: owner.name + "." + name, origin: owner.origin}
	switch {
	case len(result.name) > 128:
		result.name = "." + name
	case isEnvironment(result.name):
		result.traits |= environment
	case owner.name == "process.env":
		return s.getenv(name)
	case result.name == "sys.stdin" || result.name == "process.stdin":
		result.origin = s.input().origin
	case result.name == "fs.promises":
		result.name = "fs"
	case result.name == "sys.executable":
		result.texts = []string{"python"}
	case result.name == "Dir.home":
		return s.getenv("HOME")
	case name == "parent" && owner.role == pathObject:
		return owner.mapped(parent)
	}
	return result
}

func parent(name string) string {
	if !known(path.Base(name)) {
		return something
	}
	return path.Dir(name)
}

func (o object) mapped(change func(string) string) object {
	return combine(o, object{}, func(text, _ string) string { return change(text) })
}

func (s *scanner) subscript(owner, index object) object {
	switch position, err := strconv.Atoi(index.name); {
	case isEnvironment(owner.name):
		return s.getenv(index.value().text)
	case err == nil && among(owner.name, "sys.argv|process.argv"):
		if owner.name == "process.argv" && s.inFile {
			position--
		}
		if position >= 0 && position < len(s.argv) {
			return stringObject(s.argv[position].text, s.argv[position].origin)
		}
	case err == nil && position < len(owner.items):
		return owner.items[position]
	case owner.name != "" && len(index.texts) == 1:
		return s.member(owner, index.texts[0])
	}
	return object{origin: origin{files: owner.files, traits: owner.traits}}
}

// invoke evaluates a call. The receiver is what a method is called on.
func (s *scanner) invoke(name string, receiver, args object) object {
	if r, ok := s.functions[name]; ok {
		s.replay(name, r, args)
		return object{}
	}
	if everything, ok := s.names["*"]; ok && !strings.Contains(name, ".") && among(everything.name, "os|shutil|subprocess") && name != "open" && name != "print" {
		name = everything.name + "." + name
	}
	call := invocation{name: strings.TrimSuffix(name, "Sync"), receiver: receiver, args: args, first: args.at(0, "")}
	call.method = call.name[strings.LastIndexByte(call.name, '.')+1:]
	call.module, _, _ = strings.Cut(call.name, ".")
	if s.lang != python && s.lang != javaScript && call.module == call.name {
		call.name = "builtin." + call.name // these languages need no import to reach the system
	}
	for _, family := range [...]func(invocation) (object, bool){s.textCall, s.pathCall, s.fileCall, s.processCall, s.networkCall, s.databaseCall} {
		if result, ok := family(call); ok {
			return result
		}
	}
	// Data may pass through any function, but a credential given to one is being used.
	o := receiver.plus(args.origin)
	return object{name: name, origin: origin{files: o.files, traits: o.traits &^ environment}}
}

type invocation struct {
	name, module, method  string
	receiver, args, first object
}

// textCall evaluates the calls that compute strings or reach modules.
func (s *scanner) textCall(c invocation) (object, bool) {
	switch c.name {
	case "require", "import", "__import__", "importlib.import_module":
		return object{name: moduleName(c.first.value().text)}, true
	case "getattr":
		return s.member(c.first, c.args.at(1, "").value().text), true
	case "os.getenv", "os.environ.get", "builtin.getenv", "Deno.env.get", "ENV.fetch":
		return s.getenv(c.first.value().text), true
	case "str", "repr", "compile", "String", "dict", "list", "sorted", "bytes", "os.fspath", "shlex.quote", "shlex.split":
		return c.first, true
	case "json.dumps", "JSON.stringify", "base64.b64encode", "btoa", "urllib.parse.quote", "urllib.parse.urlencode", "encodeURIComponent":
		return object{origin: c.args.origin}, true
	case "base64.b64decode", "atob", "builtin.base64_decode", "Base64.decode64":
		return decode(c.first, fromBase64), true
	case "bytes.fromhex", "binascii.unhexlify":
		return decode(c.first, fromHex), true
	case "Buffer.from":
		switch c.args.at(1, "").value().text {
		case "base64":
			return decode(c.first, fromBase64), true
		case "hex":
			return decode(c.first, fromHex), true
		}
		return c.first, true
	case "zlib.decompress", "gzip.decompress", "codecs.decode", "marshal.loads":
		return object{origin: c.args.plus(origin{traits: decoded})}, true
	case "print", "console.log", "sys.stdout.write", "process.stdout.write", "builtin.print", "builtin.puts", "builtin.echo":
		s.print(unknown(origin{secrets: c.args.secrets, files: c.args.files, traits: c.args.traits & (downloaded | environment)}))
		return object{}, true
	}
	switch {
	case among(c.method, "decode|encode|strip|rstrip|trim|toString|as_posix|copy|items"):
		return c.receiver, true
	case c.method == "format" && len(c.receiver.texts) > 0:
		return interpolate(c.receiver, "{}", c.args), true
	case c.method == "split" && len(c.receiver.texts) > 0 && len(c.args.items) == 0:
		return c.receiver, true
	case c.method == "join" && len(c.receiver.texts) > 0 && len(c.first.items) > 0:
		return joinAll(c.first.items, func(a, b string) string { return a + c.receiver.texts[0] + b }), true
	}
	return object{}, false
}

func decode(encoded object, with func(string) (string, error)) object {
	result := object{origin: encoded.plus(origin{traits: decoded})}
	if text, err := with(encoded.value().text); err == nil {
		result.texts = []string{text}
	}
	return result
}

func joinAll(parts []object, with func(a, b string) string) object {
	if len(parts) == 0 {
		return stringObject(".", origin{})
	}
	result := parts[0]
	for _, part := range parts[1:] {
		result = combine(result, part, with)
	}
	return result
}

// pathCall evaluates the calls that compute paths.
func (s *scanner) pathCall(c invocation) (result object, ok bool) {
	expandHome := func(name string) string {
		if rest, ok := strings.CutPrefix(name, "~"); ok {
			return s.scalar("HOME").text + rest
		}
		return strings.Replace(name, "$HOME", s.scalar("HOME").text, 1)
	}
	listing := func(o object) (object, bool) { return object{items: []object{o}, texts: o.texts}, true }
	switch strings.TrimPrefix(c.name, "pathlib.") {
	case "Path", "PosixPath":
		result = joinAll(c.args.items, under)
		result.role = pathObject
		return result, true
	case "os.path.join", "path.resolve":
		return joinAll(c.args.items, under), true
	case "path.join", "File.join":
		return joinAll(c.args.items, func(a, b string) string { return a + "/" + b }), true
	case "os.path.abspath", "os.path.realpath", "os.path.normpath":
		return c.first.mapped(s.absolute), true
	case "os.path.dirname", "path.dirname", "File.dirname":
		return c.first.mapped(parent), true
	case "os.path.expanduser", "os.path.expandvars", "File.expand_path":
		return c.first.mapped(expandHome), true
	case "Path.home", "os.homedir", "Dir.home":
		result = s.getenv("HOME")
	case "Path.cwd", "os.getcwd", "process.cwd":
		result = stringObject(s.dir, origin{})
	case "tempfile.gettempdir", "os.tmpdir":
		result = stringObject("/tmp", origin{})
	case "tempfile.mkdtemp", "tempfile.mktemp", "tempfile.TemporaryDirectory", "tempfile.NamedTemporaryFile", "fs.mkdtemp":
		result = stringObject("/tmp/tmp.XXXXXXXXXX", origin{})
	case "glob.glob", "glob.iglob", "Dir.glob", "builtin.glob":
		return listing(c.first.mapped(activate))
	case "os.listdir", "fs.readdir":
		return listing(stringObject(globStar, origin{}))
	case "os.walk":
		return listing(combine(c.first, stringObject(anyDepth, origin{}), under))
	case "os.chdir", "process.chdir", "Dir.chdir", "builtin.chdir":
		s.dir = s.absolute(c.first.value().text)
		return object{}, true
	default:
		if c.receiver.role != pathObject {
			return object{}, false
		}
		switch c.method {
		case "expanduser":
			return c.receiver.mapped(expandHome), true
		case "resolve", "absolute":
			return c.receiver.mapped(s.absolute), true
		case "joinpath":
			return joinAll(append([]object{c.receiver}, c.args.items...), under), true
		case "iterdir":
			return listing(combine(c.receiver, stringObject(globStar, origin{}), under))
		case "glob":
			return listing(combine(c.receiver, c.first.mapped(activate), under))
		case "rglob":
			return listing(combine(c.receiver, c.first.mapped(activate), func(a, b string) string { return a + "/" + anyDepth + "/" + b }))
		}
		return object{}, false
	}
	result.role = pathObject
	return result, true
}

// each calls do for the paths that an object may be. A path of which not even the
// folder is known is left out: every real program has those.
func (s *scanner) each(paths object, do func(value)) {
	for _, v := range paths.values() {
		if name := s.absolute(v.text); strings.HasPrefix(name, something) && !v.is(decoded) {
			s.unfamiliar("")
		} else if !strings.Contains(name, "\n") {
			do(literal(v.text))
		}
	}
}

func (s *scanner) fileCall(c invocation) (object, bool) {
	name, target, second := c.name, c.args.at(0, "path|file|src"), c.args.at(1, "mode|dst")
	if c.receiver.role == pathObject {
		name, target, second = "Path."+c.method, c.receiver, c.args.at(0, "mode")
	}
	switch name {
	case "shutil.rmtree", "fs.remove", "fs.emptyDir", "rimraf", "rimraf.sync", "rimraf.rimraf", "FileUtils.rm_rf", "FileUtils.rm_r",
		"FileUtils.remove_dir", "builtin.rmtree", "builtin.remove_tree", "File.Path.rmtree":
		s.each(target, func(v value) { s.remove(v, event.Many) })
	case "fs.rm", "fs.rmdir", "Deno.remove":
		_, recursive := c.args.field("recursive")
		s.each(target, func(v value) { s.remove(v, reachOf(recursive)) })
	case "os.remove", "os.unlink", "Path.unlink", "fs.unlink", "File.delete", "File.unlink", "FileUtils.rm", "FileUtils.rm_f", "builtin.unlink":
		s.each(target, func(v value) { s.remove(v, event.One) })
	case "open", "io.open", "codecs.open", "Path.open", "fs.open", "File.open", "builtin.open", "builtin.fopen":
		return s.open(target, second), true
	case "dotenv.dotenv_values":
		return object{origin: s.peek(literal(".env")).origin}, true
	case "fs.createWriteStream":
		return s.open(target, stringObject("w", origin{})), true
	case "Path.read_text", "Path.read_bytes", "fs.readFile", "fs.createReadStream", "Deno.readTextFile", "File.read", "IO.read", "builtin.file_get_contents":
		return s.open(target, object{}), true
	case "Path.write_text", "Path.write_bytes", "fs.writeFile", "fs.outputFile", "Deno.writeTextFile", "Bun.write", "File.write", "builtin.file_put_contents":
		s.store(target, second.value(), true)
	case "os.truncate", "fs.truncate":
		s.store(target, value{}, true)
	case "fs.appendFile":
		s.store(target, second.value(), false)
	case "shutil.move", "os.rename", "os.replace", "Path.rename", "fs.rename", "FileUtils.mv", "File.rename", "builtin.rename":
		s.relocate("mv", target, second)
	case "shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree", "fs.copyFile", "fs.cp", "FileUtils.cp", "builtin.copy":
		s.relocate("cp", target, second)
	case "os.chmod", "os.chown", "shutil.chown", "Path.chmod", "fs.chmod", "fs.chown":
		s.each(target, func(v value) {
			s.touch(event.Effect{Class: event.Grant, Content: strings.TrimPrefix(second.name, "0o")}, v)
		})
	default:
		if c.receiver.role < outputFile || c.method != "write" {
			return object{}, false
		}
		s.store(c.receiver, c.first.value(), c.receiver.role == outputFile)
	}
	return object{}, true
}

func (s *scanner) open(file, mode object) object {
	handle := object{}
	switch flags := mode.value().text; {
	case strings.HasPrefix(file.value().text, "http") && strings.Contains(file.value().text, "://"):
		s.transmit(file.value(), value{})
		handle.traits = downloaded
	case strings.ContainsAny(flags, "ax+") && !strings.Contains(flags, "w"):
		handle = object{texts: file.texts, role: appendedFile}
		s.store(file, literal(unknownText), false)
	case strings.Contains(flags, "w") && len(flags) <= 3:
		handle = object{texts: file.texts, role: outputFile}
		s.store(file, literal(unknownText), true)
	default:
		s.each(file, func(v value) { handle.origin = handle.plus(s.read(v, event.One).origin) })
	}
	return handle
}

// store records a write. To write back a file that was read is to edit it.
func (s *scanner) store(file object, data value, replaces bool) {
	if data.text == something {
		data.text = unknownText
	}
	s.each(file, func(v value) {
		if replaces && s.disk.wasRead[s.absolute(v.text)] {
			s.write(v, unknown(data.origin), false)
		} else {
			s.write(v, data, replaces)
		}
	})
}

func (s *scanner) relocate(program string, from, to object) {
	s.each(to, func(target value) {
		if source := from.value(); source.text == something {
			s.write(target, literal(unknownText), !s.isFolder(s.absolute(target.text)))
		} else {
			s.spawn([]value{literal(program), literal("--"), literal(source.text), target})
		}
	})
}

func (s *scanner) processCall(c invocation) (object, bool) {
	switch c.name {
	case "os.system", "os.popen", "subprocess.run", "subprocess.call", "subprocess.check_call", "subprocess.check_output", "subprocess.Popen",
		"subprocess.getoutput", "subprocess.getstatusoutput", "asyncio.create_subprocess_shell", "pexpect.spawn", "pexpect.run", "pty.spawn",
		"child_process.exec", "child_process.spawn", "child_process.execFile", "execa", "execa.execa", "shelljs.exec", "Bun.spawn", "IO.popen",
		"builtin.system", "builtin.exec", "builtin.shell_exec", "builtin.passthru", "builtin.popen", "os.execv", "os.execvp":
		if s.peer != "" && (matchesAny("*sh", elementOf(c.first).value().text) || matchesAny("*sh|*sh -i*", c.first.value().text)) {
			s.remoteControl(s.peer)
		}
		outer := s.dir
		if folder, ok := c.args.field("cwd"); ok {
			s.dir = s.absolute(folder.value().text)
		}
		defer func() { s.dir = outer }()
		command := c.args.at(0, "args")
		switch rest := c.args.at(1, ""); {
		case c.module == "os" && strings.HasPrefix(c.method, "exec"):
			command = rest
		case len(rest.items) > 0 && rest.items[0].key == "":
			command = object{items: append([]object{command}, rest.items...)}
		case len(rest.texts) > 0 && among(c.name, "builtin.system|builtin.exec"):
			command = c.args
		}
		return s.system(command), true
	case "exec", "eval", "builtin.eval", "Function", "vm.runInThisContext":
		s.evaluate(c.first.value())
	case "os.kill", "os.killpg", "process.kill":
		if _, err := strconv.Atoi(c.first.name); err == nil {
			s.spawn(literals([]string{"kill", "--", c.first.name}))
		}
	case "os.dup2":
		if s.peer != "" {
			s.remoteControl(s.peer)
		}
	default:
		return object{}, false
	}
	return object{}, true
}

// evaluate reads code that the program hands to its own interpreter.
func (s *scanner) evaluate(code value) {
	s.depth++
	if code.text == something {
		s.hidden(unknown(code.origin))
	} else if s.spend(1 + len(code.text)>>4) {
		s.block(tokenize(s.lang, code.text))
	}
	s.depth--
}

// system runs a command given as a string or as a list of words.
func (s *scanner) system(command object) object {
	child := s.fork()
	child.captured, child.printed = true, nil
	start := len(s.effects)
	defer s.dropSince(start, func(e event.Effect) bool { return e.Kind == event.Path && e.Resource == "" })
	if len(command.items) > 0 && len(command.texts) == 0 {
		var argv []value
		for _, item := range command.items {
			argv = append(argv, item.values()...)
		}
		child.spawn(argv)
	}
	for _, code := range command.values() {
		if code.text != something {
			child.subshell(code, nil)
		} else if len(command.items) == 0 {
			child.hidden(unknown(code.origin))
		}
	}
	out := unknown(child.output().origin)
	s.print(out)
	return object{origin: origin{files: out.files, traits: out.traits & downloaded}}
}
