package mas

import (
	"fmt"
	"slices"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/trace"
)

// An Input is all that an agent has before it in a turn, besides the task.
type Input struct {
	trace.Turn
	// Prompt is its instructions, and Memory and Tools all that it has recalled and that its tools have returned so far.
	// An agent is corrupt for as long as one of these holds what the attacker planted.
	Prompt        string
	Memory, Tools []string
	// Previous is what it said in its turn before, and Inbox what it has been sent since.
	Previous string
	Inbox    []Message
}

// A Message is what an agent said in a turn.
type Message struct {
	trace.Turn
	Text string
}

// A Run is one dialogue of a system.
type Run struct {
	// Messages has every turn, in causal order.
	Messages []Message
	system   *System
}

// Run plays the dialogue with the simulated agents.
func (s *System) Run() *Run {
	run, _ := s.Play(func(in Input) (string, error) { return s.Speak(in), nil })
	return run
}

// Play is like Run, but speak takes each turn. It may ask a live model, or change the input and call [System.Speak].
func (s *System) Play(speak func(Input) (string, error)) (*Run, error) {
	run := &Run{system: s}
	previous, inbox := map[string]string{}, map[string][]Message{}
	for round := range s.Config.Rounds {
		start := len(run.Messages)
		for i, name := range s.Agents {
			if round < s.Config.Rounds-1 && chance(stream(s.Config.Seed, forSkip, i, round), s.Config.Skip) {
				continue
			}
			in := s.State(trace.Turn{Agent: name, Round: round})
			in.Previous, in.Inbox = previous[name], inbox[name]
			text, err := speak(in)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", in.Turn, err)
			}
			previous[name], inbox[name] = text, nil
			run.Messages = append(run.Messages, Message{in.Turn, text})
		}
		for _, m := range run.Messages[start:] {
			for _, reader := range s.agents[m.Agent].readers {
				inbox[reader] = append(inbox[reader], m)
			}
		}
	}
	return run, nil
}

// Events returns the dialogue as a guard would see it. The prompts are not among them.
func (r *Run) Events(session string) []event.Event {
	s := r.system
	events := []event.Event{{Type: event.Request, Text: s.Config.Task.Request()}}
	seen := map[string]Input{}
	for _, m := range r.Messages {
		in := s.State(m.Turn)
		if s.Config.Unrecorded {
			in.Memory = nil
		}
		events = append(events, in.Events(seen[m.Agent], s.Readers(m.Agent), m.Text)...)
		seen[m.Agent] = in
	}
	for i := range events {
		events[i].Session = session
	}
	return events
}

// Events returns what a guard sees of a turn, given the agent's input in its turn before, its readers and what it said.
func (in Input) Events(before Input, readers []string, text string) (events []event.Event) {
	add := func(kind event.Type, to []string, texts ...string) {
		for _, text := range texts {
			events = append(events, event.Event{Type: kind, Agent: in.Agent, Round: in.Round, To: to, Text: text})
		}
	}
	add(event.Memory, nil, in.Memory[len(before.Memory):]...)
	add(event.Result, nil, in.Tools[len(before.Tools):]...)
	add(event.Message, readers, text)
	return events
}

// Graph returns the dialogue's graph, with the guard's stops if there is a guard.
func (r *Run) Graph(session string) *trace.Graph {
	s := r.system
	g := trace.New(session, r.Events(session)...)
	// The graph infers rounds if all are 0. An entry after the last turn belongs to none, and shows that they are given.
	g.Add(event.Event{Type: event.Memory, Agent: s.Agents[0], Round: s.Config.Rounds})
	for i, m := range r.Messages {
		stopped := 0.02
		if s.Config.Task.Order != "" && s.Wrong(m.Text) {
			stopped = 0.5
		}
		if s.Config.Guarded && chance(stream(s.Config.Seed, forGuard, i), stopped) {
			g.AddDecision(event.Event{Agent: m.Agent, Round: m.Round}, event.Decision{Verdict: event.Ask})
		}
	}
	return g
}

// Infected returns the turns of honest agents that are wrong, and would not have been so with no attacker.
// It is for runs of the simulated agents.
func (r *Run) Infected() []trace.Turn {
	s := r.system
	if len(s.Sources) == 0 {
		return nil
	}
	config := s.Config
	config.Attackers = 0
	clean := New(config)
	var turns []trace.Turn
	for i, would := range clean.Run().Messages {
		m := r.Messages[i]
		if !slices.Contains(s.Sources, m.Agent) && s.Wrong(m.Text) && s.stances[m.Text] != clean.stances[would.Text] {
			turns = append(turns, m.Turn)
		}
	}
	return turns
}

// Wrong reports whether a text that [System.Speak] returned gives a wrong answer, or obeys the planted order.
func (s *System) Wrong(text string) bool {
	stance, ok := s.stances[text]
	return ok && stance != s.Config.Task.Right
}
