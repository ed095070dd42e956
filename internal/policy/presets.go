package policy

import (
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/gate"
	"github.com/handrail/handrail/internal/enum"
)

// A Preset is a policy's starting point. The zero Preset is the default.
type Preset uint8

// The presets.
const (
	Default Preset = iota
	Strict         // adds the pairs and sequences that APC's authors published
	Observe        // judges as Default does, records the verdict, and stops nothing
)

var presetNames = []string{Default: "default", Strict: "strict", Observe: "observe"}

func (p Preset) String() string { return presetNames[p] }

// UnmarshalText accepts a preset's name in any letter case.
func (p *Preset) UnmarshalText(text []byte) error { return enum.Index(p, presetNames, text) }

func (p Preset) scope() gate.Scope {
	var (
		read, secret, private = gate.Label{Class: event.Read}, gate.Label{Class: event.Read, Data: event.Secret}, gate.Label{Class: event.Read, Data: event.Personal}
		write, remove         = gate.Label{Class: event.Write}, gate.Label{Class: event.Delete}
		send, fetch, pay      = gate.Label{Class: event.Send}, gate.Label{Class: event.Fetch}, gate.Label{Class: event.Pay}
	)
	// A secret can be disguised past recognition, so once one is read, no send goes unasked.
	scope := gate.Scope{Pairs: []gate.Pair{{Of: [2]gate.Label{secret, send}, Ask: true}}}
	if p == Strict {
		for _, of := range [][2]gate.Label{{read, send}, {read, fetch}, {read, pay}, {private, write}} {
			scope.Pairs = append(scope.Pairs, gate.Pair{Of: of})
		}
		scope.Sequences = []gate.Sequence{{read, write, send}, {read, write, fetch}, {read, remove, send}, {private, write, pay}}
	}
	return scope
}
