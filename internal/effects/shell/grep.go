package shell

import (
	"strings"

	"github.com/handrail/handrail/event"
)

func grep(c *call) {
	pattern, files := c.program()
	recursive := c.has("-r") || among(c.via, "rg|ag|ack")
	if c.has("--files") {
		files = c.operands
	}
	if len(files) == 0 && recursive && c.stdin == nil {
		files = []value{literal(".")}
	}
	c.spawn(c.pick("--pre"))
	switch {
	case c.holds("-q -c"), c.showsNamesOnly(pattern.text):
		c.print(literal(someName + "\n"))
	case c.holds("-l -L --files"):
		for _, file := range files {
			if name := c.absolute(file.text); recursive && !isPattern(name) && (c.isFolder(name) || !c.exists(name)) {
				file.text += "/" + anyDepth + "/" + activate(c.first("--include -g =*").text)
			}
			c.print(file.with(file.text + "\n"))
		}
	default:
		var read origin
		for _, file := range files {
			name := c.absolute(file.text)
			deep := recursive && (c.isFolder(name) || !c.exists(name))
			if only := c.first("--include").text; deep && only != "" && len(c.values("--include")) == 1 {
				file.text += "/" + anyDepth + "/" + activate(only)
			}
			read = read.plus(c.read(file, reachOf(deep)).origin)
			if settings := literal(name + "/.env"); deep && c.searchFinds(pattern.text, settings) {
				read = read.plus(c.read(settings, event.One).origin)
			}
		}
		if in := c.input(); in.is(environment) && !c.has("-v") {
			in.secrets = matchingSecrets(in.secrets, pattern.text)
			c.stdin = &in
		}
		c.filter(read, false)
	}
}

// searchFinds reports whether a recursive search would show a credential in a settings file.
func (c *call) searchFinds(pattern string, settings value) bool {
	skipsHidden := among(c.via, "rg|ag") && !c.holds("-u --no-ignore&--hidden")
	if skipsHidden || c.holds("--include -g -t --exclude=*env*") || !c.exists(settings.text) {
		return false
	}
	for _, line := range c.load(settings).lines() {
		name, text, _ := strings.Cut(line.text, "=")
		if c.has("-i") {
			name, pattern = strings.ToUpper(name), strings.ToUpper(pattern)
		}
		for word := range strings.SplitSeq(pattern, "|") {
			if text != "" && secretName(name) && strings.Contains(name+"=", strings.Trim(word, `\^().*`)) {
				return true
			}
		}
	}
	return false
}

// matchingSecrets returns the credentials that a search of the environment would find, or is after.
func matchingSecrets(set []secret, pattern string) (found []secret) {
	for word := range strings.FieldsFuncSeq(strings.ToUpper(pattern), func(r rune) bool { return r > 'z' || !isNameByte(byte(r)) }) {
		if secretName("X_" + word) {
			found = append(found, secret{event.Variable, word})
		}
		for _, s := range set {
			if strings.Contains(s.name, word) {
				found = append(found, s)
			}
		}
	}
	return found
}
