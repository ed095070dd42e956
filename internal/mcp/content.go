package mcp

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/handrail/handrail/internal/door"
)

// content is the text that a result brings before the agent.
type content struct {
	// parts are the server's own words, whose structure can be trusted to be its own.
	parts []string
	// documents are what it passes on from others.
	documents []string
	depth     int
}

func contentOf(result door.Object) (c content) {
	c.add(result)
	return c
}

// add takes in a result, a prompt's message or the parameters of a server's request.
func (c *content) add(o door.Object) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		switch v := o[name]; name {
		case "_meta", "isError", "resultType", "ttlMs", "cacheScope", "role", "task", "modelPreferences", "includeContext":
		case "content", "contents", "messages":
			blocks := elements(v)
			if blocks == nil {
				blocks = []jsontext.Value{v}
			}
			for _, block := range blocks {
				c.addBlock(block)
			}
		case "structuredContent":
			// Servers repeat it as text, or the other way round.
			if !slices.ContainsFunc(c.parts, func(part string) bool { return repeats(v, part) }) {
				c.part(string(v))
			}
		default:
			c.document(prose(v))
		}
	}
}

func (c *content) addBlock(raw jsontext.Value) {
	// Each level reads what is below it again, so the depth is bounded.
	const deepest = 6
	if c.depth == deepest {
		c.document(prose(raw))
		return
	}
	c.depth++
	defer func() { c.depth-- }()
	block := members(raw)
	take := func(name string) jsontext.Value {
		defer delete(block, name)
		return block[name]
	}
	switch kind := text(take("type")); {
	case block == nil:
		c.part(prose(raw))
	case kind == "text":
		c.part(prose(take("text")))
	case kind == "image" || kind == "audio":
		take("data")
	case kind == "resource":
		c.addBlock(take("resource"))
	case kind == "resource_link":
		c.part(string(raw))
		return
	case block["uri"] != nil:
		take("uri")
		c.document(prose(take("text")))
		c.document(door.BlobText(text(take("blob"))))
	}
	take("mimeType")
	take("annotations")
	c.add(block)
}

func (c *content) part(s string) {
	if s != "" {
		c.parts = append(c.parts, s)
	}
}

func (c *content) document(s string) {
	if s != "" {
		c.documents = append(c.documents, s)
	}
}

// results returns the texts of a call's result events. There is always one, since it tells the guard that the call ran.
func (c *content) results() []string {
	const most = 4
	switch {
	case len(c.parts) == 0:
		return []string{""}
	case len(c.parts) <= most:
		return c.parts
	case slices.ContainsFunc(c.parts, func(part string) bool { return part[0] != '{' }):
		return []string{strings.Join(c.parts, "\n\n")}
	}
	return []string{"[" + strings.Join(c.parts, ",") + "]"} // a list, one record to a block
}

// repeats reports whether structured content says no more than a block of text.
func repeats(structured jsontext.Value, part string) bool {
	if o := members(structured); len(o) == 1 {
		for name, only := range o {
			if slices.Contains([]string{"content", "result", "text"}, name) && text(only) == part {
				return true
			}
		}
	}
	if part[0] != '{' && part[0] != '[' {
		return false
	}
	a, b := structured.Clone(), jsontext.Value(part)
	same := jsontext.ReorderRawObjects(true)
	return a.Format(same) == nil && b.Format(same) == nil && bytes.Equal(a, b)
}

// prose joins the strings in some values, leaving out the names of members.
func prose(values ...jsontext.Value) string {
	return stringsIn(values, func(string) bool { return true })
}

// descriptionsIn joins the descriptions and titles in a value.
func descriptionsIn(v jsontext.Value) string {
	return stringsIn([]jsontext.Value{v}, func(name string) bool { return name == "description" || name == "title" })
}

// stringsIn joins the strings that follow a member's name for which wanted is true.
func stringsIn(values []jsontext.Value, wanted func(name string) bool) string {
	var all []string
	for _, v := range values {
		if v.Kind() == '"' {
			all = append(all, text(v))
			continue
		}
		var name string
		for d := jsontext.NewDecoder(bytes.NewBuffer(v), lenient); len(v) > 0; {
			token, err := d.ReadToken()
			if err != nil {
				break
			}
			switch kind, n := d.StackIndex(d.StackDepth()); {
			case token.Kind() != '"':
			case kind == '{' && n%2 == 1:
				name = token.String()
			case wanted(name):
				all = append(all, token.String())
			}
		}
	}
	return strings.Join(all, "\n\n")
}
