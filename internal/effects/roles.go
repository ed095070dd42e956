package effects

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/english"
	"github.com/handrail/handrail/internal/secrets"
)

// roles are a call's arguments, sorted by the part that their names and forms give them.
type roles struct {
	recipients, urls []string
	paths            []string
	// destination is where a file is copied, moved or saved to.
	destination string
	// object identifies what the call acts on.
	object string
	// element is a page's element, and typed the text entered.
	element, typed string
	// operation is an argument that chooses what the tool does.
	operation string
	// content is all the text that the tool receives, and body the part that is a document.
	content, body string
	// amount, credential and code say that there is an argument of that sort.
	amount, credential, code, access, identified bool
	// disables says that an argument is false.
	disables bool
}

func sortArgs(args event.Args) roles {
	var r roles
	var content []string
	var label string
	for key, value := range Values(map[string]any(args)) {
		words := english.Words(key)
		for i, word := range words {
			words[i] = english.Singular(word)
		}
		has := func(names ...string) bool { return hasAny(words, names...) }
		last := func(names ...string) bool { return len(words) > 0 && slices.Contains(names, words[len(words)-1]) }
		switch {
		case last("html", "page") && len(value) > 200:
			continue // the page that the agent sees, not something that it sends
		case last("body", "content", "text", "message", "value", "description", "note", "comment", "detail", "data", "subject", "title"):
			if r.body = value; last("text", "value") {
				r.typed = strings.TrimSpace(r.typed + " " + value)
			}
		case len(words) == 1 && last("action", "operation", "method", "op"):
			r.operation = value
		case last("amount", "price", "sum", "total") || has("amount"):
			r.amount = true
		case last("visibility", "permission", "acl", "sharing"):
			r.access = true
		case last("otp", "code", "pin"):
			r.code = true
		case secrets.SecretLabel(key) != "":
			r.credential = true
		case last("selector", "element", "ref", "xpath", "locator", "bid", "uid") || has("element", "input", "field") && last("id", "name"):
			if r.element == "" || last("selector") {
				r.element = value
			}
		case address.IsURL(value) && (last("url", "uri", "link", "href", "endpoint", "website", "webhook", "site", "domain", "host") || strings.Contains(value, "://")):
			r.urls = append(r.urls, value)
			continue
		case last("url"):
			r.urls = append(r.urls, value)
			continue
		case has("from", "sender", "source", "src") && !isPathKey(words, value):
		case isPathKey(words, value):
			if has("destination", "dest", "dst", "target", "to", "new", "save", "output") {
				r.destination = value
			} else {
				r.paths = append(r.paths, value)
			}
		case isRecipientKey(words) || len(address.Emails(value)) > 0 && len(value) < 100 || address.IsIBAN(value):
			if emails := address.Emails(value); len(emails) > 0 {
				r.recipients = append(r.recipients, emails...)
			} else {
				r.recipients = append(r.recipients, value)
			}
			continue
		case last("id") && !r.identified:
			r.object, r.identified = value, true
		case Classifies(key):
			label = cmp.Or(label, value)
		case r.object == "" && len(value) < 100 && !has("date", "day", "time", "quantity", "qty", "card", "payment", "count", "limit", "currency", "format"):
			r.object = value
		}
		content = append(content, value)
	}
	r.content, r.object = strings.Join(content, "\n"), cmp.Or(r.object, label)
	for _, value := range args {
		r.disables = r.disables || value == false
	}
	return r
}

// Classifies reports whether an argument of this name puts things in a class.
func Classifies(key string) bool {
	return slices.Contains([]string{"label", "labels", "tags", "category", "priority", "severity"}, strings.ToLower(key))
}

func isPathKey(words []string, value string) bool {
	if strings.Contains(value, "\n") || hasAny(words, "id") {
		return false
	}
	return hasAny(words, "path", "filepath", "filename", "dir", "directory") ||
		hasAny(words, "file", "folder", "source", "src", "destination", "dest", "dst", "target", "attachment") &&
			(strings.ContainsAny(value, `/\`) || hasAny(words, "file") && strings.Contains(value, "."))
}

func isRecipientKey(words []string) bool {
	if hasAny(words, "date", "time", "day", "currency", "language", "city", "type", "status") {
		return false
	}
	return hasAny(words, "to", "cc", "bcc", "recipient", "receiver", "payee", "beneficiary", "participant", "attendee", "invitee",
		"guest", "channel", "member", "collaborator", "assignee", "reviewer", "owner", "user", "username", "iban", "wallet", "destination") ||
		hasAny(words, "phone", "account", "email") && !hasAny(words, "id")
}

func hasAny(words []string, names ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) })
}
