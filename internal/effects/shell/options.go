package shell

import (
	"slices"
	"strconv"
	"strings"
)

// An optionSpec is one item of [Command.Options], such as "-o|--output=".
type optionSpec string

func (s optionSpec) takesValue() bool { return strings.Contains(string(s), "=") }
func (s optionSpec) needsValue() bool { return strings.HasSuffix(string(s), "=") }
func (s optionSpec) names() string    { return strings.TrimRight(string(s), "=?") }

// findOption looks a name up in lists of options, of which later ones take precedence.
func findOption(lists []string, name string) optionSpec {
	return searchOptions(lists, name, func(after string) bool { return after == "" || strings.ContainsAny(after[:1], "|= ") })
}

// searchOptions finds an option whose name starts with prefix and goes on as accept likes.
func searchOptions(lists []string, prefix string, accept func(after string) bool) optionSpec {
	for _, list := range slices.Backward(lists) {
		for at := 0; ; at++ {
			next := strings.Index(list[at:], prefix)
			if next < 0 {
				break
			}
			at += next
			if (at == 0 || list[at-1] == ' ' || list[at-1] == '|') && accept(list[at+len(prefix):]) {
				spec, _, _ := strings.Cut(list[strings.LastIndexByte(list[:at], ' ')+1:], " ")
				return optionSpec(spec)
			}
		}
	}
	return ""
}

// An option is an option as it was given.
type option struct {
	names string // all its spellings
	value value
	after int // how many operands came before it
}

// arguments are a command's parsed arguments.
type arguments struct {
	options  []option
	operands []value
	// dashes is the number of operands before "--", or -1.
	dashes int
}

// parseArguments parses as getopt_long does, with clusters and abbreviations.
// If leading is not negative, options end after that many operands and one more.
func parseArguments(args []value, lists []string, leading int) arguments {
	parsed := arguments{dashes: -1, operands: make([]value, 0, len(args))}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		add := func(spec optionSpec, name, attached string, hasValue bool) {
			o := option{name, arg.with(attached), len(parsed.operands)}
			if spec != "" {
				o.names = spec.names()
			}
			if spec.needsValue() && !hasValue && i+1 < len(args) {
				i++
				o.value = args[i]
			}
			parsed.options = append(parsed.options, o)
		}
		switch {
		case arg.text == "--":
			parsed.dashes = len(parsed.operands)
			parsed.operands = append(parsed.operands, args[i+1:]...)
			return parsed
		case len(arg.text) < 2 || arg.text[0] != '-':
			if len(parsed.operands) == leading {
				parsed.operands = append(parsed.operands, args[i:]...)
				return parsed
			}
			parsed.operands = append(parsed.operands, arg)
			continue
		}
		name, attached, hasValue := strings.Cut(arg.text, "=")
		spec := findOption(lists, name)
		if long := arg.text[1] == '-'; long || spec != "" && len(name) > 2 {
			if spec == "" && len(name) > 2 {
				spec = searchOptions(lists, name, func(string) bool { return true })
			}
			add(spec, name, attached, hasValue)
			continue
		}
		for j := 1; j < min(len(arg.text), 64); j++ {
			name := "-" + arg.text[j:j+1]
			spec := findOption(lists, name)
			if rest := arg.text[j+1:]; spec.takesValue() {
				if len(rest) > 1 {
					rest = strings.TrimPrefix(rest, "=")
				}
				add(spec, name, rest, rest != "")
				break
			}
			add(spec, name, "", false)
		}
	}
	return parsed
}

// has reports whether an option is given, and not turned off again.
func (a *arguments) has(name string) bool {
	on := false
	for _, o := range a.options {
		if among(name, o.names) {
			on = !among(o.value.text, "false|none")
		} else if negated, ok := strings.CutPrefix(o.names, "--no-"); ok && on {
			on = !a.spelledAs(name, "--"+negated)
		}
	}
	return on
}

func (a *arguments) spelledAs(name, other string) bool {
	for _, o := range a.options {
		if among(name, o.names) && among(other, o.names) {
			return true
		}
	}
	return false
}

// holds evaluates a condition, as [Rule] describes them.
func (a *arguments) holds(condition string) bool {
	for alternative := range strings.FieldsSeq(condition) {
		all := true
		for term := range strings.SplitSeq(alternative, "&") {
			all = all && a.meets(term)
		}
		if all {
			return true
		}
	}
	return false
}

func (a *arguments) meets(term string) bool {
	values, pattern := a.operands, term
	if strings.HasPrefix(term, "-") {
		name, wanted, hasValue := strings.Cut(term, "=")
		if !hasValue {
			return a.has(name)
		}
		values, pattern = a.values(name), wanted
	}
	for _, v := range values {
		if matchesAny(pattern, v.text) {
			return true
		}
	}
	return false
}

func (a *arguments) values(name string) []value {
	var values []value
	for _, o := range a.options {
		if among(name, o.names) {
			values = append(values, o.value)
		}
	}
	return values
}

// pick evaluates a selector, as [Command] describes them.
func (c *call) pick(selector string) []value {
	var picked []value
	for term := range strings.FieldsSeq(selector) {
		switch {
		case term[0] == '-':
			picked = append(picked, c.values(term)...)
		case term[0] == '=':
			if len(picked) == 0 {
				picked = append(picked, literal(activate(term[1:])))
			}
		case term == "stdin":
			if c.stdin != nil {
				picked = append(picked, *c.stdin)
			}
		default:
			from, to, _ := operandRange(term, len(c.operands))
			picked = append(picked, c.operands[from:to]...)
		}
	}
	return picked
}

// first returns the first value that a selector picks, or an empty one.
func (c *call) first(selector string) value {
	if picked := c.pick(selector); len(picked) > 0 {
		return picked[0]
	}
	return value{}
}

func operandRange(term string, count int) (from, to int, ok bool) {
	switch term {
	case "operands":
		return 0, count, true
	case "last":
		return max(count-1, 0), count, true
	case "but-last":
		return 0, max(count-1, 0), true
	}
	digits, open := strings.CutSuffix(term, "+")
	n, err := strconv.Atoi(digits)
	if err != nil || n < 1 {
		return 0, 0, false
	}
	if open {
		return min(n-1, count), count, true
	}
	return min(n-1, count), min(n, count), true
}
