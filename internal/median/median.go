// Package median finds the medians of columns over groups of rows.
package median

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/rows"
)

// OfCells returns a row of medians for each of some cells, given the rows of src in each.
func OfCells(ctx context.Context, src *rows.Source, cells int, members func(cell int) []int) (*mat.Dense, error) {
	medians, errs := mat.NewDense(cells, src.Cols, nil), make([]error, cells)
	workers := make([]worker, min(rows.Workers(ctx), cells))
	for i := range workers { // Together they hold 32 MB, and 16 bytes a row.
		workers[i].room = (1<<22 + 2*src.Rows) / len(workers)
	}
	err := rows.Each(ctx, cells, func(w, cell int) {
		errs[cell] = workers[w].medians(ctx, medians.RawRowView(cell), src.Pick(members(cell)))
	})
	if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return medians, nil
}

// A worker holds as many columns of one cell as it has room for, or else one.
type worker struct {
	room            int
	buffer, columns []float64
}

func (w *worker) medians(ctx context.Context, dst []float64, cell *rows.Source) error {
	n := cell.Rows
	for first := 0; first < cell.Cols; {
		count := min(cell.Cols-first, max(1, w.room/max(n, 1)))
		if err := w.gather(ctx, cell, first, count); err != nil {
			return err
		}
		for c := 0; c < count && ctx.Err() == nil; c++ {
			dst[first+c] = Of(w.columns[c*n:][:n])
		}
		first += count
	}
	return nil
}

// gather copies count columns, from the first, each into a run of its own.
func (w *worker) gather(ctx context.Context, cell *rows.Source, first, count int) error {
	n, step := cell.Rows, rows.BlockRows(cell.Cols)
	w.columns = slices.Grow(w.columns[:0], n*count)[:n*count]
	for start := 0; start < n && ctx.Err() == nil; start += step {
		b, err := cell.Read(&w.buffer, start, min(step, n-start))
		if err != nil {
			return err
		}
		for c := range count {
			column := w.columns[c*n+start:][:b.Len]
			for r := range column {
				column[r] = b.Data[r*b.Stride+first+c]
			}
		}
	}
	return ctx.Err()
}

// Of returns the median of values, which it reorders, or NaN if there are none.
func Of(values []float64) float64 {
	n := len(values)
	if n == 0 {
		return math.NaN()
	}
	from := kd.Select(values, make([]struct{}, n), n/2)
	if n%2 == 0 {
		return (slices.Max(values[from:n/2]) + values[n/2]) / 2
	}
	return values[n/2]
}
