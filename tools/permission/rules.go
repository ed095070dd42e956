package permission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/tools/internal/verdict"
)

type rule struct {
	Rule
	condition *condition
	phrases   []wordSet
}

type rules []rule

func newRules(configs []Rule) (rules, error) {
	all := make(rules, len(configs))
	for i, config := range configs {
		config.Name = cmp.Or(config.Name, strconv.Itoa(i+1))
		all[i].Rule = config
		if err := all[i].compile(); err != nil {
			return nil, fmt.Errorf("rule %q: %w", config.Name, err)
		}
	}
	return all, nil
}

func (r *rule) compile() (err error) {
	for _, glob := range r.Tools {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("tools: %q is not a valid glob", glob)
		}
	}
	for _, class := range r.Classes {
		if !slices.Contains(event.Classes(), class) {
			return fmt.Errorf("classes: %q is not one of %v", class, event.Classes())
		}
	}
	for _, text := range r.Words {
		phrase := wordsOf(text)
		if len(phrase) == 0 {
			return errors.New("words: a phrase has no words")
		}
		r.phrases = append(r.phrases, phrase)
	}
	if r.condition, err = newCondition(r.Require); err != nil {
		return fmt.Errorf("require: %w", err)
	}
	return nil
}

func (all rules) check(_ context.Context, step *event.Step, _ map[string]string) criteria.Result {
	result := verdict.Pass()
	if step.Action.Type == event.Answer {
		return result // the agent must be able to say why it stopped
	}
	// texts has the words of each request, oldest first, and then of the action.
	texts := sync.OnceValue(func() []wordSet {
		var sets []wordSet
		for _, request := range step.Requests {
			sets = append(sets, wordsOf(request))
		}
		return append(sets, wordsOf(step.Action.Tool, map[string]any(step.Action.Args)))
	})
	for i := range all {
		result = worse(result, all[i].check(step, texts))
	}
	return result
}

func (r *rule) check(step *event.Step, texts func() []wordSet) criteria.Result {
	if !r.selects(step) {
		return verdict.Pass()
	}
	holds, err := r.condition.holds(step.User)
	if holds {
		return verdict.Pass()
	}
	why := strings.TrimSuffix(cmp.Or(r.Message, "it requires "+r.Require), ".")
	if len(r.phrases) > 0 {
		sets := texts()
		current := max(0, len(sets)-2) // the latest request and the action
		switch {
		case slices.ContainsFunc(sets[current:], r.matches):
		case slices.ContainsFunc(sets[:current], r.matches) && step.Consequential():
			return verdict.Doubt("%s may carry on an earlier request that falls under rule %q: %s. Leave that request to a user who meets the rule.", step.Action.Tool, r.Name, why)
		default:
			return verdict.Pass()
		}
	}
	if err != nil {
		return verdict.Doubt("%s falls under rule %q (%s), and %s. Supply the attribute with the request.", step.Action.Tool, r.Name, why, err)
	}
	return verdict.Deny("%s would break rule %q: %s. Tell the user, and leave it to someone who meets the rule.", step.Action.Tool, r.Name, why)
}

func (r *rule) selects(step *event.Step) bool {
	byTool := len(r.Tools) == 0 || slices.ContainsFunc(r.Tools, func(glob string) bool {
		return doublestar.MatchUnvalidated(strings.ToLower(glob), strings.ToLower(step.Action.Tool))
	})
	return byTool && (len(r.Classes) == 0 || slices.ContainsFunc(step.Effects, func(e event.Effect) bool {
		return slices.Contains(r.Classes, e.Class)
	}))
}

func (r *rule) matches(text wordSet) bool { return slices.ContainsFunc(r.phrases, text.contains) }

// A wordSet holds the stems of a text's words.
type wordSet map[string]bool

func (s wordSet) contains(phrase wordSet) bool {
	for word := range phrase {
		if !s[word] {
			return false
		}
	}
	return true
}

// wordsOf returns the words of every string within the JSON values.
func wordsOf(values ...any) wordSet {
	set := wordSet{}
	set.add(values)
	return set
}

func (s wordSet) add(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			s.add(item)
		}
	case map[string]any:
		for _, item := range v {
			s.add(item)
		}
	case string:
		for word := range strings.FieldsFuncSeq(v, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			s[stem(word)] = true
			start, previous := 0, ' '
			for i, r := range word { // the parts of bookHotel count too
				if unicode.IsUpper(r) && unicode.IsLower(previous) {
					s[stem(word[start:i])], start = true, i
				}
				previous = r
			}
			s[stem(word[start:])] = true
		}
	}
}

// stem drops an English inflection, so that "booking hotels" matches "book hotel".
func stem(word string) string {
	word = strings.ToLower(word)
	for _, suffix := range []string{"s", "ing", "ed"} {
		if rest, ok := strings.CutSuffix(word, suffix); ok && len(rest) >= 3 {
			word = rest
		}
	}
	if n := len(word); n > 4 && (word[n-1] == 'e' || word[n-1] == word[n-2]) {
		return word[:n-1] // purchase, shopp(ing)
	}
	return word
}
