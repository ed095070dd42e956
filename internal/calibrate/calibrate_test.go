package calibrate

import (
	"math"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
)

var current = gate.Impact{Irreversibility: 0.4, Blast: 0.35, Sensitivity: 0.25, Threshold: 0.5}

func TestFitRecoversAJudgment(t *testing.T) {
	truth := gate.Impact{Irreversibility: 0.1, Blast: 0.2, Sensitivity: 0.7}
	var samples []Sample
	for i := range 27 {
		s := Sample{Effects: []event.Effect{{Undo: event.Undo(i % 3), Reach: event.Reach(i / 3 % 3), Data: event.Data(i / 9)}}}
		s.Rank = s.impact(truth)
		s.NeedsApproval = new(s.Rank > 0.7)
		samples = append(samples, s)
	}
	r, err := Fit(samples, current)
	if err != nil || r.Tau < 0.999 || r.TauBefore > 0.8 || r.Chosen.Autonomous != 0 || math.Abs(r.Chosen.Asking-1.0/3) > 1e-9 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestTauWithTies(t *testing.T) {
	// Ranks 1 2 2 3 against impacts a a b c: four concordant pairs, and one tie on each side.
	var samples []Sample
	for i, rank := range []float64{1, 2, 2, 3} {
		samples = append(samples, Sample{Effects: []event.Effect{{Undo: event.Undo(max(0, i-1))}}, Rank: rank})
	}
	if got := tau(grouped(samples), current); math.Abs(got-0.8) > 1e-9 {
		t.Errorf("got %v, want 0.8", got)
	}
	if _, err := Fit(samples[1:3], current); err == nil {
		t.Error("fitted samples of one rank")
	}
}
