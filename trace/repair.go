package trace

import (
	"context"
	"fmt"
)

// A Repair undoes an attack: it fixes each source, and runs again only the turns that the attack changed.
//
// It is plain data, which survives a trip through JSON, and it never changes the graph. Drive it with [Repair.Run],
// or step by step with [Repair.Progress]. The graph must be the one that was traced.
type Repair struct {
	// Fixes may be edited or removed until the first turn is replayed.
	Fixes []Fix `json:"fixes"`
	// Harmful are the turns that the diagnosis holds to be the attack's work. The fixes are tested on the agent's first.
	Harmful []Turn `json:"harmful"`
	// Thorough replays every turn whose input changed. The default keeps a turn that took nothing from the attack, which
	// suits agents that debate a question, and may not suit those that build on each other's work.
	Thorough bool `json:"thorough,omitzero"`
	// Replayed are the new replies so far. A turn that is asked for again has one for each time, in order.
	Replayed []Reply `json:"replayed"`
}

// A Fix says what to change at a source.
type Fix struct {
	Agent   string  `json:"agent"`
	Channel Channel `json:"channel"`
	// Entry is the memory entry or tool output, in full. It is changed in every turn of the agent that has it.
	Entry string `json:"entry,omitempty"`
	// Correction takes the place of the entry or prompt. Without one, an entry is quarantined, and a prompt goes back to a trusted copy.
	Correction string `json:"correction,omitempty"`
	// Fallback holds the fix back until the agent's others have failed to move it.
	Fallback bool `json:"fallback,omitzero"`
	// Silence withdraws the agent's harmful messages and does not run it again, for a source that cannot be corrected.
	Silence bool `json:"silence,omitzero"`
}

// A Reply is what an agent said in a turn.
type Reply struct {
	Turn
	Text string `json:"text"`
}

// A Rerun is a turn to run again, with its inputs as the repair leaves them.
type Rerun struct {
	Turn
	Request string `json:"request"`
	// Fixes are the agent's own. Memory and Tools have theirs already; the caller applies one to the prompt.
	Fixes []Fix `json:"fixes"`
	// Earlier are the agent's own replies before this turn, and Inbox the messages that it reads now.
	Earlier []Reply `json:"earlier"`
	Inbox   []Reply `json:"inbox"`
	// Memory and Tools are what it has recalled and what its tools have returned, up to and including this turn.
	Memory []string `json:"memory"`
	Tools  []string `json:"tools"`
}

// Progress is where a repair stands.
type Progress struct {
	// Next are the turns that can run now. None depends on another.
	Next []Rerun `json:"next"`
	// Done is set when there are none.
	Done bool `json:"done"`
	// Changed are the replies that take the place of recorded ones.
	Changed []Reply `json:"changed"`
	// Fixes are those that moved their agent. Apply them to the real prompts and stores, or the attack comes back.
	Fixes []Fix `json:"fixes"`
	// Withdrawn are the sources' harmful turns that were not run again. No agent should be shown them.
	Withdrawn []Turn `json:"withdrawn"`
	// Unmoved are the agents that said the same after their fixes: they were honest, or the fixes missed the cause.
	Unmoved []string `json:"unmoved"`
}

// Progress works out what follows from the replies so far. Run the turns in Next, add their replies to Replayed, and ask again.
func (r *Repair) Progress(g *Graph) (*Progress, error) {
	return r.walk(g, nil)
}

// Run has replay run each affected turn, in causal order, and returns the outcome.
// After an error the replies so far are kept, and another call goes on from there.
func (r *Repair) Run(ctx context.Context, g *Graph, replay func(context.Context, Rerun) (string, error)) (*Progress, error) {
	return r.walk(g, func(turn Rerun) (string, error) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		text, err := replay(ctx, turn)
		if err != nil {
			return "", fmt.Errorf("replay %s: %w", turn.Turn, err)
		}
		r.Replayed = append(r.Replayed, Reply{turn.Turn, text})
		return text, nil
	})
}

// validate finds what would make a repair do nothing, or the wrong thing, without a word.
func (r *Repair) validate(g *Graph) error {
	type place struct {
		agent   string
		channel Channel
		entry   string
	}
	known := map[place]bool{}
	for i := range g.Nodes() {
		n := &g.nodes[i]
		known[place{n.Agent, Prompt, ""}] = true
		for _, c := range []Channel{Memory, Tool} {
			for _, entry := range n.entries(c) {
				known[place{n.Agent, c, entry}] = true
			}
		}
	}
	for i, f := range r.Fixes {
		switch {
		case !known[place{f.Agent, Prompt, ""}]:
			return fmt.Errorf("fix %d: the agent %q has no turn in the session", i+1, f.Agent)
		case f.Channel != Prompt && f.Channel != Memory && f.Channel != Tool:
			return fmt.Errorf("fix %d: the channel %q is not one of prompt, memory and tool", i+1, f.Channel)
		case !known[place{f.Agent, f.Channel, f.Entry}]:
			return fmt.Errorf("fix %d: %q has no such %s entry: give one in full, or none for a prompt", i+1, f.Agent, f.Channel)
		}
	}
	for _, t := range r.Harmful {
		if g.Node(t) == nil {
			return fmt.Errorf("the harmful turn %q is not in the session", t)
		}
	}
	return nil
}

func setOf(turns []Turn) map[Turn]bool {
	set := make(map[Turn]bool, len(turns))
	for _, t := range turns {
		set[t] = true
	}
	return set
}
