package shell

// An object is what is known of the result of an expression.
type object struct {
	texts []string // the strings or paths that it may be
	name  string   // how it was reached, with imports resolved: "os.path.join"
	items []object // its elements, if it is a collection
	key   string   // its name as a keyword argument or a field
	role  role
	origin
}

type role uint8

const (
	plainObject role = iota
	pathObject
	outputFile   // opened for writing; texts holds its path
	appendedFile // opened for appending
)

func stringObject(text string, o origin) object { return object{texts: []string{text}, origin: o} }

func (o object) values() []value {
	if len(o.texts) == 0 {
		return []value{{something, o.origin}}
	}
	values := make([]value, len(o.texts))
	for i, text := range o.texts {
		values[i] = value{text, o.origin}
	}
	return values
}

func (o object) value() value { return o.values()[0] }

// field returns the item with one of the |-separated keys, at any depth.
func (o object) field(keys string) (object, bool) {
	for _, item := range o.items {
		if item.key != "" && among(item.key, keys) {
			return item, true
		}
		if inner, ok := item.field(keys); ok && item.key == "" {
			return inner, true
		}
	}
	return object{}, false
}

// at returns the item with one of the keys, or else the one at that position.
func (o object) at(position int, keys string) object {
	if item, ok := o.field(keys); ok {
		return item
	}
	if position < len(o.items) && o.items[position].key == "" {
		return o.items[position]
	}
	return object{}
}

// combine returns every pairing of the texts of two objects.
func combine(a, b object, with func(a, b string) string) object {
	result := object{origin: a.plus(b.origin), role: a.role}
	if len(a.texts)+len(b.texts) == 0 {
		return result
	}
	for _, x := range a.values() {
		for _, y := range b.values() {
			if len(result.texts) < 32 && len(x.text)+len(y.text) < maxText/16 {
				result.texts = append(result.texts, with(x.text, y.text))
			}
		}
	}
	return result
}

func plus(a, b string) string { return a + b }

func under(folder, name string) string {
	if isAbs(name) {
		return name
	}
	return folder + "/" + name
}
