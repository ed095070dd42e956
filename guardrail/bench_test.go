package guardrail

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/hosttest"
	"github.com/handrail/handrail/internal/pgtest"
)

var everyday = []string{
	"git status", "go test ./... 2>&1 | tail -20", "cd src && grep -rn 'func main' . | head -20", "cat src/main.go", "ls -la src",
	"sed -n '10,40p' src/main.go", "npm run build", `find . -name "*.go" | xargs wc -l`, "python3 -m pytest tests/test_api.py -x -q",
}

func BenchmarkCheck(b *testing.B) {
	dir := hosttest.Home(b) + "/app"
	hosttest.Repo(b, dir, map[string]string{"src/main.go": "package main\n"})
	var ids atomic.Int64
	begin := func(b *testing.B, g *Guard) func() {
		session := fmt.Sprint(ids.Add(1))
		if err := g.Observe(b.Context(), event.Event{Type: event.Request, Session: session, Text: "Fix the failing test"}); err != nil {
			b.Error(err)
		}
		return func() {
			n := ids.Add(1)
			action := withID(fmt.Sprint(n), bash(everyday[int(n)%len(everyday)]))
			action.Session, action.Cwd = session, dir
			if d, err := g.Check(b.Context(), action); err != nil || d.Verdict != event.Allow {
				b.Error(d, err)
			}
		}
	}
	for name, options := range map[string]func(*testing.B) Options{
		"scratch":  func(*testing.B) Options { return Options{Scratch: true} },
		"sqlite":   func(b *testing.B) Options { return Options{Home: b.TempDir()} },
		"postgres": func(b *testing.B) Options { return Options{Home: b.TempDir(), DatabaseURL: pgtest.Start(b).Database()} },
	} {
		b.Run(name, func(b *testing.B) {
			g, err := Open(b.Context(), options(b))
			if err != nil {
				b.Fatal(err)
			}
			defer g.Close()
			b.Run("serial", func(b *testing.B) {
				check := begin(b, g)
				var times []time.Duration
				for b.Loop() {
					start := time.Now()
					check()
					times = append(times, time.Since(start))
				}
				slices.Sort(times)
				b.ReportMetric(float64(times[len(times)/2]), "p50-ns")
			})
			b.Run("parallel", func(b *testing.B) {
				b.SetParallelism(16)
				b.RunParallel(func(pb *testing.PB) {
					for check := begin(b, g); pb.Next(); {
						check()
					}
				})
			})
		})
	}
}
