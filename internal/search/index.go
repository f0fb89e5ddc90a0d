// Package search finds the nearest of a fixed set of units, exactly.
package search

import (
	"context"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// MaxUnits is the most units that an Index may have.
const MaxUnits = 1 << 24

// A Match is a unit and its squared distance from a row.
type Match struct {
	Unit   int
	SqDist float64
}

// An Index searches fixed units. It is safe for concurrent use.
type Index struct {
	Units *rows.Block
}

// New returns an index of the units, which must not change while it is in use.
func New(units *rows.Block) *Index { return &Index{Units: units} }

// BlockRows returns the best size of block for finding the k nearest units of
// n rows. It depends on the number of workers.
func (ix *Index) BlockRows(_ context.Context, _, _ int) int { return 256 }

// Nearest fills dst with the units nearest to a padded row, nearest first.
func (ix *Index) Nearest(dst []Match, x []float64) {
	n := 0
	for u := range ix.Units.Len {
		d := kernel.Reference(x, ix.Units.Row(u))
		if n == len(dst) && d >= dst[n-1].SqDist {
			continue
		}
		n = min(n+1, len(dst))
		i := n - 1
		for ; i > 0 && dst[i-1].SqDist > d; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = Match{u, d}
	}
}

// Block fills dst[r*k:r*k+k] with the k units nearest to each row r of b.
// It fails only if the context is cancelled.
func (ix *Index) Block(ctx context.Context, dst []Match, b *rows.Block, k int) error {
	for r := range b.Len {
		ix.Nearest(dst[r*k:][:k], b.Row(r))
	}
	return ctx.Err()
}

// Sweep finds the k nearest units of every row of src, on all workers. It
// hands them to visit a block at a time, in order and never concurrently.
func (ix *Index) Sweep(ctx context.Context, stage string, src *rows.Source, k int, visit func(b *rows.Block, found []Match)) error {
	pass := rows.Pass[[]Match]{
		Stage:     stage,
		BlockRows: ix.BlockRows(ctx, src.Rows, k),
		Work: func(found *[]Match, b *rows.Block) error {
			*found = rows.Resize(*found, b.Len*k)
			return ix.Block(ctx, *found, b, k)
		},
		Commit: func(found *[]Match, b *rows.Block, _ int) { visit(b, *found) },
	}
	return pass.Run(ctx, src)
}

// Search returns the k nearest units of every row of src, row after row.
func (ix *Index) Search(ctx context.Context, stage string, src *rows.Source, k int) ([]Match, error) {
	found := make([]Match, src.Rows*k)
	pass := rows.Pass[struct{}]{
		Stage:     stage,
		BlockRows: ix.BlockRows(ctx, src.Rows, k),
		Work: func(_ *struct{}, b *rows.Block) error {
			return ix.Block(ctx, found[b.Start*k:][:b.Len*k], b, k)
		},
	}
	if err := pass.Run(ctx, src); err != nil {
		return nil, err
	}
	return found, nil
}
