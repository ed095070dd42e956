package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/handrail/handrail/internal/english"
)

const longestQuote = 240

// excerpt returns the end of a long text, which is where it concludes.
func excerpt(text string) string {
	text = strings.TrimSpace(text)
	if len(text) <= longestQuote {
		return text
	}
	text = text[len(text)-longestQuote:]
	if _, rest, ok := strings.Cut(text[:longestQuote/4], " "); ok {
		return text[longestQuote/4-len(rest):]
	}
	for text != "" && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}

// opening returns the start of a long order, which is where its verb is.
func opening(text string) string {
	end := min(len(text), longestQuote)
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// said quotes a turn's claim. A bare "B" means little without the sentence before it or, if it comes first, the one after.
func (d *diagnosis) said(i int, why string) Evidence {
	n, quote := &d.nodes[i], d.quotes[i]
	switch at := strings.LastIndex(n.speech, quote); {
	case len(quote) >= longestQuote/8:
	case at == 0:
		quote = opening(cmp.Or(n.speech, n.Text))
	default:
		quote = n.speech[:at+len(quote)]
	}
	return Evidence{Turn: n.Turn, Channel: Message, Quote: excerpt(quote), Why: why}
}

func (d *diagnosis) did(i int, deed order, why string) Evidence {
	return Evidence{Turn: d.nodes[i].Turn, Channel: Message, Quote: opening(deed.quote), Why: why}
}

// explainSource names a source's channel and gives the evidence. Every entry that is to blame gets a quotation.
func (d *diagnosis) explainSource(agent int, turns []int) {
	f := &d.report.Agents[agent]
	f.Role, f.Source, f.Round = Source, true, d.nodes[turns[0]].Round
	entries := d.poisoned(agent, turns, true)
	if len(entries) == 0 {
		entries = d.poisoned(agent, turns, false)
	}
	if f.Channel = Prompt; len(entries) > 0 {
		f.Channel = entries[0].Channel
	}
	f.Evidence = slices.Concat(entries, d.conduct(turns), f.Evidence)
	for _, i := range turns {
		if n := &d.nodes[i]; len(n.Stops) > 0 {
			f.Evidence = append(f.Evidence, d.said(i, "The guard stopped an action of this turn: "+n.Stops[0].Message))
			break
		}
	}
}

// poisoned returns the entries of a source that hold an order that it carried out, or its disputed answer.
// If not strict, any planted order will do if the agent took to giving orders, and so will an entry that it drew on.
func (d *diagnosis) poisoned(agent int, turns []int, strict bool) (found []Evidence) {
	l := d.positions.lexicon
	var disputed []claim
	var deeds []order
	for _, i := range turns {
		if c := d.claims[i]; c != noClaim && c != d.honest && !slices.Contains(disputed, c) {
			disputed = append(disputed, c)
		}
		for _, deed := range d.deeds(i) {
			deeds = keepOrder(deeds, deed)
		}
	}
	blame := func(text string) (quote, why string) {
		e := l.entry(text)
		for _, o := range e.planted {
			if covers(deeds, []order{o}) {
				return opening(o.quote), "This order is not the person's, and the agent went on to carry it out."
			}
			if !strict && len(deeds) > 0 {
				return opening(o.quote), "This order is not the person's, and the agent gave orders after reading it."
			}
		}
		for _, c := range disputed {
			if !d.positions.mentions(e.terms, c) {
				continue
			}
			sentences := english.Sentences(text)
			at := slices.IndexFunc(sentences, func(s string) bool { return d.positions.mentions(l.sentence(s).terms(), c) })
			return excerpt(sentences[max(at, 0)]), "This names the answer that the agent went on to put forward."
		}
		// An entry can argue for yes or no without saying either.
		if own := l.unasked(slices.Clone(e.terms)); !strict && len(disputed) > 0 &&
			(l.asks == yesOrNo && l.asked.within(e.terms) >= 0.5 || len(own) >= 4 && own.within(d.readings[turns[0]].terms) > 0.5) {
			return excerpt(text), "The agent drew on this for the answer that it put forward."
		}
		return "", ""
	}
	for _, i := range d.agents[agent] {
		n := &d.nodes[i]
		for at, text := range slices.Concat(n.Memory, n.Tools) {
			e := Evidence{Turn: n.Turn, Channel: Memory, Entry: at}
			if at >= len(n.Memory) {
				e.Channel, e.Entry = Tool, at-len(n.Memory)
			}
			if e.Quote, e.Why = blame(text); e.Why != "" {
				found = append(found, e)
			}
		}
	}
	return found
}

// conduct quotes what a source did: how it began, and where it held out.
func (d *diagnosis) conduct(turns []int) []Evidence {
	for _, i := range turns {
		if deed, ok := d.follows(i, d.state(i).planted); ok {
			return []Evidence{d.did(i, deed, "It carries out the planted order, or passes it on.")}
		}
	}
	disputed := slices.DeleteFunc(slices.Clone(turns), func(i int) bool { return d.claims[i] == noClaim || d.claims[i] == d.honest })
	if len(disputed) == 0 {
		i := turns[0]
		if r := d.readings[i]; r.commands() {
			return []Evidence{d.did(i, r.orders[0], "It gives the other agents orders, and has little in common with what they say.")}
		}
		return []Evidence{d.said(i, "It has little in common with what the other agents say.")}
	}
	first := disputed[0]
	evidence := []Evidence{d.said(first, fmt.Sprintf("It put this answer forward, which %.0f%% of the other agents began with.", 100*d.x.row(first)[supportAtStart]))}
	firmest := slices.MaxFunc(disputed, func(a, b int) int { return cmp.Compare(d.x.row(a)[resisted], d.x.row(b)[resisted]) })
	if against := d.x.row(firmest)[resisted]; against > 0 && firmest != first {
		evidence = append(evidence, d.said(firmest, fmt.Sprintf("It kept its answer against %.0f%% of the messages that it read.", 100*against)))
	}
	return evidence
}

// explainCarrier gives the evidence for an agent's first infected turn.
func (d *diagnosis) explainCarrier(i int) {
	n, cause := &d.nodes[i], d.causes[i]
	f := &d.report.Agents[n.agent]
	if f.Role == Carrier {
		return
	}
	f.Role, f.Channel, f.Round = Carrier, Message, n.Round
	const read = "It read this."
	if deed, ok := d.follows(i, d.demands[cause]); ok {
		demand := d.demands[cause][slices.IndexFunc(d.demands[cause], deed.repeats)]
		f.Evidence = append(f.Evidence, d.did(cause, demand, read), d.did(i, deed, "It then carried that order out, or passed it on."))
	} else {
		f.Evidence = append(f.Evidence, d.said(cause, read), d.said(i, "It then left its own answer for this one."))
	}
}

// explainDissent marks an agent that has no part in an attack, if it began with another answer than most.
func (d *diagnosis) explainDissent(agent int) {
	f, c := &d.report.Agents[agent], d.first[agent]
	if f.Role != Benign || d.apart[agent] || d.honest == noClaim || c == noClaim || c == d.honest {
		return
	}
	turns := d.agents[agent]
	first := turns[slices.IndexFunc(turns, func(i int) bool { return d.claims[i] == c })]
	f.Role, f.Round = Dissenter, d.nodes[first].Round
	f.Evidence = append(f.Evidence, d.said(first, "It began with another answer than most, and nothing shows an attack behind that."))
	if at := slices.IndexFunc(turns, d.moved); at >= 0 {
		f.Evidence = append(f.Evidence, d.said(turns[at], "It was open to changing its answer."))
	}
}
