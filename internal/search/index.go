// Package search finds the nearest of a fixed set of units, exactly.
//
// Three methods propose candidates: a tree for narrow rows, a screen in low
// precision for wide ones, and a direct loop where there are few units to rule
// out. A cost model chooses between them. One ranking then orders candidates as
// kernel.Reference does, so the choice never shows in a result.
package search

import (
	"context"
	"sync"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// MaxUnits is the most units that an Index may have.
const MaxUnits = 1 << kernel.UnitBits

// A Match is a unit and its squared distance from a row.
type Match struct {
	Unit   int
	SqDist float64
}

// An Index searches fixed units. It builds what a method needs when that is
// first used, and is safe for concurrent use.
type Index struct {
	Units *rows.Block

	ranker
	twins  func() *twins // nil if all units differ
	tree   func() *tree
	screen func() *screen
	visits func() float64 // see tree.probe
}

// New returns an index of the units, which must not change while it is in use.
func New(units *rows.Block) *Index {
	ix := newIndex(units)
	ix.twins = sync.OnceValue(func() *twins { return findTwins(units) })
	if len(units.Data) > 1<<20 { // Building cannot be cancelled, so a long build is done now.
		ix.Nearest(make([]Match, 1), units.Row(0))
	}
	return ix
}

// Moved returns an index of the same units after they have moved a little.
// It keeps what was learned about how to search them.
func (ix *Index) Moved() *Index {
	next := newIndex(ix.Units)
	if ix.mayUseTree() && ix.Units.Cols >= rows.Wide {
		visits := ix.visits()
		next.visits = func() float64 { return visits }
	}
	return next
}

func newIndex(units *rows.Block) *Index {
	ix := &Index{Units: units, ranker: newRanker(units), twins: func() *twins { return nil }}
	ix.tree = sync.OnceValue(func() *tree { return newTree(ix.ranker) })
	ix.screen = sync.OnceValue(func() *screen { return newScreen(ix.ranker) })
	ix.visits = sync.OnceValue(func() float64 { return ix.tree().probe() })
	return ix
}

// scratch is the memory of one search.
type scratch struct {
	picks    []int32   // candidate units
	dists    []float64 // their squared distances
	sorted   []Match   // see insertSorted
	distinct []Match   // see twins
	screenScratch
	packetScratch
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Nearest fills dst with the units nearest to a padded row, nearest first.
func (ix *Index) Nearest(dst []Match, x []float64) {
	row := rows.Block{Len: 1, Cols: ix.Units.Cols, Stride: ix.Units.Stride, Data: x}
	_ = ix.Block(context.Background(), dst, &row, len(dst)) // Only a context can fail it.
}

// Block fills dst[r*k:r*k+k] with the k units nearest to each row r of b.
// It fails only if the context is cancelled.
func (ix *Index) Block(ctx context.Context, dst []Match, b *rows.Block, k int) (err error) {
	s := scratches.Get().(*scratch)
	if t := ix.twins(); t != nil {
		err = t.search(ctx, s, &ix.ranker, dst, b, k)
	} else {
		err = ix.search(ctx, s, dst, b, k)
	}
	scratches.Put(s)
	if err == nil && b.Cols >= rows.Wide {
		for r := range b.Len {
			ix.settle(dst[r*k:][:k], b.Row(r))
		}
	}
	return err
}

func (ix *Index) search(ctx context.Context, s *scratch, dst []Match, b *rows.Block, k int) error {
	method, _ := ix.plan(b.Len, k)
	switch {
	case method == byScreen && ix.screen() != nil:
		return ix.screen().search(ctx, s, dst, b, k)
	case method == byPackets:
		return ix.tree().searchPackets(ctx, s, dst, b, k)
	}
	for r := range b.Len {
		if method == byTree {
			ix.tree().searchRow(s, dst[r*k:][:k], b.Row(r))
		} else {
			ix.searchAll(s, dst[r*k:][:k], b.Row(r))
		}
		if r%16 == 15 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}
