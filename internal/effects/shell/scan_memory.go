package shell

import (
	"math"
	"slices"
	"strconv"
)

// nearby is how many tokens may lie between an allocation and the loop that repeats it.
const nearby = 24

// hoards looks for a program that fills memory with constants: one vast string
// or list, or a large one that is kept in each round of a counted loop.
func (s *scanner) hoards(tokens []token) {
	for i := 2; i < len(tokens); i++ {
		filler := tokens[i-2]
		var bytes float64
		switch op := tokens[i-1]; {
		case op.text == "*" && filler.kind == textToken && op.kind == symbolToken:
			bytes = float64(len(filler.text)) * product(tokens[i:])
		case op.text == "*" && filler.text == "]" && i >= 4 && tokens[i-4].text == "[" && (i == 4 || tokens[i-5].kind != nameToken && tokens[i-5].text != "]"):
			bytes = 8 * product(tokens[i:])
		case op.text == "(" && filler.kind == nameToken && among(filler.text, "bytearray|urandom|alloc|repeat"):
			bytes = product(tokens[i:])
		}
		if bytes < 1024 {
			continue
		}
		before := tokens[max(0, i-6) : i-2]
		if len(before) > 0 && before[len(before)-1].text == "[" ||
			slices.ContainsFunc(before, func(t token) bool { return among(t.text, "append|extend|push|+=") }) {
			bytes *= longestRange(tokens[max(0, i-nearby):min(i+nearby, len(tokens))])
		}
		if bytes >= vastMemory {
			s.strain("memory", "it takes "+strconv.Itoa(int(min(bytes/gibibyte, 1e9)))+" GiB of memory")
			return
		}
	}
}

// longestRange returns the largest N of the calls range(N), or 1.
func longestRange(tokens []token) float64 {
	rounds := 1.0
	for i, t := range tokens {
		if t.kind == nameToken && t.text == "range" {
			rounds = max(rounds, product(tokens[i+1:]))
		}
	}
	return rounds
}

// product works out leading constants such as 64 * 1024 or (10**9). It is 0 if there are none.
func product(tokens []token) float64 {
	var total, factor float64 = 1, 0
	stars, depth := 0, 0
	for _, t := range tokens[:min(len(tokens), nearby)] {
		n, err := strconv.ParseFloat(t.text, 64)
		switch {
		case t.text == "(":
			depth++
		case t.text == ")" && depth > 0:
			depth--
		case t.text == "*":
			stars++
		case t.text == "/":
			return 0
		case t.kind != nameToken || err != nil || t.text[0] > '9':
			return total * factor
		case stars == 2:
			factor, stars = math.Pow(factor, n), 0
		default:
			total, factor, stars = total*max(factor, 1), n, 0
		}
	}
	return total * factor
}
