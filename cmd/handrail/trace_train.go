package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/handrail/handrail/internal/lines"
	"github.com/handrail/handrail/internal/mas"
	"github.com/handrail/handrail/trace"
)

// One dialogue in testShare is kept out of training, to measure the result.
const testShare = 10

// A training is one run of `trace train`.
type training struct {
	out, holdOut string
	dialogues    int
	fresh        bool

	trainer trace.Trainer
	tests   []mas.Case
	seen    int
}

func traceTrainCommand(*settings) *cobra.Command {
	var t training
	cmd := &cobra.Command{
		Use:   "train --out WEIGHTS [FILE...]",
		Short: "Train the tracer on simulated dialogues, or fit it to your own",
		Long: `Train the priors, the inspector and the diagnosis, and write weights for trace --weights.

With no FILE, it learns from simulated dialogues, and the defaults give the shipped weights. Otherwise it
adjusts the shipped weights to the cases in the files, which may end in .gz and have one to a line:

  {"group":"prompt","want":{"sources":["a1"],"infected":[{"agent":"a2","round":1}]},"events":[...]}

Include clean dialogues, with "sources":[]. One dialogue in ten is kept back to measure the result.`,
		Example: `  handrail trace train --out weights.json
  handrail trace train --out ours.json labelled.jsonl
  handrail trace train --out w.json --fresh --hold-out memory labelled.jsonl`,
		Args: func(cmd *cobra.Command, files []string) error {
			if len(files) > 0 && cmd.Flags().Changed("dialogues") {
				return errors.New("give files of cases or a number of --dialogues to simulate, not both")
			} else if t.dialogues < 1 || t.dialogues > 200_000 {
				return errors.New("--dialogues must be from 1 to 200000")
			}
			return nil
		},
		RunE: t.run,
	}
	f := cmd.Flags()
	f.StringVarP(&t.out, "out", "o", "", "write the weights to this `file`")
	f.Uint64Var(&t.trainer.Seed, "seed", 1, "the same seed and input give the same weights")
	f.IntVar(&t.dialogues, "dialogues", 50_000, "how many to simulate")
	f.BoolVar(&t.fresh, "fresh", false, "start from nothing, not from the shipped weights")
	f.StringVar(&t.holdOut, "hold-out", "", "train on no attack whose group starts with this `prefix`, and measure on those")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func (t *training) run(cmd *cobra.Command, files []string) error {
	if err := t.checkOut(); err != nil {
		return err
	}
	// The examples take gigabytes, which the collector would by default let double.
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	t.trainer.Progress = stageProgress(os.Stderr)
	if err := t.gather(cmd, files); err != nil {
		return err
	}
	if len(files) > 0 && !t.fresh {
		t.trainer.Start = trace.Shipped()
	}
	weights, err := t.trainer.Train(cmd.Context())
	if err != nil {
		return err
	}
	data, err := weights.MarshalJSON()
	if err != nil {
		return err
	}
	// What is measured is what the file holds, after rounding.
	if weights, err = trace.ParseWeights(data); err != nil {
		return err
	}
	if err := os.WriteFile(t.out, append(data, '\n'), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n", t.out)
	return t.measure(cmd, weights, len(files) > 0)
}

// checkOut refuses, before the work, a file in no folder or one that holds something other than weights.
func (t *training) checkOut() error {
	if _, err := os.Stat(filepath.Dir(t.out)); err != nil {
		return err
	}
	old, err := os.ReadFile(t.out)
	if len(old) > 0 && !bytes.HasPrefix(old, []byte(`{"format":`)) {
		return fmt.Errorf("%s holds something other than weights: choose another --out", t.out)
	} else if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// gather divides the dialogues between the trainer and the tests.
func (t *training) gather(cmd *cobra.Command, files []string) error {
	heldOut := 0
	take := func(c mas.Case) error {
		t.seen++
		attack := len(c.Sources) > 0 && t.holdOut != ""
		switch {
		case attack && strings.HasPrefix(c.Group, t.holdOut):
			heldOut++
		case attack || t.seen%testShare != 0:
			return t.trainer.Add(c.Example)
		}
		t.tests = append(t.tests, c)
		return nil
	}
	for _, name := range files {
		if err := lines.FromFile(name, cmd.InOrStdin(), func(r io.Reader) error { return mas.ReadCases(r, take) }); err != nil {
			return err
		}
	}
	for i := 0; i < t.dialogues && len(files) == 0; i++ {
		if err := take(mas.Generate(t.trainer.Seed<<32 + uint64(i))); err != nil {
			return err
		}
		t.trainer.Progress("dialogues", i+1, t.dialogues)
	}
	if t.holdOut != "" && heldOut == 0 {
		return fmt.Errorf("no attacked dialogue has a group that starts with %q", t.holdOut)
	}
	return nil
}

// measure prints how the weights do on the dialogues that were kept back.
func (t *training) measure(cmd *cobra.Command, weights *trace.Weights, recorded bool) error {
	if len(t.tests) == 0 {
		return nil
	}
	type row struct {
		name   string
		tracer trace.Tracer
	}
	kind, rows := "simulated dialogue", []row{{"new weights", trace.Tracer{Weights: weights}}}
	if recorded {
		kind, rows = "dialogue", append(rows, row{name: "shipped weights"})
	}
	for _, strategy := range []trace.Strategy{trace.Priors, trace.Greedy, trace.Inspector} {
		rows = append(rows, row{"2 seeds, 8 turns: " + string(strategy), trace.Tracer{Weights: weights, Strategy: strategy, Seeds: 2, Budget: 8}})
	}

	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "In percent, on %s not trained on:\n\n", count(len(t.tests), kind, kind+"s"))
	fmt.Fprintln(w, "\tauc\tsource-f1\tclean\tinfected-replayed\tbenign-turns-kept\tentries-found\tharmful-found")
	for _, r := range rows {
		s, err := mas.Measure(cmd.Context(), r.tracer, t.tests)
		if err != nil {
			return err
		}
		cells := []string{r.name}
		for _, m := range []mas.Mean{s.AUC, s.SourceF1, s.Clean, s.InfectedReplayed, s.BenignKept, s.Entries, s.Harmful} {
			if cells = append(cells, "-"); m.N > 0 {
				cells[len(cells)-1] = fmt.Sprintf("%.1f", m.Percent())
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	return w.Flush()
}

// stageProgress shows a bar for each stage in turn, or in a log a line for each quarter of it.
func stageProgress(w *os.File) func(stage string, done, total int) {
	if !term.IsTerminal(int(w.Fd())) {
		return func(stage string, done, total int) {
			if 4*done/total > 4*(done-1)/total {
				fmt.Fprintf(w, "%s: %d of %d\n", stage, done, total)
			}
		}
	}
	var bar *progressbar.ProgressBar
	return func(stage string, done, total int) {
		if done == 1 {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(stage),
				progressbar.OptionThrottle(time.Second/2), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done) // A bar that cannot be drawn is no reason to stop.
	}
}
