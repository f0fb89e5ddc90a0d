package search

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

type shortlistScratch struct {
	local    kernel.Shortlist // see Nearby
	marks    []uint8          // likewise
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

// frameOf returns a frame in which most members are near length 1, and none is beyond 2⁴⁰.
func frameOf(units *rows.Block, members []int32) *kernel.Frame {
	centre, typical := bulkOf(units, members)
	squares := make([]float64, len(members))
	kernel.SqDists(squares, centre, units.Data, members)
	return &kernel.Frame{Centre: centre, Scale: scaleFor(max(typical, slices.Max(squares)*0x1p-78)), Cols: units.Cols}
}

// scaleFor returns the power of two that brings a squared length near 1.
func scaleFor(square float64) float64 {
	_, exponent := math.Frexp(square)
	return math.Ldexp(1, min(-exponent/2, 400))
}

// loadFor loads a raw block, unless the shortlist can read it as it is.
func loadFor(sl *kernel.Shortlist, b *rows.Block) error {
	if sl.TakesUnchecked() {
		return nil
	}
	return b.Load()
}

func (ix *Index) searchShortlist(ctx context.Context, s *scratch, dst []Match, b *rows.Block, k int) error {
	sl := ix.getShortlist(ctx)
	if sl == nil {
		return ctx.Err()
	}
	if err := loadFor(sl, b); err != nil {
		return err
	}
	if s.doubts = sl.Nearest(dst, b.Stored(), k, &s.kernel, s.doubts[:0]); len(s.doubts) > b.Len/2+kernel.PacketRows {
		ix.tooManyDoubts.Store(true)
	}
	return ix.decideDoubts(ctx, s, dst, b, k)
}

// decideDoubts checks the rows that a shortlist has left in doubt, and searches them by another method.
func (ix *Index) decideDoubts(ctx context.Context, s *scratch, dst []Match, b *rows.Block, k int) error {
	if len(s.doubts) == 0 {
		return nil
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

// A Stray is a row, and its squared distance from the nearest unit.
type Stray struct {
	Row    int
	SqDist float64
}

// Strays checks every row of src, and hands those that are farther than a squared
// distance from every unit to visit, a block at a time and in order. For a few
// units that is several times as fast as finding the nearest.
func (ix *Index) Strays(ctx context.Context, stage string, src *rows.Source, sqDist float64, visit func(b *rows.Block, strays []Stray)) error {
	sl := newShortlist(ix.Units)
	pass := rows.Pass[[]Stray]{
		Stage:     stage,
		BlockRows: min(8*rows.BlockRows(src.Cols), 4*maxRawRows),
		Raw:       sl.TakesUnchecked(),
		Commit:    func(strays *[]Stray, b *rows.Block, _ int) { visit(b, *strays) },
		Work: func(strays *[]Stray, b *rows.Block) error {
			s := scratches.Get().(*scratch)
			defer scratches.Put(s)
			*strays = (*strays)[:0]
			if s.doubts = sl.Beyond(s.doubts[:0], b.Stored(), sqDist, &s.kernel); len(s.doubts) == 0 {
				return nil
			}
			picked, err := b.Pick(&s.doubtful, s.doubts)
			if err != nil {
				return err
			}
			s.decided = rows.Resize(s.decided, picked.Len)
			err = ix.Block(ctx, s.decided, &picked, 1)
			for i, m := range s.decided {
				if m.SqDist > sqDist {
					*strays = append(*strays, Stray{b.Start + int(s.doubts[i]), m.SqDist})
				}
			}
			return err
		},
	}
	return pass.Run(ctx, src)
}
