package search

import (
	"context"
	"sync"
	"sync/atomic"
)

// lazy is a value that is built when it is first wanted, and then kept.
type lazy[T any] struct {
	mu    sync.Mutex
	built atomic.Bool
	value *T
}

// get returns nil if the context is cancelled during the build, which may then
// stop half way. The next call starts it again.
func (l *lazy[T]) get(ctx context.Context, build func() *T) *T {
	if l.built.Load() {
		return l.value
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.built.Load() && ctx.Err() == nil {
		if value := build(); ctx.Err() == nil {
			l.set(value)
		}
	}
	return l.value
}

// peek returns nil if the value has not been built.
func (l *lazy[T]) peek() *T {
	if l.built.Load() {
		return l.value
	}
	return nil
}

func (l *lazy[T]) set(value *T) {
	l.value = value
	l.built.Store(true)
}
