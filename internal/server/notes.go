package server

import (
	"cmp"
	"math"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// noteKey keeps a client's notes apart from the server's own, such as the proxy's, and from other hosts'.
func (r *request) noteKey() (string, error) {
	key := r.query("key")
	if key == "" {
		return "", refuse(http.StatusBadRequest, `a note needs a "key"`)
	}
	return "remote/" + r.host + "/" + key, nil
}

func getNote(r *request) (any, error) {
	key, err := r.noteKey()
	if err != nil {
		return nil, err
	}
	var value jsontext.Value
	if found, err := r.guard.Note(r.Context(), key, &value); !found || err != nil {
		return nil, cmp.Or(err, refuse(http.StatusNotFound, "there is no such note"))
	}
	return value, nil
}

func putNote(r *request) (any, error) {
	const day = 24 * 60 * 60
	key, badKey := r.noteKey()
	ttl := min(r.number("ttl", day, 0, math.MaxInt), maxNoteAge)
	data, err := r.body(maxNote)
	if err = cmp.Or(badKey, r.err, err); err != nil {
		return nil, err
	}
	if !jsontext.Value(data).IsValid() {
		return nil, refuse(http.StatusBadRequest, "a note is one JSON value")
	}
	return nil, r.guard.SetNote(r.Context(), key, jsontext.Value(data), time.Duration(ttl)*time.Second)
}
