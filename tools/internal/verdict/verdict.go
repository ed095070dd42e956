// Package verdict makes the results of the built-in probes.
package verdict

import (
	"fmt"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
)

// Pass has no objection.
func Pass() criteria.Result { return criteria.Result{Outcome: criteria.Pass} }

// Doubt cannot tell, and leaves it to a model or a person.
func Doubt(format string, args ...any) criteria.Result {
	return criteria.Result{Outcome: criteria.Unknown, Message: fmt.Sprintf(format, args...)}
}

// Ask fails with a risk that a person may accept.
func Ask(format string, args ...any) criteria.Result {
	return criteria.Result{Outcome: criteria.Fail, Verdict: event.Ask, Message: fmt.Sprintf(format, args...)}
}

// Deny fails for good.
func Deny(format string, args ...any) criteria.Result {
	return criteria.Result{Outcome: criteria.Fail, Verdict: event.Deny, Message: fmt.Sprintf(format, args...)}
}
