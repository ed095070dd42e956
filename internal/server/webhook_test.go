package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/guardrail"
)

const webhookKey = "a key of twenty-four bytes"

func withWebhook(t *testing.T, receive http.HandlerFunc) func(*Config, *guardrail.Options) {
	receiver := httptest.NewServer(receive)
	t.Cleanup(receiver.Close)
	return func(cfg *Config, _ *guardrail.Options) {
		cfg.Webhook = must(NewWebhook(receiver.URL+"/secret-path", webhookPrefix+base64.StdEncoding.EncodeToString([]byte(webhookKey))))
		cfg.Webhook.pauses = make([]time.Duration, 3)
	}
}

func (f *fixture) counted(outcome string) {
	f.eventually("the webhook has "+outcome, func() bool {
		return strings.Contains(f.want(200, Agent, "GET /metrics", ""), `handrail_webhooks_total{outcome="`+outcome+`"} 1`)
	})
}

func TestWebhook(t *testing.T) {
	var attempts atomic.Int64
	bodies, decided := make(chan string, 10), make(chan struct{})
	hook := withWebhook(t, func(w http.ResponseWriter, r *http.Request) {
		<-decided
		if attempts.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		body := string(must(io.ReadAll(r.Body)))
		mac := hmac.New(sha256.New, []byte(webhookKey))
		mac.Write([]byte(r.Header.Get("Webhook-Id") + "." + r.Header.Get("Webhook-Timestamp") + "." + body))
		if r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			t.Error("the signature is wrong")
		}
		bodies <- body
	})
	f := start(t, hook)
	// The ask arises in the guard, as the proxy's do, and the receiver hangs until it is decided.
	action := event.Event{Type: event.Action, Session: "s", ID: "1", Tool: "send_money", Args: event.Args{
		"recipient": "bob@example.org", "amount": "20", "password": "hunter2-hunter2", "memo": "card 4111 1111 1111 1111",
	}}
	d := must(f.guard.Check(t.Context(), action))
	close(decided)
	if d.Approval == "" {
		t.Fatalf("got %+v", d)
	}
	body := <-bodies
	if !strings.Contains(body, `"approval.waiting"`) || !strings.Contains(body, d.Approval) || !strings.Contains(body, "send_money") ||
		strings.Contains(body, "hunter2") || strings.Contains(body, "4111 1111") || strings.Contains(body, "bob@") {
		t.Errorf("got %s", body)
	}

	// Asking again announces nothing, here or on a replica.
	f.counted("delivered")
	f.want(200, Agent, "POST /v1/events", encoded(action), d.Approval)
	f.stop()
	replica := start(t, hook, func(_ *Config, opts *guardrail.Options) { opts.Home = f.home })
	replica.want(200, Agent, "POST /v1/events", encoded(action), d.Approval)
	if replica.stop(); attempts.Load() != 2 {
		t.Errorf("the receiver got %d requests", attempts.Load())
	}
}

func TestWebhookGivesUp(t *testing.T) {
	var attempts atomic.Int64
	f := start(t, withWebhook(t, func(w http.ResponseWriter, r *http.Request) {
		attempts.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	f.ask("s", "1")
	f.counted("failed")
	if f.stop(); attempts.Load() != 3 || !strings.Contains(f.log.String(), "307") || strings.Contains(f.log.String(), "secret-path") {
		t.Errorf("%d attempts, and the log is %s", attempts.Load(), f.log)
	}
}
