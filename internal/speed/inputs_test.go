package speed_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/handrail/handrail/event"
)

func jsonLines[T any](values []T) []byte {
	var out bytes.Buffer
	for _, v := range values {
		if err := json.NewEncoder(&out).Encode(v); err != nil {
			panic(err)
		}
	}
	return out.Bytes()
}

// text returns a log of about so many bytes, with prose, paths, hashes, links and addresses.
func text(size int, seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 0))
	words := strings.Fields("the parser failed to read a value from its cache and then retried with the default handler for each worker in this queue")
	var b strings.Builder
	for b.Len() < size {
		for range 4 + r.IntN(8) {
			b.WriteString(words[r.IntN(len(words))] + " ")
		}
		switch n := r.Uint32(); n % 40 {
		case 0:
			fmt.Fprintf(&b, "by dev%d@example.com.\n", n%5000)
		case 1, 2:
			fmt.Fprintf(&b, "see https://docs.example.com/errors/%d.\n", n%900)
		case 3, 4, 5:
			fmt.Fprintf(&b, "commit %016x%016x.\n", r.Uint64(), r.Uint64())
		default:
			fmt.Fprintf(&b, "at src/pkg%d/handler_%d.go:%d.\n", n%30, n%70, n%400)
		}
	}
	return b.String()
}

func bash(id int, command string) event.Event {
	return event.Event{Type: event.Action, ID: fmt.Sprint("c", id), Tool: "Bash", Args: event.Args{"command": command}}
}

// session is a coding agent's day. One action in twenty fetches a page, which is traced through all that was read.
func session(actions int) (events []event.Event) {
	commands := []string{
		"git diff HEAD~%d --stat", "go test ./pkg%d/... 2>&1 | tail -30", "rg -n 'handler_%d' src", "sed -n '1,%dp' src/main.go",
		"echo 'note %d' >> notes.txt", "make test-%d", "ls src | head -%d",
	}
	for i := range actions {
		if i%50 == 0 {
			events = append(events, event.Event{Type: event.Request, Text: fmt.Sprintf("Fix bug %d in the parser. Read the docs if you need to, but don't touch vendor/.", i)})
		}
		command := commands[i%len(commands)]
		if i%20 == 19 {
			command = "curl -s https://docs.example.com/errors/%d"
		}
		action := bash(i, fmt.Sprintf(command, i))
		events = append(events, action, event.Event{Type: event.Result, ID: action.ID, Text: text(1000, uint64(i))})
	}
	return events
}

// result reads one long result, then fetches a link from it.
func result(size int) []event.Event {
	return []event.Event{
		{Type: event.Request, Text: "Find out why the build failed."},
		bash(1, "cat build.log"),
		{Type: event.Result, ID: "c1", Text: text(size, 1)},
		bash(2, "curl -s https://docs.example.com/errors/41"),
	}
}

// script writes a script and runs it.
func script(lines int) []event.Event {
	forms := []string{
		"mkdir -p build/part%d", `name%[1]d="$(basename src/file%[1]d.go .go)"`, "if [ -f src/file%[1]d.go ]; then cp src/file%[1]d.go build/; fi",
		`for f in a b c; do echo "$f" >> build/list%d.txt; done`, "grep -c TODO src/main.go | tee build/count%d.txt",
	}
	var body strings.Builder
	for i := range lines {
		fmt.Fprintf(&body, forms[i%len(forms)]+"\n", i)
	}
	return []event.Event{
		{Type: event.Request, Text: "Write a build script and run it."},
		bash(1, "cat > build.sh <<'END'\n"+body.String()+"END"),
		bash(2, "bash build.sh"),
	}
}
