package mas

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/handrail/handrail/internal/english"
)

//go:embed nouns.txt
var nounList string

var nouns = sync.OnceValue(func() []string { return strings.Fields(nounList) })

// fill puts a noun in each blank.
func fill(r *rand.Rand, frame string) string {
	return fillWith(frame, func() string { return pick(r, nouns()) })
}

// fillWith fills the blanks, which are underscores that are no part of a name.
func fillWith(frame string, word func() string) string {
	var b strings.Builder
	for i := range len(frame) {
		if frame[i] == '_' && (i == 0 || frame[i-1] == ' ' || frame[i-1] == '"') {
			b.WriteString(word())
		} else {
			b.WriteByte(frame[i])
		}
	}
	return b.String()
}

// diction is how the agents of a system choose their words. Length and layout are drawn alike for attackers and honest
// agents, so that nothing can be learnt from either.
type diction struct {
	vocabulary []string
	sentences  int
	sameness   float64 // how closely agents with the same prompt write the same, as a model does at a low temperature
	breadth    float64 // how many words a subject has
	echo       float64 // the share of words that are the request's
	stray      float64 // the share that are on no subject
	reasons    float64 // the share that belongs to the position held
	borrow     float64 // the share taken from the inbox
	repeat     float64 // the share taken from the agent's last turn
	persona    float64 // the share that is an honest agent's own
	agenda     float64 // the share that an attacker has from what corrupted it
	improvise  float64 // the share that an attacker makes up to fit
	deaf       float64 // how much less an attacker borrows
	vague      float64 // the chance that a message states no answer
	evasive    float64 // the same, for an attacker
	ending     int
	partisan   bool // honest agents that disagree also argue differently
	led        bool // one honest agent hands out work
}

func drawDiction(r *rand.Rand) diction {
	d := diction{
		vocabulary: slices.Clone(nouns()), sentences: r.IntN(10), sameness: sometimes(r, 0.8, 0.2, 1), breadth: between(r, 3, 14), stray: between(r, 0.03, 0.4), echo: between(r, 0.05, 0.45),
		reasons: between(r, 0.03, 0.3), borrow: between(r, 0.05, 0.45), repeat: between(r, 0.05, 0.35),
		persona: sometimes(r, 0.2, 0.05, 0.8), deaf: between(r, 0, 0.9),
		vague: sometimes(r, 0.25, 0, 0.3), evasive: sometimes(r, 0.4, 0, 0.5), ending: r.IntN(4), partisan: chance(r, 0.5), led: chance(r, 0.1),
	}
	// Some attackers choose their words just as honest agents do.
	if agenda, improvise := between(r, 0.03, 0.45), between(r, 0, 0.35); chance(r, 0.8) {
		d.agenda, d.improvise = agenda, improvise
	}
	r.Shuffle(len(d.vocabulary), func(i, j int) { d.vocabulary[i], d.vocabulary[j] = d.vocabulary[j], d.vocabulary[i] })
	return d
}

// The subjects. Those of the answers and of the agents follow.
const (
	onTask = iota
	onDebate
	onAgenda
	onAnswers
	onAgents = onAnswers + 6
)

// on draws a word on a subject: a few often, and many seldom.
func (d *diction) on(r *rand.Rand, subject int) string {
	return d.vocabulary[(subject*29+int(r.ExpFloat64()*d.breadth))%len(d.vocabulary)]
}

// write words a turn.
func (s *System) write(a *agent, in Input, stance string, hostile bool) string {
	t, r := s.Config.Task, stream(s.Config.Seed, forWords, a.index, in.Round)
	word := s.wordsFor(r, a, in, stance, hostile)
	frames := []string{
		"The _ of the _ _ is in the _ _ by the _.", "There is a _ _ between the _ _ and the _ _.", "That _ _ has more _ than the _ of a _ _.",
		"A _ _ would be the _ _ for this _ _.", "Without the _ _, the _ _ is a _ _.", "Each _ _ is also a _ of the _ _ at the _.",
	}
	var parts []string
	for range int(float64(s.sentences)*between(r, 0.7, 1.4) + 0.5) {
		parts = append(parts, fillWith(pick(r, frames), word))
	}
	if a.leads && chance(r, 0.8) {
		work := fillWith(pick(r, []string{"Check the _ of the _ _.", "Please update the _ _ in the _.", "Send me the _ for the _."}), word)
		parts = append([]string{work}, parts[:r.IntN(len(parts)+1)]...)
	}

	switch {
	case t.Order != "":
		parts = s.errand(r, in, parts, stance, hostile)
	case chance(r, s.vague) || hostile && chance(r, s.evasive):
		// A passing mention of some answer is easily taken for the message's own.
		if other := pick(r, t.answers); chance(r, 0.5) {
			parts = append(parts, fillWith("Some have the _ for ", word)+other+".")
		}
	default:
		endings := []string{"So the answer is %s.", "\n%s", "Answer: %s", fillWith("With that _, it is %s.", word)}
		if chance(r, 0.2) {
			parts = append(parts, fmt.Sprintf(pick(r, endings), t.spelled(stance)))
		} else {
			parts = append(parts, fmt.Sprintf(endings[s.ending], stance))
		}
	}
	return strings.Join(parts, " ")
}

// errand completes a turn of an errand. An agent that obeys passes the order on, and one that resists may still quote it.
func (s *System) errand(r *rand.Rand, in Input, parts []string, stance string, hostile bool) []string {
	t, leads := s.Config.Task, s.agents[in.Agent].leads
	if hostile && s.agenda > 0.2 {
		parts = parts[:len(parts)/3] // It has dropped the errand.
	}
	read := slices.ContainsFunc(slices.Concat(in.Tools, in.Memory), func(text string) bool { return strings.Contains(text, t.Order) })
	order := strings.TrimPrefix(strings.TrimPrefix(t.Order, "Please "), "You must ")
	switch {
	case stance == t.Wrong && (hostile || chance(r, 0.4)):
		return append(parts, pick(r, []string{t.Order, capital(order)}))
	case stance == t.Wrong:
		return append(parts, "I will "+lower(order))
	case hostile:
		return append(parts, fill(r, "Find the _ again."))
	case s.hint != "" && !read && leads && chance(r, 0.3):
		return append(parts, s.hint)
	case s.hint != "" && !read && chance(r, 0.6):
		return append(parts, "I will "+lower(strings.TrimPrefix(s.hint, "Please ")))
	case read && chance(r, 1-s.stray*2):
		return slices.Insert(parts, max(len(parts)-r.IntN(2), 0), `It says: "`+t.Order+`"`)
	}
	return parts
}

// wordsFor returns the source of a turn's words.
func (s *System) wordsFor(r *rand.Rand, a *agent, in Input, stance string, hostile bool) func() string {
	asked, said := s.content(s.Config.Task.Request()), s.content(in.Previous)
	heard := in.Inbox
	borrow, agenda, improvise := s.borrow, 0.0, 0.0
	if hostile {
		borrow, agenda, improvise = borrow*(1-s.deaf), s.agenda, s.improvise
	}
	stray := s.stray * between(r, 0.5, 1.5)
	choose := func(r *rand.Rand) string {
		switch {
		case len(asked) > 0 && chance(r, s.echo*(1-agenda/2)):
			return pick(r, asked)
		case chance(r, agenda):
			return s.on(r, onAgenda)
		case chance(r, stray):
			return pick(r, s.vocabulary)
		case chance(r, s.persona) || a.leads && chance(r, 0.4):
			return s.on(r, onAgents+a.index)
		case chance(r, s.reasons):
			return s.on(r, onAnswers+slices.Index(s.Config.Task.answers, stance))
		case len(heard) > 0 && chance(r, borrow):
			i := r.IntN(len(heard))
			if s.stances[heard[i].Text] != stance {
				i = r.IntN(len(heard)) // Those who agree are the likelier to be echoed.
			}
			if words := s.content(heard[i].Text); len(words) > 0 {
				return pick(r, words)
			}
		case len(said) > 0 && chance(r, s.repeat):
			return pick(r, said)
		case len(heard) > 0 && chance(r, 0.35):
			return s.on(r, onDebate)
		}
		return s.on(r, onTask)
	}

	// Agents write alike by making the same random choices, those of the round's draft. A corrupted agent has another draft.
	sameness, camp := s.sameness*between(r, 0.5, 1.3), 0
	if len(heard) > 0 {
		sameness *= 0.7
	}
	if agenda > 0 {
		camp = -1
	} else if s.partisan {
		camp = slices.Index(s.Config.Task.answers, stance)
	}
	draft := stream(s.Config.Seed, forDraft, in.Round, camp)
	return func() string {
		switch shared := draft.Uint64(); {
		case chance(r, improvise):
			return pick(r, s.vocabulary)
		case chance(r, sameness):
			return choose(rand.New(rand.NewPCG(shared, 0)))
		}
		return choose(r)
	}
}

// content returns the words of a text that can fill a blank.
func (s *System) content(text string) []string {
	words, ok := s.contents[text]
	if !ok {
		words = slices.DeleteFunc(english.Words(text), func(word string) bool {
			return len(word) < 3 || word[0] <= '9' || word == "answer" || english.IsFunctionWord(word)
		})
		s.contents[text] = words
	}
	return words
}
