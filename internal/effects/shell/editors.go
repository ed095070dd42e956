package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// transform records the effects of a tool that edits files in place or prints them changed.
// An edit keeps the old file under the name that backup gives: a suffix, or a pattern with a "*" for the name.
func (c *call) transform(files []value, inPlace bool, backup string) {
	var read origin
	for _, file := range files {
		if inPlace {
			c.touch(event.Effect{Class: event.Write}, file)
			if strings.Contains(backup, "*") {
				folder, name := path.Split(file.text)
				c.backUp(file, folder+strings.Replace(backup, "*", name, 1))
			} else if backup != "" {
				c.backUp(file, file.text+backup)
			}
			note(&c.disk.edited, c.key(c.absolute(file.text)))
		} else {
			read = read.plus(c.read(file, event.One).origin)
		}
	}
	c.filter(read, true)
}

func sed(c *call) {
	// BSD's -i takes its suffix as a word of its own.
	if c.has("-i") && len(c.operands) > 0 && among(c.operands[0].text, "|.bak|.orig") {
		c.operands = c.operands[1:]
	}
	script, files := c.program()
	if c.showsNamesOnly(script.text) {
		c.print(literal(someName))
		return
	}
	if c.has("-i") && among(strings.TrimSpace(script.text), "d|1,$d|s/.*//|s/.*//g|/.*/d") && c.first("-i").text == "" {
		for _, file := range files {
			c.write(file, value{}, true)
		}
		return
	}
	c.transform(files, c.has("-i"), c.first("-i").text)
	for text := script.text; text != ""; {
		var command byte
		var argument string
		command, argument, text = nextSedCommand(text)
		switch {
		case command == 'w' || command == 'W':
			c.write(literal(argument), unknown(origin{}), true)
		case command == 'r' || command == 'R':
			c.print(c.read(literal(argument), event.One))
		case command == 'e' && argument != "":
			c.subshell(literal(argument), nil)
		case command == 'e':
			c.subshell(unknown(origin{traits: decoded}), nil)
		}
	}
}

// nextSedCommand splits the first command off a sed script. The flags e and w
// of a substitution are returned as the commands of those names.
func nextSedCommand(script string) (command byte, argument, rest string) {
	rest = strings.TrimLeft(script, " \t\n;{}!,$~+0123456789IM")
	if rest == "" {
		return 0, "", ""
	}
	command, rest = rest[0], rest[1:]
	switch {
	case command == '/':
		return 0, "", skipDelimited(rest, '/')
	case command == '\\' && rest != "":
		return 0, "", skipDelimited(rest[1:], rest[0])
	case (command == 's' || command == 'y') && rest != "":
		rest = strings.TrimLeft(skipDelimited(skipDelimited(rest[1:], rest[0]), rest[0]), "gpiImM0123456789")
		if flags, ok := strings.CutPrefix(rest, "e"); ok {
			return 'e', "", strings.TrimLeft(flags, "gpiI")
		}
	case strings.IndexByte("aic", command) >= 0:
		rest = skipDelimited(rest, '\n')
	case strings.IndexByte(":btT", command) >= 0:
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != ';' && r != '\n' })
	case strings.IndexByte("wWrRe#", command) >= 0:
		argument, rest, _ = strings.Cut(rest, "\n")
	case strings.IndexByte("=dDgGhHlnNpPqQxz", command) < 0:
		return 0, "", ""
	}
	return command, strings.TrimSpace(argument), rest
}

// skipDelimited returns what follows the first unescaped delimiter.
func skipDelimited(text string, delimiter byte) string {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[i+1:]
		case '\\':
			i++
		}
	}
	return ""
}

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

// editor follows the shell escapes among an editor's commands.
func editor(c *call) {
	for _, command := range c.pick("-c operands") {
		if code, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimLeft(command.text, "+:"), "silent "), "!"); ok {
			c.subshell(literal(code), nil)
		}
	}
}

func patch(c *call) {
	if target := c.first("-o 1"); target.text != "" {
		c.touch(event.Effect{Class: event.Write}, target)
		return
	}
	c.applyDiff(c.load(c.first("-i =-")), c.first("-p =1").text != "0")
}

// applyDiff records a write to each file that a unified diff names.
func (c *call) applyDiff(diff value, prefixed bool) {
	for line := range strings.Lines(diff.text) {
		if name, ok := strings.CutPrefix(line, "+++ "); ok {
			name, _, _ = strings.Cut(strings.TrimSpace(name), "\t")
			if _, rest, ok := strings.Cut(name, "/"); ok && prefixed && name != "/dev/null" {
				name = rest
			}
			c.touch(event.Effect{Class: event.Write}, literal(name))
		}
	}
	if diff.blank() {
		c.unfamiliar(c.via)
	}
}

// applyPatch handles the patch format that coding agents pass to their own command.
func applyPatch(c *call) {
	for _, line := range c.first("1 stdin").lines() {
		switch verb, name, _ := strings.Cut(line.text, ": "); verb {
		case "*** Add File", "*** Move to":
			c.write(literal(name), literal(unknownText), true)
		case "*** Update File":
			c.touch(event.Effect{Class: event.Write}, literal(name))
		case "*** Delete File":
			c.remove(literal(name), event.One)
		}
	}
}
