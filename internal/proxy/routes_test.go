package proxy

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestBaseURLWithOrWithoutVersion(t *testing.T) {
	for _, version := range []string{"", "/v1", "/v1/v1"} {
		to, ok := routeOf(httptest.NewRequest(http.MethodPost, "/anthropic"+version+"/messages", http.NoBody))
		if !ok || to.path != "/v1/messages" || to.dialect != (messages{}) {
			t.Errorf("%q leads to %+v, %v", version, to, ok)
		}
	}
}
