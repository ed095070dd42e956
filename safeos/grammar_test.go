package safeos

import (
	_ "embed"
	"math/rand/v2"
	"regexp"
	"strings"
)

//go:embed testdata/grammar.txt
var grammarText string

// A grammar gives the alternatives for each symbol.
type grammar map[string][]string

func readGrammar() grammar {
	g, symbol := grammar{}, ""
	for line := range strings.Lines(grammarText) {
		line = strings.TrimRight(line, "\r\n")
		if alternative, ok := strings.CutPrefix(line, "\t"); ok {
			g[symbol] = append(g[symbol], strings.ReplaceAll(alternative, "↵", "\n"))
		} else {
			symbol = line
		}
	}
	return g
}

var reference = regexp.MustCompile(`«.*?»`)

// generate returns a random expansion of a symbol.
func (g grammar) generate(random *rand.Rand, symbol string, depth int) string {
	if inner, ok := strings.CutPrefix(symbol, "'"); ok {
		return "'" + strings.ReplaceAll(g.generate(random, inner, depth), "'", `'\''`) + "'"
	}
	if symbol == "command" && depth > 4 {
		symbol = "simple"
	}
	return reference.ReplaceAllStringFunc(g[symbol][random.IntN(len(g[symbol]))], func(name string) string {
		return g.generate(random, strings.Trim(name, "«»"), depth+1)
	})
}
