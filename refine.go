package topomap

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/gas"
	"github.com/topomap/topomap/internal/rows"
)

// Refine returns a codebook whose units have moved to follow the rows of x.
// Unit i stays unit i: none is relocated, and one that wins no row stays exactly
// where it was. The space and the column names stay too. weights is nil or holds
// one for each row, and there may be fewer rows than units.
//
// prior is nil, or holds the mass of rows that each unit already stands for,
// such as its count in [Cells]. A unit ends at the mean of its new rows and of
// its old place with that mass, so a large prior holds it still.
//
// It takes steps of k-means over all the rows, until one lowers the error by
// less than 0.1%, and at most 20.
func (c *Codebook) Refine(ctx context.Context, x mat.Matrix, weights, prior []float64) (*Codebook, error) {
	if err := c.checkK(1); err != nil {
		return nil, err
	}
	src, err := c.open(x)
	if err != nil {
		return nil, err
	}
	if err := rows.CheckWeights(weights, src.Rows); err != nil {
		return nil, err
	}
	if err := c.checkPrior(prior); err != nil {
		return nil, err
	}
	weights, factor := gas.Heavier(weights)
	prior = slices.Clone(prior)
	for u := range prior {
		prior[u] = min(prior[u]*factor, 1e60) // Past that no row can move the unit.
	}
	units := c.index.Units.Clone()
	masses, err := gas.Refine(ctx, units, src, weights, prior)
	if err != nil {
		return nil, err
	}
	return c.movedTo(ctx, units, masses)
}

func (c *Codebook) checkPrior(prior []float64) error {
	if prior != nil && len(prior) != c.Len() {
		return &DimensionError{What: "masses in prior", Got: len(prior), Want: c.Len()}
	}
	for u, mass := range prior {
		if !(mass >= 0 && mass <= fault.MaxWeight) {
			return &SettingError{Field: fmt.Sprintf("prior[%d]", u), Value: mass, Want: fmt.Sprint("0 to ", fault.MaxWeight)}
		}
	}
	return nil
}

// movedTo returns c with its units at new places in the space, which it keeps.
// A unit that no mass has pulled stays exactly as it was.
func (c *Codebook) movedTo(ctx context.Context, units *rows.Block, masses []float64) (*Codebook, error) {
	c.space.Leave(units)
	for unit, mass := range masses {
		if mass == 0 {
			copy(units.Row(unit), c.units.Row(unit))
		}
	}
	moved, err := newCodebook(ctx, units, c.space)
	if err != nil {
		return nil, err
	}
	moved.columns, moved.ids = c.columns, c.ids
	return moved, nil
}
