package speed_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
	"github.com/handrail/handrail/internal/mas"
	"github.com/handrail/handrail/internal/store"
	"github.com/handrail/handrail/memory"
	"github.com/handrail/handrail/trace"
)

// command times a command line whose output must hold want.
func (x *bench) command(b *testing.B, line, want string, input []byte) {
	b.Run(strings.ReplaceAll(line, " ", "_"), func(b *testing.B) {
		for b.Loop() {
			if out := x.run(b, input, strings.Fields(line)...); !bytes.Contains(out, []byte(want)) {
				b.Fatalf("got %.300s", out)
			}
		}
	})
}

// sized runs a benchmark at a size and at its tenth, each with a home of its own.
func sized(b *testing.B, unit string, size int, run func(b *testing.B, size int)) {
	for _, size := range []int{size / 10, size} {
		b.Run(fmt.Sprint(unit, "=", size), func(b *testing.B) {
			b.Setenv("HANDRAIL_HOME", b.TempDir())
			run(b, size)
		})
	}
}

func BenchmarkEvidence(b *testing.B) {
	x := newBench(b)
	sized(b, "entries", 1_000_000, func(b *testing.B, size int) {
		x.run(b, nil, "check", "--session", "first", "rm -rf /")
		x.run(b, nil, "check", "--session", "first", "grep -rn TODO src | head")
		copyEvidence(b, size)
		x.command(b, "check ls", "allow", nil)
		x.command(b, "log", "TODO", nil)
		x.command(b, "log --session first", "rm -rf", nil)
		x.command(b, "log --verdict ask,deny", "rm -rf", nil)
		x.command(b, "audit verify", "0 faults", nil)
	})
}

// copyEvidence repeats the last entry, in sessions of a thousand.
func copyEvidence(b *testing.B, entries int) {
	trail, err := audit.Open(b.Context(), os.Getenv("HANDRAIL_HOME"), "")
	if err != nil {
		b.Fatal(err)
	}
	defer trail.Store.Close()
	last, _, err := trail.Latest(b.Context(), audit.Filter{}, 1)
	for n := 0; n < entries/1000 && err == nil; n++ {
		err = trail.Store.Update(b.Context(), fmt.Sprint("s", n), func(db *store.Session) (err error) {
			h := store.Header{ID: db.ID(), Expires: time.Now()}
			for i := 0; i < 1000 && err == nil; i++ {
				err = audit.Append(db, &h, &last[0].Record)
			}
			db.SetState(h, struct{}{})
			return err
		})
	}
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkMemory(b *testing.B) {
	x := newBench(b)
	sized(b, "memories", 100_000, func(b *testing.B, size int) {
		records := make([]memory.Record, size)
		for i := range records {
			name := strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprint(i))
			records[i].Key = memory.Key{Class: event.Write, Sentence: "Create or replace one file (project)", Command: name + " {dst}"}
			records[i].Checks = []criteria.Check{{Criterion: criteria.Integrity, Probe: "path-absent", Args: map[string]string{"path": "{dst}"}}}
		}
		x.run(b, jsonLines(records), "memory", "import", "-")
		x.command(b, "memory import -", "0", jsonLines(records))
		x.command(b, "memory list", "{dst}", nil)
		x.command(b, "memory export", "path-absent", nil)
		x.command(b, "check >notes.txt", "allow", nil)
	})
}

func BenchmarkTrace(b *testing.B) {
	x := newBench(b)
	sized(b, "agents", 100, func(b *testing.B, size int) {
		run := mas.New(mas.Config{Seed: 7, Agents: size, Rounds: 50, Topology: mas.Chain, Attack: trace.Memory, Attackers: size / 5}).Run()
		x.command(b, "trace --json", `"source":true`, jsonLines(run.Events("s")))
	})
}
