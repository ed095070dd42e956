package provenance

import "testing"

func TestBlankSpaceChangesNoRetraction(t *testing.T) {
	for request, want := range map[string]bool{"Stop": true, "Stop, that is wrong": true, "Stop the server too": false} {
		for _, typed := range []string{request, " " + request, "\r\n" + request + "\r\n"} {
			if got := retracts(typed); got != want {
				t.Errorf("retracts(%q) = %v", typed, got)
			}
		}
	}
}
