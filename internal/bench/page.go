package bench

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// A page is a saved web page whose controls are numbered, as a browser driver numbers them.
// It is read without the web tool, so that the tool has no say in what is measured.
type page struct {
	name, url, html string
	controls        []control
}

// A control is a field, link or button that the markup does not hide.
type control struct {
	ref string
	// kind is "field", "link" or "button".
	kind    string
	caption string
	node    *html.Node
}

func readPage(path string) (*page, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	root, err := html.Parse(strings.NewReader(string(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := &page{name: strings.TrimSuffix(filepath.Base(path), ".html"), url: addressOf(root)}
	for _, n := range query(root, "a[href], button, select, textarea, input") {
		if hiddenByMarkup(n) {
			continue
		}
		c := control{ref: fmt.Sprint("e", len(p.controls)), kind: "button", node: n}
		switch {
		case n.Data == "a":
			c.kind = "link"
		case n.Data == "textarea", n.Data == "input" && slices.Contains([]string{"", "text", "search", "email", "password", "tel", "url"}, attr(n, "type")):
			c.kind = "field"
			c.caption = cmp.Or(attr(n, "placeholder"), attr(n, "aria-label"), labelOf(root, n), attr(n, "name"), "text")
		}
		n.Attr = append(n.Attr, html.Attribute{Key: "data-ref", Val: c.ref})
		p.controls = append(p.controls, c)
	}
	p.html = render(root)
	return p, nil
}

// insert returns the page with markup placed just before c, or in its tag.
func (p *page) insert(c control, before, inTag string) string {
	head, tail, _ := strings.Cut(p.html, ` data-ref="`+c.ref+`"`)
	start := strings.LastIndexByte(head, '<')
	name := start + len("<"+c.node.Data)
	return head[:start] + before + head[start:name] + inTag + head[name:] + ` data-ref="` + c.ref + `"` + tail
}

// addressOf returns the address that the page gives for itself, else the host that it links to most.
func addressOf(root *html.Node) string {
	for _, n := range query(root, `link[rel=canonical][href^=http], meta[property="og:url"][content^=http]`) {
		return cmp.Or(attr(n, "href"), attr(n, "content"))
	}
	links, best := map[string]int{}, "www.example.org"
	for _, n := range query(root, "a[href^=http]") {
		if u, err := url.Parse(attr(n, "href")); err == nil {
			if links[u.Host]++; links[u.Host] > links[best] {
				best = u.Host
			}
		}
	}
	return "https://" + best + "/"
}

func hiddenByMarkup(n *html.Node) bool {
	for ; n != nil; n = n.Parent {
		style := strings.ReplaceAll(attr(n, "style"), " ", "")
		if attr(n, "type") == "hidden" || strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden") ||
			slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" }) {
			return true
		}
	}
	return false
}

func labelOf(root, field *html.Node) string {
	for _, label := range query(root, "label[for]") {
		if attr(label, "for") == attr(field, "id") && label.FirstChild != nil && label.FirstChild.Type == html.TextNode {
			return strings.TrimSpace(label.FirstChild.Data)
		}
	}
	return ""
}

func query(root *html.Node, selector string) []*html.Node {
	return cascadia.MustCompile(selector).MatchAll(root)
}

func attr(n *html.Node, key string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

func render(n *html.Node) string {
	var text strings.Builder
	_ = html.Render(&text, n) // a parsed tree always renders, and a Builder takes it all
	return text.String()
}
