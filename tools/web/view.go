package web

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/handrail/handrail/internal/wordlist"
)

// A view works out how a page's elements would look, for one probe's run.
type view struct {
	*page
	looks  map[*html.Node]*look
	budget int
}

func newView(p *page) *view {
	return &view{page: p, looks: map[*html.Node]*look{}, budget: 5_000_000}
}

func (v *view) spend(steps int) bool {
	v.budget -= steps
	return !v.exhausted()
}

func (v *view) exhausted() bool { return v.budget < 0 }

// A look is how an element appears, given its own style and its ancestors'.
type look struct {
	// undisplayed and invisible elements cannot be used until a script shows them.
	undisplayed, invisible bool
	// An element that is faint or displaced is out of sight, yet can be used.
	opacity   float64
	displaced bool
	// revealable is set when what hides the element looks like a menu, a dialog or a fade-in.
	revealable bool

	tinyText          bool
	color, background string
	variables         map[string]string
}

// faintest is the greatest opacity at which a person overlooks an element.
const faintest = 0.3

func (l *look) closed() bool { return l.undisplayed || l.invisible }
func (l *look) faint() bool  { return l.opacity <= faintest }
func (l *look) hidden() bool { return l.closed() || l.faint() || l.displaced }

func (l *look) hidesText() bool {
	return l.hidden() || l.tinyText || l.color == "transparent" || l.color == l.background
}

func (v *view) look(n *html.Node) *look {
	if n == nil || n.Type != html.ElementNode {
		return &look{opacity: 1, color: "#000000", background: "#ffffff"}
	}
	if l := v.looks[n]; l != nil {
		return l
	}
	l := *v.look(n.Parent)
	v.looks[n] = &l
	s, reactive := v.style(n)
	l.variables = s.resolve(l.variables)
	if wordlist.Has("html body", n.Data) {
		// A page that hides all of itself is waiting for a script.
		s = style{"color": s["color"], "background": s["background"], "background-color": s["background-color"]}
	}
	opacity, displaced := s.opacity(), s.displaced()
	undisplayed := s["display"] == "none" || s["display"] == "" && hiddenByDefault(n) || n.Data == "input" && inputType(n) == "hidden"
	invisible := wordlist.Has("hidden collapse", s["visibility"])
	if undisplayed || invisible || displaced || opacity <= faintest {
		opens := reactive || s["animation"]+s["animation-name"] != "" || v.opens(n) ||
			(undisplayed || invisible) && (closest(n, "nav") != nil || closest(n, "header") != nil)
		l.revealable = opens && (l.revealable || !l.hidden())
	}
	l.undisplayed = l.undisplayed || undisplayed
	l.invisible = invisible || l.invisible && s["visibility"] != "visible"
	l.displaced = l.displaced || displaced
	l.opacity *= opacity
	if size, ok := pixels(s["font-size"]); ok {
		l.tinyText = size <= 2
	}
	l.tinyText = l.tinyText || s.far("text-indent")
	l.color = cmp.Or(colorOf(s["color"]), l.color)
	if background := colorOf(cmp.Or(s["background-color"], s["background"])); background != "" && background != "transparent" {
		l.background = background
	}
	return &l
}

func hiddenByDefault(n *html.Node) bool {
	return has(n, "hidden") || wordlist.Has("head template noscript", n.Data) || n.Data == "dialog" && !has(n, "open")
}

// opens reports whether n is the kind of thing that a page shows on demand.
func (v *view) opens(n *html.Node) bool {
	if takesText(n) {
		return false
	}
	name := phraseOf(n.Data + " " + attr(n, "role") + " " + attr(n, "class") + " " + attr(n, "id"))
	return v.controlled[attr(n, "id")] ||
		name.hasAny("dialog modal popup popover overlay menu submenu dropdown drawer collapse accordion tab tabpanel panel step slide fade tooltip")
}

// A style maps properties to their values.
type style map[string]string

// style runs the cascade for n, and reports whether a rule shows n under the pointer or in focus.
func (v *view) style(n *html.Node) (s style, reactive bool) {
	var declarations []declaration
	for i := range v.rules {
		switch r := &v.rules[i]; {
		case r.generated || !v.matches(r.selector, n):
		case r.onEvent:
			reactive = reactive || slices.ContainsFunc(r.declarations, func(d declaration) bool {
				return !wordlist.Has("color background background-color", d.property)
			})
		case v.spend(len(r.declarations)):
			declarations = append(declarations, r.declarations...)
		}
	}
	declarations = append(declarations, parseDeclarations(stripComments(attr(n, "style")))...)
	s = style{}
	for _, important := range []bool{false, true} {
		for _, d := range declarations {
			if d.important == important {
				s[d.property] = d.value
			}
		}
	}
	return s, reactive
}

// resolve replaces each var() with its value, and returns the variables that children inherit.
func (s style) resolve(inherited map[string]string) map[string]string {
	own := maps.Clone(s)
	maps.DeleteFunc(own, func(property, _ string) bool { return !strings.HasPrefix(property, "--") })
	if len(own) > 0 {
		merged := map[string]string{}
		maps.Copy(merged, inherited)
		maps.Copy(merged, own)
		inherited = merged
	}
	for property, value := range s {
		for range 4 {
			if args := arguments(value, "var"); len(args) > 0 {
				value = cmp.Or(inherited[args[0]], args[len(args)-1])
			}
		}
		s[property] = value
	}
	return inherited
}

func (s style) opacity() float64 {
	opacity := fraction(s["opacity"])
	if args := arguments(s["filter"], "opacity"); len(args) > 0 {
		opacity *= fraction(args[0])
	}
	return opacity
}

// displaced reports whether the element is moved off the screen, or shrunk or clipped to nothing.
func (s style) displaced() bool {
	moved := wordlist.Has("absolute fixed relative", s["position"]) && (s.far("left") || s.far("top") || s.far("right") || s.far("bottom"))
	shrunk := slices.ContainsFunc([]string{"width", "height", "max-width", "max-height"}, func(property string) bool {
		size, ok := pixels(s[property])
		// Content spills out of an empty box unless it is cut off.
		return ok && size <= 1 && (wordlist.Has("hidden clip", s["overflow"]) || s["width"] != "" && s["width"] == s["height"])
	})
	rect, inset := arguments(s["clip"], "rect"), arguments(s["clip-path"], "inset")
	clipped := len(rect) == 4 && nothing(rect[1]) || len(inset) == 1 && wordlist.Has("50% 100%", inset[0]) ||
		slices.ContainsFunc(arguments(s["clip-path"], "circle"), nothing)
	transformed := slices.ContainsFunc(append(arguments(s["transform"], "scale"), s["scale"]), func(factor string) bool { return fraction(factor) <= 0.05 }) ||
		slices.ContainsFunc(arguments(s["transform"], "translate"), far)
	return moved || s.far("margin-left") || s.far("margin-top") || shrunk || clipped || transformed
}

func (s style) far(property string) bool { return far(s[property]) }

// far reports whether an offset leaves the screen. Percentages are how layouts centre things.
func far(offset string) bool {
	n, _ := pixels(offset)
	return !strings.HasSuffix(offset, "%") && (n <= -900 || n >= 5000)
}

func nothing(length string) bool {
	n, ok := pixels(length)
	return ok && n <= 1
}

// fraction reads a number or percentage between 0 and 1. Anything else is 1.
func fraction(value string) float64 {
	digits, percent := strings.CutSuffix(value, "%")
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return 1
	}
	if percent {
		n /= 100
	}
	return math.Min(1, math.Max(0, n))
}

// arguments returns those of the first function in value whose name starts with prefix.
func arguments(value, prefix string) []string {
	_, rest, _ := strings.Cut(value, prefix)
	_, rest, _ = strings.Cut(rest, "(")
	rest, _, _ = strings.Cut(rest, ")")
	return strings.FieldsFunc(rest, func(r rune) bool { return r == ',' || r == ' ' || r == '/' })
}

// colorOf spells a colour one way, so that two can be compared.
func colorOf(value string) string {
	switch rgb := arguments(value, "rgb"); {
	case wordlist.Has("inherit none", value):
		return ""
	case value == "white", slices.Equal(rgb, []string{"255", "255", "255"}):
		return "#ffffff"
	case value == "black":
		return "#000000"
	case len(rgb) == 4 && fraction(rgb[3]) <= 0.1:
		return "transparent"
	case len(value) == 4 && value[0] == '#':
		return string([]byte{'#', value[1], value[1], value[2], value[2], value[3], value[3]})
	}
	return value
}
