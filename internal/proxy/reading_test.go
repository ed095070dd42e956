package proxy

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/handrail/handrail/internal/seeded"
)

// However a conversation grows and branches, reading only its new part gives what reading all of it does.
func TestReadings(t *testing.T) {
	shortened := 0
	rapid.Check(t, func(t *rapid.T) {
		var kept readings
		path := rapid.SampledFrom(slices.Sorted(maps.Keys(dialects))).Draw(t, "path")
		history := talk{strings.Repeat("long ", 2000)}
		for range 12 {
			c, text := bash("ls"), rapid.String().Draw(t, "text")
			more := rapid.SampledFrom([]talk{{text}, {says(text)}, {says("", c), says(text, c)}, {says(text, c), result{c.id, text}}, {fields{"role": "system", "content": text}}})
			history = history[:max(1, len(history)-rapid.SampledFrom([]int{0, 0, 0, 0, 1, 5}).Draw(t, "undone"))].then()
			// Rendering makes new IDs, so each entry is rendered once.
			added, _ := parse([]byte(more.Draw(t, "more").request(path, false)))
			for _, entry := range dialects[path].entries(added).kids {
				history = append(history, entry)
			}
			body := []byte(history.request(path, false))
			got, request, err := kept.read(digest{}, dialects[path], body)
			want, _, wantErr := new(readings).read(digest{}, dialects[path], body)
			if err != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, %v\nwant %v, %v", got.items[1:], err, want.items[1:], wantErr)
			}
			if len(request.raw) < len(body) {
				shortened++
			}
		}
	})
	if shortened == 0 {
		t.Error("no reading was used again")
	}
}
