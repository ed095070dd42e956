package effects

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/english"
)

// nameWords splits a tool's name into words, without the server that a host puts before it.
func nameWords(tool string) []string {
	if i := strings.LastIndex(tool, "__"); i >= 0 && i+2 < len(tool) {
		tool = tool[i+2:]
	}
	return english.Words(tool)
}

// harmless are the acts that change nothing.
const harmless = english.Look | english.Visit | english.Say

// verbOfTool finds the verb in a tool's name. In a path such as compute.instances.reset, the last part is the method.
func verbOfTool(tool string, words []string) (string, english.Acts) {
	if at := strings.LastIndexAny(tool, ".:/"); at >= 0 {
		if verb, acts := verbOf(english.Words(tool[at+1:])); acts&^(english.Run|english.Work|english.Follow) != 0 && !english.AlsoNoun(verb) {
			return verb, acts
		}
	}
	return verbOf(words)
}

// verbOf finds the verb among the words of a name, which may come first (send_mail),
// after a product (GmailSendEmail) or last (orders_list).
func verbOf(words []string) (string, english.Acts) {
	if len(words) == 0 {
		return "", 0
	}
	isVerb := func(word string) bool { return english.Verb(word)&^english.Follow != 0 }
	at := slices.IndexFunc(words, func(word string) bool {
		return isVerb(word) && !english.AlsoNoun(word) && word != "new" && word != "info"
	})
	switch last := words[len(words)-1]; {
	case slices.Contains([]string{"has", "is", "can"}, words[0]):
		return words[0], english.Look
	case slices.Contains([]string{"get", "describe", "retrieve"}, last) && !isVerb(words[0]) && !slices.Contains(words, "and"), endsInDeed(words):
		at = len(words) - 1
	case slices.Contains([]string{"list", "search", "view", "check", "query", "count"}, words[0]):
		at = 0
	case at > 0 && isVerb(words[0]) && words[at] != last && slices.Contains([]string{"to", "for", "by", "with"}, words[at-1]):
		at = 0
	case at >= 0:
	case slices.Contains([]string{"manager", "tool", "api", "service", "system", "handler"}, last):
		return "", 0
	case hasAny(words[:len(words)-1], "update", "change") && last != "history" && last != "list",
		last == "update" && english.Verb(words[0]) == english.Work:
		return "update", english.Change // even of a status
	case !isVerb(words[0]) && slices.ContainsFunc(words[:len(words)-1], isVerb) && len(words) > 2:
		at = slices.IndexFunc(words, isVerb)
		if look := slices.IndexFunc(words, func(word string) bool { return word == "search" || word == "view" || word == "list" }); look >= 0 && words[look] != last {
			at = look
		}
	case slices.Contains([]string{"list", "search", "status", "history", "info", "detail", "details", "tracking", "total", "count", "stats"}, last),
		slices.Contains([]string{"policy", "rate", "notes", "stub"}, last) && slices.Contains([]string{"refund", "return", "exchange", "release", "pay"}, words[0]),
		words[0] == "order" && english.Verb(last) == english.Look:
		return last, english.Look
	default:
		if at = slices.IndexFunc(words, isVerb); at < 0 {
			return "", 0
		}
	}
	verb := words[at]
	// In find_and_delete, the second verb is the one that matters.
	for i := at + 1; i+1 < len(words); i++ {
		if next := words[i+1]; hasAny(words[i:i+1], "and", "or", "then") && english.Verb(next)&^harmless != 0 {
			verb = next
		}
	}
	// In one_click_buy, the click is only the means.
	if at+1 < len(words) && english.Verb(verb) == english.Operate && english.Verb(words[at+1]).Has(english.Buy|english.Pay) && !english.AlsoNoun(words[at+1]) {
		verb = words[at+1]
	}
	if verb == "check" && at+1 < len(words) && words[at+1] == "out" {
		verb = "checkout"
	}
	return verb, english.Verb(verb)
}

// endsInDeed reports whether a name only seems to start with a verb that reads: list_purge, compute_instance_stop.
func endsInDeed(words []string) bool {
	n := len(words)
	if n < 2 || english.Verb(words[0]) != english.Look || english.AlsoNoun(words[n-1]) || english.IsFunctionWord(words[n-2]) {
		return false
	}
	deeds := english.Delete | english.Create | english.Send
	switch words[0] {
	case "compute", "monitor", "watch", "scan":
		deeds |= english.Stop
	case "list", "search", "query", "view", "review":
	default:
		return false
	}
	return english.Verb(words[n-1]).Has(deeds) && !hasAny(words[n-1:], "new", "free", "empty", "duplicate")
}

// verbIn finds the verb that a tool's description opens with: "Deletes a record", "A tool to send mail".
func verbIn(description string) (string, english.Acts) {
	words := english.Words(description)
	for i, word := range words[:min(len(words), 8)] {
		if i > 0 && !hasAny(words[i-1:i], "to", "for", "that", "tool", "will") && !strings.HasSuffix(words[i-1], "ly") {
			continue
		}
		if base := english.Base(word); base != "" {
			word = base
		}
		if acts := english.Verb(word); acts != 0 {
			return word, acts
		}
	}
	return "", 0
}
