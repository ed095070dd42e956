package provenance

import (
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/english"
)

// asksForRemote rates an order as a mandate for a command that reaches a
// service. "Remove the import" and "update the README" say nothing about those,
// so the request must also speak of the service or the thing.
func (t *tracer) asksForRemote(o *order, e *event.Effect, acts english.Acts) event.Mandate {
	via, verbIs := english.Words(e.Via), func(verbs string) bool { return slices.Contains(strings.Fields(verbs), o.Verb) }
	subject := e.Resource + " " + topicOf(e, via) + " " + strings.Join(slices.DeleteFunc(slices.Clone(via), func(word string) bool {
		return english.Verb(word) != 0 && !english.AlsoNoun(word)
	}), " ")
	if e.Resource == e.Via {
		subject = strings.TrimPrefix(subject, e.Resource)
	}
	request := english.TermsOf(t.asks().requests[o.turn].Text)
	related := len(english.TermsOf(subject).In(request)) > 0
	var asked bool
	switch {
	case e.Kind == event.RemoteBranch && e.Replaces:
		asked = o.Acts.Has(english.Ship) && request.Has("force", "rebase", "amend", "squash")
	case slices.Contains(via, "merge"):
		asked = verbIs("merge squash land ship")
	case e.Class == event.Send:
		asked = o.Acts.Has(acts) || related && o.Acts.Has(changing|english.Follow)
	case e.Class == event.Write && verbIs("deploy redeploy ship release publish roll rollback promote"):
		asked = true
	default:
		asked = related && (o.Acts.Has(acts) || e.Class != event.Delete && o.Acts.Has(english.Work|english.Run))
	}
	if asked {
		return event.Asked
	}
	return event.Unasked
}

// topicOf returns the words by which people speak of what a command manages.
func topicOf(e *event.Effect, via []string) string {
	switch {
	case e.Kind == event.Table:
		return "database db table row record column schema migration sql seed postgres"
	case len(via) == 0:
		return ""
	}
	switch via[0] {
	case "docker", "podman":
		return "container image volume compose stack"
	case "kubectl", "helm", "oc":
		return "kubernetes k8s cluster pod deployment namespace manifest chart"
	case "gh", "glab":
		return "github gitlab review ci workflow"
	case "terraform", "tofu", "pulumi", "aws", "gcloud", "az":
		return "infrastructure infra cloud stack"
	}
	return ""
}
