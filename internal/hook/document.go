package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/handrail/handrail/internal/door"
)

const byteOrderMark = "\ufeff"

// A document is a settings file that is edited in place, so that all else in it keeps its bytes.
type document struct {
	value hujson.Value
	root  *hujson.Object
	// These follow the way in which the file was saved.
	mark, newline, indent string
}

func parseDocument(data []byte) (*document, error) {
	d := &document{newline: "\n", indent: "  "}
	if rest, ok := bytes.CutPrefix(data, []byte(byteOrderMark)); ok {
		data, d.mark = rest, byteOrderMark
	}
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}" + d.newline)
	}
	var err error
	if d.value, err = hujson.Parse(slices.Clone(data)); err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	// With a repeated key, the agent might read the one that was not edited.
	if _, err := door.ParseObject(standard(d.value)); err != nil {
		return nil, err
	}
	d.root, _ = d.value.Value.(*hujson.Object)
	if d.root == nil {
		return nil, errors.New("not a JSON object")
	}
	if len(d.root.Members) > 0 {
		before := d.root.Members[0].Name.BeforeExtra
		if at := bytes.LastIndexByte(before, '\n'); at >= 0 && len(bytes.TrimSpace(before[at:])) == 0 {
			d.indent = cmp.Or(string(before[at+1:]), d.indent)
		}
	}
	return d, nil
}

func (d *document) bytes() []byte { return append([]byte(d.mark), d.value.Pack()...) }

// standard returns a value as plain JSON.
func standard(v hujson.Value) []byte {
	v = v.Clone()
	v.Minimize()
	return v.Pack()
}

// decode reads a value into out, and reports whether it fits.
func decode(v *hujson.Value, out any) bool {
	return v != nil && json.Unmarshal(standard(*v), out) == nil
}

func nameOf(m *hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() } //nolint:forcetypeassert // the parser saw to it

// encode writes a value as it would be laid out at a depth.
func (d *document) encode(v any, depth int) (hujson.Value, error) {
	data, err := json.Marshal(v, jsontext.WithIndent(d.indent), jsontext.WithIndentPrefix(strings.Repeat(d.indent, depth)))
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(bytes.ReplaceAll(data, []byte("\n"), []byte(d.newline)))
}

// makeRoom returns what goes before one more item at a depth, given what comes
// before the closing bracket. A comment there stays with the item that it follows.
func (d *document) makeRoom(closing *hujson.Extra, items, depth int) hujson.Extra {
	comment := bytes.TrimRight(*closing, " \t\r\n")
	before := slices.Concat(comment, []byte(d.newline+strings.Repeat(d.indent, depth)))
	if *closing = (*closing)[len(comment):]; len(*closing) == 0 && items == 0 {
		*closing = hujson.Extra(d.newline + strings.Repeat(d.indent, depth-1))
	}
	return before
}

// member returns an object's member at a depth, and first adds it with a value if there is none.
func (d *document) member(o *hujson.Object, name string, value hujson.ValueTrimmed, depth int) hujson.ValueTrimmed {
	at := slices.IndexFunc(o.Members, func(m hujson.ObjectMember) bool { return nameOf(&m) == name })
	if at < 0 {
		at = len(o.Members)
		o.Members = append(o.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: d.makeRoom(&o.AfterExtra, at, depth), Value: hujson.String(name)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
		})
	} else if o.Members[at].Value.Value.Kind() == 'n' {
		o.Members[at].Value.Value = value
	}
	return o.Members[at].Value.Value
}

// remove deletes the items for which drop is true, and reports whether there were any. It keeps the comments before them.
func remove[T any](items *[]T, closing *hujson.Extra, parts func(*T) (first, last *hujson.Value), drop func(*T) bool) bool {
	count := len(*items)
	for i := count - 1; i >= 0; i-- {
		if !drop(&(*items)[i]) {
			continue
		}
		first, last := parts(&(*items)[i])
		comment, trailingComma := bytes.TrimRight(first.BeforeExtra, " \t\r\n"), last.AfterExtra != nil
		next := closing
		if i+1 < len(*items) {
			following, _ := parts(&(*items)[i+1])
			next = &following.BeforeExtra
		} else if i > 0 && !trailingComma {
			_, previous := parts(&(*items)[i-1])
			*closing, previous.AfterExtra = slices.Concat(previous.AfterExtra, *closing), nil
		}
		if len(comment) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
			comment = first.BeforeExtra // a line comment needs its line's end
		}
		*next = slices.Concat(comment, *next)
		*items = slices.Delete(*items, i, i+1)
	}
	if len(*items) == 0 && count > 0 && isBlank(*closing) {
		*closing = nil
	}
	return len(*items) < count
}

func removeElements(a *hujson.Array, drop func(*hujson.Value) bool) bool {
	return remove(&a.Elements, &a.AfterExtra, func(v *hujson.Value) (_, _ *hujson.Value) { return v, v }, drop)
}

func removeMembers(o *hujson.Object, drop func(*hujson.ObjectMember) bool) {
	remove(&o.Members, &o.AfterExtra, func(m *hujson.ObjectMember) (_, _ *hujson.Value) { return &m.Name, &m.Value }, drop)
}

func isBlank(extra hujson.Extra) bool { return len(bytes.TrimSpace(extra)) == 0 }
