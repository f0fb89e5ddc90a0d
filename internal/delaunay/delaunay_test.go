package delaunay

import (
	"context"
	"errors"
	"testing"

	"github.com/topomap/topomap/internal/rows"
)

// Arranging wide sites takes long enough that it must heed the context too.
func TestNewCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(ctx, rows.NewBlock(10, 3), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
