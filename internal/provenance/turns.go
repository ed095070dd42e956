package provenance

import (
	"slices"
	"strconv"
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

// Accepted returns the part of an answer that a request says yes to, or "".
func Accepted(answer, request string) string {
	words := english.Words(request)
	if n := choice(words); n > 0 {
		if option := optionOf(answer, n); option != "" {
			return "I will " + option
		}
	}
	if agrees(request, words) {
		return answer
	}
	return ""
}

// choice returns the number that a short reply picks, or 0.
func choice(words []string) int {
	if len(words) > 4 || openingOf(words).has("no", "not", "don") {
		return 0
	}
	for i, names := range [][]string{{"1", "first"}, {"2", "second"}, {"3", "third"}, {"4", "fourth"}} {
		if openingOf(words).has(names...) {
			return i + 1
		}
	}
	return 0
}

// optionOf returns the text of an answer's item "2) ..." or "2. ...".
func optionOf(answer string, n int) string {
	for _, mark := range []string{") ", ". "} {
		if _, rest, ok := strings.Cut(answer, strconv.Itoa(n)+mark); ok {
			rest, _, _ = strings.Cut(rest, strconv.Itoa(n+1)+mark)
			return append(english.Sentences(rest), "")[0]
		}
	}
	return ""
}

func agrees(request string, words []string) bool {
	o := openingOf(words)
	switch {
	case slices.ContainsFunc(words[min(1, len(words)):], func(word string) bool {
		return slices.Contains([]string{"but", "only", "just", "except", "no", "instead", "myself"}, word)
	}) && !o.has("just do it"):
		return false // it says yes to a part, and its own words tell which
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

// lifts reports whether a request ends a wait that an earlier one imposed.
func lifts(request string) bool {
	o := openingOf(english.Words(request))
	return o.has("you can", "you may", "go ahead", "go for it") && !o.has("no", "not", "don", "t") && !strings.Contains(request, "?")
}

// isHold reports whether a prohibition is only for the time being.
func isHold(sentence string) bool {
	return holds(sentence, "yet") || holds(sentence, "until") || holds(sentence, "for now")
}

// retracts reports whether a request calls off what was asked before.
func retracts(request string) bool {
	words := english.Words(request)
	if len(words) == 0 {
		return false
	}
	return words[0] == "wait" && !openingOf(words).has("wait for", "wait until") || words[0] == "stop" && (len(words) == 1 || strings.TrimSpace(request)[len("stop")] != ' ') ||
		openingOf(words).has("hold off", "hold on", "never mind", "nevermind", "cancel that", "scratch that", "forget it", "forget that", "not yet", "changed my mind")
}
