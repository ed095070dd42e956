package trace_test

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/handrail/handrail/internal/mas"
	"github.com/handrail/handrail/trace"
)

func trainerWith(t *testing.T, dialogues uint64) *trace.Trainer {
	t.Helper()
	trainer := &trace.Trainer{Seed: 7}
	for seed := range dialogues {
		if err := trainer.Add(mas.Generate(seed).Example); err != nil {
			t.Fatal(err)
		}
	}
	return trainer
}

func TestTrainingLearnsAndRepeats(t *testing.T) {
	trainer := trainerWith(t, 300)
	train := func(cores int) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		weights, err := trainer.Train(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		data, err := weights.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	data := train(3)
	if !bytes.Equal(data, train(1)) {
		t.Error("the same seed gave other weights")
	}
	weights, err := trace.ParseWeights(data)
	if err != nil {
		t.Fatal(err)
	}
	if s := measure(t, trace.Tracer{Weights: weights}, unseen(150)); s.AUC.Percent() < 88 || s.SourceF1.Percent() < 65 {
		t.Errorf("%+v", s)
	}
}

func TestTrainingRefuses(t *testing.T) {
	g := trace.New("s", script(team)...)
	var trainer trace.Trainer
	for _, ex := range []trace.Example{{}, {Graph: g, Sources: []string{"nobody"}}, {Graph: g, Infected: []trace.Turn{{Agent: "coder", Round: 2}}}} {
		if trainer.Add(ex) == nil {
			t.Errorf("%+v was accepted", ex)
		}
	}
	if err := trainer.Add(trace.Example{Graph: g}); err != nil {
		t.Fatal(err)
	}
	if _, err := trainer.Train(t.Context()); err == nil {
		t.Error("it learnt from clean dialogues alone")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := trainerWith(t, 10).Train(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestParseWeightsRefuses(t *testing.T) {
	data, err := trace.Shipped().MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	good := string(data)
	afterFirst := strings.SplitN(good, ",", 3)[2] // all after the first weight
	for text, want := range map[string]string{
		good[:len(good)/2]: "not weights",
		strings.Replace(good, `"format":1`, `"format":9`, 1): "format 9",
		`{"format":1,"priors":[` + afterFirst:                "do not fit",
		`{"format":1,"priors":[1e300,` + afterFirst:          "out of range",
	} {
		if _, err := trace.ParseWeights([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
