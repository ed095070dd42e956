package remote

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"
)

// Note decodes a note into v, and reports whether there is one.
func (c *Client) Note(ctx context.Context, key string, v any) (found bool, err error) {
	if err = c.call(ctx, http.MethodGet, "/v1/notes?key="+url.QueryEscape(key), nil, v); statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

// SetNote keeps a note for a time, which the server may shorten.
func (c *Client) SetNote(ctx context.Context, key string, v any, ttl time.Duration) error {
	// The pointer lets a nil value be sent as null.
	return c.call(ctx, http.MethodPut, fmt.Sprintf("/v1/notes?key=%s&ttl=%.0f", url.QueryEscape(key), math.Ceil(max(ttl, 0).Seconds())), &v, nil)
}
