package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrForbidden is returned when the token's role does not permit a call.
var ErrForbidden = errors.New("forbidden")

type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return "the Handrail server: " + e.message }

func (e *statusError) Is(target error) bool {
	return target == ErrForbidden && e.status == http.StatusForbidden
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.status
	}
	return 0
}

// Loopback reports whether a host's name or address is this machine's.
func Loopback(name string) bool {
	addr, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && addr.IsLoopback()
}

// PrivateURL parses a URL to which secrets may be sent: HTTPS, or HTTP on this machine.
// Its errors do not repeat the URL, which may itself be a secret.
func PrivateURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("it must be a URL that starts with https:// or http://")
	case u.Scheme == "http" && !Loopback(u.Hostname()):
		return nil, errors.New("it must use https, since it is not on this machine")
	}
	return u, nil
}

// NoRedirects is an [http.Client.CheckRedirect] that keeps a request from going anywhere else.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// call makes a request, and repeats it while the server is unreachable or busy. Either body may be nil.
func (c *Client) call(ctx context.Context, method, path string, in, out any) (err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
	}
	const tries = 3
	for try, pause := 1, 100*time.Millisecond; ; try, pause = try+1, 4*pause {
		err = c.once(ctx, method, path, body, out)
		_, unreachable := errors.AsType[*url.Error](err)
		if status := statusOf(err); try == tries || !unreachable && status != http.StatusTooManyRequests && status < http.StatusBadGateway {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func (c *Client) once(ctx context.Context, method, path string, body []byte, out any) error {
	const patience, longestReply = 3 * time.Minute, 64 << 20
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if err != nil {
		return fmt.Errorf("the Handrail server cannot be reached: %w", err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, longestReply))
	if resp.StatusCode >= http.StatusMultipleChoices {
		var p struct {
			Message string `json:"error"`
		}
		_ = json.Unmarshal(data, &p) // something in front of the server may have answered
		return &statusError{resp.StatusCode, cmp.Or(p.Message, resp.Status)}
	}
	if err == nil && out != nil {
		err = json.Unmarshal(data, out)
	}
	if err != nil {
		return fmt.Errorf("the reply of the Handrail server cannot be read: %w", err)
	}
	return nil
}
