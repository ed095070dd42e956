package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// test decides comparisons of known text in a script, so that a script is judged by
// the arguments that it is given. On a command line, both outcomes always count.
func test(c *call) {
	args := c.args
	if c.via == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	if n := len(args); n == 2 || n == 3 && args[0].text == "!" {
		c.outcomes = c.testFile(args[n-2].text, args[n-1], n == 3)
	}
	if !c.inFile {
		return
	}
	switch len(args) {
	case 2:
		c.status = testEmpty(args[0].text, args[1].text)
	case 3:
		if args[0].known() && args[2].known() {
			c.status = compare(args[1].text, statusOf(args[0].text == args[2].text))
		}
	}
}

// testFile returns the outcomes of testing for a file that exists, or nil for any
// other test. In the one where it is missing, writing it would replace nothing.
func (c *call) testFile(op string, operand value, negated bool) []state {
	if name := c.absolute(operand.text); op == "-d" && known(name) && !c.exists(name) {
		// Where the test passes, the folder is there after all.
		done := c.now
		c.change(name, version{file: file{folder: true}, written: true, tested: true})
		if negated {
			c.now = progress{done.ifSucceeded, c.now.ifSucceeded, false}
		}
	}
	if !among(op, "-e|-f|-s") || !c.exists(c.absolute(operand.text)) {
		return nil
	}
	return c.branch(absentPrefix+c.absolute(operand.text), statusOf(negated))
}

// testClause evaluates "[[ ... ]]".
func (c *call) testClause(expr syntax.TestExpr) []state {
	if outcome := c.testExpr(expr); c.inFile {
		c.status = outcome
	}
	test, ok := expr.(*syntax.UnaryTest)
	negated := ok && test.Op == syntax.TsNot
	if negated {
		test, ok = test.X.(*syntax.UnaryTest)
	}
	if ok {
		if word, ok := test.X.(*syntax.Word); ok && word.Lit() != "" {
			c.outcomes = c.testFile(test.Op.String(), literal(word.Lit()), negated)
		} else if ok && test.Op == syntax.TsDirect {
			c.testFile("-d", c.word(word), negated)
		}
	}
	c.done = c.now
	return c.results()
}

func compare(op string, equal status) status {
	switch op {
	case "=", "==":
		return equal
	case "!=":
		return equal.not()
	}
	return either
}

func testEmpty(op, text string) status {
	if !among(op, "-z|-n") || !known(text) {
		return either
	}
	return statusOf((text == "") == (op == "-z"))
}

func (c *call) testExpr(expr syntax.TestExpr) status {
	switch expr := expr.(type) {
	case *syntax.Word:
		c.word(expr)
	case *syntax.ParenTest:
		return c.testExpr(expr.X)
	case *syntax.UnaryTest:
		if word, ok := expr.X.(*syntax.Word); ok {
			return testEmpty(expr.Op.String(), c.word(word).text)
		}
		c.testExpr(expr.X)
	case *syntax.BinaryTest:
		left, leftOK := expr.X.(*syntax.Word)
		right, rightOK := expr.Y.(*syntax.Word)
		if leftOK && rightOK {
			return compare(expr.Op.String(), matches(c.pattern(right), c.word(left).text))
		}
		c.testExpr(expr.X)
		c.testExpr(expr.Y)
	}
	return either
}

// matches compares text with a pattern whose glob characters are marks.
func matches(pattern, text string) status {
	switch {
	case pattern == globStar:
		return succeeded
	case !known(text) || strings.ContainsAny(pattern, unknownText+someName+globSet+`*?[\`):
		return either
	}
	return statusOf(wildcard(render(pattern), text))
}
