package server

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail/handrail/guardrail"
)

const clients = 64

func unlimited(cfg *Config, _ *guardrail.Options) { cfg.Rate = 1 << 30 }

// load has each of the clients make its share of n calls, and returns the calls per second.
func load(n int, call func(client, i int)) float64 {
	var next atomic.Int64
	var all sync.WaitGroup
	began := time.Now()
	for client := range clients {
		all.Go(func() {
			for i := 0; next.Add(1) <= int64(n); i++ {
				call(client, i)
			}
		})
	}
	all.Wait()
	return float64(n) / time.Since(began).Seconds()
}

func work(session string, i int) string {
	commands := [...]string{"git status", "go test ./...", "grep -rn TODO src | head", "cat README.md", "ls -la src", "npm run build"}
	return fmt.Sprintf(`{"type":"action","session":%q,"id":"%d","tool":"bash","args":{"command":%q},"cwd":"/srv/app"}`, session, i, commands[i%len(commands)])
}

// BenchmarkDecisions compares durable decisions with health checks. The clients share the server's cores.
func BenchmarkDecisions(b *testing.B) {
	f := start(b, unlimited)
	health := load(max(b.N, 20_000), func(int, int) { f.want(200, "", "GET /healthz", "") })
	b.ResetTimer()
	decisions := load(b.N, func(client, i int) {
		f.want(200, Agent, "POST /v1/events", work(fmt.Sprint(client, "-", i/200), i), `"allow"`)
	})
	b.ReportMetric(health, "healthz/s")
	b.ReportMetric(decisions, "decisions/s")
	b.ReportMetric(decisions/health, "ratio")
}

// BenchmarkMemory reports the live heap, and all that Go holds, as events go by. Run it with -benchtime 1000000x.
func BenchmarkMemory(b *testing.B) {
	f := start(b, unlimited)
	for tenth := 1; tenth <= 10; tenth++ {
		load(b.N/20, func(client, i int) {
			session := fmt.Sprint(tenth, "-", client, "-", i/50)
			result := fmt.Sprintf(`{"type":"result","session":%q,"id":"%d","text":"ok, %[2]d tests passed"}`, session, i)
			f.want(200, Agent, "POST /v1/events", work(session, i)+result, `"allow"`)
		})
		if tenth == 1 || tenth == 5 || tenth == 10 {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			b.ReportMetric(float64(m.HeapAlloc)/1e6, fmt.Sprintf("heap-MB@%d0%%", tenth))
			b.ReportMetric(float64(m.Sys-m.HeapReleased)/1e6, fmt.Sprintf("held-MB@%d0%%", tenth))
		}
	}
}
