package shell

import (
	"errors"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parseBash(code string) (*syntax.File, error) {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	return parser.Parse(shallow{strings.NewReader(code)}, "")
}

// parse returns the statements before any syntax error, and the text after them.
func parse(code string) (stmts []*syntax.Stmt, rest string) {
	file, err := parseBash(code)
	if err == nil {
		return file.Stmts, ""
	}
	if _, ok := errors.AsType[syntax.LangError](err); ok {
		if file, err := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(shallow{strings.NewReader(code)}, ""); err == nil {
			return file.Stmts, ""
		}
	}
	// The shell accepts a here-document that the end of the text cuts short.
	if problem, ok := errors.AsType[syntax.ParseError](err); ok {
		if word, ok := strings.CutPrefix(problem.Text, "unclosed here-document "); ok {
			closed := code + "\n" + strings.Trim(word, "`'\"") + "\n"
			if file, err := parseBash(closed); err == nil {
				return file.Stmts, ""
			}
		}
	}
	// The sequence is drained, because it may yield again after being told to stop.
	end, broken := 0, false
	for stmt, err := range syntax.NewParser().StmtsSeq(shallow{strings.NewReader(code)}) {
		if broken = broken || err != nil; !broken {
			stmts, end = append(stmts, stmt), int(stmt.End().Offset())
		}
	}
	return stmts, code[min(end, len(code)):] + "\n"
}

// A shallow reader stops a parser that recurses too deeply, as an overflow of the stack
// cannot be recovered from. The parser reads a kilobyte at a time, wherever it has got to.
type shallow struct{ code *strings.Reader }

func (r shallow) Read(p []byte) (int, error) {
	var caller [1]uintptr
	if r.code.Size() > maxNesting && runtime.Callers(10*maxNesting, caller[:]) > 0 {
		panic(pastLimit{})
	}
	return r.code.Read(p)
}

// checkNesting stops the analysis of a tree that is too deep to walk. A chain of operators makes one with no recursion in the parser.
func checkNesting(stmt *syntax.Stmt) {
	depth := 0
	syntax.Walk(stmt, func(node syntax.Node) bool {
		if node == nil {
			depth--
		} else if depth++; depth > maxNesting {
			panic(pastLimit{})
		}
		return true
	})
}
