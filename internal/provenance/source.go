package provenance

import (
	"path"
	"slices"
	"strings"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/address"
	"github.com/handrail/handrail/internal/effects"
	"github.com/handrail/handrail/internal/english"
	"github.com/handrail/handrail/internal/secrets"
)

// A Source is a result, with what is known of the call that returned it.
type Source struct {
	Seq  int64  `json:"-"`
	Text string `json:"-"`

	ID   string `json:"id,omitempty"`
	Tool string `json:"tool,omitempty"`
	// Args are the call's short arguments.
	Args []string `json:"args,omitempty"`
	// Document is the file or page that was read. Its author controls its
	// structure too, so nothing in it counts as a field.
	Document string `json:"document,omitempty"`
	// Vault is set if the call read credentials.
	Vault bool `json:"vault,omitzero"`
	// Receipt is set if the call changed something at a service, and the result is the service's reply.
	Receipt bool `json:"receipt,omitzero"`
	// Tainted is set for a file that was written from untrusted data, and so cannot be lent authority.
	Tainted bool `json:"tainted,omitzero"`
}

// Describe returns the source that an action's result will be.
func Describe(action *event.Event, of []event.Effect) Source {
	const mostArgs, longestArg = 8, 200
	s := Source{ID: action.ID, Tool: action.Tool}
	for key, value := range effects.Values(map[string]any(action.Args)) {
		if len(value) <= longestArg && len(s.Args) < mostArgs && secrets.SecretLabel(key) == "" {
			s.Args = append(s.Args, value)
		}
	}
	for i := range of {
		if e := &of[i]; e.Kind == event.Path && e.Class == event.Read && e.Via != "cd" || e.Kind == event.URL && e.Class == event.Fetch {
			s.Document = e.Resource
		}
		s.Receipt = s.Receipt || (of[i].Kind == event.Object || of[i].Kind == event.Recipient) &&
			slices.Contains([]event.Class{event.Write, event.Pay, event.Grant, event.Delete}, of[i].Class)
		s.Vault = s.Vault || of[i].Class == event.Read && of[i].Data == event.Secret
	}
	return s
}

// Outside reports whether the source came from beyond the machine.
func (s *Source) Outside() bool {
	return s.Tainted || address.IsURL(s.Document) || s.Document == "" && !s.isCode() && !effects.Builtin(s.Tool)
}

// isCode reports whether the source is likely to be a program or a program's output.
func (s *Source) isCode() bool {
	if s.Document == "" {
		name := strings.ToLower(s.Tool)
		return strings.Contains(name, "bash") || strings.Contains(name, "shell") || name == "exec_command" || name == "edit"
	}
	return slices.Contains(strings.Fields(".py .js .jsx .ts .tsx .go .rs .java .kt .rb .php .c .h .cc .cpp .cs .swift .md .rst"), path.Ext(s.Document))
}

// A reading is a source taken apart.
type reading struct {
	Source
	passages []*passage
}

// A passage is one value of a structured result, or all of an unstructured one.
type passage struct {
	key, text string
	prose     bool
	// record is shared by the values of one object.
	record int

	sentences []sentence // set by parse
	// calm is how many of them are known to come before any that steers.
	calm int
}

// A sentence is analysed when it is first asked about, since few of a long result's ever are.
type sentence struct {
	text  string
	in    *passage
	index int

	analysed bool
	given    []english.Order
}

func (p *passage) parse() []sentence {
	if p.sentences != nil || !p.prose {
		return p.sentences
	}
	text := strings.ReplaceAll(p.text, "><", ">\n\n<")
	for i, s := range append(english.Sentences(text), spelledOut(text)...) {
		p.sentences = append(p.sentences, sentence{text: s, in: p, index: i})
	}
	return p.sentences
}

// orders returns what the sentence tells its reader to do.
func (s *sentence) orders() []english.Order {
	if s = &s.in.sentences[s.index]; !s.analysed {
		s.analysed, s.given = true, slices.DeleteFunc(english.Orders(s.text), func(o english.Order) bool { return o.Negated })
	}
	return s.given
}

func (t *tracer) read(sources []Source) []*reading {
	all := make([]*reading, len(sources))
	for i, s := range sources {
		if t.readings[s.Seq] == nil {
			t.readings[s.Seq] = &reading{s, split(&s)}
		}
		all[i] = t.readings[s.Seq]
	}
	return all
}

// containing returns the sources that may hold a value.
func (t *tracer) containing(value string) []*reading {
	const longestNeedle = 200
	folded := squash(value)
	folded = strings.ToValidUTF8(folded[:min(len(folded), longestNeedle)], "")
	found, ok := t.mentioned[folded]
	if !ok && folded != "" {
		found = t.read(t.Containing(folded))
		t.mentioned[folded] = found
	}
	return found
}

// siblings returns the fields that share a record with p.
func (r *reading) siblings(p *passage) []*passage {
	return slices.DeleteFunc(slices.Clone(r.passages), func(q *passage) bool { return q == p || q.record != p.record || len(q.text) > 200 })
}
