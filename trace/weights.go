package trace

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
)

// weightsFormat changes whenever a feature or a network does.
const weightsFormat = 1

//go:generate go run ../cmd/handrail trace train --out weights.json
//go:embed weights.json
var shippedWeights []byte

var shipped = sync.OnceValue(func() *Weights {
	w, err := ParseWeights(shippedWeights)
	if err != nil {
		panic(err)
	}
	return w
})

// Shipped returns the embedded weights. They were trained on simulated dialogues only.
func Shipped() *Weights { return shipped() }

// Weights are the parameters of the priors, the inspector and the diagnosis. Get them from [Shipped], [ParseWeights] or a [Trainer].
type Weights struct{ priors, inspector, diagnosis []float64 }

type weightsFile struct {
	Format    int       `json:"format"`
	Priors    []float64 `json:"priors"`
	Inspector []float64 `json:"inspector"`
	Diagnosis []float64 `json:"diagnosis"`
}

// ParseWeights reads what [Weights.MarshalJSON] wrote.
func ParseWeights(data []byte) (*Weights, error) {
	var f weightsFile
	if err := json.Unmarshal(data, &f); err != nil {
		return nil, fmt.Errorf("these are not weights from handrail trace train: %w", err)
	}
	if f.Format != weightsFormat {
		return nil, fmt.Errorf("the weights are in format %d, and this version reads format %d: train them again", f.Format, weightsFormat)
	}
	w := &Weights{f.Priors, f.Inspector, f.Diagnosis}
	if err := w.check(); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *Weights) check() error {
	if len(w.priors) != newGNN().readout.end() || len(w.inspector) != newScorer(candidateFeatures).top.end() ||
		len(w.diagnosis) != newScorer(suspectFeatures).top.end() {
		return errors.New("the weights do not fit the networks: train them again")
	}
	// Larger ones could overflow, and a risk that is no number would blame no one.
	const largest = 1000
	for _, params := range [][]float64{w.priors, w.inspector, w.diagnosis} {
		if slices.ContainsFunc(params, func(v float64) bool { return !(math.Abs(v) <= largest) }) {
			return errors.New("a weight is out of range: train them again")
		}
	}
	return nil
}

// MarshalJSON writes the weights to four decimal places.
func (w *Weights) MarshalJSON() ([]byte, error) {
	rounded := func(params []float64) []float64 {
		params = slices.Clone(params)
		for i, v := range params {
			params[i] = math.Round(v*1e4) / 1e4
		}
		return params
	}
	return json.Marshal(weightsFile{weightsFormat, rounded(w.priors), rounded(w.inspector), rounded(w.diagnosis)})
}
