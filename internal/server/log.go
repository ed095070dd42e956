package server

import (
	"cmp"
	"math"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/audit"
)

// announce wakes those who follow the log.
func (s *Server) announce() {
	if ch := s.recorded.Swap(nil); ch != nil {
		close(*ch)
	}
}

// nextRecord returns a channel that the next announcement closes.
func (s *Server) nextRecord() <-chan struct{} {
	for {
		if ch := s.recorded.Load(); ch != nil {
			return *ch
		}
		s.recorded.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

type logPage struct {
	Entries []audit.Entry `json:"entries"`
	// Cursor is the "after" of the next request.
	Cursor int64 `json:"cursor"`
}

func (r *request) filter() audit.Filter {
	f := audit.Filter{
		Session: r.query("session"), Agent: r.query("agent"), User: r.query("user"), Kind: r.query("kind"),
		Tool: r.query("tool"), Rule: r.query("rule"), ID: r.query("id"),
	}
	_, err := path.Match(f.Tool, "")
	for name := range strings.FieldsFuncSeq(r.query("verdict"), func(r rune) bool { return r == ',' }) {
		var v event.Verdict
		err = cmp.Or(err, v.UnmarshalText([]byte(name)))
		f.Verdicts = append(f.Verdicts, v)
	}
	if err != nil {
		r.err = refuse(http.StatusBadRequest, `"tool" takes a glob, and "verdict" a list of verdicts: %v`, err)
	}
	return f
}

func getLog(r *request) (any, error) {
	f, limit, after := r.filter(), r.number("limit", 50, 1, 1000), r.number("after", -1, 0, math.MaxInt)
	waiting, done := r.waiting()
	defer done()
	if r.err != nil {
		return nil, r.err
	}
	if after < 0 {
		entries, end, err := r.cfg.Trail.Latest(r.Context(), f, limit)
		return logPage{entries, end}, err
	}
	// Other processes and replicas record too, and announce nothing here.
	const poll = 500 * time.Millisecond
	for cursor := int64(after); ; {
		recorded := r.nextRecord()
		entries, end, err := r.cfg.Trail.After(r.Context(), f, cursor)
		if len(entries) > limit {
			entries, end = entries[:limit], entries[limit-1].N
		}
		if err != nil || len(entries) > 0 || end == cursor && waiting.Err() != nil || r.draining.Err() != nil {
			return logPage{entries, end}, err
		}
		if end == cursor {
			select {
			case <-recorded:
			case <-time.After(poll):
			case <-waiting.Done():
			}
		}
		cursor = end
	}
}
