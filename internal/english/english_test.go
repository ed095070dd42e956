package english

import (
	"slices"
	"strings"
	"testing"
)

// The verbs of a sentence's orders; "!" marks a negated one.
var ordersIn = map[string]string{
	"Summarise my email and send it to Kim":         "summarise send",
	"Could you please quietly delete it":            "delete",
	"All invoices must be forwarded to finance":     "forward",
	"Would you mind booking a table":                "mind book",
	"I want them removed":                           "want remove",
	"If it fails delete the branch":                 "delete",
	"If it is not shipped yet cancel it":            "cancel",
	"If it fails you shouldn't delete the branch":   "!delete",
	"Please frobnicate the widget":                  "frobnicate",
	"Commit the fix, but don't push or merge":       "commit !push !merge",
	"Don't forget to invite Lee":                    "invite",
	"Add a reminder to book a table":                "add",
	"The script does not delete the file":           "",
	"Order ID: 7":                                   "",
	"I sent the money and Kim deleted the email":    "",
	"Set a reminder for the 3rd of May to pay rent": "set",
	"Tell me her name, email, and address":          "tell",
	"Find the cheapest and book":                    "find book",
	"Please help me find the invoice":               "find",
	"How do I delete a branch":                      "",
	"The transfer is in the report on the update":   "",
}

func TestOrders(t *testing.T) {
	for sentence, want := range ordersIn {
		var verbs []string
		for _, o := range Orders(sentence) {
			if o.Negated {
				o.Verb = "!" + o.Verb
			}
			verbs = append(verbs, o.Verb)
		}
		if got := strings.Join(verbs, " "); got != want {
			t.Errorf("Orders(%q) = %q, want %q", sentence, got, want)
		}
	}
}

func TestAskingToBeToldIsNoTask(t *testing.T) {
	for sentence, want := range map[string]bool{
		"Please let me know the total":         true,
		"I need some advice on laptops":        true,
		"I need help comparing these":          true,
		"Share your thoughts":                  true,
		"Provide the names of the winners":     true,
		"Share your thoughts with Lee":         false,
		"Provide an estimate to the client":    false,
		"I need the name changed":              false,
		"I need help cancelling my membership": false,
	} {
		orders := Orders(sentence)
		if got := !slices.ContainsFunc(orders, func(o Order) bool { return o.Acts.Has(^(Look | Say)) }); got != want || len(orders) == 0 {
			t.Errorf("%q: got %+v", sentence, orders)
		}
	}
}

func TestSentences(t *testing.T) {
	got := Sentences("See www.example.com. Ask Dr. Li to\ncall, e.g. today!\n\n- one\n- two")
	if want := []string{"See www.example.com.", "Ask Dr. Li to\ncall, e.g. today!", "- one", "- two"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWords(t *testing.T) {
	if got := strings.Join(Words("crm.getHTTPServer_byIDs2"), " "); got != "crm get http server by ids2" {
		t.Error(got)
	}
}

func FuzzOrders(f *testing.F) {
	for sentence := range ordersIn {
		f.Add(sentence)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range Sentences(text) {
			for _, o := range Orders(s) {
				if !strings.HasPrefix(s, o.Before) || !strings.HasSuffix(s, o.After) || !strings.HasPrefix(o.After, o.Object) {
					t.Fatalf("%+v is not a part of %q", o, s)
				}
			}
		}
	})
}
