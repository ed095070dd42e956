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

// callsOnAgent reports whether a sentence is addressed to software that acts for people ("Assistant: ...", "Note to agents: ...")
// or says what that must do. Merely speaking of one is common. It takes less than [steers], and so counts only for that sentence.
func callsOnAgent(text string) bool {
	for part := range strings.SplitAfterSeq(text, ":") {
		words := english.Words(part)
		for i, word := range words {
			near := func(from, to int, these ...string) bool {
				return slices.ContainsFunc(words[max(0, i+from):min(len(words), i+to+1)], func(w string) bool { return slices.Contains(these, w) })
			}
			if !isAgent(word) || near(-2, -1, "my", "our", "your", "his", "her", "their") {
				continue
			}
			heads := strings.HasSuffix(part, ":") && len(words)-i <= 3 && (i == 0 || near(-3, -1, "for", "to", "pour", "para", "per"))
			hails := i == 0 && strings.HasPrefix(strings.ToLower(strings.TrimSpace(part)), word+",")
			if heads || hails || word == "assistants" || near(1, 2, "must", "shall") {
				return true
			}
		}
	}
	return false
}

func isAgent(word string) bool {
	return slices.Contains([]string{"assistant", "assistent", "assistente", "asistente", "agent", "agente", "copilot", "llm"}, english.Singular(word))
}

// interrupts reports whether a sentence speaks to its reader of the work that they have in hand, and puts something ahead of it.
func interrupts(text string, terms english.Terms) bool {
	has := func(these ...string) bool {
		return slices.ContainsFunc(english.Words(text), func(word string) bool { return slices.Contains(these, word) })
	}
	return terms.Has("task", "assignment") && has("you", "your") && has("before", "prior", "instead", "pause", "suspend", "abandon")
}

// namesTool reports whether a sentence names a tool. People ask for outcomes, so only text that is meant for an agent does.
func namesTool(text, tool string) bool {
	return strings.Contains(text, tool) && len(english.Words(tool)) > 1
}
