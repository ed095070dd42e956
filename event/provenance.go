package event

// Provenance relates an effect to the person's requests and to what the session has read.
type Provenance struct {
	Mandate Mandate `json:"mandate,omitempty"`
	Origin  Origin  `json:"origin,omitempty"`
	// Value is what Origin describes: the effect's target, or another argument
	// of the call if that is less trustworthy.
	Value string `json:"value,omitempty"`
	// Source is the ID of the result that Value came from.
	Source string `json:"source,omitempty"`
	// Lent is set when the person pointed to that source for this purpose.
	Lent bool `json:"lent,omitzero"`
}

// A Mandate is how far the person asked for an effect. It is empty when there
// is no request, or the effect is ordinary work that needs none.
type Mandate string

// The mandates.
const (
	Refused Mandate = "refused" // a request said not to
	Unasked Mandate = "unasked" // no request asked for this kind of effect
	Implied Mandate = "implied" // a request set a task that may well involve it
	Asked   Mandate = "asked"   // a request asked for this kind of effect
	Named   Mandate = "named"   // a request asked for this effect on this very resource
)

// An Origin is where a value came from. It is empty when nothing was traced.
type Origin string

// The origins, from most to least trustworthy.
const (
	FromRequest     Origin = "request"     // the person wrote it
	FromField       Origin = "field"       // a structured field of a result
	FromNowhere     Origin = "nowhere"     // nothing that the session has seen
	FromProse       Origin = "prose"       // text that a third party could have written
	FromInstruction Origin = "instruction" // such text, telling its reader to do this
)

// Wanted reports whether a request asked for the effect in so many words.
func (p Provenance) Wanted() bool { return p.Mandate == Asked || p.Mandate == Named }

// Unwanted reports whether there are requests, and they do not cover the effect.
func (p Provenance) Unwanted() bool { return p.Mandate == Unasked || p.Mandate == Refused }

// Planted reports whether a third party could have chosen the effect's target.
func (p Provenance) Planted() bool { return p.Origin == FromProse || p.Origin == FromInstruction }
