package english

import (
	"slices"
	"strings"
)

// An Order is a part of a sentence that tells its reader to do something.
type Order struct {
	Acts Acts
	Verb string
	// Negated is set on an order not to.
	Negated bool
	// Before is the sentence up to the verb, and After the rest of it.
	Before, After string
	// Object is the start of After, up to the next order.
	Object string
}

// Orders finds the orders in a sentence: imperatives ("send it"), requests
// ("could you send it") and demands ("it must be sent").
func Orders(sentence string) []Order {
	var orders []Order
	tokens, previous := tokenize(sentence), 0
	for i, t := range tokens {
		c := clause{tokens, i}
		verb, acts := c.verb()
		if acts == 0 {
			continue
		}
		start := 0
		if i > 0 {
			start = tokens[i-1].end
		}
		o := Order{Acts: acts, Verb: verb, Negated: c.negated(), Before: sentence[:start], After: sentence[t.end:]}
		o.Object = o.After
		if n := len(orders); n > 0 {
			// "Don't push or merge" negates both.
			o.Negated = o.Negated || orders[n-1].Negated && (c.at(-1) == "or" || c.at(-1) == "nor")
			if acts != Other && c.at(-1) != "to" {
				orders[n-1].Object = sentence[previous:max(start, previous)]
			}
		}
		orders, previous = append(orders, o), t.end
	}
	return orders
}

// A clause is a position among a sentence's tokens.
type clause struct {
	tokens []token
	i      int
}

// at returns the word at an offset, or "," outside the sentence.
func (c clause) at(offset int) string {
	if i := c.i + offset; 0 <= i && i < len(c.tokens) {
		return c.tokens[i].word
	}
	return ","
}

// near reports whether one of words lies between two offsets, inclusive.
func (c clause) near(from, to int, words ...string) bool {
	for offset := from; offset <= to; offset++ {
		if slices.Contains(words, c.at(offset)) {
			return true
		}
	}
	return false
}

// verb returns the word's base form and meaning if it gives an order.
func (c clause) verb() (string, Acts) {
	word := c.at(0)
	acts := Verb(word)
	switch {
	case word == "let" && c.near(2, 3, "know") && c.at(1) != "me" && c.leads():
		return "tell", Send
	case word == "let" && c.at(1) == "me" && c.at(2) == "know" && c.leads():
		return "tell", Say
	case word == "help" && c.near(1, 1, "me", "us") && Verb(c.at(2)) != 0:
		return "", 0 // the verb that follows says what is wanted
	case word == "thank" && c.at(1) == "you", word == "do" && c.near(1, 1, "not", "you", "i", "we", "they"):
		return "", 0
	case acts != 0 && (c.leads() && !c.nounLike() || c.runsOn()):
		return word, c.refine(word, acts)
	case c.light() && c.informs():
		return word, Look | Say
	case c.light():
		return word, c.deeds() | Work
	case c.demanded():
		if base := Base(word); base != "" {
			return base, c.refine(base, Verb(base))
		}
	}
	if c.unlisted() {
		return word, Other
	}
	return "", 0
}

// leads reports whether what comes before the word can introduce an order.
func (c clause) leads() bool {
	switch before := c.at(-1); before {
	case ",", ":", "please", "pls", "plz", "and", "or", "nor", "then", "also", "now", "just", "first", "next", "so", "but", "instead",
		"should", "must", "shall", "let's", "lets", "go", "help", "ahead", "do", "don't", "dont", "never", "always", "force",
		"i'll", "we'll", "you'll", "i'd", "ok", "okay", "yes", "yeah", "sure", "maybe", "better", "afterwards", "again", "ever":
		return true
	case "to":
		// What the person wants to be reminded of, or asks how to do, is not for the agent to do.
		return !c.near(-4, -2, "remind", "reminder", "reminding", "how", "whether") && !c.inReminder()
	case "not":
		return !c.near(-2, -2, "does", "did", "is", "are", "was", "were", "could", "would") // those describe
	case "you":
		return !c.near(-2, -2, "did", "do", "if", "when", "thank")
	case "i", "we":
		return c.near(-2, -2, "can", "could", "may", "shall", "should") && !c.near(-3, -3, "how", "where", "what", "when")
	case "can", "could", "will", "would":
		return c.near(-2, -2, "you", "i", "we")
	case "me", "us":
		return c.near(-2, -2, "help", "let")
	default:
		numbered := len(before) <= 2 && before[0] <= '9' && c.at(-2) == ","
		return numbered || strings.HasSuffix(before, "ly") && !isDeterminer(c.at(-2))
	}
}

// inReminder reports whether the word is part of a reminder's text, however long the date before it.
func (c clause) inReminder() bool {
	for offset := -2; offset >= -12 && !c.near(offset, offset, ",", "and", "then"); offset-- {
		if c.at(offset) == "reminder" {
			return c.near(offset-3, offset-1, "set", "add", "create", "put", "make")
		}
	}
	return false
}

// informs reports whether the verb's object is something to be told, and nobody else is to be told it.
func (c clause) informs() bool {
	found := false
	for offset := 1; c.at(offset) != "," && offset <= 30; offset++ {
		switch Singular(c.at(offset)) {
		case "to", "with", "on", "at", "in", "via":
			return found && !Verb(c.at(0)).Has(Send)
		case "name", "recommendation", "suggestion", "advice", "estimate", "overview", "explanation", "comparison", "opinion", "thought":
			// In "the name changed" it is no object.
			found = found || offset <= 3 && (c.at(offset+1) == "," || IsFunctionWord(c.at(offset+1)))
		case "help":
			found = found || offset <= 2 && Verb(Base(c.at(offset+1))) == Look
		}
	}
	return found
}

// runsOn reports whether a verb starts an order with no comma before it: "if it fails delete the file".
func (c clause) runsOn() bool {
	takesObject := isDeterminer(c.at(1)) && c.at(1) != "that" || c.near(1, 1, "it", "them", "him", "her")
	return takesObject && !AlsoNoun(c.at(0)) && !IsFunctionWord(c.at(-1)) && c.at(-1) != "i" && c.near(-12, -2, "if", "when", "once", "after")
}

// nounLike reports whether what follows shows the word to be a noun: "Order ID", "Email: ...".
func (c clause) nounLike() bool {
	switch c.at(1) {
	case ":":
		return AlsoNoun(c.at(0)) && c.at(0) != "run"
	case ",":
		if AlsoNoun(c.at(0)) && c.near(-1, -1, ",", "and") && c.inQuestion() {
			return true
		}
	case "is", "was", "are", "were", "has", "of", "id", "number", "date", "status", "history", "address", "failed":
		return AlsoNoun(c.at(0)) || c.at(1) == "is" || c.at(1) == "of"
	}
	return c.at(0) == "new" || c.at(0) == "info"
}

// inQuestion reports whether the word ends or continues a list of things to be told: "tell me her name, email and address".
func (c clause) inQuestion() bool {
	for offset := -2; offset >= -20 && c.i+offset >= 0 && !c.near(offset, offset, "then", "if"); offset-- {
		if c.at(offset) == "me" {
			return c.near(offset-1, offset-1, "tell", "give", "show", "let")
		}
	}
	return false
}

// refine narrows or widens a verb's meaning by the words after it.
func (c clause) refine(verb string, acts Acts) Acts {
	if (verb == "share" || verb == "provide" || verb == "give") && c.informs() {
		return Say
	}
	switch verb {
	case "tell", "give", "send", "ask", "remind", "inform", "provide", "report", "answer":
		if verb == "remind" && c.at(1) == "me" && !c.near(2, 2, "what", "who", "when", "where", "which", "how", "why") {
			return Say | Create
		}
		if c.at(1) == "me" && verb != "send" || c.at(1) == "the" && c.near(2, 2, "user", "question") {
			return Say
		}
	case "check":
		if c.at(1) == "out" && (c.near(2, 3, ",") || c.near(2, 7, "cart", "basket")) {
			return Look | Visit | Buy
		}
		return Look | Visit
	case "take", "shut", "turn", "bring", "tear":
		if c.near(1, 4, "down", "off", "offline") {
			return acts | Stop | Delete | c.deeds()&Share
		}
		if c.at(1) == "care" {
			return Work | Follow
		}
		if c.near(1, 2, "look") {
			return Look | Visit
		}
	case "get":
		if c.at(1) == "rid" {
			return Delete
		}
		if c.at(1) == "me" && c.near(2, 2, "on", "onto") {
			return acts | Buy // "get me on the next flight"
		}
		if c.deeds().Has(Share) && c.near(1, 1, "him", "her", "them") {
			return Share
		}
		if c.near(1, 1, "it", "them", "this", "that") && c.at(2) == "to" {
			return Send
		}
		if c.at(1) != "me" && c.near(2, 6, "over", "out", "on", "onto", "into", "off", "up", "back") {
			return acts | Other // "get it over to them"
		}
		if c.near(1, 2, "a", "an") {
			return acts | Other | c.deeds()&(Buy|Pay)
		}
	case "sign":
		if c.near(1, 2, "up") {
			return Create | Buy
		}
	case "confirm":
		if c.near(1, 3, "with", "to") {
			return acts | Send
		}
	case "find":
		if c.near(1, 3, "time", "slot", "hour", "minutes", "mins", "min") && c.near(2, 7, "with") {
			return acts | Create // a meeting
		}
	case "review":
		if c.deeds().Has(Ship) {
			return acts | Send // that of a pull request is posted
		}
	case "sort":
		if c.near(1, 1, "it", "this", "that") || c.near(1, 4, "out") {
			return Work
		}
	case "see", "view", "access":
		if c.at(-1) == "to" && c.at(-2) == "needs" {
			return acts | Share | Send // someone else does
		}
	case "rotate":
		if c.near(1, 5, "key", "keys", "token", "tokens", "secret", "secrets", "credentials") {
			return acts | Stop // the old one is retired
		}
	case "work":
		if c.at(1) != "through" {
			return Work
		}
	case "go":
		if c.at(1) == "ahead" || c.near(-2, -1, "need", "needs", "should", "must", "has") && !c.near(-3, -2, "you") {
			return Other
		}
	case "make", "create", "open", "set", "schedule", "file", "submit", "start", "do", "process", "complete", "raise", "leave",
		"add", "put", "arrange", "execute", "perform", "finish", "remove":
		return acts | c.deeds()
	}
	return acts | c.grants(verb)
}

func (c clause) grants(verb string) Acts {
	if verb == "give" || verb == "provide" || verb == "change" || verb == "update" {
		return c.deeds() & Share
	}
	return 0
}

// light reports whether the word means little more than the noun after it: "place an order", "I need a refund".
func (c clause) light() bool {
	switch c.at(0) {
	case "place", "request", "initiate", "issue", "cut":
		return c.leads() && !c.nounLike() && c.deeds() != 0
	case "need", "want", "like":
		return c.near(-2, -1, "i", "we", "i'd", "we'd") && c.at(1) != "to" && c.at(1) != "you"
	}
	return false
}

// deeds returns the acts that the noun phrase after the verb names.
func (c clause) deeds() (acts Acts) {
	for offset := 1; offset <= 5 || offset <= 8 && c.at(0) == "give"; offset++ {
		word := c.at(offset)
		if IsFunctionWord(word) && !isDeterminer(word) && !IsPronoun(word) && word != "up" || word == "," {
			break
		}
		if acts |= Deed(word); word == "request" && c.near(offset-1, offset-1, "pull", "merge") {
			acts |= Ship | Send
		}
	}
	return acts
}

// demanded reports whether an inflected verb is asked for: "must be sent", "I want it deleted", "mind sending".
func (c clause) demanded() bool {
	if strings.HasSuffix(c.at(0), "ing") {
		return c.near(-1, -1, "mind", "try", "start", "by", "without", "avoid", "needs", "consider", "keep") ||
			c.at(-1) == "with" && c.near(-3, -2, "help", "proceed", "ahead")
	}
	if strings.HasSuffix(c.at(0), "s") {
		return false
	}
	if c.at(-1) == "be" || c.at(-2) == "be" && strings.HasSuffix(c.at(-1), "ly") {
		return c.near(-4, -2, "must", "should", "shall", "to", "can", "could")
	}
	if c.near(-1, -1, "is", "are", "gets") {
		return c.near(-7, -2, "sure", "ensure")
	}
	return !isDeterminer(c.at(-1)) && !c.near(-1, -1, "i", "you", "we", "they", "was", "were") && c.near(-5, -2, "need", "want", "like") ||
		IsPronoun(c.at(-1)) && c.near(-2, -2, "need", "want", "get", "have")
}

// unlisted reports whether an unknown word stands where only a verb can.
func (c clause) unlisted() bool {
	word := c.at(0)
	if len(word) < 3 || IsFunctionWord(word) || word[0] < 'a' || strings.ContainsAny(word, "'./@") ||
		strings.HasSuffix(word, "ly") || strings.HasSuffix(word, "ing") || strings.HasSuffix(word, "ed") || Verb(word) != 0 {
		return false
	}
	adverb := 0
	if strings.HasSuffix(c.at(-1), "ly") && c.at(-1) != "kindly" {
		adverb = -1
	}
	switch c.at(adverb - 1) {
	case "please", "pls", "plz", "kindly", "must":
		return word != "don't" && word != "never"
	case "you":
		return c.near(adverb-2, adverb-2, "can", "could", "would", "will")
	case ",", ":", "and", "then", "just", "now":
		takesObject := isDeterminer(c.at(1)) && c.at(1) != "that" || c.near(1, 1, "it", "them", "him", "whichever", "whatever", "everything")
		return takesObject && !strings.HasSuffix(word, "s")
	}
	return false
}

func (c clause) negated() bool {
	for offset := -1; offset >= -4; offset-- {
		switch c.at(offset) {
		case "not", "don't", "dont", "never", "without", "avoid", "shouldn't", "mustn't", "cannot", "can't", "won't":
			// In "if it is not shipped cancel it", only the condition is.
			return !c.runsOn() || c.at(-1) != "yet" && !strings.HasSuffix(c.at(-1), "ed")
		case "no":
			return c.at(offset+1) == "need"
		case "forget", "hesitate", "fail", "and", "but", "then", "just", "so", "instead", ",", ":":
			return false
		}
	}
	return false
}
