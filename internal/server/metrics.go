package server

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	vm "github.com/VictoriaMetrics/metrics"

	"github.com/handrail/handrail/event"
)

// metrics have no label that an agent chooses, so their number is bounded and any token may read them.
type metrics struct {
	set       *vm.Set
	decisions [event.Allow + 1]*vm.Counter
}

func newMetrics(s *Server) *metrics {
	m := &metrics{set: vm.NewSet()}
	for v := range m.decisions {
		m.decisions[v] = m.set.NewCounter(fmt.Sprintf("handrail_decisions_total{verdict=%q}", event.Verdict(v)))
	}
	m.set.NewGauge("handrail_requests_waiting", func() float64 { return float64(s.limits.waiters.Load()) })
	m.set.NewGauge("handrail_approvals_waiting", func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		waiting, err := s.guard.Approvals(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(len(waiting))
	})
	return m
}

func (m *metrics) count(name string, n int) { m.set.GetOrCreateCounter(name).Add(n) }

func (m *metrics) decided(d *event.Decision) {
	m.decisions[d.Verdict].Inc()
	if d.Usage.Calls > 0 {
		m.count("handrail_model_calls_total", d.Usage.Calls)
		m.count(`handrail_model_tokens_total{direction="input"}`, d.Usage.InputTokens)
		m.count(`handrail_model_tokens_total{direction="output"}`, d.Usage.OutputTokens)
	}
}

func (m *metrics) answered(pattern string, status int) {
	m.count(fmt.Sprintf(`handrail_requests_total{route="%s",status="%d"}`, cmp.Or(pattern, "none"), status), 1)
}

func (m *metrics) timer(pattern string) *vm.PrometheusHistogram {
	return m.set.NewPrometheusHistogramExt(fmt.Sprintf("handrail_request_seconds{route=%q}", pattern), []float64{.001, .005, .025, .1, .5, 2.5, 10})
}

func exposeMetrics(r *request) (any, error) {
	var b bytes.Buffer
	r.metrics.set.WritePrometheus(&b)
	vm.WriteProcessMetrics(&b)
	return document{"text/plain; version=0.0.4; charset=utf-8", b.Bytes()}, nil
}
