package shell

import (
	"path"
	"slices"
	"strings"
)

// A scanner finds the calls in a program that touch files, processes or the
// network. It ignores control flow: any call that is written may happen.
type scanner struct {
	*call
	lang      language
	argv      []value
	tokens    []token
	next      int
	names     map[string]object
	functions map[string]routine
	nesting   int
	work      int
	peer      string // the address to which a socket is connected
}

// A routine is a function that the program defines.
type routine struct {
	parameters []string
	body       []token
}

func (c *call) scan(lang language, code value, argv []value) {
	s := scanner{call: c.fork(), lang: lang, argv: argv, names: map[string]object{}, functions: map[string]routine{}}
	s.printed, s.spliced = nil, code.origin
	if !c.inFile {
		s.apply(new(executes()))
	}
	tokens := tokenize(lang, code.text)
	s.hoards(tokens)
	s.block(tokens)
	c.print(unknown(s.output().origin))
}

func (s *scanner) block(tokens []token) {
	outer, at := s.tokens, s.next
	s.tokens, s.next = tokens, 0
	s.work += len(tokens)
	for s.next < len(s.tokens) && s.spend(0) {
		s.statement()
	}
	s.tokens, s.next = outer, at
}

func (s *scanner) look(ahead int) token {
	if s.next+ahead < len(s.tokens) {
		return s.tokens[s.next+ahead]
	}
	return token{}
}

// sees reports whether the next token is that symbol or word.
func (s *scanner) sees(text string) bool {
	t := s.look(0)
	return t.text == text && (t.kind == symbolToken || t.kind == nameToken)
}

func (s *scanner) accept(text string) bool {
	if !s.sees(text) {
		return false
	}
	s.next++
	return true
}

func (s *scanner) statement() object {
	t := s.look(0)
	if t.kind == nameToken {
		switch t.text {
		case "import", "from":
			if s.look(1).text != "(" {
				s.imports()
				return object{}
			}
		case "def", "function", "sub":
			s.definition()
			return object{}
		case "while":
			s.endlessLoop()
		case "for":
			s.loop()
			return object{}
		case "const", "let", "var", "my":
			if s.next++; s.sees("{") {
				names := s.bindings("}")
				s.accept("=")
				s.bindAll(names, s.expression().name)
			}
			return object{}
		}
		if op := s.look(1); op.kind == symbolToken && (op.text == "=" || op.text == "+=" || op.text == ":=") {
			s.next += 2
			result := s.expression()
			if op.text == "+=" {
				result = combine(s.names[t.text], result, plus)
			}
			s.names[t.text] = result
			return result
		}
	}
	start := s.next
	result := s.expression()
	if s.accept("as") {
		s.names[s.look(0).text] = result
	}
	s.next = max(s.next, start+1)
	return result
}

// bindings reads "a, b as c, d: e" up to a closing word, as pairs of original and local names.
func (s *scanner) bindings(closer string) (names [][2]string) {
	for nested := false; s.look(0).kind != endToken && !s.sees(";") && !s.accept(closer); {
		t := s.look(0)
		if t.kind == textToken || t.kind == breakToken && !nested {
			break
		}
		s.next++
		nested = (nested || t.text == "(" || t.text == "{") && t.text != ")" && t.text != "}"
		if t.kind != nameToken && t.text != "*" {
			continue
		}
		parts := []string{t.text}
		for ; s.accept("."); s.next++ {
			parts = append(parts, s.look(0).text)
		}
		name := strings.Join(parts, ".")
		local := name
		if s.accept("as") || s.accept(":") {
			local = s.look(0).text
			s.next++
		}
		names = append(names, [2]string{name, local})
	}
	return names
}

func (s *scanner) bindAll(names [][2]string, module string) {
	for _, name := range names {
		s.names[name[1]] = object{name: strings.Trim(module+"."+strings.TrimSuffix(name[0], "*"), ".")}
	}
}

func (s *scanner) imports() {
	switch {
	case s.accept("from"):
		module := ""
		if names := s.bindings("import"); len(names) > 0 {
			module = names[0][0]
		}
		s.bindAll(s.bindings(";"), module)
	case s.accept("import") && s.lang == python:
		s.bindAll(s.bindings(";"), "")
	default:
		whole := s.look(0).kind == nameToken
		names := s.bindings("from")
		if whole && len(names) > 0 {
			names[0][0] = "*"
		}
		s.bindAll(names, moduleName(s.look(0).text))
	}
}

func moduleName(text string) string {
	text = strings.TrimSuffix(strings.TrimPrefix(text, "node:"), "/promises")
	if among(text, "fs-extra|graceful-fs") {
		return "fs"
	}
	return text
}

// definition notes a function, so that it can be read again when its arguments are known.
func (s *scanner) definition() {
	indent := s.indent()
	s.next++
	name := s.look(0).text
	if s.look(0).kind == nameToken {
		s.next++
	}
	if !s.accept("(") {
		return
	}
	var r routine
	for depth := 1; depth > 0 && s.look(0).kind != endToken; s.next++ {
		switch t, before := s.look(0), s.tokens[s.next-1]; {
		case t.kind == symbolToken:
			depth += strings.Count(t.text, "(") - strings.Count(t.text, ")")
		case t.kind == nameToken && depth == 1 && (before.text == "(" || before.text == "," || before.kind == breakToken):
			r.parameters = append(r.parameters, t.text)
			s.names[t.text] = object{}
		}
	}
	r.body = s.tokens[s.next:s.blockEnd(s.next, indent)]
	s.functions[name] = r
}

// indent returns the indentation of the statement that starts at the next token.
func (s *scanner) indent() int {
	if s.next == 0 {
		return 0
	}
	return s.tokens[s.next-1].indent
}

// blockEnd finds the end of the block that follows a statement's head.
func (s *scanner) blockEnd(start, indent int) int {
	end, depth := start, 0
	for ; end < min(len(s.tokens), start+2048); end++ {
		t := s.tokens[end]
		if s.lang == python && t.kind == breakToken && t.indent <= indent && s.look(end-s.next+1).kind != breakToken {
			break
		}
		if t.kind == symbolToken && s.lang != python {
			if depth += strings.Count(t.text, "{") - strings.Count(t.text, "}"); depth <= 0 && among(t.text, "}|;") {
				break
			}
		}
	}
	return min(end, len(s.tokens))
}

// loop binds the variable of "for x in xs" or "for (const x of xs)" to every element at once.
func (s *scanner) loop() {
	var names []string
	for s.next++; !s.accept("in") && !s.accept("of"); s.next++ {
		t := s.look(0)
		if t.kind == endToken || t.kind == breakToken || t.text == "=" || t.text == ";" {
			return
		}
		if t.kind == nameToken && !among(t.text, "const|let|var") {
			names = append(names, t.text)
		}
	}
	element := elementOf(s.expression())
	for _, name := range names {
		s.names[name] = element
		element = object{}
	}
}

func elementOf(collection object) object {
	element := object{origin: collection.origin}
	for _, item := range collection.items[:min(len(collection.items), 32)] {
		element.texts, element.role = append(element.texts, item.texts...), item.role
	}
	element.texts = element.texts[:min(len(element.texts), 32)]
	return element
}

func (s *scanner) expression() object {
	if s.nesting++; s.nesting > 200 {
		s.tooMuch()
		s.next = len(s.tokens)
	}
	defer func() { s.nesting-- }()
	result := s.chain()
	for {
		switch {
		case s.accept("+"), (s.lang == perl || s.lang == php) && s.accept("."):
			right := s.chain()
			items := slices.Concat(result.items, right.items)
			result = combine(result, right, plus)
			result.items = items[:min(len(items), maxItems)]
		case s.accept("/"):
			result = combine(result, s.chain(), under)
			result.role = pathObject
		case s.accept("%"):
			result = interpolate(result, "%s", s.chain())
		default:
			return result
		}
	}
}

// interpolate puts arguments in the place of a marker in a format.
func interpolate(format object, marker string, args object) object {
	if args.items == nil {
		args.items = []object{args}
	}
	for _, arg := range args.items {
		format = combine(format, arg, func(a, b string) string {
			if arg.key != "" {
				return strings.Replace(a, "{"+arg.key+"}", b, 1)
			}
			return strings.Replace(a, marker, b, 1)
		})
	}
	return format
}

// chain reads an operand with the fields, calls and subscripts that follow it.
func (s *scanner) chain() object {
	result, receiver := s.operand(), object{}
	for {
		switch after := s.look(1); {
		case s.lang == javaScript && s.look(0).kind == breakToken && after.kind == symbolToken && after.text == ".":
			s.next++
		case s.sees(".") && after.kind == nameToken && after.text[0] != '$':
			s.next += 2
			receiver, result = result, s.member(result, after.text)
		case s.accept("("):
			result, receiver = s.invoke(result.name, receiver, s.sequence(")")), object{}
		case s.accept("["):
			result = s.subscript(result, s.sequence("]").at(0, ""))
		case result.name == "$ENV" && s.accept("{"):
			key := s.look(0).text
			s.sequence("}")
			result = s.getenv(key)
		case s.lang != python && s.lang != javaScript && result.name != "" && result.name[0] != '$' &&
			(s.look(0).kind == textToken || s.look(0).kind == templateToken || strings.HasPrefix(s.look(0).text, "$") || among(s.look(0).text, "glob|Dir|File|ENV")):
			result = s.invoke(result.name, receiver, s.sequence(";")) // a call without parentheses
		default:
			return result
		}
	}
}

func (s *scanner) operand() object {
	for s.sees("await") || s.sees("new") {
		s.next++
	}
	t := s.look(0)
	switch t.kind {
	case nameToken:
		s.next++
		if bound, ok := s.names[t.text]; ok {
			bound.key = ""
			return bound
		}
		switch t.text {
		case "__file__", "__filename", "__dirname":
			name := something
			if len(s.argv) > 0 && s.inFile {
				name = s.absolute(s.argv[0].text)
			}
			if t.text == "__dirname" {
				name = path.Dir(name)
			}
			return stringObject(name, origin{})
		}
		return object{name: t.text}
	case textToken, templateToken:
		result := stringObject("", origin{})
		for ; t.kind == textToken || t.kind == templateToken; t = s.look(0) {
			s.next++
			if part := s.template(t); len(result.texts) == 1 && result.texts[0] == "" {
				result = part
			} else {
				result = combine(result, part, plus)
			}
		}
		return result
	case commandToken:
		s.next++
		t.kind = templateToken
		return s.system(s.template(t))
	case symbolToken:
		if i := strings.Index("([{", t.text); i >= 0 {
			s.next++
			group := s.sequence(")]}"[i : i+1])
			if i == 0 && len(group.items) == 1 {
				return group.items[0]
			}
			return group
		}
	}
	return object{}
}

// template evaluates a string and the expressions in it.
func (s *scanner) template(t token) object {
	opener := "${"
	switch s.lang {
	case python:
		opener = "{"
	case ruby:
		opener = "#{"
	case perl, php:
		opener = "$"
	}
	if t.kind == textToken || !strings.Contains(t.text, opener) {
		return stringObject(t.text, s.written(t.text).origin)
	}
	result := stringObject("", origin{})
	for text := t.text; ; {
		before, after, ok := strings.Cut(text, opener)
		result = combine(result, stringObject(before, origin{}), plus)
		if !ok {
			return result
		}
		code, rest, _ := strings.Cut(after, "}")
		if opener == "$" && !strings.HasPrefix(after, "ENV{") {
			rest = strings.TrimLeftFunc(after, func(r rune) bool { return r < 0x80 && r != '$' && isNameByte(byte(r)) })
			code = after[:len(after)-len(rest)]
		}
		if opener == "$" {
			code = "$" + code
		}
		if strings.HasPrefix(code, "{") {
			result, text = combine(result, stringObject("{", origin{}), plus), after[1:]
			continue
		}
		outer, at := s.tokens, s.next
		s.tokens, s.next = tokenize(s.lang, code), 0
		result, text = combine(result, s.sequence("").at(0, ""), plus), rest
		s.tokens, s.next = outer, at
	}
}

// sequence reads the items of a call or a collection, or the statements of a block.
func (s *scanner) sequence(closer string) object {
	var all object
	for fresh := true; s.look(0).kind != endToken && !s.accept(closer) && s.spend(0); {
		switch t, after := s.look(0), s.look(1); {
		case t.kind == breakToken && closer == ";":
			return all
		case t.kind == breakToken:
			s.next++
		case s.accept(","):
			fresh = true
		case !fresh:
			// More follows the item, as in a condition, so its first part alone is not its value.
			rest := s.statement()
			last := &all.items[len(all.items)-1]
			last.files = union(last.files, rest.files)
			if all.files = union(all.files, rest.files); t.text == "for" || t.text == "*" {
				last.texts = nil
			}
		default:
			key := ""
			if after.kind == symbolToken && (after.text == ":" || after.text == "=" || after.text == "=>" && s.lang != javaScript) && t.kind != symbolToken {
				key, s.next = t.text, s.next+2
			}
			s.bindComprehension()
			item := s.statement()
			item.key, fresh = key, false
			all.items, all.origin = append(all.items, item), all.plus(item.origin)
		}
	}
	return all
}

// bindComprehension looks ahead for the "for" of "[f(x) for x in xs]", and binds x first.
func (s *scanner) bindComprehension() {
	if s.lang != python || s.look(0).kind != nameToken || s.nesting > 6 {
		return
	}
	for ahead, depth := 1, 0; ahead < 24 && depth >= 0; ahead++ {
		switch t := s.look(ahead); {
		case t.kind == symbolToken && t.text == "," && depth == 0:
			return
		case t.kind == symbolToken:
			depth += strings.Count("([{", t.text) - strings.Count(")]}", t.text)
		case t.kind == nameToken && t.text == "for" && depth == 0:
			at := s.next
			s.next += ahead
			s.loop()
			s.next = at
			return
		}
	}
}

// replay reads a function of the program again, with the arguments of a call.
func (s *scanner) replay(name string, r routine, args object) {
	hasText := func(o object) bool {
		return len(o.texts) > 0 || slices.ContainsFunc(o.items, func(o object) bool { return len(o.texts) > 0 })
	}
	if s.work > maxSteps || s.depth > maxDepth/2 || !slices.ContainsFunc(args.items, hasText) || !s.enter(name) {
		return
	}
	defer s.exit()
	saved := make([]object, len(r.parameters))
	for i, parameter := range r.parameters {
		saved[i], s.names[parameter] = s.names[parameter], args.at(i, parameter)
	}
	s.block(r.body)
	for i, parameter := range r.parameters {
		s.names[parameter] = saved[i]
	}
}
