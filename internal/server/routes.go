package server

import (
	_ "embed"
	"net/http"
	"strings"

	"github.com/handrail/handrail/memory"
)

// A route is an operation of openapi.yaml. Its handler returns a value to send as JSON, a [document], or nil for no content.
type route struct {
	pattern string
	role    Role
	handle  func(*request) (any, error)
}

func routes() []route {
	return []route{
		{"GET /healthz", public, health},
		{"GET /readyz", public, ready},
		{"GET /metrics", anyToken, exposeMetrics},
		{"GET /v1/openapi.yaml", anyToken, describe},
		{"GET /v1/whoami", anyToken, whoami},
		{"POST /v1/reload", Admin, reload},

		{"POST /v1/events", Agent, postEvents},
		{"POST /v1/probes", Agent, postProbe},
		{"POST /v1/delegations", Agent, delegate},
		{"GET /v1/notes", Agent, getNote},
		{"PUT /v1/notes", Agent, putNote},

		{"GET /v1/approvals", Approver, listApprovals},
		{"GET /v1/approvals/{id}", Approver, getApproval},
		{"GET /v1/approvals/{id}/status", anyToken, getStatus},
		{"POST /v1/approvals/{id}/approve", Approver, approve},
		{"POST /v1/approvals/{id}/reject", Approver, reject},
		{"GET /v1/rules", Approver, listRules},
		{"DELETE /v1/rules/{id}", Approver, removeRule},

		{"GET /v1/log", Approver, getLog},
		{"GET /v1/interruptions", Approver, getInterruptions},
		{"GET /v1/sessions", Approver, listSessions},
		{"GET /v1/sessions/{id}", Approver, getSession},

		{"POST /v1/traces", anyToken, traceEvents},
		{"POST /v1/repairs", anyToken, repair},
		{"GET /v1/sessions/{id}/trace", anyToken, traceSession},
		{"GET /v1/sessions/{id}/picture", Approver, drawSession},
		{"POST /v1/sessions/{id}/contain", anyToken, contain},
		{"POST /v1/sessions/{id}/reinstate", Approver, reinstate},

		{"GET /v1/memory", Approver, listMemory},
		{"GET /v1/memory/export", Approver, exportMemory},
		{"POST /v1/memory/import", Admin, importMemory},
		{"GET /v1/memory/{id}", Approver, onEntry((*memory.Memory).Get)},
		{"DELETE /v1/memory/{id}", Admin, onEntry((*memory.Memory).Forget)},
		{"GET /v1/memory/{id}/diff", Approver, diffEntry},
		{"POST /v1/memory/{id}/pin", Admin, onEntry((*memory.Memory).Pin)},
		{"POST /v1/memory/{id}/unpin", Admin, onEntry((*memory.Memory).Unpin)},
		{"POST /v1/memory/{id}/rollback", Admin, rollBackEntry},
		{"DELETE /v1/memory/{id}/checks/{number}", Admin, forgetCheck},
	}
}

// unrouted takes the requests that match no route.
func (s *Server) unrouted(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	switch {
	case allowed != nil:
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		s.fail(w, "", refuse(http.StatusMethodNotAllowed, "this path takes %s", strings.Join(allowed, " or ")))
	case strings.HasPrefix(r.URL.Path, proxyPrefix):
		s.fail(w, "", refuse(http.StatusNotFound, "the model proxy is off: `handrail serve --help` says how to give it an upstream"))
	case s.cfg.Console != nil && !strings.HasPrefix(r.URL.Path, "/v1/"):
		s.cfg.Console.ServeHTTP(w, r)
	default:
		s.fail(w, "", refuse(http.StatusNotFound, "there is no such path: /v1/openapi.yaml lists them"))
	}
}

//go:embed openapi.yaml
var openAPI []byte

func describe(*request) (any, error) { return document{"application/yaml", openAPI}, nil }

type identity struct {
	Role Role   `json:"role"`
	Host string `json:"host,omitempty"`
}

func whoami(r *request) (any, error) { return identity{r.role, r.host}, nil }

func reload(r *request) (any, error) {
	if err := r.Reload(); err != nil {
		return nil, refuse(http.StatusConflict, "what was in force stays so: %v", err)
	}
	return nil, nil
}
