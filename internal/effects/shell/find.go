package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
)

// A selection is what part of find's expression lets through.
type selection struct {
	names    []string // patterns, of which a file matches one; nil for any name
	filtered bool     // something other than its name and type must hold too
	files    bool     // no folder passes
	folders  bool     // only folders pass
	links    bool     // links are asked for
	empty    bool     // only empty files and folders pass
}

// A search is one run of find.
type search struct {
	*call
	roots   []value
	rest    []value
	shallow bool // it does not look into the folders under the roots
	inside  bool // it passes over the roots themselves
	follows bool // it follows links, which may lead anywhere
	acted   bool
	uses    bool // it deletes what it finds, or runs a command on it
}

func find(c *call) {
	s := search{call: c, rest: c.args}
	for len(s.rest) > 0 && among(s.rest[0].text, "-H|-L|-P|-E|-x|-s|-O1|-O2|-O3|--") {
		s.follows = s.next().text == "-L" || s.follows
	}
	for len(s.rest) > 0 && !strings.HasPrefix(s.rest[0].text, "-") && !among(s.rest[0].text, "(|!") {
		root := s.next()
		if root.text == unknownText {
			// Were it empty, find would refuse it, or with no word at all search here: never from the root.
			root.text = something
			s.roots = append(s.roots, literal("."))
		}
		s.roots = append(s.roots, root)
	}
	if s.roots == nil {
		s.roots = []value{literal(".")}
	}
	for _, root := range s.roots {
		c.lists(root)
	}
	if i := slices.IndexFunc(s.rest, func(v value) bool { return v.text == "-maxdepth" }); i >= 0 && i+1 < len(s.rest) {
		s.shallow = s.rest[i+1].text == "1"
	}
	s.inside = c.position("-mindepth") >= 0
	if found := s.expression(selection{}); !s.acted {
		s.list(found, "%p\n")
	}
	if (s.uses || c.captured) && (s.follows || c.position("-follow") >= 0) {
		c.unfamiliar(c.via)
	}
}

func (s *search) next() value {
	if len(s.rest) == 0 {
		return value{}
	}
	word := s.rest[0]
	s.rest = s.rest[1:]
	return word
}

// expression follows alternatives up to a closing parenthesis, acting on the way.
func (s *search) expression(entry selection) selection {
	var passed []selection
	current, negated, pruned := entry, false, false
	for len(s.rest) > 0 && s.spend(1) {
		word := s.next().text
		if word == ")" {
			break
		}
		narrowed := current
		switch word {
		case "!", "-not":
			negated = !negated
			continue
		case "-o", "-or", ",":
			if !pruned {
				passed = append(passed, current)
			}
			narrowed, pruned = entry, false
			narrowed.filtered = true
		case "-prune":
			pruned = true
		case "(":
			s.depth++
			narrowed = s.expression(current)
			s.depth--
		default:
			narrowed = s.primary(word, current)
		}
		if negated {
			current.filtered, negated = true, false
		} else {
			current = narrowed
		}
	}
	for _, other := range passed {
		current.empty, current.files = current.empty && other.empty, current.files && other.files
		current.folders, current.links = current.folders && other.folders, current.links || other.links
		if current.names == nil || other.names == nil {
			current.names = nil
		} else {
			current.names = union(current.names, other.names)
		}
	}
	return current
}

func (s *search) primary(word string, current selection) selection {
	switch word {
	case "-name", "-iname":
		if name := activate(s.next().text); name != globStar {
			current.names = []string{name}
			current.names = s.spellings(word, current.names)
		}
	case "-path", "-ipath", "-wholename":
		name := activate(s.next().text)
		if current.filtered = true; current.names == nil {
			// Here a star also matches slashes.
			name = strings.TrimPrefix(strings.TrimPrefix(name, "./"), globStar+"/")
			current.names = union([]string{name}, []string{strings.Replace(name, globStar, globStar+"/"+anyDepth+"/"+globStar, 1)})
			current.names = s.spellings(word, current.names)
		}
	case "-type":
		types := s.next().text
		current.files, current.folders, current.links = !strings.Contains(types, "d"), types == "d", strings.Contains(types, "l")
	case "-size":
		current.filtered, current.empty = true, among(s.next().text, "0|0c") || current.empty
	case "-maxdepth", "-mindepth":
		s.next()
	case "-a", "-and", "-depth", "-xdev", "-mount", "-follow", "-true":
	case "-empty":
		current.empty = true
	case "-print", "-print0", "-ls":
		s.list(current, "%p\n")
	case "-printf":
		s.list(current, escapes(s.next().text))
	case "-fprint", "-fprint0", "-fprintf", "-fls":
		s.write(s.next(), literal(unknownText), true)
	case "-delete":
		s.acted, s.uses = true, true
		targets := s.found(current)
		if current.names == nil && !current.filtered && !s.shallow {
			targets = s.roots
		}
		for _, target := range targets {
			if current.empty || current.folders && !s.follows {
				s.unfamiliar(s.via) // only what is empty goes, but which files those are is not known
			} else {
				s.remove(target, event.Many)
			}
		}
	case "-exec", "-execdir", "-ok", "-okdir":
		end := slices.IndexFunc(s.rest, func(v value) bool { return among(v.text, ";|+") })
		if end < 0 {
			end = len(s.rest)
		}
		template := s.rest[:end]
		s.rest, s.acted, s.uses = s.rest[end:], true, true
		s.next()
		for _, file := range s.found(current) {
			switch {
			case current.empty && removesOnlyFound(template):
				s.unfamiliar(s.via)
			case strings.HasSuffix(word, "dir"):
				child := s.fork()
				file.text = s.absolute(file.text)
				child.dir = path.Dir(file.text)
				child.spawn(fill(template, "{}", file))
				s.printed = child.printed
			default:
				s.spawn(fill(template, "{}", file))
			}
		}
	default:
		current.filtered = true
	}
	return current
}

func removesOnlyFound(template []value) bool {
	return len(template) > 0 && among(template[0].text, "rm|rmdir") &&
		!slices.ContainsFunc(template[1:], func(v value) bool { return v.text != "{}" && !strings.HasPrefix(v.text, "-") })
}

// spellings adds the other letter cases of some names, if the test ignores case and they can be looked for.
func (s *search) spellings(test string, names []string) []string {
	if !among(test, "-iname|-ipath") || !s.exists(s.absolute(s.roots[0].text)) {
		return names
	}
	for _, name := range names {
		names = union(names, []string{caseless(name)})
	}
	return names
}

// found returns patterns for the files selected.
func (s *search) found(selected selection) []value {
	between := "/" + anyDepth + "/"
	if s.shallow {
		between = "/"
	}
	everything := selected.names == nil && !selected.filtered
	names := selected.names
	if names == nil {
		names = []string{globStar}
	}
	var files []value
	for _, root := range s.roots {
		f, ok := s.stat(s.absolute(root.text))
		if ok && !f.folder && f.link == "" {
			files = append(files, root)
			continue
		}
		base := path.Base(root.text)
		named := base != "." && base != ".." && slices.ContainsFunc(selected.names, func(name string) bool { return matches(name, base) == succeeded })
		isLink := f.link != "" && base != "." && !strings.HasSuffix(root.text, "/")
		if !s.inside && ((everything || named) && !selected.files || isLink && (named || selected.names == nil) && (selected.links || !selected.files)) {
			files = append(files, root)
		}
		for _, name := range names {
			if !isAbs(name) {
				name = strings.TrimSuffix(root.text, "/") + between + name
			}
			if files = append(files, root.with(name)); s.shallow {
				files = append(files, s.hiddenMatches(root.with(name))...)
			}
		}
	}
	return files
}

func (s *search) list(selected selection, format string) {
	s.acted = true
	for _, file := range s.found(selected) {
		below := file.text
		if len(s.roots) == 1 {
			below = strings.TrimPrefix(strings.TrimPrefix(below, s.roots[0].text), "/")
		}
		fields := strings.NewReplacer("%p", file.text, "%P", below, "%h", path.Dir(file.text), "%f", path.Base(file.text))
		s.print(file.with(fields.Replace(format)))
	}
}

func fd(c *call) {
	args, template := c.args, []value(nil)
	if i := slices.IndexFunc(args, func(v value) bool { return among(v.text, "-x|-X|--exec|--exec-batch") }); i >= 0 {
		args, template = args[:i], args[i+1:]
	}
	c.arguments = parseArguments(args, []string{"-e|--extension= -t|--type= -d|--max-depth= -E|--exclude="}, -1)
	name := globStar
	if c.has("-e") {
		name += "." + c.first("-e").text
	} else if word := c.first("1").text; word != "" && !strings.ContainsAny(word, `.*\^$[(|`) {
		name += word + globStar
	}
	for _, root := range c.pick("2+ =.") {
		if files := root.with(path.Join(root.text, anyDepth, name)); template == nil {
			c.print(files.with(files.text + "\n"))
		} else {
			c.spawn(fillOrAppend(template, files))
		}
	}
}
