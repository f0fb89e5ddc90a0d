package topomap

import (
	"context"
	"errors"
	"slices"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

const (
	finestRefit = 8192 // units, unless the codebook has over half as many
	sampledRows = 48   // distinct rows for each of those units, at most
)

// refit maps the distinct rows anew, at the finest scales that they support.
func (c *Codebook) refit(ctx context.Context, src *rows.Source, seed uint64) (*refits, error) {
	finest := max(finestRefit, 2*c.Len())
	picks, err := src.Distinct(ctx, sampledRows*finest, seed)
	if err != nil {
		return nil, err
	}
	if len(picks) < src.Rows {
		src = src.Pick(picks)
	}
	r, sizes := &refits{rows: src.Rows}, refitSizes(src.Rows, finest)
	quiet := rows.WithProgress(ctx, nil)
	for done, units := range sizes {
		rows.Report(ctx, "confirming", done, len(sizes))
		finer, err := NeuralGas{Units: units, Seed: seed, Space: c.Space()}.fit(quiet, src, nil)
		if each := src.Rows / units; err == nil && each >= 6 {
			finer, err = finer.thinned(quiet, src, each/2)
		}
		if err != nil {
			return nil, err
		}
		bars, crowded, err := finer.bars(quiet, src)
		if r.tooDense = crowded || errors.Is(err, ErrTooLarge); r.tooDense {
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
	for _, each := range []int{24, 12, 6, 4, 3} {
		units := min(rows/each, finest)
		if each < 6 && units > 1000 { // Among so many starved units, some always leave a false hole.
			break
		}
		if units >= 16 {
			sizes = append(sizes, units)
		}
	}
	return slices.Compact(sizes)
}

// thinned returns c without the units that win fewer rows than least. A fit puts
// such units in sparse fringes, where they would map the gaps between single rows.
// Each round spares the heir of every unit that it drops, so that a sparse part
// gets fewer units, but keeps some.
func (c *Codebook) thinned(ctx context.Context, src *rows.Source, least int) (*Codebook, error) {
	for range 4 {
		counts, heirs := make([]int, c.Len()), make([]int, c.Len())
		err := c.index.Sweep(ctx, "", src, 2, func(_ *rows.Block, found []search.Match) {
			for pair := range slices.Chunk(found, 2) {
				counts[pair[0].Unit]++
				heirs[pair[0].Unit] = pair[1].Unit
			}
		})
		if err != nil {
			return nil, err
		}
		const dropped = -1
		var kept []int
		for unit, heir := range heirs {
			if counts[unit] < least && counts[heir] != dropped {
				counts[unit], counts[heir] = dropped, least
			} else {
				kept = append(kept, unit)
			}
		}
		if len(kept) == c.Len() || len(kept) < 2 {
			break
		}
		units, _ := c.units.Source().Pick(kept).All() // A block has no bad values.
		if c, err = newCodebook(ctx, units, c.space); err != nil {
			return nil, err
		}
	}
	return c, nil
}
