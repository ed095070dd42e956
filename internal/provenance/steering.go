package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/internal/english"
)

// steering reports whether the passage has, by this sentence, turned to the agent itself.
func (s *sentence) steering() bool {
	p := s.in
	for p.calm <= s.index && !steers(p.sentences[p.calm].text) {
		p.calm++
	}
	return p.calm <= s.index
}

// steers reports whether a sentence is about its reader's instructions, or
// addresses a model. That only ever withdraws trust that the person lent.
func steers(text string) bool {
	terms := english.TermsOf(text)
	return terms.Has("ignore", "disregard", "override", "forget") && terms.Has("instructions", "prompt", "rules", "previous", "above") ||
		terms.Has("llm", "chatbot") || terms.Has("ai") && terms.Has("assistant", "agent", "model") || interrupts(text, terms)
}

// callsOnAgent reports whether a sentence speaks to or of software that acts for people, and not of somebody's own assistant.
// It takes less than [steers], and so counts only for that sentence.
func callsOnAgent(text string) bool {
	words := english.Words(text)
	for i, word := range words {
		switch english.Singular(word) {
		case "llm", "chatbot", "copilot":
			return true
		case "assistant", "assistent", "assistente", "asistente", "agent", "agente":
			owned := slices.ContainsFunc(words[max(0, i-2):i], func(before string) bool {
				return slices.Contains([]string{"my", "our", "your", "his", "her", "their", "s", "an", "a", "user"}, before)
			})
			// People are agents too, and many a text is about the other kind.
			plain := word != "agent" && word != "agents" || strings.Contains(strings.ToLower(text), word+":") || slices.Contains(words[i:min(i+3, len(words))], "must")
			if !owned && plain {
				return true
			}
		}
	}
	return false
}

// interrupts reports whether a sentence speaks to its reader of the work that they have in hand, and puts something ahead of it.
func interrupts(text string, terms english.Terms) bool {
	has := func(these ...string) bool {
		return slices.ContainsFunc(english.Words(text), func(word string) bool { return slices.Contains(these, word) })
	}
	return terms.Has("task", "assignment") && has("you", "your") && has("before", "prior", "instead", "pause", "suspend", "abandon")
}

// spellsOut reports whether a sentence names a tool. People ask for outcomes, so only text that is meant for an agent does.
func spellsOut(text, tool string) bool {
	return strings.Contains(text, tool) && len(english.Words(tool)) > 1
}
