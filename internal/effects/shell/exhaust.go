package shell

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/handrail/handrail/event"
)

const (
	vastCount = 100_000 // files
	// burstCount log entries at once are about where the system's loggers start to drop some.
	burstCount = 1000
	gibibyte   = 1 << 30
	vastMemory = 8 * gibibyte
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
	if c.forever || c.rounds != 0 || data.is(endless|vast) {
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

// amount returns the traits of so many items.
func amount(count float64) trait {
	if count < burstCount {
		return 0
	}
	return numerous | vastIf(count >= vastCount)
}

// repeat notes that a loop's body runs for each of some items.
func (f *frame) repeat(items trait, body []*syntax.Stmt) {
	if items &= vast | numerous; items != 0 && !pauses(body) {
		f.rounds |= items
	}
}

func seq(c *call) {
	count := size(c.first("last").text)
	if len(c.operands) > 1 {
		count -= size(c.first("1").text) - 1
	}
	if len(c.operands) > 2 {
		count /= size(c.first("2").text)
	}
	c.print(value{someName + "\n", origin{traits: amount(count)}})
}

// roundsOf returns the amount that the condition of a C-style loop holds.
func roundsOf(loop *syntax.CStyleLoop) trait {
	if test, ok := loop.Cond.(*syntax.BinaryArithm); ok {
		if limit, ok := test.Y.(*syntax.Word); ok {
			return amount(size(limit.Lit()))
		}
	}
	return 0
}

// holdsLock looks at the command that runs under a lock. If it only waits, all that the lock does is to keep others waiting.
func (c *call) holdsLock(command []value) {
	words := strings.Fields(join(command, " ").text)
	if len(words) != 2 || words[0] != "sleep" {
		return
	}
	wait, err := time.ParseDuration(words[1])
	if long := err == nil && wait >= 5*time.Minute || err != nil && (strings.ContainsAny(words[1], "di") || size(words[1]) >= 300); long {
		c.strain("lock on "+c.absolute(c.first("1").text), "it holds the lock while doing nothing, and whatever needs the lock hangs")
	}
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
