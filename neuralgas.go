package topomap

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/gas"
	"github.com/topomap/topomap/internal/rows"
)

// NeuralGas places units on data, so that the mean squared distance from a
// pattern to its nearest unit is small (Martinetz, Berkovich and Schulten, 1993).
//
// Each pattern v ranks the units by distance, with k = 0 for the nearest. A step
// of the batch form (Cottrell, Hammer, Hasenfuss and Villmann, 2006) moves each
// unit w to the mean of the patterns, weighted by its rank for them:
//
//	w = Σ h(k)·v / Σ h(k),  h(k) = exp(−k/λ).
//
// The range λ falls from step to step, until only the winner moves.
//
// The default fit is mostly k-means that relocates its least useful units. Ranks
// act only in its first steps, and only for few rows or a few dozen units. Schedule
// runs Neural Gas as published, with every rank at every step. The default is much
// faster and has the lower error as a rule. Choose Schedule to reproduce the paper,
// or for cells of more even size.
//
// The zero value works. The defaults need no tuning, from 50 rows to billions.
type NeuralGas struct {
	// Units is the number of units. Zero means as many as Start has, or else a
	// number that suits [Graph.Clusters]: for n rows, the least of n/3, 6√n and 300,
	// but at least 10 if there are that many rows.
	Units int
	// Seed fixes every random choice. Zero is a seed like any other.
	Seed uint64
	// Space says how distance is measured. The codebook keeps it.
	Space Space
	// Start, unless nil, holds the starting units, one to a row, in the rows'
	// own coordinates. Relocation may carry a unit far from its start;
	// [Codebook.Refine] never does.
	Start mat.Matrix
	// Effort trades time for error. It multiplies the number of steps, and the
	// sample grows with it. Zero means 1, and the most is 1,000. At 0.1 a large fit
	// is a few times as fast, with a few per cent more error. Above 1, each doubling
	// doubles the time or more, and lowers the error by well under 1%.
	// For the lists of a vector index, 4 is worth its time.
	Effort float64
	// Schedule, unless empty, selects the published method: one step for each
	// range λ in it, over all rows and all ranks, with no relocation. A range of
	// zero is a step of k-means. Let λ fall geometrically, from about 5 to 0.01.
	Schedule []float64
}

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

// Fit places the units on the rows of x. weights is nil or holds one for each
// row; a row of weight 2 counts as two rows.
//
// It checks every row, and draws a sample of about a thousand rows for each
// unit, which keeps the outliers. Unless Schedule is set, the steps run on growing
// batches of the sample, and between them the least useful units are relocated to
// where they are most needed. [Codebook.Refine] can follow with steps on all the rows.
//
// Many units start from a coarse fit whose cells are divided, and a row then searches
// only the units near it. So the time grows about as the rows do, not as rows × units.
//
// Without Schedule no unit ends with an empty cell, unless fewer rows differ than
// there are units. Then each distinct row has a unit, and the spare units are
// copies of one of those.
func (g NeuralGas) Fit(ctx context.Context, x mat.Matrix, weights []float64) (*Codebook, error) {
	src, err := rows.Open(x, 0, rows.Space(g.Space))
	if err != nil {
		return nil, err
	}
	return g.fit(ctx, src, weights)
}

// fit is Fit in the space of src.
func (g NeuralGas) fit(ctx context.Context, src *rows.Source, weights []float64) (*Codebook, error) {
	if err := rows.CheckWeights(weights, src.Rows); err != nil {
		return nil, err
	}
	if g.Units == 0 && g.Start == nil {
		g.Units = defaultUnits(src.Rows - floats.Count(func(w float64) bool { return w == 0 }, weights))
	}
	start, err := g.resolve(ctx, src)
	if err != nil {
		return nil, err
	}
	weights, _ = gas.RescaleWeights(weights)
	fit, err := gas.NewFit(ctx, src, weights, g.Units, g.Effort, g.Seed)
	if err != nil {
		return nil, err
	}
	if fit.Units = start; len(g.Schedule) == 0 {
		err = fit.Place(ctx)
	} else if err = fit.Seed(ctx); err == nil {
		err = g.followSchedule(ctx, fit.Units, src, weights)
	}
	if err != nil {
		return nil, err
	}
	src.Space.Leave(fit.Units)
	return newCodebook(ctx, fit.Units, src.Space)
}

// followSchedule is the batch form as published.
func (g NeuralGas) followSchedule(ctx context.Context, units *rows.Block, src *rows.Source, weights []float64) error {
	for step, lambda := range g.Schedule {
		sums, err := gas.OfAllRanks(ctx, units, src, weights, lambda)
		if err != nil {
			return err
		}
		sums.Move(units, g.Space.Cosine)
		rows.Report(ctx, "placing", step+1, len(g.Schedule))
	}
	return nil
}

// resolve checks the settings and fills in their defaults. It returns the
// starting units in the space, or nil.
func (g *NeuralGas) resolve(ctx context.Context, src *rows.Source) (start *rows.Block, err error) {
	if g.Start != nil {
		if start, err = readUnits(ctx, g.Start, src.Cols, src.Space); err != nil {
			return nil, fmt.Errorf("%w (in NeuralGas.Start)", err)
		}
		if g.Units != 0 && g.Units != start.Len {
			return nil, &DimensionError{What: "rows in NeuralGas.Start", Got: start.Len, Want: g.Units}
		}
		g.Units = start.Len
	}
	for i, lambda := range g.Schedule {
		if !(lambda >= 0) || math.IsInf(lambda, 0) {
			return nil, &SettingError{Field: fmt.Sprintf("NeuralGas.Schedule[%d]", i), Value: lambda, Want: "a finite number, at least 0"}
		}
	}
	switch {
	case g.Units < 1:
		return nil, &SettingError{Field: "NeuralGas.Units", Value: g.Units, Want: "at least 0"}
	case g.Units > src.Rows:
		return nil, fmt.Errorf("%w: %d rows for %d units", ErrTooFewRows, src.Rows, g.Units)
	case g.Units > MaxUnits:
		return nil, &SettingError{Field: "NeuralGas.Units", Value: g.Units, Want: fmt.Sprint("at most ", MaxUnits)}
	case !(g.Effort >= 0 && g.Effort <= 1000):
		return nil, &SettingError{Field: "NeuralGas.Effort", Value: g.Effort, Want: "0 to 1000"}
	case g.Effort == 0:
		g.Effort = 1
	}
	return start, nil
}

// GasSums is one step of batch Neural Gas, for rows that are not all in one
// place. Each shard of the rows is added to sums over the same codebook; the
// sums are saved, sent and merged; and [GasSums.Step] then moves each unit w to
//
//	Σ h(k)·v / Σ h(k),  h(k) = exp(−k/λ),
//
// where k is the rank of w by distance from the pattern v, from 0. How the rows
// were divided changes only the rounding.
//
// It is not safe for concurrent use.
type GasSums struct {
	codebook *Codebook
	lambda   float64
	sums     *gas.Sums
}

// NewGasSums returns empty sums for a step from the units of c with the range
// lambda. A range of zero moves each unit to the mean of its own cell. Ranks
// whose weight is below 1e-12 are left out.
func NewGasSums(c *Codebook, lambda float64) (*GasSums, error) {
	if err := c.checkK(1); err != nil {
		return nil, err
	}
	if !(lambda >= 0) || math.IsInf(lambda, 0) {
		return nil, &SettingError{Field: "lambda", Value: lambda, Want: "a finite number, at least 0"}
	}
	return &GasSums{c, lambda, gas.NewSums(c.index.Units)}, nil
}

// Add adds the rows of x. weights is nil or holds one for each row. If Add
// fails, s is as it was.
func (s *GasSums) Add(ctx context.Context, x mat.Matrix, weights []float64) error {
	c := s.codebook
	src, err := c.openFor(1, x, weights)
	if err != nil {
		return err
	}
	ranks := int(min(1+s.lambda*math.Log(1e12), float64(c.Len())))
	added := gas.NewSums(c.index.Units)
	if err := added.Add(ctx, "summing", c.index, src, weights, gas.Neighbourhood(s.lambda, ranks)); err != nil {
		return err
	}
	s.sums.Merge(added)
	return nil
}

// Merge adds the rows that other has seen. The two must have equal units,
// spaces and ranges.
func (s *GasSums) Merge(other *GasSums) error {
	if other == nil {
		return errMergeNil
	}
	if err := s.codebook.checkSame(other.codebook); err != nil {
		return err
	}
	if s.lambda != other.lambda {
		return &SettingError{Field: "other.lambda", Value: other.lambda, Want: fmt.Sprint(s.lambda)}
	}
	s.sums.Merge(other.sums)
	return nil
}

// Step returns the moved units, with their space, column names and IDs. A unit
// that no row has pulled stays where it was. Step does not change s.
func (s *GasSums) Step() (*Codebook, error) {
	c := s.codebook
	if err := c.checkK(1); err != nil {
		return nil, err
	}
	units, sums := c.index.Units.Clone(), gas.NewSums(c.index.Units)
	sums.Merge(s.sums)
	sums.Move(units, c.space.Cosine)
	return c.movedTo(context.Background(), units, s.sums.Mass)
}
