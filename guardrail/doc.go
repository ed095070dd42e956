// Package guardrail decides whether an LLM agent's action is allowed, needs a
// person's approval, or is denied. It never runs one.
//
// [Open] a [Guard]. Tell it what the person asks and what tools return with
// [Guard.Observe], and ask it about each action and answer with [Guard.Check].
// [Wrap] checks a tool function's calls and observes its results for you.
// No policy and no model is needed.
//
// # How an action is judged
//
//  1. Effects: what would it do, and to what?
//  2. Provenance: did the person ask for that, and who chose its target?
//  3. The gate: is it within the agent's authority, given what the session has done?
//  4. The checks: probes and, if there is one, a model. They can only add objections.
//
// A decision is recorded before it is returned. An action that cannot be judged is denied.
//
// # When the verdict is ask
//
// The decision names an [Approval]. Show it to the person, pass their answer to
// [Guard.Approve] or [Guard.Reject], and check the same action again. If they
// answer elsewhere, as with "handrail approve", [Guard.Await] waits for them.
// Never let an agent reach the methods that answer.
//
// # Several agents
//
// [Guard.Delegate] hands a sub-agent authority that is never wider than its
// parent's. All the agents of a session share one history and one budget.
package guardrail
