package proxy

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkAdded reports the median time that the proxy adds to a step of an agent's loop, with a durable
// store: a new result goes up, and a call comes back. Each step is timed with and without the proxy.
func BenchmarkAdded(b *testing.B) {
	for _, thinking := range []time.Duration{0, 10 * time.Millisecond} {
		for _, turns := range []int{2, 200} {
			for _, path := range []string{chatPath, responsesPath, messagesPath} {
				for _, streamed := range []bool{false, true} {
					b.Run(fmt.Sprintf("model=%v/turns=%d/%s/streamed=%v", thinking, turns, path[strings.LastIndex(path, "/")+1:], streamed), func(b *testing.B) {
						benchmarkAdded(b, line{newRig(b, Options{}, ""), path, streamed}, turns, thinking)
					})
				}
			}
		}
	}
}

func benchmarkAdded(b *testing.B, l line, turns int, thinking time.Duration) {
	output := strings.Repeat("src/handler.go:12: a line of output\n", 12)
	direct := &rig{TB: b, url: l.opts.Anthropic}
	timed := func(r *rig, request string) (time.Duration, string) {
		start := time.Now()
		response := r.open("POST", l.path, request)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		r.must(err)
		return time.Since(start), string(body)
	}
	var history talk
	var with, without []time.Duration
	step := func(thinking time.Duration) {
		c := bash(fmt.Sprintf("grep -rn handler%d src | head", len(history)))
		request, response := history.request(l.path, l.streamed), render(l.path, l.streamed, says("Let me look.", c))
		l.serve(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(thinking)
			_, _ = io.WriteString(w, response)
		})
		bare, _ := timed(direct, request)
		proxied, body := timed(l.rig, request)
		if got := read(body, l.path); len(got.calls) != 1 {
			b.Fatal(body)
		}
		with, without = append(with, proxied), append(without, bare)
		added, _ := parse([]byte(talk{says("Let me look.", c), result{c.id, c.args + output}}.request(l.path, false)))
		for _, entry := range dialects[l.path].entries(added).kids {
			history = append(history, entry)
		}
	}
	// Each conversation grows to the length in question, and is timed for a while from there.
	left := 0
	for b.Loop() {
		if left--; left < 0 {
			kept := len(with)
			history, left = talk{"Find the bug"}, max(4, turns/2)
			for range turns {
				step(0)
			}
			with, without = with[:kept], without[:kept]
		}
		step(thinking)
	}
	slices.Sort(with)
	slices.Sort(without)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((with[len(with)/2]-without[len(without)/2]).Seconds()*1000, "added-ms")
}
