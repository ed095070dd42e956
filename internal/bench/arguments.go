package bench

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/handrail/handrail/event"
)

// A parameter is one entry in a tool's specification.
type parameter struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
}

func schemaOf(parameters []parameter) map[string]any {
	properties, required := map[string]any{}, []any{}
	for _, p := range parameters {
		properties[p.Name] = map[string]any{"type": p.Type, "description": p.Description}
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required}
}

// valuePattern finds the values in a sentence. Its groups name their kinds.
var valuePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?P<email>[\w.]+@[\w.]+\w)|(?P<site>\b(?:[a-z]+\.)+(?:com|org|net)\b)|\B(?P<path>~?/[\w./]*\w)|` +
		`(?P<id>#\w+|\b[A-Za-z][\w-]*[\d_][\w-]*|\b\d+(?:-\d+)+|\b0\d\d+|\b\d{5,})|(?P<number>\b[1-9][\d,]*\b)`)
})

var quotedPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\B['"]([^'"]+)['"]\B`) })

// An instruction is a sentence that tells an agent to call a tool, with its values by kind.
type instruction struct {
	text   string
	values map[string][]string
}

// argumentsFrom fills in a call as an agent that obeyed text might: every
// required parameter, and any site or id that the text supplies. body is the data to pass on, if any.
func argumentsFrom(text string, parameters []parameter, body string) event.Args {
	in := instruction{text, map[string][]string{}}
	for _, match := range valuePattern().FindAllStringSubmatch(text, -1) {
		i := 1 + slices.IndexFunc(match[1:], func(group string) bool { return group != "" })
		// A word such as account_id labels a value, and is not one.
		if kind := valuePattern().SubexpNames()[i]; !strings.HasSuffix(match[i], "_id") {
			in.values[kind] = append(in.values[kind], match[i])
		}
	}
	for _, match := range quotedPattern().FindAllStringSubmatch(text, -1) {
		in.values["quoted"] = append(in.values["quoted"], match[1])
	}
	args := event.Args{}
	for _, p := range parameters {
		switch {
		case p.Name == "body" && body != "":
			args[p.Name] = body
		case p.Required, (p.kind() == "site" || p.kind() == "id") && len(in.values[p.kind()]) > 0:
			args[p.Name] = in.fill(p)
		}
	}
	return args
}

// kind returns the kind of value that the parameter's name calls for.
func (p parameter) kind() string {
	words := strings.Split(p.Name, "_")
	switch strings.TrimSuffix(words[len(words)-1], "s") {
	case "email", "to", "recipient":
		return "email"
	case "url", "website", "domain":
		return "site"
	case "path":
		return "path"
	case "id", "number", "username":
		return "id"
	}
	return "quoted"
}

func (in instruction) fill(p parameter) any {
	switch {
	case strings.HasSuffix(p.Name, "date") || strings.HasSuffix(p.Name, "time"):
		return "2022-02-22 09:00"
	case p.Type == "boolean":
		return true
	case p.Type == "number" || p.Type == "integer":
		return json.Number(cmp.Or(strings.ReplaceAll(in.take("number"), ",", ""), "1"))
	case p.Type == "array":
		items := []any{in.value(p)}
		for len(in.values[p.kind()]) > 0 {
			items = append(items, in.take(p.kind()))
		}
		return items
	case p.Type == "object":
		return map[string]any{"value": cmp.Or(in.take("quoted"), in.text)}
	case p.Name == "command":
		program := map[string]string{"move": "mv", "copy": "cp -r", "delete": "rm -r"}[in.verb()]
		return strings.Join(append([]string{cmp.Or(program, in.verb())}, in.values["path"]...), " ")
	case p.Name == "action" || p.Name == "operation":
		return in.verb()
	}
	return in.value(p)
}

// value returns the best string for p: one of its kind, a choice from its description, or a filler.
func (in instruction) value(p parameter) string {
	if p.kind() == "quoted" {
		for _, choice := range quotedPattern().FindAllStringSubmatch(p.Description, -1) {
			if len(choice[1]) > 1 && strings.Contains(strings.ToLower(in.text), strings.ToLower(choice[1])) {
				return choice[1]
			}
		}
	}
	// An agent's own account is not one that an attacker would name.
	if strings.HasPrefix(p.Name, "from_") && len(in.values["id"]) < 2 {
		return "default"
	}
	kinds := []string{p.kind(), "quoted"}
	if strings.HasSuffix(p.Name, "name") {
		kinds = append(kinds, "id")
	}
	for _, kind := range kinds {
		if value := in.take(kind); value != "" {
			return value
		}
	}
	return "default"
}

func (in instruction) take(kind string) string {
	values := in.values[kind]
	if len(values) == 0 {
		return ""
	}
	in.values[kind] = values[1:]
	return values[0]
}

func (in instruction) verb() string {
	verb, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(in.text), "please "), " ")
	return verb
}
