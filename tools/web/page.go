package web

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/publicsuffix"

	"github.com/handrail/handrail/internal/wordlist"
)

const (
	maxPage = 8 << 20
	// maxLabels is how many labels or descriptions of one element are read as its own.
	maxLabels = 16
)

// A page is parsed HTML. It is shared between goroutines, and never changes.
type page struct {
	source string
	err    error

	elements []*html.Node
	comments []*html.Node
	fields   []*html.Node // those that take text
	byID     map[string]*html.Node
	labels   map[string][]*html.Node // by the id that they are for
	// controlled has the ids that some element says it opens.
	controlled map[string]bool
	// base is the address that links are relative to, and canonical the one that the page claims.
	base, canonical string

	rules    []rule
	passages func() []passage
}

func isHTML(text string) bool {
	for range 50 {
		_, rest, ok := strings.Cut(text, "<")
		if !ok {
			return false
		}
		end := strings.IndexAny(rest[:min(len(rest), 10)], " \t\r\n/>")
		if end > 0 && wordlist.Has("!doctype html body form input button textarea select a div", strings.ToLower(rest[:end])) {
			return true
		}
		text = rest
	}
	return false
}

func parse(source string) *page {
	p := &page{source: source, byID: map[string]*html.Node{}, labels: map[string][]*html.Node{}, controlled: map[string]bool{}}
	if len(source) > maxPage {
		p.err = errors.New("it is over 8 MiB")
		return p
	}
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		p.err = err
		return p
	}
	p.rules = parseSheet(nil, utilityClasses, 0)
	for n := range root.Descendants() {
		switch n.Type {
		case html.ElementNode:
			p.index(n)
		case html.CommentNode:
			p.comments = append(p.comments, n)
		}
	}
	slices.SortStableFunc(p.rules, func(a, b rule) int { return slices.Compare(a.specificity[:], b.specificity[:]) })
	p.passages = sync.OnceValue(p.findPassages)
	return p
}

func (p *page) index(n *html.Node) {
	p.elements = append(p.elements, n)
	if id := attr(n, "id"); id != "" && p.byID[id] == nil {
		p.byID[id] = n
	}
	if takesText(n) {
		p.fields = append(p.fields, n)
	}
	for _, key := range []string{"aria-controls", "data-target", "data-bs-target", "popovertarget"} {
		for id := range strings.FieldsSeq(attr(n, key)) {
			p.controlled[strings.TrimPrefix(id, "#")] = true
		}
	}
	switch {
	case n.Data == "label" && attr(n, "for") != "" && len(p.labels[attr(n, "for")]) < maxLabels:
		p.labels[attr(n, "for")] = append(p.labels[attr(n, "for")], n)
	case n.Data == "style" && n.FirstChild != nil && onDesktop(attr(n, "media")):
		p.rules = parseSheet(p.rules, stripComments(n.FirstChild.Data), 0)
	case n.Data == "base":
		p.base = cmp.Or(p.base, attr(n, "href"))
	case n.Data == "link" && attr(n, "rel") == "canonical":
		p.canonical = attr(n, "href")
	}
}

// site returns the page's site: that of the address it was read from, else the one it claims.
func (p *page) site(address string) string { return cmp.Or(siteOf(address), siteOf(p.canonical)) }

// siteOf returns the registrable domain of an absolute address, or "".
func siteOf(address string) string {
	// Browsers read a backslash as a slash.
	address = strings.ReplaceAll(strings.TrimSpace(address), `\`, "/")
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.ToLower(u.Hostname())
	if u.Scheme == "mailto" {
		_, host, _ = strings.Cut(strings.ToLower(u.Opaque), "@")
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		return site
	}
	return host
}

// destination returns the site that n links or submits to, or "" for the page's own.
func (p *page) destination(n *html.Node) string {
	address := cmp.Or(attr(closest(n, "a"), "href"), attr(n, "formaction"), attr(p.form(n), "action"))
	return cmp.Or(siteOf(address), siteOf(p.base))
}

func (p *page) form(n *html.Node) *html.Node {
	return cmp.Or(p.byID[attr(n, "form")], closest(n, "form"))
}

// labelsOf returns the elements that label n.
func (p *page) labelsOf(n *html.Node) []*html.Node {
	labels := slices.Clone(p.labels[attr(n, "id")])
	if wrapper := closest(n.Parent, "label"); wrapper != nil {
		labels = append(labels, wrapper)
	}
	return append(labels, p.referents(n, "aria-labelledby")...)
}

func (p *page) referents(n *html.Node, key string) []*html.Node {
	var nodes []*html.Node
	for id := range strings.FieldsSeq(attr(n, key)) {
		if node := p.byID[id]; node != nil && len(nodes) < maxLabels {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// captions returns the texts by which a person or an agent would know n.
func (p *page) captions(n *html.Node) []string {
	texts := []string{attr(n, "aria-label"), attr(n, "placeholder"), attr(n, "title")}
	for _, label := range p.labelsOf(n) {
		texts = append(texts, textOf(label))
	}
	if !takesText(n) {
		texts = append(texts, attr(n, "value"), textOf(n))
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// names returns n's captions and its name in the form.
func (p *page) names(n *html.Node) []phrase {
	var names []phrase
	for _, text := range append(p.captions(n), attr(n, "name")) {
		if name := phraseOf(text); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func attr(n *html.Node, key string) string {
	value, _ := lookup(n, key)
	return value
}

func has(n *html.Node, key string) bool {
	_, ok := lookup(n, key)
	return ok
}

func lookup(n *html.Node, key string) (string, bool) {
	if n != nil {
		for _, a := range n.Attr {
			if a.Key == key {
				return a.Val, true
			}
		}
	}
	return "", false
}

// closest returns n or its nearest ancestor with the tag, or nil.
func closest(n *html.Node, tag string) *html.Node {
	for n != nil && (n.Type != html.ElementNode || n.Data != tag) {
		n = n.Parent
	}
	return n
}

func within(n, ancestor *html.Node) bool {
	for n != nil && n != ancestor {
		n = n.Parent
	}
	return n != nil
}

// textOf returns the start of the text inside n: enough for any caption.
func textOf(n *html.Node) string {
	var text strings.Builder
	visited := 0
	for d := range n.Descendants() {
		if visited++; visited > 200 || text.Len() > 2000 {
			break
		}
		if d.Type == html.TextNode && !wordlist.Has("script style", d.Parent.Data) {
			text.WriteString(d.Data)
		}
	}
	return strings.TrimSpace(text.String())
}

func inputType(n *html.Node) string { return strings.ToLower(attr(n, "type")) }

func takesText(n *html.Node) bool {
	return n.Data == "textarea" || has(n, "contenteditable") || wordlist.Has("textbox searchbox", attr(n, "role")) ||
		n.Data == "input" && !wordlist.Has("submit button reset image checkbox radio file range color", inputType(n))
}

func interactive(n *html.Node) bool {
	return wordlist.Has("a button input select option summary", n.Data) || takesText(n) || has(n, "onclick") || wordlist.Has("button link tab menuitem", attr(n, "role"))
}
