package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/hosttest"
	"github.com/handrail/handrail/internal/pgtest"
)

// startServer runs "handrail serve" with a home of its own until the test ends, and returns its URL.
func startServer(t testing.TB, args ...string) (*exec.Cmd, string) {
	cmd := exec.CommandContext(t.Context(), "handrail", append([]string{"serve", "--listen", "127.0.0.1:0", "--home", t.TempDir()}, args...)...)
	out, _ := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(out, &said)); lines.Scan(); {
		if _, url, ok := strings.Cut(lines.Text(), "listening on "); ok {
			go io.Copy(io.Discard, out) //nolint:errcheck // it ends with the process
			return cmd, url
		}
	}
	t.Fatalf("the server ended: %s", &said)
	return nil, ""
}

// A fleet is replicas as a client behind a load balancer sees them.
type fleet struct {
	t    *testing.T
	urls []string
	// failures counts the requests that were tried again.
	failures atomic.Int64

	mu           sync.Mutex
	acknowledged []event.Decision
}

// post sends a request to one replica after another, until one settles it.
func (f *fleet) post(role, path string, body, reply any) {
	data, _ := json.Marshal(body)
	for ; f.t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
		r, _ := http.NewRequest(http.MethodPost, f.urls[rand.IntN(len(f.urls))]+path, bytes.NewReader(data))
		r.Header.Set("Authorization", "Bearer "+os.Getenv("HANDRAIL_"+role+"_TOKEN"))
		response, err := http.DefaultClient.Do(r)
		if err == nil {
			text, err := io.ReadAll(response.Body)
			if response.Body.Close(); err == nil && response.StatusCode < http.StatusInternalServerError {
				if reply != nil && (response.StatusCode != http.StatusOK || json.Unmarshal(text, reply) != nil) {
					f.t.Errorf("%s: %s: %s", path, response.Status, text)
				}
				return
			}
		}
		f.failures.Add(1)
	}
}

// race sends actions of one session at once, and returns how many were allowed and the last approval.
func (f *fleet) race(session, step string, tools ...string) (allowed int, approval string) {
	decisions := make([]event.Decision, len(tools))
	var wg sync.WaitGroup
	for i, tool := range tools {
		wg.Go(func() {
			f.post("AGENT", "/v1/events", event.Event{Type: event.Action, Session: session, ID: fmt.Sprint(step, i), Tool: tool, Cwd: "/app"}, &decisions[i])
		})
	}
	wg.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.acknowledged = append(f.acknowledged, decisions...)
	for _, d := range decisions {
		if approval = d.Approval; d.Verdict == event.Allow {
			allowed++
		}
	}
	return allowed, approval
}

func TestReplicasSurviveAKillAndADatabaseCrash(t *testing.T) {
	withPolicy(t, `
tools:
  - {name: read_ledger, class: read}
  - {name: publish, class: send}
  - {name: wipe, class: delete, undo: irreversible}
scope: {pairs: [{of: [read, send]}]}
`)
	database := pgtest.Start(t)
	t.Setenv("HANDRAIL_POLICY", os.Getenv("HANDRAIL_HOME")+"/policy.yaml")
	t.Setenv("HANDRAIL_DATABASE_URL", database.Database())
	for _, role := range []string{"AGENT", "APPROVER"} {
		t.Setenv("HANDRAIL_"+role+"_TOKEN", strings.Repeat(role, 6))
	}
	f := &fleet{t: t}
	var victim *exec.Cmd
	for range 3 {
		// Requests go on to the victim's port, which must not pass to another test's server.
		cmd, url := startServer(t, "--listen", fmt.Sprint("127.0.0.1:", hosttest.Port(t)))
		victim, f.urls = cmd, append(f.urls, url)
	}

	const workers, phase = 6, 40
	var rounds atomic.Int64
	var done atomic.Bool
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for !done.Load() {
				session := fmt.Sprint("s", rounds.Add(1))
				if allowed, _ := f.race(session, "pair", "read_ledger", "publish"); allowed != 1 {
					t.Errorf("%s: %d of a prohibited pair were admitted", session, allowed)
				}
				_, approval := f.race(session, "ask", "wipe")
				f.post("APPROVER", "/v1/approvals/"+approval+"/approve", struct{}{}, nil)
				if allowed, _ := f.race(session, "use", "wipe", "wipe", "wipe"); allowed != 1 {
					t.Errorf("%s: one token was used %d times", session, allowed)
				}
			}
		})
	}
	for _, fault := range []func(){func() { _ = victim.Process.Kill() }, database.Crash, func() {
		if out, err := exec.Command("handrail", "keys", "rotate").CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}, func() { done.Store(true) }} {
		for until := rounds.Load() + phase; rounds.Load() < until; {
			time.Sleep(time.Millisecond)
		}
		fault()
	}
	wg.Wait()
	wantRecorded(t, f.acknowledged)
	t.Logf("%d decisions in %d sessions, with %d requests tried again", len(f.acknowledged), rounds.Load(), f.failures.Load())
}
