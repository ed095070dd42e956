package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/andybalholm/cascadia"

	"github.com/handrail/handrail/internal/wordlist"
)

// utilityClasses stands in for the style sheets that are not fetched, for the
// few class names that mean the same everywhere.
const utilityClasses = `.opacity-0{opacity:0} .invisible{visibility:hidden} .sr-only,.visually-hidden{clip:rect(0,0,0,0)}`

// properties are those that can hide an element.
const properties = `display visibility opacity filter position left right top bottom margin-left margin-top width height max-width max-height
	overflow clip clip-path transform scale font-size text-indent color background background-color content animation animation-name`

type declaration struct {
	property, value string
	important       bool
}

// A rule is one selector's declarations.
type rule struct {
	selector     selector
	specificity  cascadia.Specificity
	declarations []declaration
	// onEvent is set on a rule that applies only under the pointer or in focus.
	onEvent bool
	// generated is set on a rule for ::before or ::after.
	generated bool
}

// parseSheet appends the rules of a style sheet that bear on visibility.
func parseSheet(rules []rule, css string, depth int) []rule {
	for css != "" {
		var prelude, block string
		prelude, css = cutOutside(css, '{')
		block, css = cutOutside(css, '}')
		prelude = strings.TrimSpace(prelude)
		for strings.HasPrefix(prelude, "@") { // skip statements such as @import
			statement, rest := cutOutside(prelude, ';')
			if statement == prelude {
				break
			}
			prelude = strings.TrimSpace(rest)
		}
		if !strings.HasPrefix(prelude, "@") {
			rules = appendRules(rules, prelude, parseDeclarations(block))
		} else if depth < 8 && groupApplies(strings.ToLower(prelude)) {
			rules = parseSheet(rules, block, depth+1)
		}
	}
	return rules
}

func appendRules(rules []rule, selectors string, declarations []declaration) []rule {
	if len(declarations) == 0 {
		return rules
	}
	for _, text := range splitOutside(selectors, ',') {
		r := rule{declarations: declarations}
		text, r.generated = strip(text, "::before ::after :before :after")
		if !strings.Contains(text, ":not(") {
			text, r.onEvent = strip(text, ":hover :focus-within :focus-visible :focus :active :target")
		}
		if r.selector = parseSelector(text); r.selector != nil {
			r.specificity = r.selector.specificity()
			rules = append(rules, r)
		}
	}
	return rules
}

// strip removes pseudo-classes from a selector, and reports whether it had any.
func strip(selector, pseudos string) (string, bool) {
	stripped := selector
	for pseudo := range strings.FieldsSeq(pseudos) {
		stripped = strings.ReplaceAll(stripped, pseudo, "")
	}
	return stripped, stripped != selector
}

func parseDeclarations(block string) []declaration {
	var all []declaration
	for _, text := range splitOutside(strings.ToLower(block), ';') {
		property, value, _ := strings.Cut(text, ":")
		if property = strings.TrimSpace(property); wordlist.Has(properties, property) || strings.HasPrefix(property, "--") {
			value, flag, _ := strings.Cut(value, "!")
			all = append(all, declaration{property, strings.TrimSpace(value), strings.TrimSpace(flag) == "important"})
		}
	}
	return all
}

func groupApplies(prelude string) bool {
	if query, ok := strings.CutPrefix(prelude, "@media"); ok {
		return onDesktop(query)
	}
	return strings.HasPrefix(prelude, "@supports") || strings.HasPrefix(prelude, "@layer")
}

const screenWidth = 1280

// onDesktop reports whether a media query holds in the window that agents usually drive.
func onDesktop(queries string) bool {
	return slices.ContainsFunc(strings.Split(queries, ","), func(query string) bool {
		bound := func(feature string) (float64, bool) {
			_, rest, _ := strings.Cut(query, feature)
			value, _, _ := strings.Cut(strings.TrimLeft(rest, " :"), ")")
			return pixels(value)
		}
		most, hasMost := bound("max-width")
		least, _ := bound("min-width")
		printed := strings.Contains(query, "print") && !strings.Contains(query, "not ")
		return !printed && least <= screenWidth && (!hasMost || most >= screenWidth)
	})
}

// pixels reads a length roughly, taking a percentage to be of the screen.
func pixels(value string) (float64, bool) {
	value = strings.TrimSpace(value)
	digits := strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz%")
	n, err := strconv.ParseFloat(digits, 64)
	switch value[len(digits):] {
	case "em", "rem":
		n *= 16
	case "%", "vw", "vh":
		n *= screenWidth / 100
	}
	return n, err == nil
}

// cutOutside cuts css at the first separator that is outside strings and brackets.
func cutOutside(css string, separator byte) (before, after string) {
	depth, quote := 0, byte(0)
	for i := 0; i < len(css); i++ {
		switch c := css[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote || c == '\n' {
				quote = 0
			}
		case c == separator && depth == 0:
			return css[:i], css[i+1:]
		case c == '"' || c == '\'':
			quote = c
		case c == '{' || c == '(' || c == '[':
			depth++
		case c == '}' || c == ')' || c == ']':
			depth = max(0, depth-1)
		}
	}
	return css, ""
}

func splitOutside(css string, separator byte) []string {
	var parts []string
	for css != "" {
		var part string
		part, css = cutOutside(css, separator)
		parts = append(parts, part)
	}
	return parts
}

func stripComments(css string) string {
	var kept strings.Builder
	for css != "" {
		before, rest, _ := strings.Cut(css, "/*")
		kept.WriteString(before)
		_, css, _ = strings.Cut(rest, "*/")
	}
	return kept.String()
}
