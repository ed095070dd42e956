package tools_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/handrail/handrail/criteria"
	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/tools"
)

// echo is a tool whose one probe fails with its arguments as the message.
type echo []tools.Param

func (e echo) Probes() []tools.Probe {
	return []tools.Probe{{Name: "echo", Params: e, Run: func(_ context.Context, _ *event.Step, args map[string]string) criteria.Result {
		return criteria.Result{Outcome: criteria.Fail, Message: fmt.Sprint(args)}
	}}}
}

var (
	read   = event.Effect{Class: event.Read, Kind: event.Path, Resource: "/a"}
	write  = event.Effect{Class: event.Write, Kind: event.Path, Resource: "/b"}
	remove = event.Effect{Class: event.Delete, Kind: event.Path, Resource: "/c"}
	upload = event.Effect{Class: event.Send, Kind: event.URL, Resource: "example.com", From: []string{"/d", "/e"}}
	remote = event.Effect{Class: event.Write, Kind: event.Path, Resource: "/f", Machine: "db"}

	path, url = tools.Param{Name: "p", Kind: event.Path}, tools.Param{Name: "u", Kind: event.URL}
)

func box(t *testing.T, tool echo) *tools.Box {
	b, err := tools.NewBox(tool)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestOffer(t *testing.T) {
	written := tools.Param{Name: "p", Kind: event.Path, Suits: func(f criteria.Filler) bool { return f.Class == event.Write }}
	for _, tt := range []struct {
		tool    echo
		effects []event.Effect
		want    string
	}{
		{echo{path}, []event.Effect{read, write}, "[echo {src} echo {dst}]"},
		{echo{path}, []event.Effect{remove}, "[echo {path}]"},
		{echo{path}, []event.Effect{remote}, "[]"},
		{echo{url}, []event.Effect{read}, "[]"},
		{echo{written}, []event.Effect{read, write, remove}, "[echo {dst}]"},
		{echo{path, url}, []event.Effect{upload}, "[echo p={src} u={url}]"},
		{echo{}, nil, "[echo]"},
	} {
		b := box(t, tt.tool)
		offered := b.Offer(&event.Step{Effects: tt.effects})
		if got := fmt.Sprint(offered); got != tt.want {
			t.Errorf("got %s, want %s", got, tt.want)
		}
		for _, check := range offered {
			if err := b.Validate(check); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestRunCallsForEveryValue(t *testing.T) {
	b := box(t, echo{path, url})
	check := criteria.Check{Probe: "echo", Args: map[string]string{"p": "{src}", "u": "fixed"}}
	var got []string
	for _, o := range b.Run(t.Context(), &event.Step{Effects: []event.Effect{read, write, upload}}, check) {
		got = append(got, o.Message)
	}
	if want := []string{"map[p:/a u:fixed]", "map[p:/d u:fixed]", "map[p:/e u:fixed]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	huge := &event.Step{Effects: slices.Repeat([]event.Effect{read}, 10_001)}
	if o := b.Run(t.Context(), huge, check); len(o) != 1 || !o[0].Broken || o[0].Outcome != criteria.Unknown {
		t.Errorf("past the limit, got %d objections", len(o))
	}
}
