package topomap

import (
	"context"

	"github.com/topomap/topomap/internal/rows"
)

// WithWorkers returns a context under which calls use at most n goroutines.
// The default, and the most, is GOMAXPROCS; an n below 1 restores it.
// Results do not depend on n.
func WithWorkers(ctx context.Context, n int) context.Context {
	return rows.WithWorkers(ctx, n)
}

// Progress is how far a call has come. Within a stage Done rises to Total.
type Progress struct {
	Stage       string // a word for the work under way, such as "placing" or "linking"
	Done, Total int    // in rows, or in the stage's own steps
}

// WithProgress returns a context under which calls report to f. It is never
// called concurrently, nor after the call has returned. Work waits for it, so
// it should be quick. A nil f turns reports off.
func WithProgress(ctx context.Context, f func(Progress)) context.Context {
	if f == nil {
		return rows.WithProgress(ctx, nil)
	}
	return rows.WithProgress(ctx, func(p rows.Progress) { f(Progress(p)) })
}
