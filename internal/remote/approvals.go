package remote

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/handrail/handrail/guardrail"
)

// Progress is all that an agent may know of an approval.
type Progress struct {
	Status guardrail.Status `json:"status"`
}

// A Consent says how far a yes reaches: "once", which is the default, or a [guardrail.Extent].
type Consent struct {
	Extent guardrail.Extent `json:"extent,omitempty"`
}

// An Answered approval has the rule that the answer saved, if any.
type Answered struct {
	guardrail.Approval
	Rule guardrail.Rule `json:"rule,omitzero"`
}

// Waiting lists the approvals that wait, oldest first.
type Waiting struct {
	Approvals []guardrail.Approval `json:"approvals"`
}

func approvalPath(id, rest string) string {
	return "/v1/approvals/" + url.PathEscape(strings.TrimSpace(id)) + rest
}

// Await waits until an approval is settled, or until ctx ends, when it is still [guardrail.Waiting].
func (c *Client) Await(ctx context.Context, id string) (guardrail.Status, error) {
	// Like a local guard, it looks once even if ctx has ended.
	var p Progress
	err := c.call(context.WithoutCancel(ctx), http.MethodGet, approvalPath(id, "/status"), nil, &p)
	for err == nil && p.Status == guardrail.Waiting {
		if err = c.call(ctx, http.MethodGet, approvalPath(id, "/status?wait=30"), nil, &p); ctx.Err() != nil {
			return guardrail.Waiting, nil //nolint:nilerr // the caller ended the wait
		}
	}
	return p.Status, err
}

// Approvals returns the questions that wait, oldest first. It needs an approver's token, as do the answers.
func (c *Client) Approvals(ctx context.Context) ([]guardrail.Approval, error) {
	var w Waiting
	err := c.call(ctx, http.MethodGet, "/v1/approvals", nil, &w)
	return w.Approvals, err
}

// Approve lets the agent's retry of that exact action through, once.
func (c *Client) Approve(ctx context.Context, id string) (guardrail.Approval, error) {
	a, err := c.answer(ctx, id, "/approve", nil)
	return a.Approval, err
}

// Grant approves a waiting action, and others like it.
func (c *Client) Grant(ctx context.Context, id string, extent guardrail.Extent) (guardrail.Rule, error) {
	a, err := c.answer(ctx, id, "/approve", Consent{extent})
	return a.Rule, err
}

// Reject turns a question down.
func (c *Client) Reject(ctx context.Context, id string) (guardrail.Approval, error) {
	a, err := c.answer(ctx, id, "/reject", nil)
	return a.Approval, err
}

func (c *Client) answer(ctx context.Context, id, verb string, body any) (a Answered, err error) {
	if err = c.call(ctx, http.MethodPost, approvalPath(id, verb), body, &a); statusOf(err) == http.StatusNotFound {
		err = fmt.Errorf("%w: %q", guardrail.ErrNoApproval, id)
	}
	return a, err
}
