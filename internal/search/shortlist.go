package search

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

type shortlistScratch struct {
	kernel   kernel.ShortlistScratch
	doubts   []int32   // the rows that float32 could not decide
	doubtful []float64 // their values
	decided  []Match
}

// newShortlist packs all the units.
func newShortlist(units *rows.Block) *kernel.Shortlist {
	sl, members := new(kernel.Shortlist), sequence(nil, 0, units.Len)
	sl.Pack(frameOf(units, members), units.Data, members)
	return sl
}

// frameOf returns a frame in which most members are near length 1. Its centre
// is the mean of the half that are nearest to the mean, so outliers do not move it.
func frameOf(units *rows.Block, members []int32) *kernel.Frame {
	frame := &kernel.Frame{Centre: slices.Clone(units.Row(int(members[0]))), Cols: units.Cols}
	squares, median := make([]float64, len(members)), math.Inf(1)
	for range 3 {
		n := 0.0
		for i := 0; i < len(members); i += 1 + len(members)/32 {
			if squares[i] <= median {
				n++
				kernel.Pull(frame.Centre, units.Row(int(members[i])), frame.Centre, 1/n)
			}
		}
		kernel.SqDists(squares, frame.Centre, units.Data, members)
		median = slices.Sorted(slices.Values(squares))[len(members)/2]
	}
	frame.Scale = scaleFor(max(median, slices.Max(squares)*0x1p-80))
	return frame
}

// scaleFor returns the power of two that brings a squared length near 1.
func scaleFor(square float64) float64 {
	_, exponent := math.Frexp(square)
	return math.Ldexp(1, min(-exponent/2, 400))
}

// searchShortlist is the one method that reads raw blocks. Another decides, and
// checks, the rows that it leaves in doubt.
func (ix *Index) searchShortlist(ctx context.Context, s *scratch, dst []Match, b *rows.Block, k int) error {
	sl := ix.getShortlist(ctx)
	if sl == nil {
		return ctx.Err()
	}
	if !sl.TakesUnchecked() {
		if err := b.Load(); err != nil {
			return err
		}
	}
	if s.doubts = sl.Nearest(dst, b.Stored(), k, &s.kernel, s.doubts[:0]); len(s.doubts) == 0 {
		return nil
	}
	if len(s.doubts) > b.Len/2+kernel.PacketRows {
		ix.tooManyDoubts.Store(true)
	}
	doubtful, err := b.Pick(&s.doubtful, s.doubts)
	if err != nil {
		return err
	}
	s.decided = rows.Resize(s.decided, len(s.doubts)*k)
	inner := scratches.Get().(*scratch)
	defer scratches.Put(inner)
	method, _ := ix.choose(ctx, doubtful.Len, k, byShortlist)
	if err := ix.searchBy(ctx, method, inner, s.decided, &doubtful, k); err != nil {
		return err
	}
	for i, r := range s.doubts {
		copy(dst[int(r)*k:], s.decided[i*k:][:k])
	}
	return nil
}
