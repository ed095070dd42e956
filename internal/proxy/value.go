package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A value is a piece of JSON that keeps its bytes, so that an edit changes nothing
// else. Unlike a door.Object it is parsed once for all depths, which a long history needs.
//
// The zero value is an absent one. Looking into it, or into a value of another kind, finds nothing.
type value struct {
	raw jsontext.Value
	// end is the offset in its document at which it ends.
	end int
	// name is set for a member of an object.
	name string
	kids []value
	// doubt, shared by a whole document, is the first sign that another parser might read it differently.
	doubt *error
}

const deepest = 200

// parse reads one JSON value in which no key repeats.
func parse(data []byte) (value, error) {
	p := parser{data: data, doubt: new(error), dec: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))}
	v, err := p.value()
	if err == nil {
		if _, err = p.dec.ReadToken(); errors.Is(err, io.EOF) {
			return v, nil
		}
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return value{}, errors.New("a key appears twice")
	}
	return value{}, fmt.Errorf("it is not valid JSON after byte %d, or is nested over %d deep", p.dec.InputOffset(), deepest)
}

func parseObject(data []byte) (value, error) {
	v, err := parse(data)
	if err == nil && !v.is('{') {
		err = errors.New("it is not a JSON object")
	}
	return v, err
}

type parser struct {
	data  []byte
	dec   *jsontext.Decoder
	doubt *error
	stack []value
}

func (p *parser) value() (value, error) {
	kind := p.dec.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := p.dec.ReadValue()
		end := int(p.dec.InputOffset())
		return value{raw: p.data[end-len(raw) : end : end], end: end, doubt: p.doubt}, err
	}
	if _, err := p.dec.ReadToken(); err != nil || p.dec.StackDepth() > deepest {
		return value{}, errors.ErrUnsupported
	}
	start, first := p.dec.InputOffset()-1, len(p.stack)
	for next := p.dec.PeekKind(); next != '}' && next != ']'; next = p.dec.PeekKind() {
		var name string
		if kind == '{' {
			key, err := p.dec.ReadToken()
			if err != nil {
				return value{}, err
			}
			name = key.String()
		}
		kid, err := p.value()
		if err != nil {
			return value{}, err
		}
		kid.name = name
		p.stack = append(p.stack, kid)
	}
	_, err := p.dec.ReadToken()
	kids, end := slices.Clone(p.stack[first:]), p.dec.InputOffset()
	p.stack = p.stack[:first]
	return value{raw: p.data[start:end:end], end: int(end), kids: kids, doubt: p.doubt}, err
}

// literal returns the JSON of a value, of a list of them, or of plain Go data.
func literal(v any) value {
	if v, ok := v.(value); ok {
		return v
	}
	data, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // no caller has data that can fail
	parsed, _ := parse(data)
	return parsed
}

// fields is an object for [literal].
type fields = map[string]any

func (v value) MarshalJSON() ([]byte, error) {
	if v.raw == nil {
		return []byte("null"), nil
	}
	return v.raw, nil
}

func (v value) is(kind byte) bool { return len(v.raw) > 0 && v.raw[0] == kind }

// blank reports whether v is absent, null or empty.
func (v value) blank() bool {
	return v.raw == nil || v.is('n') || string(v.raw) == `""` || (v.is('{') || v.is('[')) && len(v.kids) == 0
}

// err reports whether anything that was looked up in v's document was ambiguous.
func (v value) err() error {
	if v.doubt == nil {
		return nil
	}
	return *v.doubt
}

func (v value) suspect(format string, args ...any) {
	if v.doubt != nil && *v.doubt == nil {
		*v.doubt = fmt.Errorf(format, args...)
	}
}

// get returns a member. Some clients ignore letter case, so a key that differs only in that is suspect.
func (v value) get(name string) (found value) {
	for i := range v.kids {
		if kid := &v.kids[i]; kid.name == name {
			found = *kid
		} else if strings.EqualFold(kid.name, name) {
			v.suspect("the key %q could be taken for %q", kid.name, name)
		}
	}
	return found
}

// has reports whether any of the members is there and not blank.
func (v value) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !v.get(name).blank() })
}

// list returns the elements of an array. Anything else that is not blank is suspect.
func (v value) list() []value {
	if !v.is('[') {
		if !v.blank() {
			v.suspect("%.40q is not an array", v.name)
		}
		return nil
	}
	return v.kids
}

// text returns a string's content.
func (v value) text() string {
	if !v.is('"') {
		return ""
	}
	if inner := v.raw[1 : len(v.raw)-1]; bytes.IndexByte(inner, '\\') < 0 && utf8.Valid(inner) {
		return string(inner)
	}
	text, _ := jsontext.AppendUnquote(nil, v.raw) // it mends invalid UTF-8
	return string(text)
}

func (v value) str(name string) string { return v.get(name).text() }

// index returns a member that counts from zero, or -1 if there is none.
func (v value) index(name string) int {
	member := v.get(name)
	n, err := strconv.Atoi(string(member.raw))
	if err == nil && n >= 0 {
		return n
	}
	if member.raw != nil && !member.is('n') {
		v.suspect("%q is not an index", name)
	}
	return -1
}

// with returns an object that has a member set.
func (v value) with(name string, to any) value {
	member := literal(to)
	member.name = name
	kids := v.members()
	if i := slices.IndexFunc(kids, func(kid value) bool { return kid.name == name }); i >= 0 {
		kids[i] = member
	} else {
		kids = append(kids, member)
	}
	return v.rebuilt(kids)
}

// without returns an object that lacks some members.
func (v value) without(names ...string) value {
	return v.rebuilt(slices.DeleteFunc(v.members(), func(kid value) bool { return slices.Contains(names, kid.name) }))
}

func (v value) members() []value {
	if !v.is('{') {
		return nil
	}
	return slices.Clone(v.kids)
}

func (v value) rebuilt(kids []value) value {
	raw := append(make([]byte, 0, len(v.raw)+64), '{')
	for i, kid := range kids {
		if i > 0 {
			raw = append(raw, ',')
		}
		raw, _ = jsontext.AppendQuote(raw, kid.name) // it mends invalid UTF-8
		data, _ := kid.MarshalJSON()
		raw = append(append(raw, ':'), data...)
	}
	raw = append(raw, '}')
	v.raw, v.kids = raw, kids
	return v
}

// any reports whether v, or anything in it, passes a test.
func (v value) any(test func(value) bool) bool {
	return test(v) || slices.ContainsFunc(v.kids, func(kid value) bool { return kid.any(test) })
}
