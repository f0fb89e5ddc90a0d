package search

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A radiusSearch finds all the units within a radius. Like a search for the
// nearest, it has a method propose candidates, and then measures those.
type radiusSearch struct {
	*Index
	sqRadius float64

	matches []Match // of one row after another, in the order of their search
	spans   []span  // of each row in matches
	keys    []kernel.Key
	sorter  kd.Sorter
	scratch
}

type span struct{ lo, hi int }

var radiusSearches = sync.Pool{New: func() any { return new(radiusSearch) }}

// Within appends the units whose kernel.Reference from a padded row is at most
// sqRadius to dst, nearest first.
func (ix *Index) Within(dst []Match, x []float64, sqRadius float64) []Match {
	ix.expect(kernel.TileRows / 2)
	s := radiusSearches.Get().(*radiusSearch)
	s.run(context.Background(), ix, &rows.Block{Len: 1, Cols: ix.Units.Cols, Stride: ix.Units.Stride, Data: x}, sqRadius)
	dst = append(dst, s.matches...)
	s.release()
	return dst
}

// SearchWithin is Within for every row of src, on all workers. It fails once there are over most matches.
func (ix *Index) SearchWithin(ctx context.Context, stage string, src *rows.Source, sqRadius float64, most int64) ([][]Match, error) {
	ix.expect(src.Rows)
	chosen, cost := ix.chooseWithin(ctx, min(src.Rows, batchRows))
	if chosen == byWideTree {
		ix.getWideTree(ctx)
	} else if chosen == byScreen && ix.getScreen(ctx) != nil {
		ix.getScreen(ctx).prepare(ctx, src.Rows)
	}
	share := max(int(minBlockCycles/cost), src.Rows/(4*rows.Workers(ctx)))
	lists := make([][]Match, src.Rows)
	var total atomic.Int64
	pass := rows.Pass[struct{}]{
		Stage:     stage,
		BlockRows: min(batchRows, (share/kernel.TileRows+1)*kernel.TileRows),
		Work: func(_ *struct{}, b *rows.Block) error {
			s := radiusSearches.Get().(*radiusSearch)
			defer s.release()
			if s.run(ctx, ix, b, sqRadius); total.Add(int64(len(s.matches))) > most {
				return fmt.Errorf("%w: more matches than the limit of %d; search fewer rows at a time", fault.ErrTooLarge, most)
			}
			matches := slices.Clone(s.matches)
			for r, mine := range s.spans {
				lists[b.Start+r] = matches[mine.lo:mine.hi:mine.hi]
			}
			return nil
		},
	}
	if err := pass.Run(ctx, src); err != nil {
		return nil, err
	}
	return lists, nil
}

// chooseWithin returns the method for n rows, and its cost. The bound is known
// from the start, so the costs are most like those for the nearest two.
func (ix *Index) chooseWithin(ctx context.Context, n int) (method, float64) {
	return ix.choose(ctx, n, 2, byPackets)
}

func (s *radiusSearch) release() {
	s.Index = nil
	radiusSearches.Put(s)
}

// run searches the rows of a block, until the context is cancelled.
func (s *radiusSearch) run(ctx context.Context, ix *Index, b *rows.Block, sqRadius float64) {
	s.Index, s.sqRadius, s.matches, s.spans = ix, sqRadius, s.matches[:0], rows.Resize(s.spans, b.Len)
	clear(s.spans)
	var tree *wideTree
	switch chosen, _ := ix.chooseWithin(ctx, b.Len); {
	case chosen == byScreen && ix.getScreen(ctx) != nil:
		s.allRows = sequence(s.allRows, 0, b.Len)
		for picks := s.allRows; len(picks) > 0; {
			next := ix.getScreen(ctx).nextBatch(&s.scratch, b, picks, 0)
			s.screenRows(ctx, &next)
			picks = picks[len(next.rows):]
		}
		return
	case chosen == byWideTree:
		tree = ix.getWideTree(ctx)
	}
	if tree == nil {
		s.picks = sequence(s.picks, 0, ix.Units.Len)
	}
	for r := 0; r < b.Len && ctx.Err() == nil; r++ {
		if tree != nil {
			s.keys, s.picks = tree.Within(s.keys[:0], b.Row(r)[:b.Cols], s.outerLimit()), s.picks[:0]
			for _, key := range s.keys {
				s.picks = append(s.picks, kd.Item(key))
			}
		}
		s.measure(b, r, s.picks)
	}
}

// outerLimit is the reference distance up to which a method must propose units,
// so that measure keeps the same ones whichever it is.
func (s *radiusSearch) outerLimit() float64 { return s.above(s.above(s.sqRadius)) }

// screenRows searches a batch of rows. Their bounds are known from the start.
func (s *radiusSearch) screenRows(ctx context.Context, b *batch) {
	b.pack()
	for i, loss := range b.packed.Losses {
		b.tighten(i, b.scoreAt(s.outerLimit(), loss))
	}
	b.scoreUnits(ctx)
	before := len(s.matches)
	for i := 0; i < len(b.rows) && ctx.Err() == nil; i++ {
		if s.picks = append(s.picks[:0], b.distant...); b.states[i].unscored {
			s.picks = append(s.picks, b.order...)
		}
		for _, c := range b.states[i].candidates {
			s.picks = append(s.picks, c.unit)
		}
		b.measured += len(b.states[i].candidates)
		s.measure(b.block, int(b.rows[i]), s.picks)
	}
	b.k = 1 + (len(s.matches)-before)/len(b.rows)
	b.adapt(b)
}

// measure makes the matches of row r from its candidates.
func (s *radiusSearch) measure(b *rows.Block, r int, picks []int32) {
	x, start := b.Row(r), len(s.matches)
	s.dists, s.keys = rows.Resize(s.dists, len(picks)), rows.Resize(s.keys, len(picks))
	dists, keys, limit, n := s.dists, s.keys, s.above(s.sqRadius), 0
	kernel.SqDists(dists, x, s.Units.Data, picks)
	for i, d := range dists {
		keys[n] = math.Float64bits(d)&^kernel.IDMask | kernel.Key(i)
		n += oneIf(d <= limit)
	}
	s.sorter.Sort(keys[:n])
	s.matches = slices.Grow(s.matches, n)
	list, ties := s.matches[start:start+n], false
	for i, key := range keys[:n] {
		list[i] = Match{Unit: int(picks[kd.Item(key)]), SqDist: dists[kd.Item(key)]}
		ties = ties || i > 0 && kd.Near(keys[i-1], key)
	}
	if ties {
		slices.SortFunc(list, compare)
	}
	if len(list) > 0 && s.above(list[len(list)-1].SqDist) >= s.sqRadius {
		s.remeasure(list, x)
		slices.SortFunc(list, compare)
		list = slices.DeleteFunc(list, func(m Match) bool { return m.SqDist > s.sqRadius })
	} else if len(list) > 0 && s.needsReference(list) {
		s.remeasureTies(list, x)
	}
	s.matches = s.matches[:start+len(list)]
	s.spans[r] = span{start, len(s.matches)}
}
