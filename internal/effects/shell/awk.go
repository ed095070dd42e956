package shell

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

func awk(c *call) {
	script, files := c.program()
	if c.showsNamesOnly(script.text) {
		c.print(literal(someName))
		return
	}
	script.text = withoutRegexps(script.text)
	files = slices.DeleteFunc(slices.Clone(files), func(v value) bool { return strings.Contains(v.text, "=") })
	c.transform(files, c.holds("-i=inplace"), "")
	c.awkTargets(script.text)
	printing, open := false, 0
	for text := script.text; text != ""; {
		before, after, ok := strings.Cut(text, `"`)
		before = strings.ReplaceAll(before, " ", "")
		last := before[strings.LastIndexAny(before, ";{}\n")+1:]
		if _, arguments, prints := strings.Cut(last, "print"); prints || len(last) < len(before) {
			printing, open, last = prints, 0, arguments
		}
		open += strings.Count(last, "(") - strings.Count(last, ")")
		if strings.Contains(strings.TrimSuffix(before, "system("), "system(") {
			c.subshell(unknown(c.input().plus(origin{traits: decoded})), nil)
		}
		if !ok {
			return
		}
		text = skipDelimited(after, '"')
		quoted := literal(escapes(strings.TrimSuffix(after[:len(after)-len(text)], `"`)))
		next := strings.ReplaceAll(text[:min(len(text), 24)], " ", "")
		if next != "" && !strings.ContainsAny(next[:1], ");}|\n") {
			quoted.text += something
		}
		switch {
		case strings.HasSuffix(before, "system("), strings.HasPrefix(next, "|getline"):
			c.subshell(quoted, nil)
		case printing && open == 0 && strings.HasSuffix(before, "|") && !strings.HasSuffix(before, "||"):
			child := c.fork()
			child.stdin = new(unknown(origin{traits: decoded}))
			child.subshell(quoted, nil)
		case printing && open == 0 && strings.HasSuffix(before, ">"):
			c.write(quoted, unknown(origin{}), !strings.HasSuffix(before, ">>"))
		case strings.HasSuffix(before, "<") && strings.Contains(before, "getline"):
			c.read(quoted, event.One)
		}
	}
}

// withoutRegexps empties the regular expressions of an awk program, whose quotes start no string.
func withoutRegexps(script string) string {
	var plain strings.Builder
	last := byte(';')
	for rest := script; rest != ""; {
		char, after := rest[0], rest[1:]
		switch {
		case char == '"':
			after = skipDelimited(after, '"')
			plain.WriteString(rest[:len(rest)-len(after)])
		case char == '/' && strings.IndexByte("({},;!~&|\n", last) >= 0:
			after = skipDelimited(after, '/')
			plain.WriteString("//")
		default:
			plain.WriteByte(char)
		}
		if rest = after; char != ' ' && char != '\t' {
			last = char
		}
	}
	return plain.String()
}

// awkTargets records the output that an awk program sends to a file whose name it computes.
func (c *call) awkTargets(script string) {
	printing, open := false, 0
	for rest := script; rest != ""; {
		char := rest[0]
		if strings.HasPrefix(rest, "print") {
			printing, open = true, 0
		}
		switch rest = rest[1:]; char {
		case '"':
			rest = skipDelimited(rest, '"')
		case '(':
			open++
		case ')':
			open--
		case ';', '}', '\n':
			printing = false
		case '>':
			target := strings.TrimLeft(strings.TrimPrefix(rest, ">"), " ")
			if !printing || open != 0 || strings.HasPrefix(target, `"`) {
				continue
			}
			printing = false
			name := strings.TrimSpace(target[:strings.IndexAny(target[:min(len(target), 64)]+";", ";}\n")])
			settings := c.values("-v")
			if i := slices.IndexFunc(settings, func(v value) bool { return strings.HasPrefix(v.text, name+"=") }); i >= 0 {
				c.write(settings[i].with(settings[i].text[len(name)+1:]), literal(unknownText), !strings.HasPrefix(rest, ">"))
			} else {
				c.unfamiliar(c.via)
			}
		}
	}
}
