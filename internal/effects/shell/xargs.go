package shell

import (
	"slices"
	"strconv"
	"strings"
)

// items returns the arguments that xargs or parallel would read.
func (c *call) items(byLine bool) []value {
	in := c.load(c.first("-a =-"))
	if in.blank() || c.stdin == nil && !c.has("-a") {
		return []value{in.with(something)}
	}
	var items []value
	switch separator := escapes(c.first("-d").text); {
	case separator != "":
		for item := range strings.SplitSeq(strings.TrimSuffix(in.text, separator), separator) {
			items = append(items, in.with(item))
		}
	case byLine:
		if c.has("-0") && in.known() && !strings.Contains(in.text, "\x00") {
			c.unfamiliar(c.via) // the line ends may be part of a name
		}
		return in.lines()
	default:
		for _, word := range unquoteWords(in.text) {
			items = append(items, in.with(word))
		}
	}
	return items
}

// unquoteWords splits text as xargs does: at blanks, with quotes and backslashes but no expansions.
func unquoteWords(text string) (words []string) {
	var word []byte
	var open byte
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case open != 0 && char == open:
			open = 0
		case open != 0:
			word = append(word, char)
		case char == '"' || char == '\'':
			open = char
		case char == '\\' && i+1 < len(text):
			i++
			word = append(word, text[i])
		case strings.IndexByte(" \t\n", char) < 0:
			word = append(word, char)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words
}

func xargs(c *call) {
	replaces := c.holds("-I -i")
	items, template := c.items(replaces || c.has("-0")), c.pick("operands =echo")
	c.stdin = nil
	if !replaces {
		each, err := strconv.Atoi(c.first("-n").text)
		if err != nil || each < 1 || len(items) <= each {
			c.spawn(append(template, items...))
			return
		}
		for some := range slices.Chunk(items, each) {
			c.spawn(slices.Concat(template, some))
		}
		return
	}
	marker := c.first("-I -i").text
	if marker == "" {
		marker = "{}"
	}
	for _, item := range items {
		c.spawn(fill(template, marker, item))
	}
}

func parallel(c *call) {
	template, items := c.operands, []value(nil)
	if i := slices.IndexFunc(template, func(v value) bool { return v.text == ":::" }); i >= 0 {
		template, items = template[:i], template[i+1:]
	} else {
		items = c.items(true)
	}
	for _, item := range items {
		if len(template) > 0 {
			item = quote([]value{item})
		}
		c.subshell(join(fillOrAppend(template, item), " "), nil)
	}
}

// fill puts an item in the place of each marker in a command.
func fill(template []value, marker string, item value) []value {
	argv := slices.Clone(template)
	for i, word := range argv {
		if strings.Contains(word.text, marker) && len(word.text)*len(item.text) < maxText {
			argv[i] = value{strings.ReplaceAll(word.text, marker, item.text), word.plus(item.origin)}
		}
	}
	return argv
}

// fillOrAppend is like fill, but adds the item at the end if there is no marker.
func fillOrAppend(template []value, item value) []value {
	if strings.Contains(join(template, " ").text, "{}") {
		return fill(template, "{}", item)
	}
	return append(slices.Clip(template), item)
}
