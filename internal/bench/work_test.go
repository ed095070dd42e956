package bench

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// squares is a benchmark of five parts that records which of them it ran.
type squares struct {
	ran    []int
	during func(i int) error
}

func (s *squares) run(ctx context.Context, out string, args ...string) (*Report, error) {
	b := Benchmark{Name: "squares", define: func(set *pflag.FlagSet) runner {
		set.Int("power", 2, "")
		return func(ctx context.Context, opts Options) (*Report, error) {
			values, err := each(ctx, opts, "square", 5, func(_ context.Context, i int) (int, error) {
				s.ran = append(s.ran, i)
				return i * i, s.during(i)
			})
			return &Report{Details: values}, err
		}
	}}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	start := b.Define(flags)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	s.ran = nil
	return start(ctx, Options{Out: out, Jobs: 1})
}

func TestResume(t *testing.T) {
	out := filepath.Join(t.TempDir(), "new")
	partial := filepath.Join(out, "squares.partial.jsonl")
	ctx, interrupt := context.WithCancel(t.Context())
	s := squares{during: func(i int) error {
		if i == 2 {
			interrupt() // this part returns a result all the same, which must not be kept
		}
		return nil
	}}
	if _, err := s.run(ctx, out); err == nil || !strings.Contains(err.Error(), "interrupted") || !strings.Contains(err.Error(), "resume") {
		t.Fatalf("interrupted run: %v", err)
	}
	text, err := os.ReadFile(partial)
	if err = errors.Join(err, os.WriteFile(partial, append(text, `{"key":"square/2","value":`+strings.Repeat("9", 200)...), 0o600)); err != nil {
		t.Fatal(err)
	}

	if _, err := s.run(t.Context(), out, "--power=3"); err == nil || !strings.Contains(err.Error(), "other settings") {
		t.Fatalf("other settings: %v", err)
	}
	s.during = func(i int) error { return map[int]error{4: os.ErrClosed}[i] }
	if _, err := s.run(t.Context(), out); !errors.Is(err, os.ErrClosed) || !slices.Equal(s.ran, []int{2, 3, 4}) {
		t.Fatalf("second run: ran %v: %v", s.ran, err)
	}
	s.during = func(int) error { return nil }
	report, err := s.run(t.Context(), out)
	if err != nil || !slices.Equal(s.ran, []int{4}) || !slices.Equal(report.Details.([]int), []int{0, 1, 4, 9, 16}) {
		t.Fatalf("third run: ran %v, got %v: %v", s.ran, report, err)
	}
	if files, _ := filepath.Glob(filepath.Join(out, "*")); !slices.Equal(files, []string{filepath.Join(out, "squares.html"), filepath.Join(out, "squares.json")}) {
		t.Errorf("a finished run left %v", files)
	}
}
