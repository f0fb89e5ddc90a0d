package topomap

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/internal/rows"
)

// Medians returns the median of each column of x over each cell, with a row for
// each unit. That of an even number of values is the mean of the middle two,
// and those of an empty cell are NaN.
//
// x holds a row for each label. It is usually the matrix that was assigned, but
// may have other columns, such as markers that the map was not learned on.
func (c *Cells) Medians(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	src, err := rows.Open(x, 0, rows.Space{})
	if err != nil {
		return nil, err
	}
	if src.Rows != len(c.Labels) {
		return nil, &DimensionError{What: "rows", Got: src.Rows, Want: len(c.Labels)}
	}
	return median.OfCells(ctx, src, len(c.Counts), c.Rows)
}
