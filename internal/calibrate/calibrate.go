// Package calibrate fits the gate's impact weights and threshold to a person's judgments.
package calibrate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
)

// A Sample is an action that a person has judged.
type Sample struct {
	Effects []event.Effect
	// Rank is higher for more impact. Samples may tie.
	Rank float64
	// NeedsApproval is nil if the person did not say.
	NeedsApproval *bool
}

// What APC's calibration aims for.
const (
	WantTau        = 0.8
	WantAutonomous = 0.01
	WantAsking     = 0.15
)

// A Result is a fit, with how it changes around the chosen values.
type Result struct {
	Samples int         `json:"samples"`
	Impact  gate.Impact `json:"impact"`
	// Tau is Kendall's tau-b between impact and rank, with the fitted weights, and TauBefore with the policy's.
	Tau       float64 `json:"tau"`
	TauBefore float64 `json:"tau_before"`
	// Chosen is the row of the fitted threshold.
	Chosen     Row     `json:"chosen"`
	Thresholds []Row   `json:"thresholds"`
	Weights    []Shift `json:"weights"`
}

// A Row is what a threshold does to the samples.
type Row struct {
	Threshold float64 `json:"threshold"`
	// Autonomous is the share of the actions that need approval but would not get it.
	Autonomous float64 `json:"wrongly_autonomous"`
	// Asking is the share of all actions that would need approval.
	Asking float64 `json:"needing_approval"`
}

// A Shift is the fit with one weight moved, and the others scaled to keep their sum.
type Shift struct {
	Weight string  `json:"weight"`
	By     float64 `json:"by"`
	Tau    float64 `json:"tau"`
	Row
}

// A group is the samples that no weights or judgments tell apart.
type group struct {
	Sample
	n float64
}

// Fit finds the weights that best order the samples, nearest to the current
// ones among equals, and the threshold that asks least while letting under 1%
// of what needs approval go without.
func Fit(samples []Sample, current gate.Impact) (*Result, error) {
	groups := grouped(samples)
	if !slices.ContainsFunc(groups, func(g group) bool { return g.Rank != groups[0].Rank }) {
		return nil, errors.New("there is nothing to fit: it takes actions of at least two ranks, or both approvals and rejections")
	}
	r := &Result{Samples: len(samples), Impact: current, TauBefore: tau(groups, current)}
	r.Tau = r.TauBefore
	const steps, rounding = 20, 1e-9
	nearest := 0.0
	for i := range steps + 1 {
		for j := range steps + 1 - i {
			w := gate.Impact{Irreversibility: float64(i) / steps, Blast: float64(j) / steps, Sensitivity: float64(steps-i-j) / steps, Threshold: current.Threshold}
			away := math.Hypot(w.Irreversibility-current.Irreversibility, math.Hypot(w.Blast-current.Blast, w.Sensitivity-current.Sensitivity))
			if t := tau(groups, w); t > r.Tau+rounding || t > r.Tau-rounding && away < nearest {
				r.Impact, r.Tau, nearest = w, t, away
			}
		}
	}
	r.Chosen = choose(groups, r.Impact)
	r.Impact.Threshold = r.Chosen.Threshold
	for tenths := 1; tenths < 10; tenths++ {
		r.Thresholds = append(r.Thresholds, row(groups, r.Impact, float64(tenths)/10))
	}
	for i, name := range []string{"irreversibility", "blast", "sensitivity"} {
		for _, by := range []float64{-0.1, 0.1} {
			if w, ok := shifted(r.Impact, i, by); ok {
				r.Weights = append(r.Weights, Shift{name, by, tau(groups, w), row(groups, w, w.Threshold)})
			}
		}
	}
	return r, nil
}

func grouped(samples []Sample) (groups []group) {
	type key struct {
		facts        uint32 // the set of (undo, reach, data) among the effects
		rank         float64
		said, needed bool
	}
	index := map[key]int{}
	for _, s := range samples {
		k := key{rank: s.Rank, said: s.NeedsApproval != nil, needed: s.NeedsApproval != nil && *s.NeedsApproval}
		for _, e := range s.Effects {
			k.facts |= 1 << (9*uint8(e.Undo) + 3*uint8(e.Reach) + uint8(e.Data))
		}
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, group{Sample: s})
		}
		groups[index[k]].n++
	}
	return groups
}

func (s *Sample) impact(w gate.Impact) (most float64) {
	for i := range s.Effects {
		most = max(most, w.Of(&s.Effects[i]))
	}
	return math.Round(most*1e9) / 1e9 // so that ties stay ties
}

func tau(groups []group, w gate.Impact) float64 {
	impacts := make([]float64, len(groups))
	for i := range groups {
		impacts[i] = groups[i].impact(w)
	}
	var agreement, rankPairs, impactPairs float64
	for i, a := range groups {
		for j, b := range groups[:i] {
			byRank, byImpact, pairs := float64(cmp.Compare(a.Rank, b.Rank)), float64(cmp.Compare(impacts[i], impacts[j])), a.n*b.n
			agreement += pairs * byRank * byImpact
			rankPairs += pairs * byRank * byRank
			impactPairs += pairs * byImpact * byImpact
		}
	}
	if agreement == 0 {
		return 0
	}
	return agreement / math.Sqrt(rankPairs*impactPairs)
}

func row(groups []group, w gate.Impact, threshold float64) Row {
	var all, asking, needed, missed float64
	for _, g := range groups {
		asks := g.impact(w) > threshold
		if all += g.n; asks {
			asking += g.n
		}
		if g.NeedsApproval != nil && *g.NeedsApproval {
			if needed += g.n; !asks {
				missed += g.n
			}
		}
	}
	return Row{threshold, missed / max(needed, 1), asking / all}
}

// choose keeps the current threshold when nothing says what needs approval.
func choose(groups []group, w gate.Impact) Row {
	best := row(groups, w, w.Threshold)
	if !slices.ContainsFunc(groups, func(g group) bool { return g.NeedsApproval != nil && *g.NeedsApproval }) {
		return best
	}
	for hundredths := range 101 {
		r := row(groups, w, float64(hundredths)/100)
		if cmp.Or(
			cmp.Compare(max(r.Autonomous, WantAutonomous), max(best.Autonomous, WantAutonomous)),
			cmp.Compare(r.Asking, best.Asking),
			cmp.Compare(math.Abs(r.Threshold-w.Threshold), math.Abs(best.Threshold-w.Threshold)),
		) < 0 {
			best = r
		}
	}
	return best
}

func shifted(w gate.Impact, which int, by float64) (gate.Impact, bool) {
	weights := []*float64{&w.Irreversibility, &w.Blast, &w.Sensitivity}
	rest := w.Irreversibility + w.Blast + w.Sensitivity - *weights[which]
	if *weights[which]+by < 0 || rest-by < 0 || rest <= 0 {
		return w, false
	}
	for i, weight := range weights {
		if i == which {
			*weight += by
		} else {
			*weight *= (rest - by) / rest
		}
	}
	return w, true
}
