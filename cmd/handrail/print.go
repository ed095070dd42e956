package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/secrets"
	"github.com/handrail/handrail/internal/terminal"
)

// lineWidth is how much of an event a timeline shows.
const lineWidth = 108

// printJSON writes one line in one write, so that a reader sees it at once.
func printJSON(w io.Writer, v any) error {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, terminal.PrintableJSON(string(data))+"\n")
	return err
}

// printList prints items as JSON lines or with show, or else says that there are none.
func printList[T any](w io.Writer, items []T, asJSON bool, none string, show func(io.Writer, *T)) error {
	if len(items) == 0 && !asJSON && none != "" {
		fmt.Fprintln(w, none)
	}
	for i := range items {
		if !asJSON {
			show(w, &items[i])
		} else if err := printJSON(w, &items[i]); err != nil {
			return err
		}
	}
	return nil
}

// count writes a number with its noun.
func count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

func printReasons(w io.Writer, indent string, reasons []event.Reason) {
	for _, r := range reasons {
		line := indent + terminal.Printable(r.Layer+"/"+r.Rule) + ":"
		for word := range strings.FieldsSeq(terminal.Printable(r.Message)) {
			if len(line)+len(word) > lineWidth+10 {
				fmt.Fprintln(w, line)
				line = strings.Repeat(" ", len(indent)-len(strings.TrimLeft(indent, " "))+1)
			}
			line += " " + word
		}
		fmt.Fprintln(w, line)
	}
}

// summary describes an event on one line of at most width characters, with its secrets masked.
func summary(e *event.Event, width int) string {
	var parts []string
	if e.Agent != "" {
		parts = append(parts, "["+e.Agent+"]")
	}
	if e.ID != "" {
		parts = append(parts, e.ID)
	}
	switch e.Type {
	case event.Action:
		args := event.Args(secrets.Masker{Text: secrets.Mask}.Fields(e.Args))
		shown, _ := args["command"].(string)
		if shown == "" || len(args) > 1 {
			data, _ := args.MarshalJSON() // they came from JSON
			shown = string(data)
		}
		parts = append(parts, strings.TrimPrefix(e.Server+"/"+e.Tool, "/"), shown)
	case event.Tools:
		for _, tool := range e.Tools {
			parts = append(parts, tool.Name)
		}
	case event.Delegate, event.Handoff:
		parts = append(parts, "to", e.To[0], e.Role)
	case event.Answer:
		parts = append(parts, "answer:", secrets.Mask(e.Text))
	default:
		parts = append(parts, strings.Fields(secrets.Mask(e.Text))...)
	}
	line := []rune(terminal.Printable(strings.Join(parts, " ")))
	if len(line) > width {
		line = append(line[:width-1], '…')
	}
	return string(line)
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
