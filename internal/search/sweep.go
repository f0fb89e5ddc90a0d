package search

import (
	"context"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// Prepare builds, on all workers, what finding the k nearest units of n rows
// needs. It returns the best size of block, which depends on their number.
func (ix *Index) Prepare(ctx context.Context, n, k int) (blockRows int) {
	if d := ix.getDuplicates(ctx); d != nil {
		return max(1, min(d.distinct.Prepare(ctx, n, min(k, len(d.first))), maxBlockMatches/k))
	}
	ix.expect(n)
	cached := rows.BlockRows(ix.Units.Cols)
	size := min(max(cached, ix.Units.Len), 8*cached)                                       // Packets need several rows for each leaf.
	sorted := min(max(maxRawRows, 4*kernel.PanelRows*anchorCount(ix.Units.Len)), 8*cached) // So do anchors.
	ix.considerAnchors(ctx, n, min(n, sorted), k)
	chosen, cost := ix.choose(ctx, min(n, sorted), k, methods)
	if chosen != byAnchors {
		chosen, cost = ix.choose(ctx, min(n, size), k, byAnchors)
	}
	switch {
	case chosen == byShortlist:
		ix.getShortlist(ctx)
		size = min(4*cached, maxRawRows) // They are not copied.
	case chosen == byAnchors:
		size = sorted
	case chosen == byPackets:
		ix.getTree(ctx)
	case chosen == byScreen && ix.useIslands(ctx, n, k):
		size = 4 * cached // Rows of one island share the work.
	case chosen == byScreen && ix.getScreen(ctx) != nil:
		sc := ix.getScreen(ctx)
		sc.prepare(ctx, n)
		size, cost = min(max(cached, batchRows), 8*cached), min(cost, maxBlockCycles/batchRows) // It looks at the context itself.
	case chosen == byWideTree:
		ix.getWideTree(ctx)
		fallthrough
	default:
		size = cached
	}
	size = max(1, min(size, int(maxBlockCycles/cost), maxBlockMatches/k))

	// Give every worker the same number of blocks, in case there are only a few.
	workers := int(max(1, min(float64(rows.Workers(ctx)), float64(n)*cost/minBlockCycles)))
	blocks := max(1, (n+size*workers-1)/(size*workers)) * workers
	size = max(1, (n+blocks-1)/blocks)
	if whole := map[method]int{byScreen: kernel.TileRows, byShortlist: 2 * kernel.PanelRows}[chosen]; whole > 0 && size > whole {
		size += (whole - size%whole) % whole
	}
	return size
}

// A Searcher finds the nearest units for the rows of a pass. An Index looks among
// all units, and Nearby among a few for each row.
type Searcher interface {
	Prepare(ctx context.Context, n, k int) (blockRows int)
	Block(ctx context.Context, dst []Match, b *rows.Block, k int) error
}

// Pass returns a pass over n rows whose Work finds the k nearest units of each.
// The blocks that Commit sees have been checked, but may be raw.
func Pass(ctx context.Context, stage string, s Searcher, n, k int) *rows.Pass[[]Match] {
	return &rows.Pass[[]Match]{
		Stage:     stage,
		BlockRows: s.Prepare(ctx, n, k),
		Raw:       true,
		Work: func(found *[]Match, b *rows.Block) error {
			*found = rows.Resize(*found, b.Len*k)
			return s.Block(ctx, *found, b, k)
		},
	}
}

// Sweep finds the k nearest units of every row of src, on all workers. It
// hands them to visit a block at a time, in order and never concurrently.
// Where the blocks end depends on the number of workers.
func (ix *Index) Sweep(ctx context.Context, stage string, src *rows.Source, k int, visit func(b *rows.Block, found []Match)) error {
	pass := Pass(ctx, stage, ix, src.Rows, k)
	pass.Commit = func(found *[]Match, b *rows.Block, _ int) { visit(b, *found) }
	return pass.Run(ctx, src)
}

// Search returns the k nearest units of every row of src, row after row.
func (ix *Index) Search(ctx context.Context, stage string, src *rows.Source, k int) ([]Match, error) {
	found := make([]Match, src.Rows*k)
	pass := Pass(ctx, stage, ix, src.Rows, k)
	pass.Work = func(_ *[]Match, b *rows.Block) error {
		return ix.Block(ctx, found[b.Start*k:][:b.Len*k], b, k)
	}
	if err := pass.Run(ctx, src); err != nil {
		return nil, err
	}
	return found, nil
}
