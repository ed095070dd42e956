package shell

import (
	"strings"

	"github.com/handrail/handrail/event"
)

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
