package shape

import (
	"context"
	"errors"
	"slices"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

const (
	finestRefit = 8192 // units, unless the codebook has over half as many
	sampledRows = 48   // distinct rows for each of those units, at most
)

// A Fit places a number of units on some rows.
type Fit func(ctx context.Context, src *rows.Source, units int) (*search.Index, error)

// Refit maps the distinct rows anew, at the finest scales that they support.
// ownUnits is the size of the codebook that is to be confirmed.
func Refit(ctx context.Context, src *rows.Source, ownUnits int, seed uint64, fit Fit) (*Refits, error) {
	finest := max(finestRefit, 2*ownUnits)
	picks, err := src.Distinct(ctx, sampledRows*finest, seed)
	if err != nil {
		return nil, err
	}
	if len(picks) < src.Rows {
		src = src.Pick(picks)
	}
	r, sizes := &Refits{rows: src.Rows}, refitSizes(src.Rows, finest)
	quiet := rows.WithProgress(ctx, nil)
	for done, units := range sizes {
		rows.Report(ctx, "confirming", done, len(sizes))
		finer, err := fit(quiet, src, units)
		if rowsPerUnit := src.Rows / units; err == nil && rowsPerUnit >= 6 {
			finer, err = withoutSmallCells(quiet, finer, src, rowsPerUnit/2)
		}
		if err != nil {
			return nil, err
		}
		bars, crowded, err := Bars(quiet, finer, src)
		if r.tooDense = crowded || errors.Is(err, fault.ErrTooLarge); r.tooDense {
			break
		} else if err != nil {
			return nil, err
		}
		r.add(bars, units)
	}
	rows.Report(ctx, "confirming", len(sizes), len(sizes))
	return r, nil
}

// refitSizes returns the units of the refits on so many rows, in rising order.
func refitSizes(rows, finest int) (sizes []int) {
	for _, rowsPerUnit := range []int{24, 12, 6, 4, 3} {
		units := min(rows/rowsPerUnit, finest)
		if rowsPerUnit < 6 && units > 1000 { // Of so many units with so few rows, some always leave a false hole.
			break
		}
		if units >= 16 {
			sizes = append(sizes, units)
		}
	}
	return slices.Compact(sizes)
}

// withoutSmallCells drops the units that win fewer rows than least. A fit puts such
// units in sparse fringes, where they would map the gaps between single rows. Each
// round keeps a runner-up of every unit that it drops, so that a sparse part gets
// fewer units, but keeps some.
func withoutSmallCells(ctx context.Context, index *search.Index, src *rows.Source, least int) (*search.Index, error) {
	for range 4 {
		counts, runnersUp := make([]int, index.Units.Len), make([]int, index.Units.Len)
		err := index.Sweep(ctx, "", src, 2, func(_ *rows.Block, found []search.Match) {
			for pair := range slices.Chunk(found, 2) {
				counts[pair[0].Unit]++
				runnersUp[pair[0].Unit] = pair[1].Unit
			}
		})
		if err != nil {
			return nil, err
		}
		const dropped = -1
		var kept []int
		for unit, runnerUp := range runnersUp {
			if counts[unit] < least && counts[runnerUp] != dropped {
				counts[unit], counts[runnerUp] = dropped, least
			} else {
				kept = append(kept, unit)
			}
		}
		if len(kept) == index.Units.Len || len(kept) < 2 {
			break
		}
		units, err := index.Units.Source().Pick(kept).Copy(ctx)
		if err != nil {
			return nil, err
		}
		index = search.New(units)
	}
	return index, nil
}
