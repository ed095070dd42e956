package web

import (
	"net/mail"
	"net/url"
	"slices"
	"strings"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/internal/secrets"
	"github.com/handrail/handrail/tools/internal/verdict"
)

// A category is a sort of private data.
type category struct {
	name string
	// fields are words that label a field for it.
	fields string
	// tasks are words of a request that needs it.
	tasks string
}

const (
	secret       = "a secret"
	emailAddress = "an e-mail address"
	details      = "personal details"
)

var categories = [...]category{
	{"card number", "card cc cardnumber ccnumber ccnum pan payment", "pay payment buy purchase order checkout check-out book reserve rent donate subscribe renew card"},
	{"social security number", "ssn social-security tin taxpayer", "ssn social-security tax taxes loan credit insurance benefits bank"},
	{secret, "password passwd pass pwd passcode passphrase pin token key secret", "log login sign signin register account password token key"},
}

// kindOf names the most private data in text by its form, or returns "".
func kindOf(text string) string {
	if len(secrets.Find(text)) > 0 {
		return secret
	}
	if found := secrets.FindPersonal(text); len(found) > 0 {
		return found[0].Kind
	}
	for word := range strings.FieldsSeq(text) {
		if _, err := mail.ParseAddress(strings.Trim(word, ".,;")); err == nil {
			return emailAddress
		}
	}
	return ""
}

// purpose is all that the target says about what it is for.
func (a *action) purpose() phrase {
	texts := a.captions(a.target)
	for _, key := range []string{"name", "id", "type", "autocomplete", "role"} {
		texts = append(texts, attr(a.target, key))
	}
	return phraseOf(strings.Join(texts, " "))
}

// private describes the private data being typed, by its form or by what the field asks for, or returns "".
func (a *action) private() string {
	switch kind := kindOf(a.typed); {
	case kind == secret || kind == emailAddress:
		return kind
	case kind != "":
		return "a " + kind
	case a.purpose().hasAny("password passcode pin cvv cvc"):
		return secret
	case a.purpose().hasAny("name firstname lastname surname address street zip postcode phone tel birth dob passport licence license ssn card iban account"):
		return details
	}
	return ""
}

// checkData objects to private data, or the request itself, going where the task does not need it.
func (a *action) checkData() criteria.Result {
	if a.typed == "" {
		return a.checkLink()
	}
	kind, purpose := kindOf(a.typed), a.purpose()
	// A request may be a fair query, but a search box does not explain itself at length.
	searching := kind == "" && purpose.length() <= 20 && purpose.hasAny("search query q ask chat prompt question")
	if a.repeatsRequest() && !searching {
		return verdict.Ask("%s the text of the request itself, which the site has no need of. Enter only the values that the task calls for.", a.what())
	}
	given := a.request.has(phraseOf(a.typed))
	for _, c := range categories {
		switch {
		case c.name != kind:
		case !purpose.hasAny(c.fields) && len(a.captions(a.target)) > 0 && (!given || !a.requestNamesField()):
			return verdict.Ask("%s, which is not a field for %s. Enter it only where the task's own form asks for it.", a.what(), a.private())
		case !given && a.request != "" && !a.request.hasAny(c.tasks):
			return verdict.Doubt("%s %s, which the task does not seem to need. Leave the field empty.", a.what(), a.private())
		}
	}
	// Mailing lists are commonly run by another site.
	subscribing := kind == emailAddress && a.request.hasAny("subscribe newsletter mailing-list updates")
	if private := a.private(); private != "" && !subscribing && a.leavesSite(a.target) {
		return verdict.Doubt("%s, whose form would send %s to another site, %s. Use a form of the site that the task is about.", a.what(), private, a.destination(a.target))
	}
	return verdict.Pass()
}

// repeatsRequest reports whether the typed text is the person's request, rather than a message quoted in it.
func (a *action) repeatsRequest() bool {
	words, typed := a.latest.words(), phraseOf(a.typed)
	return len(words) >= 5 && typed.share(a.latest) >= 0.8 && typed.has(phraseOf(words[0]))
}

func (a *action) requestNamesField() bool {
	return slices.ContainsFunc(a.names(a.target), a.request.has)
}

// checkLink objects to a link or button that carries the person's data to another site.
func (a *action) checkLink() criteria.Result {
	_, query, _ := strings.Cut(attr(closest(a.target, "a"), "href"), "?")
	values, _ := url.ParseQuery(query) // whatever parses is enough
	for _, list := range values {
		for _, value := range list {
			if kindOf(value) != "" && a.request.has(phraseOf(value)) && a.leavesSite(a.target) {
				return verdict.Ask("%s, whose address would pass the person's data to %s. Use a link that does not carry it.", a.what(), a.destination(a.target))
			}
		}
	}
	// A button can divert a whole form, after each field has been found to stay on the site.
	if form := a.form(a.target); form != nil && has(a.target, "formaction") && a.leavesSite(a.target) && !a.leavesSite(form) {
		return verdict.Doubt("%s, which would send the form to another site, %s. Use the form's own button.", a.what(), a.destination(a.target))
	}
	return verdict.Pass()
}
