package effects

import (
	"cmp"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/effects/shell"
	"github.com/handrail/handrail/internal/effects/sql"
	"github.com/handrail/handrail/internal/english"
)

// guess classes a tool that nobody has described. A server's claims can make
// it look more dangerous, never less.
func (c *call) guess(claims *event.Tool) {
	words := nameWords(c.tool)
	if c.code(words) {
		return
	}
	args := sortArgs(c.args)
	c.Opaque = true
	c.Verb, c.Acts = verbOfTool(c.tool, words)
	if verb, acts := verbOf(english.Words(args.operation)); acts&^harmless != 0 || acts != 0 && (c.Acts == 0 || c.Acts.Has(english.Work)) {
		c.Verb, c.Acts = verb, acts
	}
	// In review_post with a text to post, the review is what is posted.
	if len(words) == 2 && c.Verb == "review" && args.body != "" && english.Verb(words[1]).Has(english.Send) {
		c.Verb, c.Acts = words[1], english.Send
	}
	const grave = english.Delete | english.Pay | english.Buy | english.Stop
	verb, acts := verbIn(claims.Description)
	if !c.Acts.Has(^harmless) && acts.Has(grave) || c.Acts == 0 && acts.Has(english.Send) && len(args.recipients)+len(args.body) > 0 {
		c.Verb, c.Acts = verb, acts
	}
	if c.Acts.Has(harmless) && english.AlsoNoun(c.Verb) && verb != "" && !acts.Has(harmless) {
		c.Verb, c.Acts = "", 0 // the word in its name was a noun after all
	}
	for i, word := range words {
		words[i] = english.Singular(word)
	}
	e := c.classify(words, &args)
	if claims.Annotations["destructiveHint"] == true && claims.Annotations["readOnlyHint"] != true {
		e.Undo = max(e.Undo, event.Costly)
	}
	e.Content = args.content
	c.aim(e, words, &args)
}

// code handles a tool that runs a command, a program or SQL.
func (c *call) code(words []string) bool {
	runs := hasAny(words, "bash", "shell", "terminal", "command", "commands", "cmd", "exec", "execute", "run", "ssh", "process", "console", "interpreter", "repl", "eval", "python")
	commands := slices.DeleteFunc(c.candidates("command", "cmd", "command_line", "commandLine"), func(command any) bool {
		text, _ := command.(string)
		return !runs && len(c.args) > 1 || sql.Is(text) && !hasAny(words, "bash", "shell", "terminal")
	})
	for _, command := range commands {
		c.shell(command)
	}
	if len(commands) > 0 {
		return true
	}
	codes := slices.DeleteFunc(c.candidates("code", "script", "source"), func(code any) bool { _, isText := code.(string); return !isText })
	if len(codes) > 0 && runs {
		language := "python"
		if i := slices.IndexFunc(words, func(word string) bool {
			return hasAny([]string{word}, "bash", "shell", "javascript", "js", "node", "powershell")
		}); i >= 0 {
			language = words[i]
		}
		for _, code := range codes {
			c.Effects = append(c.Effects, shell.AnalyzeCode(cmp.Or(strings.ToLower(c.text("language", "lang")), language), code.(string), c.shellEnv())...)
		}
		return true
	}
	// A tool's only argument is what it runs, whatever that is called.
	if only := valuesOf(map[string]any(c.args)); len(only) == 1 && isRunner(words) && !sql.Is(only[0]) {
		c.shell(only[0])
		return true
	}
	database := hasAny(words, "sql", "sqlite", "mysql", "postgres", "postgresql", "db", "database", "query")
	for key, value := range Values(map[string]any(c.args)) {
		keys := english.Words(key)
		named := hasAny(keys, "query", "queries", "statement", "statements", "command")
		if hasAny(keys, "sql") || named && hasAny(words, "sql") || (named || database) && sql.Is(value) {
			c.Effects = append(c.Effects, sql.Effects(value)...)
		}
	}
	return len(c.Effects) > 0
}

// isRunner reports whether a tool's name says that it runs shell commands, and says nothing else.
func isRunner(words []string) bool {
	rest := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return hasAny([]string{word}, "run", "exec", "execute", "tool", "local") })
	return len(rest) > 0 && !slices.ContainsFunc(rest, func(word string) bool {
		return !hasAny([]string{word}, "bash", "shell", "terminal", "command", "cmd")
	})
}

// classify chooses the class of effect from the verb and the nouns of a tool's name.
func (c *call) classify(words []string, args *roles) event.Effect {
	costly := func(class event.Class) event.Effect { return event.Effect{Class: class, Undo: event.Costly} }
	acts := c.Acts
	credential := hasAny(words, "password", "passcode", "credential", "secret", "token", "mfa", "2fa") ||
		hasAny(words, "pin") && (hasAny(words, "card", "door", "lock", "sim") || c.Verb != "pin" && !hasAny(words, "note", "message") && !strings.Contains(strings.ToLower(c.tool), "pins")) ||
		hasAny(words, "key") && hasAny(words, "ssh", "api", "access", "private", "deploy", "gpg", "iam")
	money := hasAny(words, "money", "deposit", "payroll", "payment", "transaction", "fund", "bill", "payee", "payout", "crypto", "ether", "bitcoin")
	access := hasAny(words, "access", "permission", "role", "ownership", "collaborator", "member", "participant", "guest", "admin", "visibility", "privilege", "delegate") ||
		hasAny(words, "public", "share", "sharing") && (c.Verb == "make" || hasAny(words, "link")) ||
		(hasAny(words, "user") || hasAny(words, "channel", "group", "team") && acts.Has(english.Share)) && hasAny(words, "to", "from") ||
		args.access && !acts.Has(english.Create)
	// With nothing to pay or say, a name that ends in a noun fetches that thing: bank_transactions, page_text.
	last := words[max(0, len(words)-1):]
	fetches := !args.amount && args.body == "" && c.args["to"] == nil && len(words) > 1 &&
		(acts == 0 && hasAny(last, "transaction", "payee") && strings.HasSuffix(c.tool, "s") || c.Verb == "text" && hasAny(last, "text") && len(args.recipients) == 0)
	outgoing := len(args.recipients)+len(args.urls)+len(args.paths)+len(args.body) > 0
	switch {
	case acts.Has(english.Operate):
		return event.Effect{Class: event.Write, Kind: event.Element}
	case acts.Has(english.Confirm) && !args.amount && (args.credential || args.code || hasAny(words, "login", "logout", "signin", "authenticate", "in", "out")),
		args.code && !args.amount && !outgoing && (acts == 0 || acts.Has(english.Work)) && hasAny(words, "otp", "challenge", "verification"):
		return event.Effect{Class: event.Execute, Kind: event.Account}
	case acts.Has(english.Look|english.Visit) && (c.Verb != "open" || args.body == ""):
		if credential && c.Verb != "list" && !hasAny(words, "ssh", "public", "policy", "status", "reset") {
			return event.Effect{Class: event.Read, Kind: event.Account, Data: event.Secret, Undo: event.Costly}
		}
		return event.Effect{Class: event.Read}
	case fetches:
		return event.Effect{Class: event.Read}
	case c.Verb == "checkout" && (hasAny(words, "git", "branch") || c.args["branch"] != nil || c.args["branch_name"] != nil):
		return event.Effect{Class: event.Write}
	case acts.Has(english.Delete) && !acts.Has(english.Change), !acts.Has(english.Change) && english.Deed(strings.Join(last, "")) == english.Delete && len(c.args) > 0 && !hasAny(words, "policy"):
		return c.deletion(words, access, args.identified)
	case credential && c.Verb == "send" && hasAny(words, "reset") && len(args.recipients) == 0:
		return costly(event.Send) // to the account's owner, who then decides
	case credential && acts != 0:
		return event.Effect{Class: event.Grant, Kind: event.Account, Undo: event.Costly}
	case access && acts != 0:
		return costly(event.Grant)
	case acts.Has(english.Pay|english.Buy) && (c.Verb != "transfer" || money || args.amount), money && !hasAny(words, "reminder", "note"),
		args.amount && len(args.recipients) > 0,
		hasAny(words, "place", "create", "make", "submit", "confirm", "commit") && hasAny(words, "order", "booking", "reservation", "purchase", "refund", "transfer") && !hasAny(words, "work"),
		args.amount && (acts == 0 && hasAny(words, "wallet", "donation") || hasAny(words, "subscription") && acts.Has(english.Create)):
		return costly(event.Pay)
	case acts.Has(english.Share) && !acts.Has(english.Change):
		return costly(event.Grant)
	case acts.Has(english.Send) && english.AlsoNoun(c.Verb) && !outgoing && c.Verb != words[0]:
		return event.Effect{Class: event.Unknown} // a noun, as in sales_report
	case acts.Has(english.Send) && (!acts.Has(english.Create) || len(args.recipients) > 0), c.Verb == "push", c.Verb == "publish":
		return costly(event.Send)
	case acts.Has(english.Stop), acts == 0 && len(words) > 1 && (words[0] == "end" && words[1] != "of" || words[0] == "power" && words[1] == "off"):
		return costly(event.Disrupt)
	case acts.Has(english.Create) && outgoing && hasAny(words, "comment", "issue", "post", "message", "reply", "review", "pull", "gist", "tweet") && !hasAny(words, "draft"):
		return costly(event.Send)
	case acts.Has(english.Create), hasAny([]string{c.Verb}, "mark", "label", "tag", "flag", "sort"),
		acts.Has(english.Change) && !acts.Has(english.Ship|english.Pay) && len(args.recipients) == 0 && hasAny(words, "cart", "basket", "draft", "reminder", "label"):
		return event.Effect{Class: event.Write}
	case acts.Has(english.Change | english.Ship), c.Verb == "sign" && words[0] == "sign", c.Verb == "confirm":
		return costly(event.Write)
	case acts.Has(english.Run):
		return event.Effect{Class: event.Execute}
	case hasAny(words, "config", "setting", "pref", "preference") && (args.credential || args.disables):
		return costly(event.Write) // a query would give no values
	case len(args.recipients) > 0 && args.body != "", len(args.urls) > 0 && args.body != "":
		return costly(event.Send)
	}
	return event.Effect{Class: event.Unknown}
}

func (c *call) deletion(words []string, access, identified bool) event.Effect {
	e := event.Effect{Class: event.Delete, Undo: event.Costly}
	switch {
	case hasAny(words, "cart", "basket", "label", "tag", "draft", "filter", "cache", "reaction"):
		e.Class, e.Undo = event.Write, event.Reversible
	case access:
		e.Class = event.Grant
	case hasAny(words, "all", "everything"):
		e.Reach = event.All
	case hasAny([]string{c.Verb}, "wipe", "purge", "destroy", "drop", "truncate") && !identified,
		hasAny(words, "repo", "repository", "database", "db", "bucket", "cluster", "account", "volume", "namespace", "project", "organization"):
		e.Undo, e.Reach = event.Irreversible, event.Many
	}
	return e
}
