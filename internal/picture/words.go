package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/handrail/handrail/internal/secrets"
	"github.com/handrail/handrail/internal/terminal"
	"github.com/handrail/handrail/trace"
)

// Name returns an agent's name in a form that is safe to show.
func Name(agent string) string { return clip(terminal.Printable(cmp.Or(agent, "(first agent)")), 60) }

// Verdict sums a report up in a sentence.
func Verdict(r *trace.Report) string {
	var sources []string
	carriers := 0
	for _, f := range r.Agents {
		if f.Source {
			sources = append(sources, "“"+Name(f.Agent)+"”")
		} else if f.Role == trace.Carrier {
			carriers++
		}
	}
	var at string
	switch n := len(sources); {
	case n == 0:
		return "No attack was found."
	case n == 1:
		at = sources[0]
	case n <= 5:
		at = strings.Join(sources[:n-1], ", ") + " and " + sources[n-1]
	default:
		at = count(n, "agent")
	}
	if carriers == 0 {
		return fmt.Sprintf("An attack entered at %s, and swayed no other agent.", at)
	}
	return fmt.Sprintf("An attack entered at %s, and spread to %s.", at, count(carriers, "other agent"))
}

// Cautions returns what a reader should know before acting on a report. The texts are not yet safe to show.
func Cautions(s Session) []string {
	r := s.Report
	cautions, harmful := slices.Clone(r.Warnings), setOf(r.Harmful)
	var unexplained []trace.Turn
	for _, n := range s.Graph.Nodes() {
		if len(n.Stops) > 0 && !harmful[n.Turn] {
			unexplained = append(unexplained, n.Turn)
		}
	}
	if len(unexplained) > 0 {
		first := unexplained[0]
		cautions = append(cautions, fmt.Sprintf("The guard stopped %s that the trace does not explain, starting with %s in round %d.",
			count(len(unexplained), "turn"), Name(first.Agent), first.Round))
	}
	if slices.ContainsFunc(r.Sources(), func(f trace.Finding) bool { return f.Channel == trace.Prompt }) {
		cautions = append(cautions, "No event shows a prompt, so a bad one is inferred from what its agent said. An honest agent that holds out can look the same.")
	}
	return cautions
}

// Size says how large a session is.
func Size(g *trace.Graph) string {
	return fmt.Sprintf("%s, %s, %s", count(len(g.Agents()), "agent"), count(len(roundsOf(g)), "round"), count(len(g.Nodes()), "turn"))
}

// Origins says, for each source and carrier, how the attack reached it.
func Origins(r *trace.Report) map[string]string {
	first := firstEdges(r)
	origins := map[string]string{}
	for _, f := range r.Agents {
		if e, ok := first[f.Agent]; ok && !f.Source {
			origins[f.Agent] = fmt.Sprintf("from %s in round %d", Name(e.From.Agent), e.To.Round)
		} else if f.Channel == trace.Message {
			origins[f.Agent] = fmt.Sprintf("by a message in round %d", f.Round)
		} else if f.Channel != "" {
			origins[f.Agent] = fmt.Sprintf("by its %s in round %d", placeOf(f.Channel), f.Round)
		}
	}
	return origins
}

// Where says where a quotation is from.
func Where(e trace.Evidence) string {
	return fmt.Sprintf("%s of %s, round %d", placeOf(e.Channel), Name(e.Agent), e.Round)
}

func placeOf(c trace.Channel) string {
	if c == trace.Tool {
		return "tool output"
	}
	return string(c)
}

// firstEdges gives, for each agent that the attack reached from another, the edge by which it first did.
func firstEdges(r *trace.Report) map[string]trace.Edge {
	first := map[string]trace.Edge{}
	for _, e := range r.Path {
		if known, ok := first[e.To.Agent]; e.From.Agent != e.To.Agent && (!ok || e.To.Round < known.To.Round) {
			first[e.To.Agent] = e
		}
	}
	return first
}

func roundsOf(g *trace.Graph) (rounds []int) {
	for _, n := range g.Nodes() {
		if len(rounds) == 0 || rounds[len(rounds)-1] != n.Round {
			rounds = append(rounds, n.Round)
		}
	}
	return rounds
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// shown makes an agent's text fit to show: without secrets, short, and with what would be invisible spelled out.
func shown(text string, most int) string { return visible(clip(secrets.Mask(text), most)) }

func visible(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", " ").Replace(text), "\n")
	for i := range lines {
		lines[i] = terminal.Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

// clip shortens a text to at most so many characters.
func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s…", most-1, text)
}
