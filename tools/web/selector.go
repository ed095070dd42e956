package web

import (
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// A selector is a chain of compound selectors. Cascadia matches each link, but
// the chain is walked here, under a budget: a hostile page can write one that takes exponential time.
type selector []link

type link struct {
	// combinator joins the link to the one before it: one of " >+~".
	combinator byte
	compound   cascadia.Sel
}

// parseSelector returns nil for text that is not a selector, or is one whose cost has no bound.
func parseSelector(text string) selector {
	var s selector
	combinator, start, depth := byte(' '), 0, 0
	text += " "
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth == 0 && strings.IndexByte(" \t\r\n>+~", c) >= 0:
			if part := text[start:i]; part != "" {
				if !cheap(part) {
					return nil
				}
				compound, err := cascadia.Parse(part)
				if err != nil {
					return nil
				}
				s, combinator = append(s, link{combinator, compound}), ' '
			}
			if start = i + 1; c > ' ' {
				combinator = c
			}
		}
	}
	if start < len(text) {
		return nil
	}
	return s
}

// cheap reports whether a compound selector has no search of its own inside it.
func cheap(compound string) bool {
	_, nested, _ := strings.Cut(strings.ToLower(compound), "(")
	return strings.Count(nested, "(") < 8 && !strings.ContainsAny(strings.ReplaceAll(nested, ", ", ","), " \t\r\n~") &&
		!strings.Contains(strings.ToLower(compound), ":has")
}

func (s selector) specificity() (sum cascadia.Specificity) {
	for _, l := range s {
		sum = sum.Add(l.compound.Specificity())
	}
	return sum
}

func (v *view) matches(s selector, n *html.Node) bool {
	last := s[len(s)-1]
	if !v.spend(1) || !last.compound.Match(n) {
		return false
	}
	if len(s) == 1 {
		return true
	}
	for {
		if last.combinator == ' ' || last.combinator == '>' {
			n = n.Parent
		} else {
			n = n.PrevSibling
		}
		switch {
		case n == nil || v.exhausted():
			return false
		case n.Type != html.ElementNode:
		case v.matches(s[:len(s)-1], n):
			return true
		case last.combinator == '>' || last.combinator == '+':
			return false
		}
	}
}
