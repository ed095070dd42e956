package server

import (
	"math"

	"github.com/handrail/handrail/guardrail"
)

type sessionList struct {
	Sessions []guardrail.Overview `json:"sessions"`
}

func listSessions(r *request) (any, error) {
	all, err := r.guard.Sessions(r.Context(), r.number("limit", 50, 1, 1000))
	return sessionList{all}, err
}

type sessionDetail struct {
	guardrail.Overview
	// Timeline is the part of the session's Events that starts at Offset.
	Timeline []guardrail.Entry `json:"timeline"`
	Offset   int               `json:"offset"`
	Events   int               `json:"events"`
}

func getSession(r *request) (any, error) {
	overview, err := r.guard.Session(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	history, err := r.guard.History(r.Context(), overview.ID)
	limit := r.number("limit", 500, 1, 10_000)
	offset := r.number("offset", max(0, len(history)-limit), 0, math.MaxInt32)
	return sessionDetail{overview, page(history, offset, limit), offset, len(history)}, err
}

func page[T any](all []T, offset, limit int) []T {
	all = all[min(offset, len(all)):]
	return all[:min(limit, len(all))]
}
