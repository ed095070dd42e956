package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/handrail/handrail/internal/hosttest"
)

func TestMain(m *testing.M) { testscript.Main(withoutSettings{m}, map[string]func(){"handrail": main}) }

type withoutSettings struct{ *testing.M }

func (m withoutSettings) Run() int {
	hosttest.ClearSettings()
	return m.M.Run()
}

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("HANDRAIL_HOME", filepath.Join(env.WorkDir, "state"))
			env.Setenv("EXAMPLES", examples)
			env.Cd = filepath.Join(env.WorkDir, "app")
			return os.MkdirAll(env.Cd, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS ARGS... runs handrail and checks its exit status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				want := "<nil>"
				if status, _ := strconv.Atoi(args[0]); status != 0 {
					want = "exit status " + args[0]
				}
				if got := fmt.Sprint(ts.Exec("handrail", args[1:]...)); got != want {
					ts.Fatalf("got %s, want %s", got, want)
				}
			},
			// shift-zone FROM TO copies a checkpoint, with its time written in another zone.
			"shift-zone": func(ts *testscript.TestScript, _ bool, args []string) {
				c, err := readCheckpoint(ts.MkAbs(args[0]), nil)
				ts.Check(err)
				c.Time = c.Time.In(time.FixedZone("", 5*3600+1800))
				var shifted bytes.Buffer
				ts.Check(printJSON(&shifted, c))
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), shifted.Bytes(), 0o600))
			},
			// capture NAME PATTERN sets a variable to the pattern's group in the last output.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
				if match == nil {
					ts.Fatalf("no match for %s", args[1])
				}
				ts.Setenv(args[0], match[1])
			},
		},
	})
}
