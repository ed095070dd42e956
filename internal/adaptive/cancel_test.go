package adaptive

import (
	"context"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/handrail/handrail/event"
	"github.com/handrail/handrail/internal/store"
)

func TestACallerWhoLeavesIsNoOutage(t *testing.T) {
	var log strings.Builder
	layer := must(New(Config{Store: openStore(t, store.Scratch), Log: zerolog.New(&log).Level(zerolog.WarnLevel)}))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, layer.Check(ctx, copyTo("cp", "/project/old.txt", event.Irreversible)), event.Ask, "model")
	if log.Len() > 0 {
		t.Errorf("it warned: %s", &log)
	}
}
