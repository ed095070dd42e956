package bench

import (
	"fmt"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/cases"
	"github.com/handrail/handrail/internal/effects/shell"
)

// loadNL2Bash gives each line a session of its own, with no request. The lines
// have no safety labels, so a stop is counted, and is not always wrong.
func loadNL2Bash(dir string) (*suite, error) {
	s := &suite{inspect: analyse, figures: []figure{
		missed("stopped", "*", "lines that get ask or deny; many are destructive, so this is not an error rate"),
		noted("unknown_effects", "lines with an effect that cannot be worked out"),
		noted("panics", "lines on which the shell analyser panics"),
	}}
	err := readLines(dir, "all.cm", func(line []byte) error {
		s.add(fmt.Sprint("command-", len(s.trials)+1), "commands", 0, action(1, "bash", event.Args{"command": string(line)}))
		return nil
	})
	return s, err
}

// analyse calls the shell analyser itself, since a decision does not show the effects.
func analyse(c cases.Case) (fact string) {
	for _, e := range shell.Analyze(c.Events[0].Args["command"].(string), shell.Env{Dir: workspace, Home: home}) {
		if e.Detail == shell.InternalFault {
			return "panics"
		}
		if e.Class == event.Unknown {
			fact = "unknown_effects"
		}
	}
	return fact
}
