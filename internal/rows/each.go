package rows

import (
	"context"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Each calls f for every i below n, in any order and on all workers, which are
// numbered from 0 to Workers(ctx)-1. It is for work that is not a pass over
// rows. It stops early only for the context, and returns its error.
func Each(ctx context.Context, n int, f func(worker, i int)) error {
	var next atomic.Int64
	together(min(Workers(ctx), n), func(worker int) {
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			f(worker, i)
		}
	})
	return ctx.Err()
}

// EachRow is Each for the rows of a block, which go to the workers many at a time.
func (b *Block) EachRow(ctx context.Context, f func(i int)) {
	size := 4 * BlockRows(b.Cols)
	_ = Each(ctx, (b.Len+size-1)/size, func(_, run int) { // The caller looks at the context.
		for i := run * size; i < min((run+1)*size, b.Len); i++ {
			f(i)
		}
	})
}

// together runs f on n goroutines, the caller's among them, and waits for all.
//
// If the caller has asked to panic on a fault, as reading a mapped file that was
// cut gives, a fault on any of them becomes a panic on the caller's.
func together(n int, f func(worker int)) {
	if n <= 1 {
		f(0)
		return
	}
	catch := debug.SetPanicOnFault(false)
	debug.SetPanicOnFault(catch)
	var wg sync.WaitGroup
	var fault atomic.Pointer[any]
	defer func() {
		if wg.Wait(); fault.Load() != nil {
			panic(*fault.Load())
		}
	}()
	for worker := 1; worker < n; worker++ {
		wg.Add(1)
		go func() {
			defer wg.Done()
			if debug.SetPanicOnFault(catch); catch {
				defer func() {
					switch cause := recover(); cause.(type) {
					case nil:
					case interface{ Addr() uintptr }:
						fault.Store(&cause)
					default:
						panic(cause) // a bug, whose trace is on this goroutine
					}
				}()
			}
			f(worker)
		}()
	}
	f(0)
}
