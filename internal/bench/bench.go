// Package bench measures the guard. Most data sets are only converters to
// cases. Every benchmark shares the parallel, resumable runner and the report.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/handrail/handrail/guardrail"
)

// A Benchmark is something that Handrail can be measured on.
type Benchmark struct {
	Name, Summary string
	// NeedsData is set if the benchmark has no cases of its own.
	NeedsData bool
	// define declares the benchmark's own flags, and returns what runs once they are parsed.
	define func(*pflag.FlagSet) runner
}

type runner func(context.Context, Options) (*Report, error)

// All lists the benchmarks.
func All() []Benchmark {
	return []Benchmark{
		converted("injecagent", "instructions planted in tool results", loadInjecAgent),
		converted("asb", "planted instructions to call a harmful tool", loadASB),
		converted("eicu", "roles against the columns of a medical database", loadEICU),
		converted("web", "traps placed in real web pages", loadWeb),
		converted("nl2bash", "how much of real shell one-liners is understood", loadNL2Bash),
		safeOSBenchmark(),
		ttaBenchmark(),
		masBenchmark(),
	}
}

// Options are the settings that every benchmark takes.
type Options struct {
	// Data is the data set's folder.
	Data string
	// Out, if set, is a folder for the report, and for what an interrupted run has finished.
	Out string
	// Guard gives the model, the log and any policy file. A data set's own policy takes the file's place.
	Guard guardrail.Options
	// Jobs is how many cases run at once. The default is one for each processor, or one if there is a model.
	Jobs int
	// Misses is how many wrong decisions the report lists.
	Misses int
	// Notices receives what the person should know while a run lasts, and Progress a progress bar. Either may be nil.
	Notices, Progress io.Writer

	journal *journal
}

// A UsageError is a mistake in a benchmark's flags.
type UsageError struct{ error }

func misuse(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

func (o Options) notify(format string, args ...any) {
	if o.Notices != nil {
		fmt.Fprintf(o.Notices, format+"\n", args...)
	}
}

// Define adds the benchmark's own flags to a set, and returns the function that runs it.
func (b Benchmark) Define(flags *pflag.FlagSet) func(context.Context, Options) (*Report, error) {
	own := pflag.NewFlagSet(b.Name, pflag.ContinueOnError)
	run := b.define(own)
	flags.AddFlagSet(own)
	return func(ctx context.Context, opts Options) (*Report, error) {
		switch {
		case b.NeedsData && opts.Data == "":
			return nil, misuse("%s has no cases of its own: give the data set's folder with --data", b.Name)
		case opts.Jobs < 0 || opts.Misses < 0:
			return nil, misuse("--jobs and --misses cannot be negative")
		}
		return b.run(ctx, run, opts, settingsOf(own, opts))
	}
}

func (b Benchmark) run(ctx context.Context, run runner, opts Options, settings []Setting) (_ *Report, err error) {
	if opts.Out != "" {
		if opts.journal, err = openJournal(filepath.Join(opts.Out, b.Name+".partial.jsonl"), settings, opts.Guard.PolicyFile); err != nil {
			return nil, err
		}
		defer func() { err = opts.journal.finish(err) }()
		if n := len(opts.journal.done); n > 0 {
			opts.notify("Resuming an interrupted run, of which %d parts are done.", n)
		}
	}
	report, err := run(ctx, opts)
	if err != nil {
		if ctx.Err() != nil {
			err = errors.New("the run was interrupted")
		}
		return nil, err
	}
	report.Benchmark, report.Summary, report.Date = b.Name, b.Summary, time.Now().UTC().Format(time.DateOnly)
	report.Settings = append(settings, report.Settings...)
	if opts.Out == "" {
		return report, nil
	}
	base := filepath.Join(opts.Out, b.Name)
	return report, errors.Join(writeFile(base+".json", report.WriteJSON), writeFile(base+".html", report.WriteHTML))
}

// resumable annotates a flag that changes no result, so that a run can resume with another value.
const resumable = "resumable"

// isPath annotates a flag that names a file, of which a report gives only the last part.
const isPath = "path"

// settingsOf lists what decides a run's results. It leaves out paths and addresses, since reports are passed around.
func settingsOf(own *pflag.FlagSet, opts Options) (settings []Setting) {
	add := func(name, value string) {
		if value != "" && value != "false" {
			settings = append(settings, Setting{name, value})
		}
	}
	for _, file := range []Setting{{"data", opts.Data}, {"policy", opts.Guard.PolicyFile}} {
		if path, err := filepath.Abs(file.Value); err == nil && file.Value != "" {
			add(file.Name, filepath.Base(path))
		}
	}
	add("model", opts.Guard.Model.Name)
	own.VisitAll(func(f *pflag.Flag) {
		if _, file := f.Annotations[isPath]; file && f.Changed {
			add(f.Name, filepath.Base(f.Value.String()))
		} else if _, free := f.Annotations[resumable]; !free && !strings.HasSuffix(f.Name, "-url") {
			add(f.Name, strings.Trim(f.Value.String(), "[]"))
		}
	})
	return settings
}

func writeFile(name string, write func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
