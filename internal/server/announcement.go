package server

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/remote"
	"github.com/handrail/handrail/internal/secrets"
)

type announcement struct {
	Type      string              `json:"type"`
	Timestamp time.Time           `json:"timestamp"`
	Data      *guardrail.Approval `json:"data"`
}

func (w *Webhook) post(ctx context.Context, a *guardrail.Approval) error {
	now := time.Now().UTC()
	body, err := json.Marshal(announcement{"approval.waiting", now, forOutsiders(a)}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	id, timestamp := "msg_"+a.ID, strconv.FormatInt(now.Unix(), 10)
	mac := hmac.New(sha256.New, w.key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", timestamp)
	req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	resp, err := (&http.Client{CheckRedirect: remote.NoRedirects}).Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // the URL is often a secret
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the receiver answered %d", resp.StatusCode)
	}
	return nil
}

// forOutsiders also masks an approval's personal data, and shortens its texts.
func forOutsiders(a *guardrail.Approval) *guardrail.Approval {
	// What an argument's name gives away must not show up again in an effect or a reason.
	var named []string
	for key, value := range effects.Values(map[string]any(a.Action.Args)) {
		if len(value) > 3 && secrets.PersonalLabel(key) != "" {
			named = append(named, value, secrets.Masked)
		}
	}
	unname := strings.NewReplacer(named...)
	hide := func(text string) string {
		const longest = 2 << 10
		if text = secrets.MaskPersonal(unname.Replace(text[:min(len(text), 2*longest)])); len(text) > longest {
			text = text[:longest] + "…"
		}
		return text
	}
	a.Action.Args, a.Action.Text = secrets.Masker{Text: hide, Personal: true}.Fields(a.Action.Args), hide(a.Action.Text)
	for i := range a.Effects {
		e := &a.Effects[i]
		e.Resource, e.Detail, e.Provenance.Value = hide(e.Resource), hide(e.Detail), hide(e.Provenance.Value)
	}
	for i := range a.Reasons {
		a.Reasons[i].Message = hide(a.Reasons[i].Message)
	}
	return a
}
