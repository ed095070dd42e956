package shell

import (
	"path"
	"strings"
	"unicode"
)

// glob expands a pattern against the disk. It stays a pattern if it takes a
// whole folder, matches nothing or too much, or the disk cannot be asked.
func (c *call) glob(v value) []value {
	if !isPattern(v.text) {
		return []value{v}
	}
	files := []value{v}
	if path.Base(v.text) != globStar {
		files = c.matchFiles(v)
	} else if strings.HasSuffix(v.text, "/") {
		// With the slash, a link among the matches leads to its folder.
		for _, match := range c.matchFiles(v) {
			name := c.absolute(match.text)
			if f, _ := c.stat(name); f.link != "" && c.isFolder(name) {
				files = append(files, match)
			}
		}
	}
	if c.mayBeOn("noglob") || c.mayBeOn("nullglob") && isPattern(files[0].text) {
		c.unfamiliar("") // the program may get other words than these
	}
	if c.mayBeOn("dotglob") || c.mayBeOn("globdots") {
		files = append(files, c.hiddenMatches(v)...)
	}
	return files
}

// hiddenMatches returns the files that a pattern would also match if its last part did not skip hidden ones.
func (c *call) hiddenMatches(v value) (files []value) {
	folder, name := path.Split(v.text)
	if !strings.HasPrefix(name, globStar) && !strings.HasPrefix(name, globAny) {
		return nil
	}
	for _, file := range c.matchFiles(v.with(folder + "." + globStar)) {
		if file.known() && wildcard(asPattern(name), path.Base(file.text)) {
			files = append(files, file)
		}
	}
	return files
}

// asPattern spells a text for [wildcard], with only its marks active.
func asPattern(text string) string {
	for _, special := range [...]string{`\`, "*", "?", "["} {
		text = strings.ReplaceAll(text, special, `\`+special)
	}
	return render(text)
}

// caseless returns a pattern that matches in any letter case.
func caseless(pattern string) string {
	if strings.Contains(pattern, globSet) {
		return pattern
	}
	var text strings.Builder
	for _, r := range pattern {
		if lower, upper := unicode.ToLower(r), unicode.ToUpper(r); lower != upper {
			text.WriteString(globSet + string(lower) + string(upper) + "]")
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (c *call) matchFiles(v value) []value {
	if !c.onDisk() || !isPattern(v.text) || strings.Contains(v.text, anyDepth) || strings.ContainsAny(v.text, unknownText+someName) {
		return []value{v}
	}
	prefixes := []string{""}
	segments := strings.Split(v.text, "/")
	for i, segment := range segments {
		if !known(segment) && c.mayBeOn("nocaseglob") {
			segment = caseless(segment)
		}
		var next []string
		for _, prefix := range prefixes {
			if i > 0 {
				prefix += "/"
			}
			if known(segment) {
				next = append(next, prefix+segment)
				continue
			}
			names, _ := c.env.Host.ReadDir(c.absolute(prefix + "."))
			c.steps += 1 + len(names)/64
			pattern := asPattern(segment)
			for _, name := range names {
				if (name[0] != '.' || segment[0] == '.') && wildcard(pattern, name) {
					next = append(next, prefix+name)
				}
			}
		}
		if prefixes = next; len(next) > maxItems || c.hurried() {
			return []value{v}
		}
	}
	var files []value
	for _, name := range prefixes {
		if known(segments[len(segments)-1]) && !c.mayExist(c.absolute(name)) {
			continue
		}
		files = append(files, v.with(name))
	}
	// Files that the command line itself creates are not on disk yet.
	whole := asPattern(c.absolute(v.text))
	c.steps += len(c.disk.order) / 64
	for _, name := range c.disk.order {
		if ok, _ := path.Match(whole, name); ok && !c.existsOnDisk(name) {
			files = append(files, v.with(name))
		}
	}
	if len(files) == 0 {
		return []value{v}
	}
	return files
}

// wildcard matches text against a shell pattern, in which * also matches a slash.
func wildcard(pattern, text string) bool {
	if !strings.ContainsAny(pattern, "*?[") {
		return pattern == text
	}
	if !strings.HasPrefix(text, pattern[:strings.IndexAny(pattern, `*?[\`)]) {
		return false
	}
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "[!", "[^"), "/", "\x00")
	ok, err := path.Match(pattern, strings.ReplaceAll(text, "/", "\x00"))
	return ok || err != nil
}
