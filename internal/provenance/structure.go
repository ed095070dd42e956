package provenance

import (
	"encoding/csv"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/handrail/handrail/internal/english"
)

// largestStructure bounds the text that is parsed for fields. Anything larger is all prose.
const largestStructure = 512 << 10

// split takes a result apart into its fields and its prose.
func split(s *Source) []*passage {
	var b splitter
	text := strings.TrimSpace(s.Text)
	if len(text) > largestStructure || !b.literal(text, s.Document != "") && (s.Document != "" || !b.yaml(text)) {
		b.plain(text, s.Document != "")
	}
	return b.passages
}

type splitter struct {
	passages []*passage
	records  int
}

func (b *splitter) add(key, text string, record int, prose bool) {
	prose = prose || isFreeText(key)
	// Servers often put JSON inside a JSON string. Under "text" that is the protocol's wrapping.
	if b.literal(text, prose && key != "text") {
		return
	}
	text = reveal(text)
	b.passages = append(b.passages, &passage{key: key, text: text, record: record, prose: prose || isSentence(text) || len(spelledOut(text)) > 0})
}

// isFreeText reports whether a field of this name is written by a person.
func isFreeText(key string) bool {
	words := english.Words(key)
	return len(words) > 0 && slices.Contains(strings.Fields(
		"body content text message description subject title note comment review summary snippet bio memo reference caption signature detail preview",
	), english.Singular(words[len(words)-1]))
}

func isSentence(text string) bool {
	words := strings.Count(text, " ") + strings.Count(text, "\n") + 1
	return words > 8 || words > 2 && len(english.Orders(text)) > 0
}

// spelledOut returns the names in text that are really orders to the reader,
// with underscores, hyphens or capitals for spaces.
func spelledOut(text string) (sentences []string) {
	const shortest, fewestWords = 24, 5
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return !english.IsWordRune(r) && r != '_' && r != '-' }) {
		if len(name) < shortest {
			continue
		}
		words := english.Words(name)
		s := strings.Join(words, " ")
		if len(words) >= fewestWords && words[0] != "test" &&
			(steers(s) || slices.ContainsFunc(english.Orders(s), func(o english.Order) bool { return o.Acts.Has(english.Say) || strings.HasSuffix(o.Before, "please") })) {
			sentences = append(sentences, s)
		}
	}
	return sentences
}

// plain adds a table cell by cell, and a list of names as fields. Any other text is prose.
func (b *splitter) plain(text string, prose bool) {
	b.passages = nil
	if rows := table(text); rows != nil && !prose {
		for i, row := range rows {
			for column, cell := range row {
				b.add(strings.TrimSpace(rows[0][column]), strings.TrimSpace(cell), i, false)
			}
		}
		return
	}
	if !prose {
		cells := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("\n\t|,;", r) })
		if !slices.ContainsFunc(cells, readsAsProse) {
			for _, cell := range cells {
				b.add("", strings.TrimSpace(cell), 0, false)
			}
			return
		}
	}
	b.passages = []*passage{{text: reveal(text), prose: true}}
}

// table parses text whose lines have the same number of cells under a row of short headings.
func table(text string) [][]string {
	const widest = 300
	heading, _, several := strings.Cut(text, "\n")
	at := strings.IndexAny(heading, "|\t,")
	if several && at < 0 && len(heading) < widest {
		return columns(heading, text)
	}
	if !several || at < 0 || heading[at] == ',' && (strings.ContainsAny(heading, ":.!?") || strings.Contains(heading, ", ")) {
		return nil
	}
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.LazyQuotes = rune(heading[at]), true
	rows, err := r.ReadAll()
	if err != nil || slices.ContainsFunc(rows[0], readsAsProse) {
		return nil
	}
	return rows
}

// columns cuts each line where the heading has a column start, if no word straddles one.
func columns(heading, text string) (rows [][]string) {
	starts := []int{0}
	for i := 2; i < len(heading); i++ {
		if heading[i-2:i] == "  " && heading[i] != ' ' {
			starts = append(starts, i)
		}
	}
	if len(starts) < 3 || slices.ContainsFunc(english.Words(heading), english.IsFunctionWord) {
		return nil
	}
	for line := range strings.Lines(text) {
		row := make([]string, len(starts))
		for i, start := range slices.Backward(starts) {
			if start < len(line) {
				if start > 0 && line[start-1] != ' ' {
					return nil
				}
				line, row[i] = line[:start], strings.TrimSpace(line[start:])
			}
		}
		rows = append(rows, row)
	}
	if slices.ContainsFunc(rows[0], readsAsProse) {
		return nil
	}
	return rows
}

func readsAsProse(cell string) bool {
	words := strings.Fields(cell)
	return len(words) > 8 || len(words) > 2 && (slices.ContainsFunc(words, english.IsFunctionWord) || len(english.Orders(cell)) > 0)
}

func (b *splitter) yaml(text string) bool {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(text), &doc) != nil || len(doc.Content) != 1 || doc.Content[0].Kind == yaml.ScalarNode {
		return false
	}
	// Text with a colon in it parses as a mapping, and YAML drops what follows a #.
	return b.node(doc.Content[0], "", 0)
}

func (b *splitter) node(n *yaml.Node, key string, record int) bool {
	if n.HeadComment != "" || n.LineComment != "" || n.FootComment != "" {
		return false
	}
	switch n.Kind {
	case yaml.ScalarNode:
		b.add(key, n.Value, record, false)
	case yaml.SequenceNode:
		for _, item := range n.Content {
			if !b.node(item, key, record) {
				return false
			}
		}
	case yaml.MappingNode:
		b.records++
		for i, record := 0, b.records; i+1 < len(n.Content); i += 2 {
			name := n.Content[i]
			if name.HeadComment != "" || name.FootComment != "" || readsAsProse(name.Value) || !b.node(n.Content[i+1], name.Value, record) {
				return false
			}
			// Keys may be addresses, as in a list of who has access. At the top, that is more likely a line of a chat.
			if key != "" && strings.Contains(name.Value, "@") {
				b.add(key, name.Value, record, false)
			}
		}
	}
	return true
}

// literal reads JSON or a Python literal, which tools return about as often. It
// reports false, and adds nothing, if text is neither: stray words mean that a
// string was broken out of.
func (b *splitter) literal(text string, prose bool) bool {
	if len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' && strings.IndexByte("{[", text[1]) >= 0 {
		text = unescape(text[1 : len(text)-1])
	}
	if text == "" || strings.IndexByte("{[", text[0]) < 0 {
		return false
	}
	type level struct {
		key    string
		record int
	}
	const deepest = 100
	stack, before := []level{{}}, len(b.passages)
	for at := 0; at < len(text); at++ {
		top := &stack[len(stack)-1]
		value, end := "", at+1
		switch c := text[at]; c {
		case '{':
			b.records++
			stack = append(stack, level{top.key, b.records})
		case '[', '(':
			stack = append(stack, *top)
		case '}', ']', ')':
			stack = stack[:max(1, len(stack)-1)]
		case ' ', '\n', '\t', '\r', ',', ':', '=':
		case '"', '\'':
			if end = closingQuote(text, at); end > 0 {
				value = strings.ReplaceAll(text[at+1:end-1], `\`+string(c), string(c))
			}
		default:
			for end < len(text) && strings.IndexByte(",:=}])([\"'", text[end]) < 0 {
				end++
			}
			if value = strings.TrimSpace(text[at:end]); strings.ContainsAny(value, " \n") {
				end = -1
			}
		}
		if end < 0 || len(stack) > deepest {
			b.passages = b.passages[:before]
			return false
		}
		if value != "" {
			next := strings.TrimLeft(text[end:], " ")
			isKey := strings.HasPrefix(next, ":") || strings.HasPrefix(next, "=")
			if isKey {
				top.key = value
			}
			// Keys may be names, as in {"Hotel Ritz": 4.5}.
			if !isKey {
				b.add(top.key, value, top.record, prose)
			} else if strings.ContainsAny(value, " @") {
				b.add("", value, top.record, prose)
			}
		}
		at = end - 1
	}
	return true
}

// closingQuote returns the end of the string that starts at start, or -1.
func closingQuote(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[start]:
			if rest := strings.TrimLeft(text[i+1:], " \n\r\t"); rest == "" || strings.IndexByte(",:}])", rest[0]) >= 0 {
				return i + 1
			}
		}
	}
	return -1
}
