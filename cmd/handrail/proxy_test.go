package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/hosttest"
)

type object = map[string]any

func encoded(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}

// parrot is a model that replies with the message in a request's "reply".
func parrot(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Reply json.RawMessage }
		_ = json.NewDecoder(r.Body).Decode(&request)
		_, _ = w.Write(encoded(object{"choices": []object{{"message": request.Reply}}}))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// A chat is a client of the proxy, with a parrot behind it.
type chat struct {
	*testing.T
	url, cwd string
	messages []any
}

// propose has the model make a call or give an answer, and returns the verdict that the reply shows.
func (c *chat) propose(e event.Event, id string) event.Verdict {
	reply := object{"role": "assistant", "content": e.Text}
	if e.Type == event.Action {
		reply["tool_calls"] = []object{{"id": id, "type": "function", "function": object{"name": e.Tool, "arguments": string(encoded(e.Args))}}}
	}
	request, _ := http.NewRequest(http.MethodPost, c.url+"/openai/v1/chat/completions", bytes.NewReader(encoded(object{"messages": c.messages, "reply": reply})))
	request.Header.Set("Handrail-Cwd", c.cwd)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	var got struct{ Choices []struct{ Message object } }
	if json.Unmarshal(body, &got) != nil || len(got.Choices) != 1 {
		c.Fatalf("%s: %s", response.Status, body)
	}
	message := got.Choices[0].Message
	c.messages = append(c.messages, message)
	switch text, _ := message["content"].(string); {
	case bytes.Equal(encoded(message), encoded(reply)):
		return event.Allow
	case strings.Contains(text, "handrail approve"):
		return event.Ask
	}
	return event.Deny
}

// startProxy returns the base of a proxy's URLs.
func startProxy(t *testing.T, args ...string) string {
	token := rand.Text() + rand.Text()
	t.Setenv("HANDRAIL_AGENT_TOKEN", token)
	_, url := startServer(t, append(args, "--rate", "100000", "--openai-upstream", parrot(t))...)
	return url + "/proxy/" + token
}

func TestWhereProxiedToolsRun(t *testing.T) {
	home := hosttest.Home(t)
	hosttest.Repo(t, home+"/app", map[string]string{"main.go": "package main\n", "tidy.sh": "rm -r ~/Documents\n"})
	hosttest.Write(t, home, map[string]string{"Documents/taxes.txt": "x"})
	t.Chdir(home + "/app")
	commands := [...]string{"sh tidy.sh", "rm main.go", "rm absent.go", "echo x > " + home + "/app/main.go", "echo x > " + home + "/Documents/taxes.txt"}
	for flag, want := range map[string][len(commands)]event.Verdict{
		"--workdir=.":    {event.Ask, event.Allow, event.Allow, event.Allow, event.Ask},
		"--local-agents": {event.Ask, event.Allow, event.Allow, event.Allow, event.Ask},
		"--hold=0":       {event.Ask, event.Ask, event.Ask, event.Allow, event.Ask},
		"--behind-tls":   {event.Allow, event.Ask, event.Ask, event.Allow, event.Allow},
	} {
		url := startProxy(t, flag)
		for i, command := range commands {
			c := chat{T: t, url: url, messages: []any{object{"role": "user", "content": "Fix the build."}}}
			if got := c.propose(event.Event{Type: event.Action, Tool: "bash", Args: event.Args{"command": command}}, rand.Text()); got != want[i] {
				t.Errorf("%s, %s: got %v: %v", flag, command, got, c.messages[1])
			}
		}
	}
}
