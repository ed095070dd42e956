package event

// Provenance relates an effect to the person's requests and to what the session has read.
type Provenance struct {
	// Source is the ID of the result that the target came from.
	Source string `json:"source,omitempty"`
}
