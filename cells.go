package topomap

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Cells are the rows of a data set, divided by their nearest unit: the masked
// Voronoi cells of Martinetz (1993).
type Cells struct {
	Labels     []int   // each row's nearest unit
	Counts     []int   // the number of rows in each unit's cell
	Distortion float64 // the mean over rows of the squared distance to the nearest unit

	group  sync.Once
	byUnit [][]int
}

// Assign finds the nearest unit of each row of x.
func (c *Codebook) Assign(ctx context.Context, x mat.Matrix) (*Cells, error) {
	src, err := c.openFor(1, x, nil)
	if err != nil {
		return nil, err
	}
	labels, counts, total := make([]int, src.Rows), make([]int, c.Len()), 0.0
	pass := search.Pass(ctx, "assigning", c.index, src.Rows, 1)
	find := pass.Work
	pass.Work = func(found *[]search.Match, b *rows.Block) error {
		err := find(found, b)
		own := labels[b.Start:][:len(*found)]
		for r, m := range *found {
			own[r] = m.Unit
		}
		return err
	}
	pass.Commit = func(found *[]search.Match, _ *rows.Block, _ int) {
		sum, counts := total, counts
		for _, m := range *found {
			counts[m.Unit]++
			sum += m.SqDist
		}
		total = sum
	}
	if err := pass.Run(ctx, src); err != nil {
		return nil, err
	}
	return &Cells{Labels: labels, Counts: counts, Distortion: total / float64(src.Rows)}, nil
}

// Masses returns the counts as a prior for [Codebook.Refine].
func (c *Cells) Masses() []float64 {
	masses := make([]float64, len(c.Counts))
	for u, n := range c.Counts {
		masses[u] = float64(n)
	}
	return masses
}

// Group returns the same rows divided by group, given the group of each unit as
// [Graph.Clusters] returns it. Labels, Counts, Rows and Medians are then of groups.
func (c *Cells) Group(groups []int) (*Cells, error) {
	if len(groups) != len(c.Counts) {
		return nil, &DimensionError{What: "values in groups", Got: len(groups), Want: len(c.Counts)}
	}
	if err := c.checkLabels(); err != nil {
		return nil, err
	}
	grouped := &Cells{Labels: make([]int, len(c.Labels)), Distortion: c.Distortion}
	for u, group := range groups {
		if group < 0 || group >= len(groups) {
			return nil, &SettingError{Field: fmt.Sprintf("groups[%d]", u), Value: group, Want: fmt.Sprint("0 to ", len(groups)-1)}
		}
		grouped.Counts = append(grouped.Counts, make([]int, max(0, group+1-len(grouped.Counts)))...)
		grouped.Counts[group] += c.Counts[u]
	}
	for r, u := range c.Labels {
		grouped.Labels[r] = groups[u]
	}
	return grouped, nil
}

// Rows returns the rows in a unit's cell, in rising order, or nil if there is no
// such unit. The first call sorts all the labels into cells, so that the others only copy.
func (c *Cells) Rows(unit int) []int {
	if !c.has(unit) {
		return nil
	}
	c.group.Do(func() {
		c.byUnit = make([][]int, len(c.Counts))
		for u, n := range c.Counts {
			c.byUnit[u] = make([]int, 0, n)
		}
		for r, u := range c.Labels {
			if c.has(u) {
				c.byUnit[u] = append(c.byUnit[u], r)
			}
		}
	})
	return slices.Clone(c.byUnit[unit])
}

func (c *Cells) has(unit int) bool { return 0 <= unit && unit < len(c.Counts) }

func (c *Cells) checkLabels() error {
	for r, unit := range c.Labels {
		if !c.has(unit) {
			return &SettingError{Field: fmt.Sprintf("Cells.Labels[%d]", r), Value: unit, Want: fmt.Sprintf("one of the %d units in Counts", len(c.Counts))}
		}
	}
	return nil
}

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
	if err := c.checkLabels(); err != nil {
		return nil, err
	}
	return median.OfCells(ctx, src, len(c.Counts), c.Rows)
}
