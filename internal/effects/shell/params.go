package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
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
	at, n := 0, 0
	if name != "" && name[0] >= '0' && name[0] <= '9' {
		n, _ = strconv.Atoi(name)
	}
	switch {
	case name == positional || name == "*":
		return c.variable(positional), true
	case name == "#":
		if args := c.variable(positional); join(args, "").known() {
			return []value{literal(strconv.Itoa(len(args)))}, false
		}
	case n > 0:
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
