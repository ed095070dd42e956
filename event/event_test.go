package event

import (
	"bytes"
	"testing"
)

func TestArgsKeepEveryDigit(t *testing.T) {
	e, err := Parse([]byte(`{"type":"Action","id":"a","tool":"t","args":{"z":[1.50],"id":9007199254740993}}`))
	if err != nil || e.Type != Action {
		t.Fatal(e, err)
	}
	if got, _ := e.Args.MarshalJSON(); string(got) != `{"id":9007199254740993,"z":[1.50]}` {
		t.Errorf("got %s", got)
	}
}

func TestZeroDecisionDenies(t *testing.T) {
	if got := (Decision{}).Verdict.String(); got != "deny" {
		t.Error(got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"type":"action","id":"a","tool":"t","args":{"a":[1,{"b":"\ud800"}]}}`))
	f.Add([]byte(`{"type":"delegate","to":"b"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := Parse(data)
		if err != nil {
			return
		}
		var again Args
		first, err := e.Args.MarshalJSON()
		if err != nil || again.UnmarshalJSON(first) != nil {
			t.Fatalf("accepted arguments do not encode and decode: %s, %v", first, err)
		}
		if second, _ := again.MarshalJSON(); !bytes.Equal(first, second) {
			t.Errorf("%s became %s", first, second)
		}
	})
}
