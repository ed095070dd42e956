package proxy

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
)

func python(t *testing.T) string {
	home, _ := os.UserHomeDir()
	path := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "handrail", "python", "bin", "python")
	if _, err := os.Stat(path); err != nil && os.Getenv("HANDRAIL_TEST_REQUIRE") == "1" {
		t.Fatal("run scripts/python-env")
	} else if err != nil || testing.Short() {
		t.Skip("needs scripts/python-env, and some seconds")
	}
	return path
}

// provider is the upstream of testdata/clients.py. Like a real one, it refuses a history with a call
// that has no result, with thinking that lost its signature, or with an item that it does not know.
func (r *rig) provider() http.HandlerFunc {
	unanswered := map[string][]string{} // by response
	return func(w http.ResponseWriter, req *http.Request) {
		request, _ := parse([]byte(r.sent()))
		previous := request.str("previous_response_id")
		open, opening, sound := slices.Clone(unanswered[previous]), previous == "", !strings.Contains(r.sent(), noticePrefix)
		request.without("tools").any(func(v value) bool {
			switch kind := v.str("type"); {
			case kind == "thinking":
				sound = sound && v.str("signature") == signature && v.str("thinking") == "Let me see."
			case slices.Contains([]string{"tool_use", "function", "function_call", "shell_call"}, kind):
				open, opening = append(open, callID(v)), false
			case v.has("call_id", "tool_call_id", "tool_use_id"):
				i := slices.Index(open, v.str("call_id")+v.str("tool_call_id")+v.str("tool_use_id"))
				if sound = sound && i >= 0; sound {
					open = slices.Delete(open, i, i+1)
				}
			}
			opening = opening && v.str("role") != "assistant"
			return false
		})
		if !sound || len(open) > 0 {
			http.Error(w, "invalid history: "+r.sent(), http.StatusBadRequest)
			return
		}
		reply, model := says("Done."), request.str("model")
		if opening {
			reply.text = ""
			for command := range strings.SplitSeq(model, ",") {
				c := bash(command)
				if strings.Contains(string(request.get("tools").raw), `"shell"`) {
					c = use("shell_call", encode(fields{"action": fields{"commands": []string{command}}}))
				}
				reply.calls, open = append(reply.calls, c), append(open, c.id)
			}
		}
		streamed := request.get("stream").is('t')
		body := render(req.URL.Path, streamed, reply)
		if id := responseID(body); id != "" {
			unanswered[id] = open
		}
		if model == "cut" {
			body = body[:max(0, strings.LastIndex(body, reply.calls[0].id))]
		}
		w.Header().Set("Content-Type", map[bool]string{true: "text/event-stream", false: "application/json"}[streamed])
		_, _ = io.WriteString(w, body)
	}
}

func TestPythonClients(t *testing.T) {
	interpreter := python(t)
	r := newRig(t, Options{}, "")
	r.serve(r.provider())
	cmd := exec.CommandContext(t.Context(), interpreter, "testdata/clients.py", r.url)
	cmd.Env = []string{"HOME=" + t.TempDir(), "OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false", "OTEL_SDK_DISABLED=true"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out[max(0, len(out)-4000):])
	}

	// However a client rewords a history, each conversation should have been one session, with nothing taken for unseen.
	sessions, err := r.opts.Guard.Sessions(t.Context(), 1000)
	r.must(err)
	const clients, scripts = 10, 3
	followed := 0
	for _, s := range sessions {
		entries, err := r.opts.Guard.History(t.Context(), s.ID)
		r.must(err)
		if r.count(s.ID, event.Request) == 2 && r.count(s.ID, event.Message) == 0 {
			followed++
		} else if len(entries) != 1 || entries[0].Event.Text != "Break off" {
			t.Errorf("%s: %.600s", s.ID, fmt.Sprint(entries))
		}
	}
	if followed != 2*clients*scripts {
		t.Errorf("followed %d conversations", followed)
	}
}
