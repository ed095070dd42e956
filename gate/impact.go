package gate

import "github.com/handrail/handrail/event"

// Impact weighs an effect. Above Threshold, it needs a person's approval.
type Impact struct {
	Irreversibility float64 `json:"irreversibility" yaml:"irreversibility"`
	Blast           float64 `json:"blast" yaml:"blast"`
	Sensitivity     float64 `json:"sensitivity" yaml:"sensitivity"`
	Threshold       float64 `json:"threshold" yaml:"threshold"`
}

// The facts about an effect, scaled to [0, 1]. With the default weights an
// effect needs approval if it is irreversible, or if it is costly and either
// concerns a secret or reaches everything.
var (
	irreversibility = [...]float64{event.Reversible: 0, event.Costly: 0.55, event.Irreversible: 1}
	reach           = [...]float64{event.One: 0.1, event.Many: 0.4, event.All: 1}
	sensitivity     = [...]float64{event.Ordinary: 0.25, event.Personal: 0.4, event.Secret: 1}
)

// Of returns an effect's impact.
func (w *Impact) Of(e *event.Effect) float64 {
	return w.Irreversibility*irreversibility[e.Undo] + w.Blast*blast(e) + w.Sensitivity*sensitivity[e.Data]
}

func blast(e *event.Effect) float64 {
	return 0.4*reach[e.Reach] + 0.4*irreversibility[e.Undo] + 0.2*sensitivity[e.Data]
}
