// Package search finds the nearest of a fixed set of units, exactly.
//
// Several methods propose candidates: float32 scores of a few units
// (shortlist.go) or of those around a row (anchors.go), a k-d tree for narrow rows
// (packets.go for many, widetree.go for one), a screen in low precision for wide rows
// (screen.go), and a plain loop where there are few units to rule out. A cost model
// chooses between them (costmodel.go). One ranking then orders the candidates as
// kernel.Reference does (ranking.go), so the choice never shows in a result.
package search

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// MaxUnits is the most units that an Index may have.
const MaxUnits = 1 << kernel.UnitBits

// A Match is a unit and its squared distance from a row.
type Match = kernel.Match

// An Index searches fixed units. It builds what a method needs when that is
// first used, and is safe for concurrent use.
type Index struct {
	Units *rows.Block

	ranker
	duplicates lazy[duplicates] // nil if all units differ
	shortlist  lazy[kernel.Shortlist]
	anchors    lazy[anchors]
	tree       lazy[tree]
	wideTree   lazy[wideTree]
	whole      island        // all the units, for the screen
	islands    lazy[islands] // nil if there are none
	visits     lazy[float64]

	tooManyDoubts atomic.Bool              // float32 is too coarse for the shortlist
	rowsAsked     atomic.Int64             // the rows asked for so far, until they are worth a tree
	single        atomic.Pointer[wideTree] // set once the wide tree is known to be best for one row
}

// New returns an index of the units, which must not change while it is in use.
func New(units *rows.Block) *Index { return &Index{Units: units, ranker: newRanker(units)} }

// newDistinct is New for units that are known to differ. If some are equal
// after all, searches are slower but still right.
func newDistinct(units *rows.Block) *Index {
	ix := New(units)
	ix.duplicates.set(nil)
	return ix
}

// Moved returns an index of the same units after they have moved a little.
// It keeps what was learned about how to search them.
func (ix *Index) Moved() *Index {
	next := newDistinct(ix.Units)
	if ix.duplicates.peek() != nil {
		next = New(ix.Units)
	}
	next.rowsAsked.Store(ix.rowsAsked.Load())
	if visits := ix.visits.peek(); visits != nil {
		next.visits.set(visits)
	}
	if ix.islands.built.Load() && !ix.islands.peek().useful() {
		next.islands.set(nil)
	}
	return next
}

// These return nil if the context is cancelled.

func (ix *Index) getDuplicates(ctx context.Context) *duplicates {
	return ix.duplicates.get(ctx, func() *duplicates { return findDuplicates(ctx, ix.Units) })
}

func (ix *Index) getShortlist(ctx context.Context) *kernel.Shortlist {
	return ix.shortlist.get(ctx, func() *kernel.Shortlist { return newShortlist(ix.Units) })
}

func (ix *Index) getAnchors(ctx context.Context) *anchors {
	return ix.anchors.get(ctx, func() *anchors { return newAnchors(ctx, ix.Units) })
}

func (ix *Index) getTree(ctx context.Context) *tree {
	return ix.tree.get(ctx, func() *tree { return newTree(ctx, ix.ranker) })
}

func (ix *Index) getWideTree(ctx context.Context) *wideTree {
	return ix.wideTree.get(ctx, func() *wideTree {
		w := &wideTree{ranker: ix.ranker}
		if t := ix.getTree(ctx); t != nil {
			w.Reset(&t.nodes)
		}
		return w
	})
}

func (ix *Index) getScreen(ctx context.Context) *screen { return ix.whole.getScreen(ctx, &ix.ranker) }

// scratch is the memory of one search.
type scratch struct {
	someUnits []int32 // see searchAll
	allRows   []int32
	dists     []float64 // see merge
	tied      []Match   // see leaveOut
	distinct  []Match   // see duplicates
	shortlistScratch
	anchorScratch
	sortScratch
	screenScratch
	islandScratch
	packetScratch
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Nearest fills dst with the units nearest to a padded row, nearest first.
func (ix *Index) Nearest(dst []Match, x []float64) {
	if len(x) > rows.Wide && ix.Units.Len <= len(firstUnits) {
		if len(dst) <= 2 && len(x) <= maxFastCols && ix.searchTiny(dst, x) {
			return
		}
	} else if w := ix.single.Load(); w != nil && len(dst) <= 2 && w.searchFew(dst, x) {
		return
	}
	ctx, row := context.Background(), rows.Block{Len: 1, Cols: ix.Units.Cols, Stride: ix.Units.Stride, Data: x}
	_ = ix.Block(ctx, dst, &row, len(dst)) // Only a context can fail it.
}

// Block fills dst[r*k:r*k+k] with the k units nearest to each row r of b. It
// fails if the context is cancelled, or if b is raw and has a bad value.
func (ix *Index) Block(ctx context.Context, dst []Match, b *rows.Block, k int) (err error) {
	s := scratches.Get().(*scratch)
	if d := ix.getDuplicates(ctx); d == nil {
		err = ix.search(ctx, s, dst, b, k)
	} else if err = b.Load(); err == nil {
		err = d.search(ctx, s, &ix.ranker, dst, b, k)
		ix.remeasureAll(s, dst, b, k, err)
	}
	scratches.Put(s)
	return err
}

func (ix *Index) search(ctx context.Context, s *scratch, dst []Match, b *rows.Block, k int) error {
	if b.Len == 1 {
		ix.expect(kernel.TileRows / 2) // Alone, a row costs as much as several.
	}
	method, _ := ix.choose(ctx, b.Len, k, methods)
	return ix.searchBy(ctx, method, s, dst, b, k)
}

func (ix *Index) searchBy(ctx context.Context, m method, s *scratch, dst []Match, b *rows.Block, k int) error {
	switch m {
	case byShortlist:
		return ix.searchShortlist(ctx, s, dst, b, k)
	case byAnchors:
		return ix.searchAnchors(ctx, s, dst, b, k)
	}
	var err error
	if sc := ix.rawScreen(ctx, m, b); sc != nil {
		s.allRows = sequence(s.allRows, 0, b.Len)
		err = sc.search(ctx, s, dst, b, s.allRows, k)
	} else if err = b.Load(); err == nil {
		err = ix.searchLoaded(ctx, m, s, dst, b, k)
	}
	ix.remeasureAll(s, dst, b, k, err)
	return err
}

// rawScreen returns the screen, if that is the method and it can read the block as it is.
func (ix *Index) rawScreen(ctx context.Context, m method, b *rows.Block) *screen {
	if m == byScreen && b.Raw() && !ix.islands.peek().useful() {
		if sc := ix.getScreen(ctx); sc != nil && sc.frame.Takes(b.Stored()) {
			return sc
		}
	}
	return nil
}

func (r *ranker) remeasureAll(s *scratch, dst []Match, b *rows.Block, k int, err error) {
	if err == nil && b.Cols >= rows.Wide && (k > 1 || b.Cols > maxFastCols) {
		for i := range b.Len {
			if list := dst[i*k:][:k]; r.needsReference(list) {
				r.remeasureTies(list, b.Widen(&s.wide, i))
			}
		}
	}
}

func (ix *Index) searchLoaded(ctx context.Context, m method, s *scratch, dst []Match, b *rows.Block, k int) error {
	var w *wideTree
	switch m {
	case byScreen:
		if is := ix.islands.peek(); is.useful() {
			return is.search(ctx, s, ix, dst, b, k)
		}
		s.allRows = sequence(s.allRows, 0, b.Len)
		return ix.whole.search(ctx, s, &ix.ranker, dst, b, s.allRows, k)
	case byPackets:
		return ix.searchPackets(ctx, s, dst, b, k)
	case byWideTree:
		if w = ix.getWideTree(ctx); b.Len == 1 && k <= 2 && ix.single.Load() == nil {
			ix.single.Store(w)
		}
	}
	for r := 0; r < b.Len && ctx.Err() == nil; r++ {
		list, x := dst[r*k:][:k], b.Row(r)
		if w == nil {
			ix.searchAll(ctx, s, list, x)
		} else if k > 2 || !w.searchFew(list, x) {
			w.searchRow(s, list, x)
		}
	}
	return ctx.Err()
}
