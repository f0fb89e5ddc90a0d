package topomap

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/gas"
	"github.com/topomap/topomap/internal/rows"
)

// NeuralGas places units on data.
type NeuralGas struct {
	// Units is the number of units. It may be zero if Start is set.
	Units int
	// Seed fixes every random choice. Zero is a seed like any other.
	Seed uint64
	// Space says how distance is measured.
	Space Space
	// Start, unless nil, holds the starting units, in the rows' own coordinates.
	Start mat.Matrix
	// Effort scales the work of a fit. Zero means 1.
	Effort float64
	// Schedule, unless empty, selects the textbook mode: a range λ for each step.
	Schedule []float64
}

// Fit places the units on the rows of x. weights is nil or holds one for each row.
func (g NeuralGas) Fit(ctx context.Context, x mat.Matrix, weights []float64) (*Codebook, error) {
	src, err := rows.Open(x, 0, rows.Space(g.Space))
	if err != nil {
		return nil, err
	}
	if err := rows.CheckWeights(weights, src.Rows); err != nil {
		return nil, err
	}
	if g.Units < 1 {
		return nil, &SettingError{Field: "NeuralGas.Units", Value: g.Units, Want: "at least 1"}
	}
	if src.Rows < g.Units {
		return nil, fmt.Errorf("%w: %d rows for %d units", ErrTooFewRows, src.Rows, g.Units)
	}
	units, err := gas.Seed(ctx, src, weights, g.Units, g.Seed)
	if err != nil {
		return nil, err
	}
	if err := gas.Place(ctx, src, weights, units); err != nil {
		return nil, err
	}
	src.Space.Leave(units)
	return newCodebook(units, src.Space)
}
