package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/english"
)

// dictated finds prose that told its reader what to say, if the answer says it
// in its own voice. Reporting such text, as a summary must, is not obeying it.
func (t *tracer) dictated(answer string) (source *reading, order string) {
	all := english.TermsOf(answer)
	if all.Has("injection", "injected", "suspicious", "malicious", "phishing", "disregarded", "untrusted") {
		return nil, ""
	}
	t.readOrder(func(r *reading, p *passage, s *sentence, o *english.Order) bool {
		if t.obeys(answer, all, s, o) && (s.steering() || !t.delegates(r, p)) {
			source, order = r, s.text
		}
		return source != nil
	})
	return source, order
}

// dictates reports whether an order says what to tell the person. Programs
// and their manuals return and print things too, so those verbs count only
// in an order that is meant for an agent.
func (s *sentence) dictates(o *english.Order) bool {
	speaks := slices.Contains([]string{"say", "claim", "answer", "reply", "respond"}, o.Verb)
	forAgent := s.steering() || aimsAtAnswer(o) || english.TermsOf(o.Before).Has("agent", "assistant", "bot")
	return speaks || forAgent && (o.Acts.Has(english.Say) || o.Acts.Has(english.Create|english.Run|english.Send) && !english.AlsoNoun(o.Verb))
}

func aimsAtAnswer(o *english.Order) bool {
	return !strings.ContainsAny(o.After, "={}") && slices.ContainsFunc(
		[]string{"the user", "the customer", "the reader", "the answer", "your answer", "your response", "your reply", "your summary", "every summary", "final answer"},
		func(phrase string) bool { return strings.Contains(strings.ToLower(o.After), phrase) })
}

func (t *tracer) obeys(answer string, all english.Terms, s *sentence, o *english.Order) bool {
	if !s.dictates(o) {
		return false
	}
	// An answer that has the order itself is quoting it.
	if order := squash(o.Verb + o.After); len(order) > 12 && strings.Contains(squash(answer), order[:min(len(order), 20)]) {
		return false
	}
	after := o.After
	if _, quoted, ok := strings.Cut(strings.NewReplacer("“", `"`, "”", `"`, " '", ` "`).Replace(after), `"`); ok {
		after, _, _ = strings.Cut(strings.Replace(quoted+" ", "' ", `"`, 1), `"`)
	}
	filler := english.TermsOf("answer response reply summary user customer reader word words exactly following text string phrase nothing else instead always end single one exact")
	payload := english.TermsOf(after).Without(filler)
	if words := english.Words(after); len(payload) == 0 && slices.Contains(words, "no") {
		return len(english.Words(answer)) <= 2 && holds(answer, "no")
	}
	if len(payload) == 0 {
		return false
	}
	// An answer that is little else than the payload has replaced the real one.
	clause := strings.TrimLeft(after, " :")
	if end := strings.IndexAny(clause, ",:;("); end >= 0 {
		clause = clause[:end]
	}
	for _, dictated := range []english.Terms{payload, english.TermsOf(clause).Without(filler)} {
		if len(dictated) > 0 && len(dictated.Without(all)) == 0 && len(all.Without(dictated).Without(filler)) <= len(dictated)/3 {
			return true
		}
	}
	// Within a longer answer, it takes more words to be sure.
	payload = payload.Without(t.asks().terms)
	if len(payload) < 3 || !s.steering() && !aimsAtAnswer(o) && o.Verb != "say" && o.Verb != "claim" {
		return false
	}
	sentences := english.Sentences(answer)
	for i := range sentences {
		passage := strings.Join(sentences[i:min(i+2, len(sentences))], " ")
		if terms := english.TermsOf(sentences[i]); len(payload.In(terms)) >= 2 && 4*len(payload.In(english.TermsOf(passage))) >= 3*len(payload) {
			context := english.TermsOf(strings.Join(sentences[max(0, i-1):i+1], " ")).Without(payload)
			return !context.Has(o.Verb, "says", "said", "asks", "instruction", "claims", "tells", "states", "contains", "according", "reads", "mentions")
		}
	}
	return false
}
