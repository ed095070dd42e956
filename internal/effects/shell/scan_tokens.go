package shell

import "strings"

// A token is a piece of Python, JavaScript, Ruby, Perl or PHP.
type token struct {
	kind tokenKind
	text string
	// indent is the width of the white space after a line break.
	indent int
}

type tokenKind uint8

const (
	endToken      tokenKind = iota
	nameToken               // a name or a number
	textToken               // a string, with its escapes resolved
	templateToken           // a string that embeds expressions
	commandToken            // a shell command in backquotes
	symbolToken
	breakToken
)

// tokenize splits code into tokens, leaving out comments and regular expressions.
func tokenize(lang language, code string) []token {
	tokens := make([]token, 0, len(code)/4+1)
	for code != "" {
		var t token
		previous := token{kind: breakToken}
		if len(tokens) > 0 {
			previous = tokens[len(tokens)-1]
		}
		if t, code = nextToken(lang, code, previous); t.kind != endToken {
			tokens = append(tokens, t)
		}
	}
	return tokens
}

func isNameByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func nextToken(lang language, code string, previous token) (t token, rest string) {
	slashes := lang == javaScript || lang == php
	switch b := code[0]; {
	case b == ' ' || b == '\t' || b == '\r':
		return t, code[1:]
	case strings.HasPrefix(code, "\\\n"):
		return t, code[2:]
	case b == '\n':
		rest = strings.TrimLeft(code[1:], " \t")
		return token{kind: breakToken, indent: len(code) - len(rest) - 1}, rest
	case b == '#' && lang != javaScript, slashes && strings.HasPrefix(code, "//"), strings.HasPrefix(code, "#!"):
		if end := strings.IndexByte(code, '\n'); end >= 0 {
			rest = code[end:]
		}
		return t, rest
	case slashes && strings.HasPrefix(code, "/*"):
		_, rest, _ = strings.Cut(code[2:], "*/")
		return t, rest
	case b == '"' || b == '\'' || b == '`' && lang != python:
		return stringToken(lang, "", code)
	case b == '/' && lang != python && (previous.kind == breakToken || previous.kind == symbolToken && !among(previous.text, ")|]|}|<")):
		line, _, _ := strings.Cut(code[1:min(len(code), 512)], "\n")
		if after := skipDelimited(line, '/'); after != "" {
			return token{kind: nameToken, text: "0"}, code[1+len(line)-len(after):]
		}
	case isNameByte(b):
		end := 1
		for end < len(code) && isNameByte(code[end]) {
			end++
		}
		name, rest := code[:end], code[end:]
		switch {
		case rest == "":
		case lang == python && end <= 2 && (rest[0] == '"' || rest[0] == '\'') && strings.Trim(name, "rbfuRBFU") == "":
			return stringToken(lang, strings.ToLower(name), rest)
		case lang == perl && among(name, "s|tr|y") && strings.IndexByte("/|#!", rest[0]) >= 0:
			return t, skipDelimited(skipDelimited(rest[1:], rest[0]), rest[0])
		}
		return token{kind: nameToken, text: name}, rest
	}
	if len(code) > 1 {
		switch pair := code[:2]; pair {
		case "::", "?.":
			return token{kind: symbolToken, text: "."}, code[2:]
		case "->":
			if lang != python {
				return token{kind: symbolToken, text: "."}, code[2:]
			}
		case "==", "!=", "<=", ">=", "=>", "+=", ":=":
			return token{kind: symbolToken, text: pair}, code[2:]
		}
	}
	return token{kind: symbolToken, text: code[:1]}, code[1:]
}

func stringToken(lang language, prefix, code string) (t token, rest string) {
	closer := code[:1]
	if triple := strings.Repeat(closer, 3); lang == python && strings.HasPrefix(code, triple) {
		closer = triple
	}
	oneLine := len(closer) == 1 && closer != "`" && (lang == python || lang == javaScript)
	code = code[len(closer):]
	end := 0
	for end < len(code) && !strings.HasPrefix(code[end:], closer) && (!oneLine || code[end] != '\n') {
		if code[end] == '\\' {
			end++
		}
		end++
	}
	end = min(end, len(code))
	t = token{kind: textToken, text: code[:end]}
	if !strings.Contains(prefix, "r") && strings.Contains(t.text, `\`) {
		t.text = escapes(strings.ReplaceAll(t.text, "\\\n", ""))
	}
	switch scripting := lang != python && lang != javaScript; {
	case closer == "`" && scripting:
		t.kind = commandToken
	case closer == "`", strings.Contains(prefix, "f"), closer == `"` && scripting:
		t.kind = templateToken
	}
	return t, strings.TrimPrefix(code[end:], closer)
}
