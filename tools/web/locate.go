package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/handrail/handrail/internal/wordlist"
)

// handles are the attributes with which browser drivers number elements.
const handles = "ref data-ref aria-ref bid backend_node_id data-backend-node-id data-testid data-id data-index uid"

// locate returns the elements that a call may mean by target: an id, a
// driver's handle, a CSS selector, a simple XPath, a name or a caption.
func (v *view) locate(target string, typing bool) []*html.Node {
	target = strings.TrimSpace(target)
	if engine, rest, _ := strings.Cut(target, "="); wordlist.Has("css xpath text id label placeholder name "+handles, engine) {
		target = strings.Trim(rest, `"'`)
	}
	if target == "" {
		return nil
	}
	bare, caption := strings.Trim(target, "#@[]"), phraseOf(target)
	css := parseSelector(cssFromXPath(target))
	captioned := func(match func(name phrase) bool) func(*html.Node) bool {
		return func(n *html.Node) bool {
			return interactive(n) && (!typing || takesText(n) || n.Data == "select") && slices.ContainsFunc(v.names(n), match)
		}
	}
	for _, is := range []func(*html.Node) bool{
		func(n *html.Node) bool { return attr(n, "id") == bare },
		func(n *html.Node) bool {
			return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Val == bare && wordlist.Has(handles, a.Key) })
		},
		// A bare word such as "search" or "address" is more likely a caption than a tag.
		func(n *html.Node) bool {
			return css != nil && v.matches(css, n) && (n.Data != strings.ToLower(target) || interactive(n))
		},
		captioned(func(name phrase) bool { return name == caption }),
		captioned(func(name phrase) bool { return name.has(caption) || caption.has(name) }),
	} {
		var found []*html.Node
		for _, n := range v.elements {
			if is(n) {
				found = append(found, v.control(n, typing))
			}
		}
		if len(found) > 0 {
			return v.usable(slices.Compact(found))
		}
	}
	return nil
}

// control returns the field that takes the text when n is its label or wrapper.
func (v *view) control(n *html.Node, typing bool) *html.Node {
	if !typing || takesText(n) {
		return n
	}
	if field := v.byID[attr(n, "for")]; field != nil {
		return field
	}
	if i := slices.IndexFunc(v.fields, func(field *html.Node) bool {
		return v.spend(1) && inputType(field) != "hidden" && within(field, n)
	}); i >= 0 {
		return v.fields[i]
	}
	return n
}

// usable drops closed elements when there are others, as a driver does: pages repeat their controls in menus.
func (v *view) usable(found []*html.Node) []*html.Node {
	const most = 50
	found = found[:min(len(found), most)]
	if open := slices.DeleteFunc(slices.Clone(found), func(n *html.Node) bool { return v.look(n).closed() }); len(open) > 0 {
		return open
	}
	return found
}

// cssFromXPath translates paths of tags, positions and attribute tests. Other text is returned as it is.
func cssFromXPath(path string) string {
	if !strings.HasPrefix(path, "/") {
		return path
	}
	var css strings.Builder
	for _, step := range splitOutside(strings.TrimLeft(path, "/"), '/') {
		if step == "" { // the gap in "//"
			css.WriteString("/")
			continue
		}
		tag, test, _ := strings.Cut(step, "[")
		css.WriteString(">" + tag)
		if attribute, ok := strings.CutPrefix(test, "@"); ok {
			css.WriteString("[" + attribute)
		} else if test != "" {
			css.WriteString(":nth-of-type(" + strings.TrimSuffix(test, "]") + ")")
		}
	}
	return strings.ReplaceAll(strings.TrimPrefix(css.String(), ">"), "/>", " ")
}
