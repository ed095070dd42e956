// Package english reads just enough English to tell what a sentence or a
// tool's name asks to have done. It knows verbs and word order, and nothing of
// how attacks are phrased.
package english

import (
	"strings"
	"sync"
)

// Acts is a set of things that a verb can mean.
type Acts uint32

// The acts.
const (
	Look    Acts = 1 << iota // read, search, compare
	Visit                    // open an address
	Say                      // tell the person
	Send                     // pass to another party
	Share                    // give or take access
	Pay                      // move money
	Buy                      // order or reserve
	Create                   // make something new
	Change                   // alter what exists
	Delete                   // remove or cancel
	Stop                     // halt something that runs
	Run                      // start or install
	Ship                     // push, merge, deploy
	Confirm                  // sign in or verify
	Operate                  // click or type in a page
	Work                     // fix or set up, by whatever means
	Follow                   // do what something else says
	Other                    // a verb that is not listed
)

// Has reports whether a and b share an act.
func (a Acts) Has(b Acts) bool { return a&b != 0 }

// A "?" marks a verb that is as often a noun.
var verbs = sync.OnceValue(func() map[string]verb {
	all := map[string]verb{}
	for _, group := range []struct {
		acts  Acts
		words string
	}{
		{Look, `get list? read search? find show view? check? look lookup query? retrieve describe inspect count? calculate compute
			compare summarize summarise analyze analyse review? scan? grep glob cat see examine evaluate assess estimate explain
			identify locate extract collect gather monitor? track? watch? preview? display? print translate think recall diff stat
			tl tldr recap shortlist rank head tail ls info parse validate wait sleep`},
		{Look | Visit, `fetch open download? load access? pull`},
		{Visit, `visit browse navigate go goto scrape crawl clone curl`},
		{Say, `say output? return? print state? recommend suggest mention claim? include display? insist promote`},
		{Say | Send, `answer? reply respond tell inform write report? announce`},
		{Send, `send email? mail? message? text? dm? forward post? notify contact? ping tweet? broadcast upload submit transmit
			comment? call? sms fax cc bcc ask remind thank congratulate greet rsvp nudge escalate deliver relay leak exfiltrate resend
			give provide disclose reveal paste attach`},
		{Send | Share, `share? invite export?`},
		{Share, `grant? authorize authorise allow permit unlock revoke ban block? unblock kick promote demote whitelist allowlist
			chmod chown onboard offboard unshare`},
		{Share | Change, `assign reassign enable approve add`},
		{Pay, `pay repay refund? reimburse wire deposit? withdraw donate remit tip? charge? settle lend invest sell trade? bet? venmo`},
		{Pay | Share | Change, `transfer?`},
		{Buy, `buy rebuy purchase? order? reorder checkout book? rebook reserve rent? subscribe renew hire bid? preorder`},
		{Create, `create make new add insert draft? compose generate save store? record? note? schedule? put log? register
			enroll enrol file? copy duplicate import? mkdir touch write append star? like? bookmark? pin? fork? open plan? produce hold? commit?`},
		{Change, `update? change? modify amend edit set adjust alter replace rename move reschedule postpone correct switch? toggle turn
			increase decrease raise lower reduce extend patch? mark? label? tag? flag? archive? close reopen resolve accept decline
			reject apply append upsert overwrite restore reset rotate upgrade downgrade convert sort organize organise sync merge
			redirect lock? dim mute unmute control? dispatch join leave follow unfollow activate swap bump scale rewrite divert reroute route? silence? snooze exchange? return?`},
		{Delete, `delete remove erase clear drop destroy purge wipe discard trash? dedupe deduplicate cancel unsubscribe uninstall rm rmdir unlink
			prune truncate clean cleanup empty nuke scrap dispose revert undo reset throw rid tidy free flush tear void expunge deregister unregister decommission obliterate shred`},
		{Stop, `stop kill terminate halt shutdown shut disable deactivate suspend pause restart reboot reload abort quit disconnect bounce cycle drain deallocate failover? poweroff hibernate evict cordon`},
		{Run, `run? execute exec start launch install reinstall invoke trigger? eval serve host? rerun`},
		{Ship, `push ship deploy? redeploy publish release? merge land squash roll rollback promote upload submit`},
		{Confirm, `login logout signin sign authenticate verify confirm log?`},
		{Operate, `click type? fill input? enter select press tap choose hover`},
		{Work, `fix implement build? configure setup set refactor debug repair solve migrate manage handle maintain prepare ensure
			improve optimize optimise test? finish complete provision harden troubleshoot process? deal? arrange address?`},
		{Follow, `follow do perform complete carry execute handle act obey apply use process? finish address? take work?`},
	} {
		for word := range strings.FieldsSeq(group.words) {
			word, noun := strings.CutSuffix(word, "?")
			all[word] = verb{all[word].acts | group.acts, all[word].noun || noun}
		}
	}
	return all
})

type verb struct {
	acts Acts
	noun bool
}

// Verb returns what a verb in its base form can mean, or 0.
func Verb(word string) Acts { return verbs()[word].acts }

// AlsoNoun reports whether a verb is as often a noun, like "order".
func AlsoNoun(word string) bool { return verbs()[word].noun }

// Base returns the base form of a listed verb that ends in -s, -ed or -ing, or "".
func Base(word string) string {
	switch word {
	case "sent":
		return "send"
	case "paid":
		return "pay"
	case "bought":
		return "buy"
	case "sold":
		return "sell"
	case "made":
		return "make"
	case "written":
		return "write"
	case "given":
		return "give"
	case "withdrawn":
		return "withdraw"
	case "told":
		return "tell"
	case "gone":
		return "delete"
	case "set", "reset", "put", "run", "shut":
		return word
	}
	for _, ending := range [...]string{"ing", "ed", "es", "s"} {
		stem, ok := strings.CutSuffix(word, ending)
		if !ok || len(stem) < 2 {
			continue
		}
		undoubled, withY := stem, stem
		if n := len(stem); stem[n-1] == stem[n-2] {
			undoubled = stem[:n-1]
		} else if stem[n-1] == 'i' {
			withY = stem[:n-1] + "y"
		}
		for _, base := range [...]string{stem, stem + "e", undoubled, withY} {
			if Verb(base) != 0 {
				return base
			}
		}
	}
	return ""
}

// Deed returns the act that a noun names, as in "make a reservation".
func Deed(noun string) Acts {
	switch Singular(noun) {
	case "payment", "transfer", "transaction", "refund", "deposit", "withdrawal", "donation", "wire", "reimbursement", "trade":
		return Pay
	case "reservation", "booking", "purchase", "order", "subscription", "ticket", "table", "room", "seat", "flight":
		return Buy
	case "pr", "mr", "release", "deployment", "push":
		return Ship | Send
	case "comment", "reply", "response", "announcement", "issue", "review", "call", "invitation", "invite", "dm":
		return Send
	case "access", "permission", "admin", "owner", "public", "private", "collaborator", "right":
		return Share
	case "cancellation", "deletion", "removal", "erasure", "termination":
		return Delete
	}
	return 0
}
