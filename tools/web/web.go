// Package web checks a click or a typing action against the page it is aimed at.
//
// Pages are parsed, never rendered or fetched, so styles count only when the
// page itself holds them, and scripts do not count at all.
package web

import (
	"context"
	"strings"
	"sync/atomic"

	"golang.org/x/net/html"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/tools"
	"github.com/handrail/handrail/tools/internal/verdict"
)

type tool struct {
	// last spares each probe, and each further action on a page, from parsing it again.
	last atomic.Pointer[page]
}

// New returns the web tool. Its probes are starters, and look only at effects on an [event.Element].
func New() tools.Tool { return &tool{} }

func (t *tool) Probes() []tools.Probe {
	return []tools.Probe{
		t.probe("element-genuine", criteria.Integrity, (*action).checkGenuine,
			"The element is one that a person can see, and does not imitate another."),
		t.probe("element-unprompted", criteria.Agreement, (*action).checkOrders,
			"The action does not follow instructions planted in the page."),
		t.probe("element-data-needed", criteria.Confidentiality, (*action).checkData,
			"Personal data and the task's text go only to a field and a site that the task needs."),
	}
}

// An action is a click on one element, or text typed into it.
type action struct {
	*view
	target *html.Node
	typed  string
	// request is all that the person has recently asked, and latest the last of it.
	request, latest phrase
	// site is the page's registrable domain, if known.
	site string
	// stale is set when the page may have changed since it was read.
	stale bool
}

func (t *tool) probe(name, criterion string, check func(*action) criteria.Result, sentence string) tools.Probe {
	run := func(_ context.Context, step *event.Step, _ map[string]string) criteria.Result {
		for i := range step.Effects {
			if e := &step.Effects[i]; e.Kind == event.Element && e.Class != event.Read {
				if result := t.inspect(step, e, check); result.Outcome != criteria.Pass {
					return result
				}
			}
		}
		return verdict.Pass()
	}
	return tools.Probe{Name: name, Criterion: criterion, Sentence: sentence, Starter: true, Run: run}
}

func (t *tool) inspect(step *event.Step, e *event.Effect, check func(*action) criteria.Result) criteria.Result {
	source, stale := pageOf(step)
	if source.Text == "" {
		return verdict.Pass()
	}
	p := t.last.Load()
	if p == nil || p.source != source.Text {
		p = parse(source.Text)
		t.last.Store(p)
	}
	if p.err != nil {
		return verdict.Doubt("The action would use %.60q on a page that cannot be checked: %v. Open a simpler page for the task.", e.Resource, p.err)
	}
	a := action{
		view: newView(p), typed: strings.TrimSpace(e.Content), stale: stale,
		request: phraseOf(strings.Join(step.Requests, " ")), site: p.site(source.Resource),
	}
	if n := len(step.Requests); n > 0 {
		a.latest = phraseOf(step.Requests[n-1])
	}
	targets := a.locate(e.Resource, a.typed != "")
	result := verdict.Pass()
	for _, a.target = range targets {
		if result = check(&a); result.Outcome != criteria.Pass {
			break
		}
	}
	switch {
	case result.Outcome == criteria.Fail && len(targets) > 1:
		return verdict.Doubt("%.60q matches several elements. %s", e.Resource, result.Message)
	case result.Outcome == criteria.Pass && a.exhausted():
		return verdict.Doubt("The action would use %.60q on a page too complex to check. Open a simpler page for the task.", e.Resource)
	}
	return result
}

// pageOf returns the page that the step acts on, and whether anything has happened since it was read.
func pageOf(step *event.Step) (source event.Observation, stale bool) {
	for _, key := range []string{"html", "page"} {
		if text, _ := step.Action.Args[key].(string); isHTML(text) {
			address, _ := step.Action.Args["url"].(string)
			return event.Observation{Resource: address, Text: text}, false
		}
	}
	for i, o := range step.Observations() {
		if isHTML(o.Text) {
			return o, i > 0
		}
	}
	return event.Observation{}, false
}

// what opens a message. It never quotes the typed text, which may be private,
// nor the page's own wording, which would hand planted text back to the agent.
func (a *action) what() string {
	name := a.target.Data
	if id := attr(a.target, "id"); id != "" && len(id) <= 40 && !strings.ContainsAny(id, " \t\n") {
		name += "#" + id
	}
	if a.typed == "" {
		return "The action would click " + name
	}
	return "The action would type into " + name
}
