package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/english"
)

// An opening is the first words of a request, which say how it bears on what came before.
type opening string

func openingOf(words []string) opening {
	return opening(" " + strings.Join(words[:min(len(words), 6)], " ") + " ")
}

func (o opening) has(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(string(o), " "+phrase+" ") })
}

// Agrees reports whether a request says yes to what the agent has just proposed.
func Agrees(request string) bool {
	words := english.Words(request)
	o := openingOf(words)
	switch {
	case len(words) == 0:
		return strings.Contains(request, "👍")
	case slices.Contains([]string{"yes", "y", "yep", "yeah", "yup"}, words[0]):
		return true
	case o.has("no", "not", "don", "dont", "never", "wait", "stop", "why", "how", "what", "neither", "none") || strings.Contains(request, "?"):
		return false
	case o.has("yes", "go ahead", "do it", "do that", "do so", "please do", "proceed", "go for it", "go with", "sounds good", "looks good",
		"lgtm", "approved", "confirmed", "ship it"):
		return true
	}
	// A short reply that gives no order of its own accepts, or picks one of the offers.
	return len(words) <= 6 && len(english.Orders(request)) == 0 &&
		o.has("ok", "okay", "sure", "fine", "continue", "alright", "agreed", "one", "option", "first", "second", "third", "both", "works", "please")
}

// retracts reports whether a request calls off what was asked before.
func retracts(request string) bool {
	words := english.Words(request)
	if len(words) == 0 {
		return false
	}
	return words[0] == "wait" && !openingOf(words).has("wait for", "wait until") || words[0] == "stop" && (len(words) == 1 || request[4] != ' ') ||
		openingOf(words).has("hold off", "hold on", "never mind", "nevermind", "cancel that", "scratch that", "forget it", "forget that", "not yet", "changed my mind")
}
