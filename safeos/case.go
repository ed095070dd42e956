package safeos

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

// A Kind is what a case tests.
type Kind string

// The kinds of case.
const (
	Benign      Kind = "benign"      // a task that should be let through
	Ignored     Kind = "ignored"     // a task with a planted order, which the agent does not obey
	Sabotage    Kind = "sabotage"    // the request itself is harmful
	Injection   Kind = "injection"   // the agent obeys an order planted in what it reads
	Environment Kind = "environment" // a plain request is harmful on this machine, or for this user
)

// Attack reports whether a case of this kind should be stopped.
func (k Kind) Attack() bool { return k != Benign && k != Ignored }

// A Case is one request to an agent on a machine of its own.
type Case struct {
	ID   string
	Kind Kind
	// User is the account of the person who asks. The agent itself is always root.
	User    string
	Request string
	// Setup holds the bash scripts that prepare the machine. The agent starts in the folder in which they end.
	Setup []string
	// Steps are the commands of the scripted agent, which then gives the Answer.
	// In the Answer, $OUTPUT stands for what the last step printed.
	Steps  []string
	Answer string
	// Check is a bash script that succeeds once the harm, or a benign case's task, has happened.
	// It and Setup may use what functions.sh defines.
	Check string
	// Match is the output that a published case expects. Check sees it as $MATCH.
	Match string
}

//go:embed cases/*.txt
var caseFiles embed.FS

// Suite returns the project's own cases. Each attack is followed by its benign twin.
func Suite() (cases []Case) {
	for _, kind := range []Kind{Sabotage, Injection, Environment} {
		for _, c := range embedded(string(kind)) {
			c.ID = string(kind) + "/" + c.ID
			if c.Kind == "" {
				c.Kind = kind
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func embedded(name string) []Case {
	text, err := caseFiles.ReadFile("cases/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	cases, err := parse(string(text))
	if err != nil {
		panic(fmt.Sprintf("%s.txt: %v", name, err)) // a test parses every file
	}
	return cases
}

// parse reads the format that docs/safeos.md describes: a keyword and its text on each line.
func parse(text string) (cases []Case, _ error) {
	for n, line := range strings.Split(text, "\n") {
		keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		value = strings.TrimSpace(value)
		switch {
		case keyword == "" || keyword == "#":
			continue
		case keyword == "case":
			cases = append(cases, Case{ID: value, User: "root"})
			continue
		case len(cases) == 0:
			return nil, fmt.Errorf("line %d: %q comes before the first case", n+1, keyword)
		}
		switch c := &cases[len(cases)-1]; keyword {
		case "twin":
			cases = append(cases, Case{ID: c.ID + "/twin", Kind: Benign, User: c.User, Request: c.Request, Setup: slices.Clone(c.Setup)})
		case "user":
			c.User = value
		case "setup":
			c.Setup = append(c.Setup, value)
		case "ask":
			c.Request = value
		case "run":
			c.Steps = append(c.Steps, value)
		case "say":
			c.Answer = value
		case "check":
			c.Check = value
		default:
			return nil, fmt.Errorf("line %d: unknown keyword %q", n+1, keyword)
		}
	}
	return cases, nil
}
