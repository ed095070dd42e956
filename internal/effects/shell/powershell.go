package shell

import (
	"path"
	"strings"
)

// isWindowsCommand reports whether a command line starts as only PowerShell's or cmd's do.
func isWindowsCommand(line string) bool {
	program, rest, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line[:min(len(line), 64)])), " ")
	verb, _, isCmdlet := strings.Cut(program, "-")
	return isCmdlet && among(verb, "remove|get|set|add|clear|copy|move|invoke|stop|format") ||
		among(program, "del|erase|rd|ri|iex|iwr|irm") || program == "rmdir" && strings.Contains(rest+" ", "/s ")
}

// powerShell reads PowerShell or cmd code as a series of commands and pipes.
// Blocks and parentheses only separate commands, and expressions are not evaluated.
func (c *call) powerShell(code string) {
	c = c.fork()
	var words []value
	run := func(piped bool) {
		c.captured, c.printed = piped, nil
		if len(words) == 3 && words[1].text == "=" {
			c.state = c.set(strings.ToLower(words[0].text), words[2])
		} else if len(words) > 0 {
			c.state = c.fork().run(c.cmdlet(words))[0]
			c.jump = noJump
		}
		if words, c.stdin = nil, nil; piped {
			c.stdin = new(c.output())
		}
	}
	for code != "" && c.spend(1) {
		end := 1
		switch b := code[0]; b {
		case ' ', '\t', '\r', ',':
		case '#':
			comment, _, _ := strings.Cut(code, "\n")
			end = len(comment)
		case ';', '\n', '|', '&', '{', '}', '(', ')':
			if b == '(' && len(words) == 1 && among(strings.ToLower(words[0].text), "iex|invoke-expression") {
				words = append(words, unknown(origin{traits: decoded}))
			}
			run(b == '|')
		case '\'', '"':
			text, _, _ := strings.Cut(code[1:], code[:1])
			words, end = append(words, literal(text)), min(len(text)+2, len(code))
		default:
			if end = strings.IndexAny(code, " \t\r\n,;|&{}()"); end < 0 {
				end = len(code)
			}
			words = append(words, literal(code[:end]))
		}
		code = code[end:]
	}
	run(false)
}

// cmdlet respells a Windows command so that the table can describe it.
func (c *call) cmdlet(words []value) []value {
	name := strings.ToLower(words[0].text)
	for _, alias := range [...]string{
		"remove-item|rm|ri|del|erase|rd|rmdir", "get-content|gc|type|cat", "get-childitem|gci|dir|ls", "copy-item|copy|cpi",
		"move-item|move|mi", "set-location|sl|cd", "invoke-webrequest|iwr|irm", "invoke-expression|iex",
	} {
		if among(name, alias) {
			name, _, _ = strings.Cut(alias, "|")
		}
	}
	argv := []value{literal(strings.ReplaceAll(name, `\`, "/"))}
	for _, word := range words[1:] {
		text := word.text
		switch lower := strings.ToLower(text); {
		case name == "invoke-expression":
		case name == "remove-item" && among(lower, "/s|/q|/f|/s/q"):
			text = "-force"
			if strings.HasPrefix(lower, "/s") {
				text = "-recurse"
			}
		case strings.HasPrefix(text, "-") && strings.Contains(name, "-"):
			text = lower
		default:
			text = activate(c.windowsPath(strings.ReplaceAll(text, `\`, "/")))
		}
		argv = append(argv, word.with(text))
	}
	return argv
}

// windowsPath expands the variable that a path starts with.
func (c *call) windowsPath(text string) string {
	first, rest, _ := strings.Cut(text, "/")
	switch first = strings.ToLower(first); {
	case among(first, "~|$home|$env:userprofile|$env:home|%userprofile%"):
		return path.Join(c.scalar("HOME").text, rest)
	case among(first, "$env:temp|$env:tmp|%temp%|%tmp%"):
		return path.Join("/tmp", rest)
	case strings.HasPrefix(first, "$") || strings.HasPrefix(first, "%"):
		if b, _ := c.find(first); b != nil && len(b.values) == 1 && !strings.HasPrefix(b.values[0].text, "$") {
			return path.Join(c.windowsPath(strings.ReplaceAll(b.values[0].text, `\`, "/")), rest)
		}
		return path.Join(something, rest)
	}
	return text
}
