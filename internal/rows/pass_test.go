package rows

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

// counting returns n rows that hold their own numbers.
func counting(n int) *Source {
	b := NewBlock(n, 1)
	for i := range b.Data {
		b.Data[i] = float64(i)
	}
	return b.Source()
}

func dawdle(b *Block) {
	for range b.Start * 7 % 5 {
		runtime.Gosched()
	}
}

func TestEachShardSeesEveryBlockInOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		src, workers := counting(1+rng.IntN(300)), 1+rng.IntN(8)
		seen := make([][]float64, 1+rng.IntN(4))
		var busy, most atomic.Int64
		pass := Pass[[]float64]{
			BlockRows: 1 + rng.IntN(20),
			Shards:    len(seen),
			Work: func(state *[]float64, b *Block) error {
				most.Store(max(most.Load(), busy.Add(1)))
				defer busy.Add(-1)
				dawdle(b)
				*state = append((*state)[:0], b.Data...)
				return nil
			},
			Commit: func(state *[]float64, b *Block, shard int) {
				dawdle(b)
				seen[shard] = append(seen[shard], *state...)
			},
		}
		if err := pass.Run(WithWorkers(t.Context(), workers), src); err != nil {
			t.Fatal(err)
		}
		all, _ := src.All()
		for shard, got := range seen {
			if !slices.Equal(got, all.Data) || most.Load() > int64(workers) {
				t.Fatalf("%d of %d workers were busy, and shard %d saw %v", most.Load(), workers, shard, got)
			}
		}
	}
}

func TestTheEarliestErrorWins(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for first := range 50 {
		pass := Pass[struct{}]{BlockRows: 1, Work: func(_ *struct{}, b *Block) error {
			if dawdle(b); b.Start >= first {
				return fmt.Errorf("%d", b.Start)
			}
			return nil
		}}
		if err := pass.Run(t.Context(), counting(100)); fmt.Sprint(err) != fmt.Sprint(first) {
			t.Fatalf("got %v, want %d", err, first)
		}
	}
}

func TestCancellingStopsAPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var blocks atomic.Int64
	pass := Pass[struct{}]{BlockRows: 1, Work: func(*struct{}, *Block) error {
		blocks.Add(1)
		cancel()
		return nil
	}}
	if err := pass.Run(ctx, counting(10_000)); !errors.Is(err, context.Canceled) || blocks.Load() > int64(Workers(ctx)) {
		t.Errorf("got %v after %d blocks", err, blocks.Load())
	}
}
