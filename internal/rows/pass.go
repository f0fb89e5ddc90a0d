package rows

import (
	"context"
	"errors"
	"sync"
)

// blockValues is the size of a block that stays in a core's cache.
const blockValues = 1 << 15

// A Pass is one sweep over the rows of a Source, a block at a time, on all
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
	buffer  *[]float64
	pending int // shards that have yet to commit it
}

var buffers = sync.Pool{New: func() any { return new([]float64) }}

// BlockRows returns how many rows of cols columns fit in cache.
func BlockRows(cols int) int { return max(1, blockValues/Stride(cols)) }

// Run makes the pass. It returns the context's error, or else that of the
// earliest block that failed. No goroutine outlives it.
func (p *Pass[S]) Run(ctx context.Context, src *Source) error {
	s := sweep[S]{Pass: p, src: src, size: p.BlockRows, shards: make([]shard, max(1, p.Shards))}
	if s.size == 0 {
		s.size = BlockRows(src.Cols)
	}
	s.blocks = (src.Rows + s.size - 1) / s.size
	workers := max(1, min(Workers(ctx), s.blocks))
	s.ready = make([]*slot[S], workers+workers/2+1) // A few spare, so that one slow block stalls no one.
	s.changed.L = &s.mu

	together(workers, func(int) { s.serve(ctx) })

	for _, sl := range p.idle {
		if sl.buffer != nil {
			buffers.Put(sl.buffer)
			sl.buffer, sl.block = nil, Block{}
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.err
}

// A sweep is the state of a running Pass.
type sweep[S any] struct {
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
func (s *sweep[S]) serve(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Broadcast()
	for s.err == nil && ctx.Err() == nil {
		switch i := s.readyShard(); {
		case i >= 0:
			s.commit(ctx, i)
		case s.started == s.blocks:
			return // Those who still work will commit.
		case s.started-s.finished < len(s.ready):
			s.work()
		default:
			s.changed.Wait()
		}
	}
}

func (s *sweep[S]) readyShard() int {
	for i, sh := range s.shards {
		if !sh.busy && sh.next < s.started && s.ready[sh.next%len(s.ready)] != nil {
			return i
		}
	}
	return -1
}

// unlocked calls f without the lock. If f panics the sweep ends, so that no
// worker waits for its block.
func (s *sweep[S]) unlocked(f func()) {
	s.mu.Unlock()
	returned := false
	defer func() {
		if s.mu.Lock(); !returned {
			s.err = errPanicked
		}
	}()
	f()
	returned = true
}

var errPanicked = errors.New("a worker panicked")

func (s *sweep[S]) work() {
	block, sl := s.started, s.takeSlot()
	s.started++
	var err error
	s.unlocked(func() {
		start := block * s.size
		sl.block, err = s.src.Read(sl.buffer, start, min(s.size, s.src.Rows-start))
		if err == nil && s.Work != nil {
			err = s.Work(&sl.state, &sl.block)
		}
	})
	if err == nil {
		sl.pending, s.ready[block%len(s.ready)] = len(s.shards), sl
		s.changed.Broadcast()
	} else if s.err == nil || block < s.errBlock {
		s.err, s.errBlock = err, block
	}
}

func (s *sweep[S]) takeSlot() *slot[S] {
	if len(s.idle) == 0 {
		s.idle = append(s.idle, new(slot[S]))
	}
	sl := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	if sl.buffer == nil {
		sl.buffer = buffers.Get().(*[]float64)
	}
	return sl
}

func (s *sweep[S]) commit(ctx context.Context, i int) {
	sh := &s.shards[i]
	at := sh.next % len(s.ready)
	sl := s.ready[at]
	sh.busy = true
	s.unlocked(func() {
		if s.Commit != nil {
			s.Commit(&sl.state, &sl.block, i)
		}
		if i == 0 && s.Stage != "" {
			Report(ctx, s.Stage, sl.block.Start+sl.block.Len, s.src.Rows)
		}
	})
	sh.busy = false
	sh.next++
	if sl.pending--; sl.pending == 0 {
		s.ready[at], s.idle = nil, append(s.idle, sl)
		s.finished++
		s.changed.Broadcast()
	}
}
