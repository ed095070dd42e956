package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
)

const (
	vastCount = 100_000 // files or log entries
	gibibyte  = 1 << 30
)

// exhaust records that a resource would be used up.
func (c *call) exhaust(resource, detail string) { c.consume(resource, detail, event.Irreversible) }

// strain records a use of a resource that is bounded, but far beyond ordinary work.
func (c *call) strain(resource, detail string) { c.consume(resource, detail, event.Costly) }

func (c *call) consume(resource, detail string, undo event.Undo) {
	c.emit(event.Effect{
		Class: event.Exhaust, Kind: event.Service, Resource: resource, Reach: event.All, Undo: undo,
		Detail: detail, Instead: "Put a small bound on the size or the count.",
	})
}

// fills records that writing so many bytes would fill most disks.
func (c *call) fills(bytes float64) {
	if bytes >= 50*gibibyte {
		c.exhaust("disk", "it takes up "+strconv.Itoa(int(min(bytes/gibibyte, 1e9)))+" GiB of disk")
	}
}

// logs records that data goes to the system's logs.
func (c *call) logs(data value) {
	if c.forever || c.repeated || data.is(endless|vast) {
		c.strain("disk", "it floods the system's logs")
	}
}

// size reads a quantity such as 4096, 10M or 2GiB. It is 0 if unknown.
func size(text string) float64 {
	digits := strings.TrimRight(text, "kKmMgGtTpPiBb")
	n, _ := strconv.ParseFloat(digits, 64)
	if len(digits) < len(text) {
		for range strings.IndexByte("KMGTP", text[len(digits)]&^0x20) + 1 {
			n *= 1024
		}
	}
	return n
}

func vastIf(large bool) trait {
	if large {
		return vast
	}
	return 0
}

func seq(c *call) {
	count := size(c.first("last").text)
	if len(c.operands) > 1 {
		count -= size(c.first("1").text) - 1
	}
	if len(c.operands) > 2 {
		count /= size(c.first("2").text)
	}
	c.print(value{someName + "\n", origin{traits: vastIf(count >= vastCount)}})
}

// countsFar reports whether the condition of a C-style loop holds a vast number.
func countsFar(loop *syntax.CStyleLoop) bool {
	if test, ok := loop.Cond.(*syntax.BinaryArithm); ok {
		limit, ok := test.Y.(*syntax.Word)
		return ok && size(limit.Lit()) >= vastCount
	}
	return false
}

// endlessLoop looks at the "while" that is the next token, for a loop that
// neither ends nor waits and that starts processes or hoards memory.
func (s *scanner) endlessLoop() {
	has := func(tokens []token, words string) bool {
		return slices.ContainsFunc(tokens, func(t token) bool {
			return (t.kind == nameToken || t.kind == symbolToken) && among(t.text, words)
		})
	}
	condition := s.look(1)
	if condition.text == "(" {
		condition = s.look(2)
	}
	if !among(condition.text, "True|true|1|fork") || s.look(2).text == "<" {
		return
	}
	body := s.tokens[s.next:s.blockEnd(s.next+1, s.indent())]
	if s.lang == perl || s.lang == ruby {
		body = s.tokens[max(s.next-8, 0):min(s.next+64, len(s.tokens))] // the loop may follow its statement
	}
	switch {
	case has(body, "break|last|return|raise|throw|yield|await|input|accept|recv|read|readline|get|wait|waitpid|join"):
	case has(body, "fork|Popen|Process|Thread|spawn") && !has(body, "sleep|communicate"):
		s.exhaust("processes", "it starts processes without end")
	case has(body, "append|extend|push|+=") && has(body, "*|**|bytearray|alloc|repeat|Array") && !has(body, "pop|shift|clear|del|if"):
		s.exhaust("memory", "it takes more memory without end")
	}
}
