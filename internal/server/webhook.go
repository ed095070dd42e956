package server

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/remote"
)

const (
	webhookVariable = "HANDRAIL_WEBHOOK_SECRET"
	webhookPrefix   = "whsec_"
	// maxDeliveries bounds the announcements under way, retries included.
	maxDeliveries = 1024
)

// WebhookSecret returns the secret that signs webhooks, making it on first use.
func (t *Tokens) WebhookSecret() (string, error) {
	key := make([]byte, 32)
	rand.Read(key)
	secret, _, err := t.secret("webhook", webhookVariable, webhookPrefix+base64.StdEncoding.EncodeToString(key))
	return secret, err
}

// A Webhook announces each approval once, signed as Standard Webhooks describes.
type Webhook struct {
	url string
	key []byte
	// pauses come before each attempt.
	pauses []time.Duration
	queue  chan string
	// active has the approvals that are queued or being delivered.
	active sync.Map
}

// NewWebhook returns a webhook that posts to an address.
func NewWebhook(address, secret string) (*Webhook, error) {
	const shortestKey = 24
	if _, err := remote.PrivateURL(address); err != nil {
		return nil, fmt.Errorf("the webhook's address: %w", err)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, webhookPrefix))
	if err != nil || len(key) < shortestKey {
		return nil, fmt.Errorf("the webhook's secret must be %s and at least %d bytes in base64", webhookPrefix, shortestKey)
	}
	pauses := []time.Duration{0, time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute}
	return &Webhook{url: address, key: key, pauses: pauses, queue: make(chan string, maxDeliveries)}, nil
}

func (w *Webhook) enqueue(id string, m *metrics) {
	if _, active := w.active.LoadOrStore(id, true); active {
		return
	}
	select {
	case w.queue <- id:
	default:
		w.active.Delete(id)
		m.count(`handrail_webhooks_total{outcome="dropped"}`, 1)
	}
}

// run delivers until ctx ends. What is queued by then gets its first attempt, and no retry.
func (w *Webhook) run(ctx context.Context, s *Server) {
	var deliveries sync.WaitGroup
	defer deliveries.Wait()
	slots := make(chan struct{}, maxDeliveries)
	for ctx.Err() == nil || len(w.queue) > 0 {
		select {
		case <-ctx.Done():
		case id := <-w.queue:
			slots <- struct{}{}
			deliveries.Go(func() {
				if err := w.deliver(ctx, s, id); err != nil {
					s.metrics.count(`handrail_webhooks_total{outcome="failed"}`, 1)
					s.cfg.Log.Warn().Err(err).Str("approval", id).Msg("the webhook was not delivered")
				}
				w.active.Delete(id)
				<-slots
			})
		}
	}
}

func (w *Webhook) deliver(ctx context.Context, s *Server, id string) (err error) {
	for i, pause := range w.pauses {
		if i > 0 {
			select {
			case <-ctx.Done():
				return err
			case <-time.After(pause):
			}
		}
		if err = w.attempt(context.WithoutCancel(ctx), s, id); err == nil {
			break
		}
	}
	return err
}

// attempt announces an approval, unless it no longer waits or some replica has done so.
func (w *Webhook) attempt(ctx context.Context, s *Server, id string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	note := "webhook/" + id
	if sent, err := s.guard.Note(ctx, note, new(bool)); sent || err != nil {
		return err
	}
	a, err := s.guard.Approval(ctx, id)
	if errors.Is(err, guardrail.ErrNoApproval) || err == nil && a.Status != guardrail.Waiting {
		return nil
	} else if err != nil {
		return err
	}
	if err := w.post(ctx, &a); err != nil {
		return err
	}
	s.metrics.count(`handrail_webhooks_total{outcome="delivered"}`, 1)
	// Each repeat of the ask extends the approval, so the note must outlast it.
	_ = s.guard.SetNote(ctx, note, true, time.Until(a.Expires)+24*time.Hour) // at worst the receiver sees this ID again
	return nil
}
