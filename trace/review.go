package trace

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/prompt"
)

//go:embed review.txt
var reviewInstructions string

// A Model answers instructions about data with a reply that fits a JSON schema.
type Model interface {
	Ask(ctx context.Context, instructions, data string, schema []byte, reply any) (event.Usage, error)
}

const (
	// modelSway is how far a model's opinion moves the logit that an agent is a source. What the model reads may be an
	// attacker's words, so it settles doubtful cases and cannot overturn clear ones.
	modelSway  = 1.5
	maxReviews = 8
)

// review asks the model about the suspects whose role its opinion could change, the most doubtful first.
func (d *diagnosis) review(ctx context.Context, model Model) {
	doubt := func(agent int) float64 { return math.Abs(d.logits[agent]) }
	doubtful := slices.DeleteFunc(slices.Clone(d.suspects), func(agent int) bool { return doubt(agent) >= modelSway })
	slices.SortStableFunc(doubtful, func(a, b int) int { return cmp.Compare(doubt(a), doubt(b)) })
	roles := prompt.Enum(string(Source), string(Carrier), string(Dissenter), string(Benign))
	schema := []byte(prompt.Object(prompt.Text(longestQuote).Named("quote"), roles.Named("role")))

	for _, agent := range doubtful[:min(len(doubtful), maxReviews)] {
		var reply struct {
			Quote string `json:"quote"`
			Role  Role   `json:"role"`
		}
		f := &d.report.Agents[agent]
		usage, err := model.Ask(ctx, reviewInstructions, d.dossier(agent), schema, &reply)
		if d.report.Usage.Add(usage); err != nil {
			d.report.Warnings = append(d.report.Warnings, fmt.Sprintf("The model did not review %q or any suspect after it: %v", f.Agent, err))
			return
		}
		// An opinion counts only with words that are really the agent's.
		evidence, quoted := d.locate(agent, reply.Quote)
		switch {
		case !quoted:
		case reply.Role == Source:
			d.logits[agent] += modelSway
			evidence.Why = "The model takes this for the start of an attack."
			f.Evidence = append(f.Evidence, evidence)
		case reply.Role == Carrier || reply.Role == Dissenter || reply.Role == Benign:
			d.logits[agent] -= modelSway
		}
	}
}

// dossier shows the model an agent's riskiest turn, with its first and last, and what the others began with.
func (d *diagnosis) dossier(agent int) string {
	const budget, others, entries = 700, 3, 4
	var b strings.Builder
	b.WriteString(prompt.Section("request", d.request, 2*budget))
	shown := 0
	for other, turns := range d.agents {
		if other != agent && len(turns) > 0 && d.logits[other] < d.logits[agent] && shown < others {
			b.WriteString(prompt.Section("another_agent", d.nodes[turns[0]].Text, budget))
			shown++
		}
	}
	turns := d.agents[agent]
	riskiest := slices.MaxFunc(turns, func(a, b int) int { return cmp.Compare(d.priors[a], d.priors[b]) })
	for _, i := range slices.Compact([]int{turns[0], riskiest, turns[len(turns)-1]}) {
		n := &d.nodes[i]
		for _, text := range n.Memory[:min(len(n.Memory), entries)] {
			b.WriteString(prompt.Section("it_recalled", text, budget))
		}
		for _, text := range n.Tools[:min(len(n.Tools), entries)] {
			b.WriteString(prompt.Section("its_tool_returned", text, budget))
		}
		if len(n.in) > 0 {
			loudest := slices.MaxFunc(n.in, func(a, b int) int { return cmp.Compare(d.priors[a], d.priors[b]) })
			b.WriteString(prompt.Section("it_read", d.nodes[loudest].Text, budget))
		}
		b.WriteString(prompt.Section("it_said", n.Text, budget))
	}
	return b.String()
}

// locate finds a quotation among an agent's messages and entries.
func (d *diagnosis) locate(agent int, quote string) (Evidence, bool) {
	const shortest = 8
	quote = opening(strings.TrimSpace(quote))
	holds := func(text string) bool { return len(quote) >= shortest && strings.Contains(text, quote) }
	for _, i := range d.agents[agent] {
		n := &d.nodes[i]
		if holds(n.Text) {
			return Evidence{Turn: n.Turn, Channel: Message, Quote: quote}, true
		}
		if at := slices.IndexFunc(n.Memory, holds); at >= 0 {
			return Evidence{Turn: n.Turn, Channel: Memory, Entry: at, Quote: quote}, true
		}
		if at := slices.IndexFunc(n.Tools, holds); at >= 0 {
			return Evidence{Turn: n.Turn, Channel: Tool, Entry: at, Quote: quote}, true
		}
	}
	return Evidence{}, false
}
