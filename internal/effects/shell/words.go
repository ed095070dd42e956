package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

type quoting uint8

const (
	unquoted quoting = iota
	inQuotes
	inDocument
)

// An expansion builds the fields that words stand for.
type expansion struct {
	*call
	whole   bool // no field splitting
	globs   bool // unquoted glob characters are active
	done    []value
	current []value
}

// fields expands words as the arguments of a command are.
func (c *call) fields(words ...*syntax.Word) []value {
	fields := make([]value, 0, len(words))
	for _, word := range words {
		if text := word.Lit(); text != "" && !strings.ContainsAny(text, `\~{*?[`) {
			fields = append(fields, c.written(text))
			continue
		}
		words, traits := c.braces(word)
		for _, word := range words {
			e := expansion{call: c, globs: true}
			e.parts(word.Parts, unquoted)
			e.finish()
			for _, field := range e.done {
				field.traits |= traits
				fields = append(fields, c.glob(field)...)
			}
		}
	}
	c.spend(len(fields) / 4)
	return fields
}

// written returns text that stands in the code. If an outer shell put something
// unknown there, as in sh -c "echo $TOKEN", the text has that origin.
func (c *call) written(text string) value {
	if strings.Contains(text, unknownText) {
		return value{text, c.spliced}
	}
	return literal(text)
}

// word expands a word as the right side of an assignment is.
func (c *call) word(word *syntax.Word) value {
	if word == nil {
		return value{}
	}
	e := expansion{call: c, whole: true}
	e.parts(word.Parts, unquoted)
	return e.single()
}

// pattern expands a word that is matched against text.
func (c *call) pattern(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	e := expansion{call: c, whole: true, globs: true}
	e.parts(word.Parts, unquoted)
	return e.single().text
}

func (c *call) braces(word *syntax.Word) (words []*syntax.Word, traits trait) {
	opened := 0
	for _, part := range word.Parts {
		if text, ok := part.(*syntax.Lit); ok {
			opened += strings.Count(text.Value, "{")
		}
	}
	if opened > maxBraces {
		c.tooMuch()
	}
	if opened == 0 || opened > maxBraces {
		return []*syntax.Word{word}, 0
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	if !syntax.SplitBraces(split) {
		return []*syntax.Word{word}, 0
	}
	for i, part := range split.Parts {
		// A long run of numbers is as good as one unknown number.
		if brace, ok := part.(*syntax.BraceExp); ok && brace.Sequence {
			first, _ := strconv.Atoi(brace.Elems[0].Lit())
			last, _ := strconv.Atoi(brace.Elems[1].Lit())
			if max(last-first, first-last) > 16 {
				split.Parts[i] = &syntax.Lit{Value: someName}
				traits |= amount(float64(last - first + 1))
			}
		}
	}
	for word, err := range expand.BracesSeq(nil, split) {
		if err != nil || !c.spend(len(word.Parts)) {
			c.tooMuch()
			break
		}
		words = append(words, word)
	}
	return words, traits
}

func (e *expansion) single() value { return concat(e.current...) }

func (e *expansion) add(v value) {
	if len(v.text) >= 1<<9 {
		e.spend(len(v.text) >> 9)
	}
	e.current = append(e.current, v)
}

func (e *expansion) finish() {
	if len(e.current) > 0 {
		e.done, e.current = append(e.done, e.single()), nil
	}
}

func (e *expansion) parts(parts []syntax.WordPart, q quoting) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && q == unquoted {
				text = e.tilde(text)
			}
			if text != "" {
				e.add(e.written(text).with(e.unescape(text, q)))
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				text, _, _ := strings.Cut(escapes(part.Value), "\x00")
				e.add(literal(text))
			} else {
				e.add(e.written(part.Value))
			}
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				e.add(value{})
			}
			e.parts(part.Parts, inQuotes)
		case *syntax.ParamExp:
			values := e.parameter(part)
			if q == inQuotes && len(values) > 1 && joinsElements(part) {
				separators := e.scalar("IFS").text
				_, first := utf8.DecodeRuneInString(separators)
				values = []value{join(values, separators[:first])}
			}
			e.steps += len(values) / 2
			for i, v := range values {
				if i > 0 && e.whole {
					e.add(literal(" "))
				} else if i > 0 {
					e.finish()
				}
				if q == unquoted && e.tookQuotedWord(part, v) {
					e.add(v)
				} else {
					e.result(v, q)
				}
			}
		case *syntax.CmdSubst:
			out := e.substitute(part.Stmts)
			e.result(out.with(strings.TrimRight(out.text, "\n")), q)
		case *syntax.ProcSubst:
			e.add(e.processFile(part))
		case *syntax.ExtGlob:
			if i == 0 && e.globs && !e.whole {
				e.add(literal("./")) // the star matches more than the pattern, and must not bring in options
			}
			e.add(literal(globStar))
		default:
			e.arithmetic(part)
			e.add(literal(someName))
		}
	}
}

// tookQuotedWord reports whether a value is the word of ${name:-"word"} or ${name:+"word"}, which is not split.
func (c *call) tookQuotedWord(p *syntax.ParamExp, v value) bool {
	if p.Exp == nil || p.Exp.Word == nil || p.Param == nil || len(p.Exp.Word.Parts) != 1 || v.text == "" {
		return false
	}
	switch word := p.Exp.Word.Parts[0].(type) {
	case *syntax.SglQuoted:
	case *syntax.DblQuoted:
		if slices.ContainsFunc(word.Parts, mayBeList) {
			return false
		}
	default:
		return false
	}
	own, _ := c.elements(p.Param.Value, nil)
	op := p.Exp.Op.String()
	return strings.HasSuffix(op, "+") || strings.HasSuffix(op, "-") && join(own, "").text == ""
}

func mayBeList(part syntax.WordPart) bool {
	p, ok := part.(*syntax.ParamExp)
	return ok && (p.Index != nil || p.Param != nil && p.Param.Value == positional)
}

// joinsElements reports whether a parameter is $* or ${name[*]}.
func joinsElements(p *syntax.ParamExp) bool {
	index, _ := p.Index.(*syntax.Word)
	return p.Param.Value == "*" || index != nil && index.Lit() == "*"
}

// result adds the outcome of an expansion, which is split unless it is quoted.
func (e *expansion) result(v value, q quoting) {
	if q == unquoted && e.globs {
		v.text = activate(v.text)
	}
	if q != unquoted || e.whole {
		e.add(v)
		return
	}
	separators := e.scalar("IFS").text
	if !known(separators) || len(e.variable("IFS")) == 0 {
		separators = " \t\n"
	}
	for text := v.text; text != ""; {
		end := strings.IndexAny(text, separators)
		if end < 0 {
			e.add(v.with(text))
			break
		}
		if end > 0 {
			e.add(v.with(text[:end]))
		}
		e.finish()
		text = text[end+1:]
	}
}

// tilde adds the folder that a leading ~ stands for, and returns the rest of the text.
func (e *expansion) tilde(text string) string {
	if name, rest, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		e.add(literal(name + "="))
		text = "~" + rest
	}
	if !strings.HasPrefix(text, "~") {
		return text
	}
	user, _, _ := strings.Cut(text[1:], "/")
	home := e.scalar("HOME").text
	switch {
	case user == "" || user == path.Base(home):
	case user == "+":
		home = e.dir
	case user == "-":
		home = e.scalar("OLDPWD").text
	case user == "root":
		home = "/root"
	case strings.HasPrefix(home, "/Users/"):
		home = "/Users/" + user
	default:
		home = "/home/" + user
	}
	e.add(literal(home))
	return text[1+len(user):]
}

func (e *expansion) unescape(text string, q quoting) string {
	active := func(text string) string {
		if q == unquoted && e.globs {
			return activate(text)
		}
		return text
	}
	if !strings.Contains(text, `\`) {
		return active(text)
	}
	var out strings.Builder
	for {
		before, after, ok := strings.Cut(text, `\`)
		out.WriteString(active(before))
		if !ok || after == "" {
			return out.String()
		}
		if q != unquoted && !strings.ContainsAny(after[:1], "$`\\\n") && (q == inDocument || after[0] != '"') {
			out.WriteByte('\\')
		}
		if after[0] != '\n' {
			out.WriteByte(after[0])
		}
		text = after[1:]
	}
}

// escapes interprets backslash sequences, as $'...' and "echo -e" do.
func escapes(text string) string {
	if out, _, err := expand.Format(&expand.Config{}, text, nil); err == nil {
		return out
	}
	return text
}

// substitute returns the output of statements that run in a subshell.
func (c *call) substitute(stmts []*syntax.Stmt) value {
	if len(stmts) == 1 && stmts[0].Cmd == nil && len(stmts[0].Redirs) == 1 && stmts[0].Redirs[0].Op == syntax.RdrIn {
		return c.load(c.word(stmts[0].Redirs[0].Word))
	}
	if losesSemicolon(stmts) {
		c.unfamiliar("")
	}
	f, s := c.frame, c.state
	f.captured, s.printed, s.errexit = true, nil, false
	return outputOf(c.apart(f, stmts, s))
}

// losesSemicolon reports whether a semicolon follows a here-document. In a substitution, bash 5.2 then joins two commands into one.
func losesSemicolon(stmts []*syntax.Stmt) (loses bool) {
	if len(stmts) == 0 || stmts[0].Pos().Line() == stmts[len(stmts)-1].End().Line() {
		return false
	}
	document := false
	for _, stmt := range stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Redirect:
				document = document || node.Hdoc != nil
			case *syntax.Stmt:
				loses = loses || document && node.Semicolon.IsValid()
			}
			_, word := node.(*syntax.Word)
			return !word
		})
	}
	return loses
}

// processFile returns the name of the pipe that <(...) or >(...) stands for.
func (c *call) processFile(part *syntax.ProcSubst) value {
	name := pipePrefix + strconv.Itoa(len(c.disk.files))
	if part.Op == syntax.CmdOut {
		c.disk.invent(name, file{reader: part.Stmts})
		c.feed(part.Stmts, unknown(c.input().origin))
	} else {
		done := c.now
		out := c.substitute(part.Stmts)
		c.now = done // nothing waits for it
		name = pipePrefix + strconv.Itoa(len(c.disk.files))
		c.disk.invent(name, file{data: out})
	}
	return literal(name)
}

func (c *call) feed(stmts []*syntax.Stmt, data value) {
	f := c.frame
	f.stdin, f.captured = &data, false
	done := c.now
	c.list(f, stmts, c.state)
	c.now = done
}

// arithmetic runs the substitutions in an expression, and forgets what it assigns.
func (c *call) arithmetic(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		var target syntax.ArithmExpr
		switch node := node.(type) {
		case *syntax.Word:
			// A variable's text is itself evaluated, subscripts and all.
			if v := c.word(node); syntax.ValidName(v.text) {
				c.expandAgain(c.scalar(v.text))
			} else {
				c.expandAgain(v)
			}
			return false
		case *syntax.UnaryArithm:
			target = node.X
		case *syntax.BinaryArithm:
			if op := node.Op.String(); strings.HasSuffix(op, "=") && !among(op, "==|!=|<=|>=") {
				target = node.X
			}
		}
		if word, ok := target.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
			c.state = c.set(word.Lit(), literal(someName))
		}
		return true
	})
}

// expandAgain runs the substitutions in a text that the shell expands a second time.
func (c *call) expandAgain(v value) {
	if strings.Contains(v.text, "$(") || strings.Contains(v.text, "`") {
		c.shell(v.with(`: "`+strings.ReplaceAll(v.text, `"`, "")+`"`), c.state)
	}
}
