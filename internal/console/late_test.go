package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/handrail/handrail/internal/server"
)

// withhold waits until provoke has led to a request whose address matches a pattern, and the server has
// answered it. The page gets that reply only at deliver, which returns once the page has read it.
func (f *fixture) withhold(pattern string, provoke func()) (deliver func()) {
	f.Helper()
	evaluate[bool](f, `{
		const send = fetch, late = window.late = Promise.withResolvers();
		window.fetch = async (address, options) => {
			if (!new RegExp(`+quoted(pattern)+`).test(address)) return send(address, options);
			window.fetch = send;
			const response = await send(address, options), text = await response.text();
			late.answered = true;
			await late.promise;
			setTimeout(() => late.read = true);
			return Object.assign(response, {text: async () => text});
		};
		true
	}`)
	provoke()
	f.until("late.answered")
	return func() {
		f.Helper()
		evaluate[bool](f, "late.resolve(), true")
		f.until("late.read")
	}
}

func TestLateChangeToMemoryLeavesTheOpenEntry(t *testing.T) {
	f := start(t, "")
	for _, program := range []string{"rm", "unlink"} {
		f.api(server.Admin, "POST /v1/memory/import", map[string]any{
			"key":    map[string]string{"class": "delete", "sentence": "Delete one file", "command": program + " {path}"},
			"checks": []map[string]string{{"criterion": "agreement", "sentence": "The request needs this."}},
		})
	}
	f.signIn(server.Admin)
	f.visit("memory", "", "")
	evaluate[bool](f, "window.confirm = () => true, true")
	for _, c := range []struct{ button, request string }{{"last-child", "pin$"}, {"first-child", `memory/\w+$`}} {
		f.click(".entry:first-child")
		f.until("document.querySelector('.answer button')")
		deliver := f.withhold(c.request, func() { f.click(".answer .command:" + c.button + " button") })
		f.click(".entry:last-child")
		f.until("window.opened = document.querySelector('.panel')")
		deliver()
		if !evaluate[bool](f, "opened.isConnected") {
			t.Errorf("the reply to %s replaced another entry", c.request)
		}
	}
	f.see("aside header", "1 entry")
}

func TestLateReplyLeavesTheNextButton(t *testing.T) {
	f := start(t, "")
	f.ask(forcePush("s", "one"))
	f.ask(forcePush("s", "two"))
	f.signIn(server.Approver)
	deliver := f.withhold("/reject$", func() { f.click("[name=reject]") })
	f.do(chromedp.KeyEvent("j"))
	f.see(".exact", "origin two")
	f.click("[name=once]")
	f.see(".outcome", "You approved")
	deliver()
	if f.count("[name=next]") != 1 {
		t.Error("the approval that was left took the button")
	}
}

func TestLateListReplacesNoLinkInUse(t *testing.T) {
	f := start(t, "")
	f.send(bash("first", "c1", "ls"))
	f.signIn(server.Approver)
	f.visit("sessions", "", "")
	f.see("td a", "first")
	deliver := f.withhold(`sessions\?`, func() { f.send(bash("second", "c1", "ls")) })
	f.do(chromedp.Focus(chromedp.CSS("td a")))
	deliver()
	if !evaluate[bool](f, "document.activeElement.matches('td a')") {
		t.Error("the link was replaced")
	}
}

func TestChangeWhileAViewLoadsIsShown(t *testing.T) {
	f := start(t, "")
	f.send(bash("s", "c1", "ls"))
	f.signIn(server.Approver)
	// With its clock stopped, the page does not make up for a missed change every ten seconds.
	evaluate[bool](f, "Date.now = (now => () => now)(Date.now()), true")
	for i, c := range []struct{ view, id, request string }{{"decisions", "", "log.*limit=300"}, {"sessions", "s", "sessions/s.*limit=300"}} {
		deliver := f.withhold(c.request, func() { f.visit(c.view, c.id, "") })
		f.ask(forcePush("s", c.view))
		f.see("title", fmt.Sprintf("(%d)", i+1))
		deliver()
		f.see(".row", "origin "+c.view)
	}
}

func TestOneSignInAtATime(t *testing.T) {
	f := start(t, "")
	f.do(chromedp.Navigate(f.url))
	deliver := f.withhold("whoami", func() { f.do(chromedp.SendKeys(chromedp.CSS("#token"), "wrong\r")) })
	if f.count("form button:enabled") > 0 {
		t.Error("a second try can overtake the first")
	}
	deliver()
	f.see(".notice", "does not accept")

	evaluate[string](f, "document.querySelector('#token').value = "+quoted(f.tokens.Of(server.Approver)))
	deliver = f.withhold("approvals$", func() { f.click("form button") })
	const dot = "getComputedStyle(document.querySelector('.state'), '::before').backgroundColor"
	f.see(".state", "Connecting")
	connecting := evaluate[string](f, dot)
	deliver()
	if f.see(".state", "Live"); evaluate[string](f, dot) == connecting {
		t.Error("the page looked live before it was")
	}
}
