package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
)

// parameter expands ${...} to one value, or to several for a list.
func (c *call) parameter(p *syntax.ParamExp) []value {
	if p.Param == nil || p.Names != 0 {
		return []value{literal(unknownText)}
	}
	name := p.Param.Value
	if p.Excl {
		if name = c.scalar(name).text; !syntax.ValidName(name) {
			return []value{literal(unknownText)}
		}
	}
	values, list := c.elements(name, p.Index)
	if p.Length {
		return []value{literal(someName)}
	}
	if p.Exp != nil {
		if result, ok := c.fallback(name, values, p.Exp); ok {
			return result
		}
	}
	if len(values) == 0 && !list {
		return []value{{}}
	}
	if p.Exp == nil && p.Repl == nil && p.Slice == nil {
		return values
	}
	if list && p.Slice != nil {
		if name == positional || name == "*" {
			values = append([]value{c.scalar("0")}, values...)
		}
		if from, to, ok := c.bounds(p.Slice, len(values)); ok {
			return values[from:to]
		}
		return values
	}
	edited := make([]value, len(values))
	for i, v := range values {
		if p.Slice != nil && len(v.secrets) > 0 {
			if from, to, ok := c.bounds(p.Slice, maxText); ok && from == 0 && to <= 8 {
				v.secrets = nil // a short prefix tells which credential it is, and no more
			}
		}
		edited[i] = v.with(c.edit(p, v.text))
	}
	return edited
}

// elements returns what a name and subscript select, and whether that is a list.
func (c *call) elements(name string, index syntax.ArithmExpr) (values []value, list bool) {
	at := 0
	switch n, err := strconv.Atoi(name); {
	case name == positional || name == "*":
		return c.variable(positional), true
	case name == "#":
		if args := c.variable(positional); join(args, "").known() {
			return []value{literal(strconv.Itoa(len(args)))}, false
		}
	case err == nil && n > 0:
		name, at = positional, n-1
	}
	values = c.variable(name)
	b, _ := c.find(c.referent(name))
	if index != nil {
		if word, ok := index.(*syntax.Word); ok && among(word.Lit(), "@|*") {
			return values, true
		}
		var ok bool
		if at, ok = c.number(index); !ok || at < 0 {
			return []value{unknown(join(values, "").origin)}, false
		}
	}
	switch {
	case b != nil && b.sparse, at < len(values) && slices.ContainsFunc(values[:at], func(v value) bool { return isPattern(v.text) }):
		return []value{unknown(join(values, "").origin)}, false
	case at < len(values):
		return values[at : at+1], false
	case len(values) > 0 && !values[len(values)-1].known():
		return values[len(values)-1:], false
	}
	return nil, false
}

func (c *call) number(expr syntax.ArithmExpr) (int, bool) {
	word, ok := expr.(*syntax.Word)
	if !ok {
		c.arithmetic(expr)
		return 0, false
	}
	n, err := strconv.Atoi(c.word(word).text)
	return n, err == nil
}

func (c *call) bounds(s *syntax.Slice, length int) (from, to int, ok bool) {
	count, fromOK, countOK := length, true, true
	if s.Offset != nil {
		from, fromOK = c.number(s.Offset)
	}
	if s.Length != nil {
		count, countOK = c.number(s.Length)
	}
	from = min(from, length)
	return from, from + min(count, length-from), fromOK && countOK && from >= 0 && count >= 0
}

// fallback handles the operators that depend on whether a variable is set.
func (c *call) fallback(name string, values []value, exp *syntax.Expansion) ([]value, bool) {
	op := exp.Op.String()
	if !strings.ContainsAny(op, "-=+?") {
		return nil, false
	}
	v := join(values, " ")
	missing := len(values) == 0 || op[0] == ':' && v.text == ""
	doubtful := v.text == unknownText
	switch op[len(op)-1] {
	case '+':
		if missing {
			return []value{{}}, true
		}
		if other := c.word(exp.Word); !doubtful {
			return []value{other}, true
		}
		return []value{literal(unknownText)}, true
	case '?':
		if c.word(exp.Word); doubtful || missing {
			return []value{v.with(something)}, true
		}
	default:
		if !missing && !doubtful {
			break
		}
		// A variable that is set nowhere in sight takes its default.
		other := c.word(exp.Word)
		if bound, _ := c.find(name); doubtful && (bound != nil || other.text == "") {
			other.text = unknownText
		}
		other.origin = other.plus(v.origin)
		if op[len(op)-1] == '=' {
			c.state = c.set(name, other)
		}
		return []value{other}, true
	}
	return values, true
}

// edit applies a slice, a replacement, a trim or a change of case.
func (c *call) edit(p *syntax.ParamExp, text string) string {
	switch {
	case p.Slice != nil:
		if from, to, ok := c.bounds(p.Slice, len(text)); ok && known(text) {
			return text[from:to]
		}
	case p.Repl != nil:
		old, replacement := c.pattern(p.Repl.Orig), c.word(p.Repl.With).text
		if known(old) && old != "" && !strings.ContainsAny(old[:1], "#%") && !strings.Contains(replacement, "&") && len(text)*len(replacement) < maxText {
			if p.Repl.All {
				return strings.ReplaceAll(text, old, replacement)
			}
			return strings.Replace(text, old, replacement, 1)
		}
	case p.Exp.Op == syntax.OtherParamOps && p.Exp.Word.Lit() == "P":
		c.expandAgain(literal(text))
	case p.Exp.Op == syntax.UpperAll:
		return strings.ToUpper(text)
	case p.Exp.Op == syntax.LowerAll:
		return strings.ToLower(text)
	case strings.ContainsAny(p.Exp.Op.String(), "#%"):
		return trim(text, c.pattern(p.Exp.Word), p.Exp.Op.String())
	}
	return unknownText
}

// trim removes a prefix (#) or suffix (%) that matches; the longest, if op is doubled.
func trim(text, pattern, op string) string {
	if len(text) > 512 || strings.Contains(text, unknownText) || strings.Contains(pattern, unknownText) {
		return unknownText
	}
	pattern = render(pattern)
	for i := range len(text) + 1 {
		if op == "##" || op == "%" {
			i = len(text) - i
		}
		if op[0] == '#' && wildcard(pattern, text[:i]) {
			return text[i:]
		}
		if op[0] == '%' && wildcard(pattern, text[i:]) {
			if op == "%" && isPattern(text[i:]) && !strings.Contains(pattern, "/") {
				return text // a shorter suffix may lie in what the wildcard stands for
			}
			return text[:i]
		}
	}
	return text
}

// assign carries out an assignment, with the attributes of b.
func (c *call) assign(assign *syntax.Assign, b binding) {
	if b.name = assign.Name.Value; !b.local {
		b.name = c.referent(b.name)
	}
	old, _ := c.find(b.name)
	b.exported = b.exported || old != nil && old.exported
	if old != nil && (!b.local || old.frozen) {
		b.frozen = old.frozen
		b.sparse = old.sparse && (assign.Array == nil || assign.Append)
		if b.fold == nil {
			b.fold = old.fold
		}
	}
	switch {
	case assign.Naked && b.local:
	case assign.Naked:
		b.values = c.variable(b.name)
	case assign.Array != nil:
		if assign.Append && old != nil {
			b.values = slices.Clone(old.values)
		}
		for _, element := range assign.Array.Elems {
			if b.sparse = b.sparse || element.Index != nil; element.Value != nil {
				b.values = append(b.values, c.fields(element.Value)...)
			}
		}
	case assign.Index != nil:
		c.arithmetic(assign.Index)
		if old != nil {
			b.values = slices.Clone(old.values)
		}
		if at, ok := c.number(assign.Index); ok && at >= 0 && at < len(b.values) && !b.sparse {
			b.values[at] = c.word(assign.Value)
		} else {
			b.sparse = b.sparse || !ok || at != len(b.values)
			b.values = append(b.values, c.word(assign.Value))
		}
	case assign.Append:
		b.values = []value{concat(c.scalar(b.name), c.word(assign.Value))}
		c.steps += len(b.values[0].text) >> 10
	default:
		b.values = []value{c.word(assign.Value)}
	}
	if !assign.Naked && assign.Array == nil && assign.Index == nil {
		if b.fold != nil {
			b.values[0].text = b.fold(b.values[0].text)
		}
		if old != nil && !b.local && len(old.values) > 1 {
			b.values = append(b.values, old.values[1:]...) // only an array's first element is set
		}
	}
	c.steps += len(b.values) / 16
	c.define(b)
}

// define binds a variable. Some variables hold a command that other programs run.
func (c *call) define(b binding) {
	c.state = c.bind(b)
	if len(b.values) != 1 {
		return
	}
	switch b.name {
	case "PAGER", "MANPAGER", "EDITOR", "VISUAL", "GIT_PAGER", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_SSH_COMMAND",
		"GIT_EXTERNAL_DIFF", "GIT_ASKPASS", "SSH_ASKPASS", "PROMPT_COMMAND", "LESSOPEN":
		if !b.values[0].blank() {
			c.subshell(b.values[0].with(strings.TrimLeft(b.values[0].text, "|")), nil)
		}
	case "GLOBIGNORE":
		c.state = c.turn("dotglob", true)
	case "BASH_ENV":
		c.fork().script(b.values[0], shellLanguage, nil)
	}
}

// declare runs export, local, declare and their kin.
func (c *call) declare(cmd *syntax.DeclClause) state {
	c.via = cmd.Variant.Value
	flags, named := "", false
	for _, assign := range cmd.Args {
		b := binding{
			exported: c.via == "export" || strings.Contains(flags, "x"),
			local:    among(c.via, "local|declare|typeset") && len(c.calling) > 0 && !strings.Contains(flags, "g"),
		}
		switch {
		case strings.Contains(flags, "l"):
			b.fold = strings.ToLower
		case strings.Contains(flags, "u"):
			b.fold = strings.ToUpper
		case strings.Contains(flags, "i"):
			b.fold = evaluated
		}
		switch {
		case assign.Name == nil:
			// In "export $(cat .env)" the file's content goes no further than the environment.
			start := len(c.effects)
			fields := c.fields(assign.Value)
			c.dropSince(start, func(e event.Effect) bool { return e.Class == event.Read })
			for _, field := range fields {
				if name, text, ok := strings.Cut(field.text, "="); ok && syntax.ValidName(name) {
					b.name, b.values = name, []value{field.with(text)}
					c.define(b)
				}
				if strings.HasPrefix(field.text, "-") {
					flags += field.text
				} else {
					named = true
				}
			}
			continue
		case strings.Contains(flags, "f"):
			if function, _ := c.find(functionPrefix + assign.Name.Value); function != nil {
				c.state = c.bind(binding{name: function.name, body: function.body, exported: true})
			}
		case strings.Contains(flags, "p"):
			c.print(unknown(c.scalar(assign.Name.Value).origin))
		case strings.Contains(flags, "n") && c.via != "export":
			b.name, b.refers, b.values = assign.Name.Value, c.word(assign.Value).text, []value{literal(unknownText)}
			c.state = c.bind(b)
		default:
			c.assign(assign, b)
			if c.via == "readonly" || strings.Contains(flags, "r") {
				c.freeze(assign.Name.Value)
			}
		}
		named = true
	}
	if !named && !strings.ContainsAny(flags, "fF") {
		c.printEnvironment()
	}
	return c.state
}

// evaluated returns what an integer variable makes of a text.
func evaluated(text string) string {
	if _, err := strconv.Atoi(text); err != nil {
		return someName
	}
	return text
}

// freeze makes a variable read-only. As a child shell may still change it, another value is unknown.
func (c *call) freeze(name string) {
	b, _ := c.find(name)
	if b == nil || len(b.values) != 1 {
		return
	}
	fixed := *b
	fixed.frozen = true
	fixed.fold = func(text string) string { return oneOf(b.values[0], literal(text)).text }
	c.state = c.bind(fixed)
}
