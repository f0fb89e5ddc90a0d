package mesh

import (
	"cmp"
	"context"
	"slices"

	"github.com/topomap/topomap/internal/search"
)

// cells divide the sampled rows. The mean of each becomes a vertex.
type cells struct {
	all     []vec   // the rows, cell after cell
	rows    [][]vec // of each cell; none is empty
	spreads []spread
}

// newCells puts each point in the cell of its owner, which is below n, or in
// none if that is negative.
func newCells(ctx context.Context, points []vec, owners []int32, n int) (*cells, error) {
	c := new(cells)
	c.all, c.rows = groupBy(points, owners, n)
	c.rows = slices.DeleteFunc(c.rows, func(cell []vec) bool { return len(cell) == 0 })
	c.spreads = make([]spread, len(c.rows))
	inParallel(ctx, len(c.rows), func(i int) { c.spreads[i] = spreadOf(c.rows[i]) })
	return c, ctx.Err()
}

func (c *cells) means() []vec {
	means := make([]vec, len(c.spreads))
	for i := range means {
		means[i] = c.spreads[i].mean
	}
	return means
}

// around returns the same rows in the Voronoi cells of other centres.
func (c *cells) around(ctx context.Context, centres []vec) (*cells, error) {
	owners := make([]int32, len(c.all))
	err := newFinder(centres).each(ctx, c.all, 1, func(i int, nearest []search.Match) { owners[i] = int32(nearest[0].Unit) })
	if err != nil {
		return nil, err
	}
	return newCells(ctx, c.all, owners, len(centres))
}

// coarsened merges cells that are so small beside the noise that they would lie
// in layers. Of two that are too near, the fuller one stays.
func (c *cells) coarsened(ctx context.Context, noise float64) (*cells, error) {
	apart := 3.5 * noise
	for {
		means := c.means()
		crowd := make([][]int, len(means))
		err := newFinder(means).each(ctx, means, 6, func(i int, nearest []search.Match) {
			for _, m := range nearest {
				if m.Unit != i && m.SqDist < apart*apart {
					crowd[i] = append(crowd[i], m.Unit)
				}
			}
		})
		if err != nil {
			return nil, err
		}
		order := upTo(len(means))
		slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(len(c.rows[j]), len(c.rows[i])) })
		stays := make([]bool, len(means))
		for _, i := range order {
			stays[i] = !slices.ContainsFunc(crowd[i], func(j int) bool { return stays[j] })
		}
		var centres []vec
		for i, mean := range means {
			if stays[i] {
				centres = append(centres, mean)
			}
		}
		if len(centres) == len(means) {
			return c, nil
		}
		if c, err = c.around(ctx, centres); err != nil {
			return nil, err
		}
	}
}

// refined splits the cells that are not flat, as long as they have rows enough.
// Creases, thin parts and tight bends then have more vertices than units.
func (c *cells) refined(ctx context.Context, noise float64) (*cells, error) {
	const rounds = 3
	for range rounds {
		pieces := make([][]vec, len(c.rows))
		inParallel(ctx, len(c.rows), func(i int) { pieces[i] = split(nil, c.rows[i], c.spreads[i], noise) })
		centres := slices.Concat(pieces...)
		if len(centres) <= len(c.rows) { // They are fewer only after a cancel.
			break
		}
		var err error
		if c, err = c.around(ctx, centres); err != nil {
			return nil, err
		}
	}
	return c, ctx.Err()
}

// split halves some rows across their longest axis until the pieces are flat or
// small, and appends their means.
func split(means, rows []vec, s spread, noise float64) []vec {
	const fewest, flat = 8, 0.01 // rows to split; the least variance over the greatest
	least, _, most := s.eigenvalues()
	if len(rows) < fewest || least < max(flat*most, 4*noise*noise) {
		return append(means, s.mean)
	}
	rows = slices.Clone(rows)
	axis, below := s.eigenvector(most), 0
	for i, p := range rows {
		if p.sub(s.mean).dot(axis) < 0 {
			rows[i], rows[below] = rows[below], p
			below++
		}
	}
	if below == 0 || below == len(rows) {
		return append(means, s.mean)
	}
	means = split(means, rows[:below], spreadOf(rows[:below]), noise)
	return split(means, rows[below:], spreadOf(rows[below:]), noise)
}
