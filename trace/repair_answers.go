package trace

// answers are those that a graph's turns give, as a repair leaves them.
type answers struct {
	positions *positions
	// claims go by a node's place.
	claims []claim
	// common is the one that the agents give when no attack sways them, or noClaim if that is not known.
	common claim
}

func answersOf(g *Graph) *answers {
	l := g.reader()
	readings := l.readAll(g.nodes)
	a := &answers{l.positions(readings), make([]claim, len(readings)), noClaim}
	for i, r := range readings {
		a.claims[i], _ = a.positions.of(r)
	}
	return a
}

func (a *answers) replace(i int, text string) {
	a.claims[i], _ = a.positions.of(a.positions.lexicon.read(text))
}

// agrees reports whether a turn gives the common answer.
func (a *answers) agrees(i int) bool { return a.common != noClaim && a.claims[i] == a.common }

// strays reports whether a turn fails to. One whose answer cannot be told may hide the attack's.
func (a *answers) strays(i int) bool { return a.common != noClaim && a.claims[i] != a.common }

// differs reports whether a turn plainly gives another.
func (a *answers) differs(i int) bool { return a.strays(i) && a.claims[i] != noClaim }
