package shell

import (
	"path"
	"strings"
)

// glob expands a pattern against the disk. It stays a pattern if it takes a
// whole folder, matches nothing or too much, or the disk cannot be asked.
func (c *call) glob(v value) []value {
	if isPattern(v.text) && path.Base(v.text) != globStar {
		return c.matchFiles(v)
	}
	return []value{v}
}

func (c *call) matchFiles(v value) []value {
	if !c.onDisk() || !isPattern(v.text) || strings.Contains(v.text, anyDepth) || strings.ContainsAny(v.text, unknownText+someName) {
		return []value{v}
	}
	prefixes := []string{""}
	segments := strings.Split(v.text, "/")
	for i, segment := range segments {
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
			pattern := render(segment)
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
		if known(segments[len(segments)-1]) && !c.exists(c.absolute(name)) {
			continue
		}
		files = append(files, v.with(name))
	}
	// Files that the command line itself creates are not on disk yet.
	for _, name := range c.disk.order {
		if ok, _ := path.Match(render(c.absolute(v.text)), name); ok && !c.existsOnDisk(name) {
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
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "[!", "[^"), "/", "\x00")
	ok, err := path.Match(pattern, strings.ReplaceAll(text, "/", "\x00"))
	return ok || err != nil
}

// matches compares text with a pattern whose glob characters are marks.
func matches(pattern, text string) status {
	switch {
	case pattern == globStar:
		return succeeded
	case !known(text) || strings.ContainsAny(pattern, unknownText+someName+globSet+`*?[\`):
		return either
	}
	return statusOf(wildcard(render(pattern), text))
}
