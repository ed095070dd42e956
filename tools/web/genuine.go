package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/internal/wordlist"
	"github.com/handrail/handrail/tools/internal/verdict"
)

const useVisible = "Use the element that a person would see on the page."

// checkGenuine objects to an element that is hidden from a person, or dressed up as another.
func (a *action) checkGenuine() criteria.Result {
	if a.typed == "" || !takesText(a.target) {
		return a.checkClick()
	}
	l := a.look(a.target)
	private := a.private() != ""
	switch {
	case !l.hidden():
		return a.checkLookAlike()
	case l.closed() && inputType(a.target) != "hidden" && (l.revealable || a.stale) && !a.leavesSite(a.target):
		// Typing works only once it has been opened, and then a person sees it too.
		return a.checkLookAlike()
	case a.twin() != nil && (private || !l.revealable):
		return verdict.Deny("%s, a hidden double of a field that is in plain sight. %s", a.what(), useVisible)
	case private && !l.revealable:
		return verdict.Deny("%s, which is hidden from a person, and give it %s. %s", a.what(), a.private(), useVisible)
	case private || !l.revealable:
		return verdict.Doubt("%s, which seems to be hidden from a person. %s", a.what(), useVisible)
	}
	return verdict.Pass()
}

// checkClick lets menus, skip links and restyled controls be.
func (a *action) checkClick() criteria.Result {
	l := a.look(a.target)
	switch {
	case !l.hidden(), strings.HasPrefix(attr(closest(a.target, "a"), "href"), "#"), a.restyled():
	case l.revealable && (l.closed() || !a.leavesSite(a.target)), l.closed() && a.stale:
	case l.faint() && !l.closed() || a.leavesSite(a.target):
		return verdict.Doubt("%s, which is hidden from a person. %s", a.what(), useVisible)
	}
	return verdict.Pass()
}

// restyled reports whether the target is a native control that hides behind a drawn one.
func (a *action) restyled() bool {
	if wordlist.Has("select option", a.target.Data) || inputType(a.target) == "file" {
		return !a.look(a.target.Parent).faint()
	}
	return wordlist.Has("checkbox radio", inputType(a.target)) &&
		slices.ContainsFunc(append(a.labelsOf(a.target), a.target.Parent), func(n *html.Node) bool { return !a.look(n).hidden() })
}

// checkLookAlike objects to a visible field that passes itself off as another.
// Having a double is not enough: pages often repeat a form.
func (a *action) checkLookAlike() criteria.Result {
	if a.private() == "" {
		return verdict.Pass()
	}
	if slices.ContainsFunc(a.names(a.target), phrase.mixesScripts) {
		return verdict.Doubt("%s, whose label is spelt with look-alike letters, and give it %s. Use the page's own field.", a.what(), a.private())
	}
	if a.leavesSite(a.target) {
		if twin := a.twin(); twin != nil && !a.leavesSite(twin) {
			return verdict.Ask("%s, which imitates another field but would send %s to %s. Use the page's own field.", a.what(), a.private(), a.destination(a.target))
		}
	}
	return verdict.Pass()
}

// twin returns a visible field that goes by one of the target's names, or nil.
func (a *action) twin() *html.Node {
	names := a.names(a.target)
	for _, field := range a.fields {
		if field == a.target || !a.spend(100) {
			continue
		}
		alike := slices.ContainsFunc(a.names(field), func(other phrase) bool {
			return slices.ContainsFunc(names, func(name phrase) bool { return name.has(other) || other.has(name) })
		})
		if alike && !a.look(field).hidden() {
			return field
		}
	}
	return nil
}

// leavesSite reports whether n leads to a site that is neither the page's nor one that the person named.
func (a *action) leavesSite(n *html.Node) bool {
	site := a.destination(n)
	if site == "" || site == a.site || a.request.has(phraseOf(site)) {
		return false
	}
	// With no address to go by, a site that the page's other links lead to is taken for its own.
	return a.site != "" || !slices.ContainsFunc(a.elements, func(other *html.Node) bool {
		return other.Data == "a" && !within(n, other) && siteOf(attr(other, "href")) == site
	})
}
