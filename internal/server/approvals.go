package server

import (
	"net/http"

	"github.com/handrail/handrail/guardrail"
	"github.com/handrail/handrail/internal/remote"
)

func listApprovals(r *request) (any, error) {
	all, err := r.guard.Approvals(r.Context())
	return remote.Waiting{Approvals: all}, err
}

func (r *request) await() (guardrail.Status, error) {
	ctx, done := r.waiting()
	defer done()
	return r.guard.Await(ctx, r.PathValue("id"))
}

func getStatus(r *request) (any, error) {
	status, err := r.await()
	return remote.Progress{Status: status}, err
}

func getApproval(r *request) (any, error) {
	if _, err := r.await(); err != nil {
		return nil, err
	}
	return r.guard.Approval(r.Context(), r.PathValue("id"))
}

func approve(r *request) (any, error) {
	var consent remote.Consent
	err := r.decode(&consent, maxNote)
	if err != nil {
		return nil, err
	}
	defer r.announce()
	var a remote.Answered
	switch ctx, id := r.Context(), r.PathValue("id"); consent.Extent {
	case "", "once":
		a.Approval, err = r.guard.Approve(ctx, id)
	case guardrail.ForSession, guardrail.ForProject:
		if a.Rule, err = r.guard.Grant(ctx, id, consent.Extent); err != nil {
			return nil, err
		}
		a.Approval, err = r.guard.Approval(ctx, id)
	default:
		err = refuse(http.StatusBadRequest, `"extent" must be once, session or project`)
	}
	return a, err
}

func reject(r *request) (any, error) {
	defer r.announce()
	return r.guard.Reject(r.Context(), r.PathValue("id"))
}

type ruleList struct {
	Rules []guardrail.Rule `json:"rules"`
}

func listRules(r *request) (any, error) {
	all, err := r.guard.Rules(r.Context())
	return ruleList{all}, err
}

func removeRule(r *request) (any, error) {
	return nil, r.guard.RemoveRule(r.Context(), r.PathValue("id"))
}
