package search

import (
	"context"

	"github.com/topomap/topomap/internal/rows"
)

// Pass returns a pass over n rows whose Work finds the k nearest units of each.
func (ix *Index) Pass(ctx context.Context, stage string, n, k int) *rows.Pass[[]Match] {
	return &rows.Pass[[]Match]{
		Stage:     stage,
		BlockRows: ix.Prepare(ctx, n, k),
		Work: func(found *[]Match, b *rows.Block) error {
			*found = rows.Resize(*found, b.Len*k)
			return ix.Block(ctx, *found, b, k)
		},
	}
}

// Sweep finds the k nearest units of every row of src, on all workers. It
// hands them to visit a block at a time, in order and never concurrently.
// Where the blocks end depends on the number of workers.
func (ix *Index) Sweep(ctx context.Context, stage string, src *rows.Source, k int, visit func(b *rows.Block, found []Match)) error {
	pass := ix.Pass(ctx, stage, src.Rows, k)
	pass.Commit = func(found *[]Match, b *rows.Block, _ int) { visit(b, *found) }
	return pass.Run(ctx, src)
}

// Search returns the k nearest units of every row of src, row after row.
func (ix *Index) Search(ctx context.Context, stage string, src *rows.Source, k int) ([]Match, error) {
	found := make([]Match, src.Rows*k)
	pass := ix.Pass(ctx, stage, src.Rows, k)
	pass.Work = func(_ *[]Match, b *rows.Block) error {
		return ix.Block(ctx, found[b.Start*k:][:b.Len*k], b, k)
	}
	if err := pass.Run(ctx, src); err != nil {
		return nil, err
	}
	return found, nil
}
