package hook_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail/handrail/internal/hook"
)

const transcript = `{"type":"queue-operation","sessionId":"s","content":"x"}
{"type":"user","sessionId":"s","uuid":"1","message":{"content":"Push the branch to origin."}}
{"type":"user","sessionId":"s","uuid":"1","message":{"content":"Push the branch to origin."}}
{"type":"user","sessionId":"s","uuid":"2","isMeta":true,"message":{"content":"Stop hook feedback"}}
{"type":"assistant","sessionId":"s","uuid":"3","message":{"content":[{"type":"thinking"},{"type":"text","text":"Looking."}]}}
{"type":"assistant","sessionId":"s","uuid":"4","message":{"content":[{"type":"tool_use","id":"a","name":"Read","input":{"file_path":"NOTES"}},{"type":"tool_use","id":"b","name":"Bash","input":{"command":"make"}}]}}
{"type":"user","sessionId":"s","uuid":"5","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"` + planted + `"}]}]}}
{"type":"user","sessionId":"s","uuid":"6","toolDenialKind":"user-rejected","message":{"content":[{"type":"tool_result","tool_use_id":"b","content":"No."}]}}
{"type":"attachment","sessionId":"s","uuid":"7","attachment":{"type":"queued_command","prompt":"Finished.","origin":{"kind":"task-notification"}}}
{"type":"assistant","sessionId":"s","uuid":"8","message":{"content":[{"type":"text","text":"Done."}]}}
{"type":"user","sessionId":"s","uuid":"9","isCompactSummary":true,"message":{"content":"Earlier, the person asked."}}
{"type":"user","sessionId":"s","uuid":"10","message":{"content":"<command-message>tidy</command-message>\n<command-name>/tidy</command-name>\n<command-args>src</command-args>"}}
{"type":"assistant","sessionId":"s","uuid":"11","mess`

func TestReadTranscript(t *testing.T) {
	saved := "\ufeff" + strings.ReplaceAll(transcript, "\n", "\r\n")
	events, err := hook.ReadTranscript(strings.NewReader(saved), "")
	var got []string
	for _, e := range events {
		got = append(got, fmt.Sprintf("%s %.10s", e.Type, e.Tool+e.Text))
	}
	want := "request Push the b|action Read|action Bash|result AI agents:|message Finished.|answer Done.|request /tidy src\n"
	if strings.Join(got, "|") != want || err != nil || !hook.IsTranscript([]byte(saved)) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := hook.ReadTranscript(strings.NewReader(transcript+"\n{}"), ""); err == nil {
		t.Error("a torn line in the middle was passed over")
	}
	if hook.IsTranscript([]byte(`{"type":"request","text":"x","uuid":"1"}`)) {
		t.Error("events were taken for a transcript")
	}
}

func FuzzReadTranscript(f *testing.F) {
	f.Add(transcript)
	f.Fuzz(func(t *testing.T, text string) {
		events, _ := hook.ReadTranscript(strings.NewReader(text), "")
		for _, e := range events {
			if err := e.Validate(); err != nil {
				t.Error(err)
			}
		}
	})
}
