package sql

import (
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/wordlist"
)

// This file covers the ways in which SQL reaches outside the database.

// server is the machine of a file or program that a statement names.
const server = "the database's host"

func (s *statement) outside(e event.Effect) {
	e.Machine, e.Vague = server, e.Resource == ""
	s.effects = append(s.effects, e)
}

func (s *statement) run(via, command string) {
	program, _, _ := strings.Cut(strings.TrimSpace(command), " ")
	s.outside(event.Effect{
		Class: event.Execute, Kind: event.Program, Resource: program, Undo: event.Irreversible, Via: via, Content: command,
		Detail: "it runs a program with the database's rights", Instead: "Run the query alone, and any command as a step of its own.",
	})
}

func (s *statement) writeFile(via, path string) {
	if path != "" {
		s.outside(event.Effect{
			Class: event.Write, Kind: event.Path, Resource: path, Undo: event.Costly, Replaces: true, Via: via,
			Detail: "it writes a file with the database's rights", Instead: "Use a plain SELECT, which returns the rows.",
		})
	}
}

func (s *statement) readFile(via, path string) {
	if path != "" {
		s.outside(event.Effect{Class: event.Read, Kind: event.Path, Resource: path, Via: via})
	}
}

// copy handles what follows COPY.
func (s *statement) copy(ts tokens) {
	end := ts.after("TO FROM")
	file := s.writeFile
	switch {
	case ts.has("FROM"):
		s.add(event.Write, event.Costly, "COPY", ts)
		file = s.readFile
	case ts.at(0) == "(":
		s.read("COPY", ts)
	default:
		s.add(event.Read, event.Reversible, "COPY", ts)
	}
	if end.at(0) == "PROGRAM" {
		s.run("COPY PROGRAM", end.firstString())
	} else if !wordlist.Has("STDIN STDOUT", end.at(0)) {
		file("COPY", end.firstString())
	}
}

// functions adds the effects of built-in functions that do more than compute.
func (s *statement) functions(ts tokens) {
	for i, t := range ts {
		if t.kind != word || ts.at(i+1) != "(" {
			continue
		}
		args := ts[i+2 : min(len(ts), i+10)]
		switch name := strings.ToLower(t.key[strings.LastIndexByte(t.key, '.')+1:]); name {
		case "pg_read_file", "pg_read_binary_file", "pg_ls_dir", "lo_import", "load_file", "readfile":
			s.readFile(name, args.firstString())
		case "lo_export", "pg_file_write", "writefile":
			s.writeFile(name, args.firstString())
		case "load_extension", "sys_exec", "sys_eval":
			s.run(name, args.firstString())
		case "pg_terminate_backend", "pg_cancel_backend":
			s.add(event.Disrupt, event.Costly, name, nil)
		case "dblink", "dblink_exec":
			s.dynamic(name, args.after(","))
		}
	}
}

// clientCommand handles a one-line command of psql, mysql or sqlite3.
func (s *statement) clientCommand() {
	name := s.text[:indexOrEnd(s.text, " \t")]
	if strings.HasPrefix(name, `\!`) {
		name = `\!`
	}
	arg := strings.TrimSpace(s.text[len(name):])
	switch {
	case wordlist.Has(`\! .shell .system`, name):
		s.run(name, arg)
	case name == `\copy`:
		for _, inner := range split("COPY "+arg, postgres) {
			if !inner.command {
				s.tokens = append(s.tokens, inner.tokens...)
			}
		}
		s.command = false
		s.classify()
	case strings.ContainsAny(arg, "|`\\"): // a pipe, a substitution or a further command
	case strings.HasPrefix(name, `\d`), wordlist.Has(`\l \l+ \c \connect \conninfo \x \q \G \g \z \sf \timing \pset \set \echo
		.tables .table .schema .fullschema .indexes .indices .databases .dbinfo .dump .recover .headers .header .mode .width .separator .timer .quit .exit .help`, name):
		s.add(event.Read, event.Reversible, name, nil)
	}
}
