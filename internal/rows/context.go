package rows

import (
	"context"
	"runtime"
	"sync"
)

type (
	workersKey  struct{}
	progressKey struct{}
)

// WithWorkers limits the goroutines of every pass under the context.
func WithWorkers(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, workersKey{}, n)
}

// Workers returns how many goroutines a call may keep busy.
func Workers(ctx context.Context) int {
	most := runtime.GOMAXPROCS(0)
	if n, _ := ctx.Value(workersKey{}).(int); n > 0 {
		return min(n, most)
	}
	return most
}

// Progress is how far a stage of work has come.
type Progress struct {
	Stage       string
	Done, Total int
}

// WithProgress has Report call f, one call at a time. A nil f silences it.
func WithProgress(ctx context.Context, f func(Progress)) context.Context {
	if f == nil {
		return context.WithValue(ctx, progressKey{}, nil)
	}
	var mu sync.Mutex
	return context.WithValue(ctx, progressKey{}, func(p Progress) {
		mu.Lock()
		defer mu.Unlock()
		f(p)
	})
}

// Report tells the context's listener, if it has one, how far a stage has come.
func Report(ctx context.Context, stage string, done, total int) {
	if f, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		f(Progress{stage, done, total})
	}
}
