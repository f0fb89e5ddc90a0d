package rows

import (
	"context"
	"errors"
	"sync"
)

// blockValues is the size of a block that stays in a core's cache.
const blockValues = 1 << 15

// A Pass is one read of the rows of a Source, a block at a time, on all
// workers. S holds what Work finds for one block until Commit has seen it. It
// is reused for later blocks, so it can keep its storage.
//
// Whatever depends on order, such as a floating-point sum, belongs in Commit.
// The result is then the same for any number of workers.
type Pass[S any] struct {
	// Stage names the pass in progress reports. If it is empty there are none.
	Stage string
	// BlockRows is the most rows in a block. Zero means what fits in cache.
	// Cancelling is noticed between blocks.
	BlockRows int
	// Raw lets blocks be raw; see Reader. Work must then check or load them.
	Raw bool
	// Work, unless nil, is called for each block, concurrently and in any order.
	Work func(state *S, b *Block) error
	// Commit, unless nil, is called for each block and shard after Work. One
	// shard sees the blocks one at a time and in order. Different shards run
	// concurrently, and must write different memory.
	Commit func(state *S, b *Block, shard int)
	// Shards is the number of shards. Zero means one.
	Shards int

	idle []*slot[S]
}

// A slot carries one block from Work to its last Commit.
type slot[S any] struct {
	state   S
	block   Block
	reader  *Reader
	pending int // shards that have yet to commit it
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// BlockRows returns how many rows of cols columns fit in cache.
func BlockRows(cols int) int { return max(1, blockValues/Stride(cols)) }

// Run makes the pass. It returns the context's error, or else that of the
// earliest block that failed. No goroutine outlives it.
func (p *Pass[S]) Run(ctx context.Context, src *Source) error {
	r := run[S]{Pass: p, src: src, size: p.BlockRows, shards: make([]shard, max(1, p.Shards))}
	if r.size == 0 {
		r.size = BlockRows(src.Cols)
	}
	r.blocks = (src.Rows + r.size - 1) / r.size
	workers := max(1, min(Workers(ctx), r.blocks))
	r.ready = make([]*slot[S], workers+workers/2+1) // A few spare, so that one slow block stalls no one.
	r.changed.L = &r.mu

	together(workers, func(int) { r.serve(ctx) })

	for _, sl := range p.idle {
		if sl.reader != nil {
			*sl.reader = Reader{buffers: sl.reader.buffers} // The pool must not keep the matrix.
			readers.Put(sl.reader)
			sl.reader, sl.block = nil, Block{}
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.err
}

// A run is the state of a running Pass.
type run[S any] struct {
	*Pass[S]
	src          *Source
	size, blocks int

	mu       sync.Mutex
	changed  sync.Cond
	started  int        // blocks handed to Work
	finished int        // blocks that every shard has committed
	ready    []*slot[S] // a ring of the blocks between those two; nil during Work
	shards   []shard
	err      error
	errBlock int
}

type shard struct {
	next int // the block to commit
	busy bool
}

// serve does whatever is ready until nothing is left for one more worker.
func (r *run[S]) serve(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.changed.Broadcast()
	for r.err == nil && ctx.Err() == nil {
		switch i := r.readyShard(); {
		case i >= 0:
			r.commit(ctx, i)
		case r.started == r.blocks:
			return // Those who still work will commit.
		case r.started-r.finished < len(r.ready):
			r.work()
		default:
			r.changed.Wait()
		}
	}
}

func (r *run[S]) readyShard() int {
	for i, sh := range r.shards {
		if !sh.busy && sh.next < r.started && r.ready[sh.next%len(r.ready)] != nil {
			return i
		}
	}
	return -1
}

// unlocked calls f without the lock. If f panics the run ends, so that no
// worker waits for its block.
func (r *run[S]) unlocked(f func()) {
	r.mu.Unlock()
	returned := false
	defer func() {
		if r.mu.Lock(); !returned {
			r.err = errPanicked
		}
	}()
	f()
	returned = true
}

var errPanicked = errors.New("a worker panicked")

func (r *run[S]) work() {
	block, sl := r.started, r.takeSlot()
	r.started++
	var err error
	r.unlocked(func() {
		start := block * r.size
		if sl.block, err = sl.reader.Read(r.src, start, min(r.size, r.src.Rows-start)); err == nil && !r.Raw {
			err = sl.block.Load()
		}
		if err == nil && r.Work != nil {
			err = r.Work(&sl.state, &sl.block)
		}
	})
	if err == nil {
		sl.pending, r.ready[block%len(r.ready)] = len(r.shards), sl
		r.changed.Broadcast()
	} else if r.err == nil || block < r.errBlock {
		r.err, r.errBlock = err, block
	}
}

func (r *run[S]) takeSlot() *slot[S] {
	if len(r.idle) == 0 {
		r.idle = append(r.idle, new(slot[S]))
	}
	sl := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	if sl.reader == nil {
		sl.reader = readers.Get().(*Reader)
	}
	return sl
}

func (r *run[S]) commit(ctx context.Context, i int) {
	sh := &r.shards[i]
	at := sh.next % len(r.ready)
	sl := r.ready[at]
	sh.busy = true
	r.unlocked(func() {
		if r.Commit != nil {
			r.Commit(&sl.state, &sl.block, i)
		}
		if i == 0 && r.Stage != "" {
			Report(ctx, r.Stage, sl.block.Start+sl.block.Len, r.src.Rows)
		}
	})
	sh.busy = false
	sh.next++
	if sl.pending--; sl.pending == 0 {
		r.ready[at], r.idle = nil, append(r.idle, sl)
		r.finished++
		r.changed.Broadcast()
	}
}
