package topomap

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"
)

// Learn is the whole job in one call: gas places the units on the rows of x,
// and the competitive Hebb rule links them over the same rows. It needs at
// least two units. weights is nil or holds one for each row.
func Learn(ctx context.Context, x mat.Matrix, weights []float64, gas NeuralGas) (*Graph, error) {
	if gas.Units == 1 {
		return nil, fmt.Errorf("%w: a link needs 2, and NeuralGas.Units is 1", ErrTooFewUnits)
	}
	codebook, err := gas.Fit(ctx, x, weights)
	if err != nil {
		return nil, err
	}
	hebb, err := newCompetitiveHebb(ctx, codebook, nil)
	if err != nil {
		return nil, err
	}
	if err := hebb.Learn(ctx, x, weights); err != nil {
		return nil, err
	}
	return hebb.Graph(), nil
}
