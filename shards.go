package topomap

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/gas"
	"github.com/topomap/topomap/internal/rows"
)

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
	if err := c.checkK(1); err != nil {
		return err
	}
	src, err := c.open(x)
	if err != nil {
		return err
	}
	if err := rows.CheckWeights(weights, src.Rows); err != nil {
		return err
	}
	ranks := int(min(1+s.lambda*math.Log(1e12), float64(c.Len())))
	added := gas.NewSums(c.index.Units)
	if err := added.Add(ctx, "summing", c.index, src, weights, gas.Neighbourhood(s.lambda, ranks)); err != nil {
		return err
	}
	addSums(s.sums, added)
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
	addSums(s.sums, other.sums)
	return nil
}

func addSums(dst, src *gas.Sums) {
	floats.Add(dst.Mass, src.Mass)
	floats.Add(dst.Pull.Data, src.Pull.Data)
}

// Step returns the moved units, with their space, column names and IDs. A unit
// that no row has pulled stays where it was. Step does not change s.
func (s *GasSums) Step() (*Codebook, error) {
	c := s.codebook
	if err := c.checkK(1); err != nil {
		return nil, err
	}
	units, spent := c.index.Units.Clone(), gas.NewSums(c.index.Units)
	addSums(spent, s.sums)
	spent.Move(units, c.space.Cosine)
	return c.movedTo(context.Background(), units, s.sums.Mass)
}

// MarshalBinary returns the sums with their codebook and range.
func (s *GasSums) MarshalBinary() ([]byte, error) {
	if err := s.codebook.checkK(1); err != nil {
		return nil, err
	}
	e := container.NewEncoder(container.GasSums, gasSumsVersion)
	s.codebook.encode(e)
	e.Float(s.lambda)
	e.Floats(s.sums.Mass)
	e.Floats(mat.DenseCopyOf(s.sums.Pull.Dense()).RawMatrix().Data)
	return e.Seal(), nil
}

// UnmarshalBinary loads what [GasSums.MarshalBinary] returned into a zero GasSums.
func (s *GasSums) UnmarshalBinary(data []byte) error {
	if s.codebook != nil {
		return errInUse
	}
	d, err := container.Open(data, container.GasSums, gasSumsVersion)
	if err != nil {
		return err
	}
	c, lambda, mass, pull := decodeCodebook(d), d.Float(), d.Floats(), d.Floats()
	if err := d.Close(); err != nil {
		return err
	}
	loaded, err := NewGasSums(c, lambda)
	switch {
	case err != nil:
		d.Fail(err)
	case len(mass) != c.Len() || len(pull) != c.Len()*c.Dim():
		d.Failf("%d masses and %d pulls for %d units of %d columns", len(mass), len(pull), c.Len(), c.Dim())
	case !couldBeSums(mass, pull):
		d.Failf("a mass or a pull is out of range")
	default:
		copy(loaded.sums.Mass, mass)
		loaded.sums.Pull.Dense().Copy(mat.NewDense(c.Len(), c.Dim(), pull))
		*s = *loaded
	}
	return d.Err()
}

// couldBeSums reports whether rows and weights within the limits could give
// these sums, so that a step leaves the units finite.
func couldBeSums(mass, pull []float64) bool {
	cols := len(pull) / len(mass)
	for i, v := range pull {
		if m := mass[i/cols]; !(m <= 1e60 && math.Abs(v) <= 3*fault.MaxValue*m) {
			return false
		}
	}
	return true
}

var errMergeNil = fmt.Errorf("%w: the one to merge is nil", ErrSetting)

// checkSame reports whether what was learned over c and other can be merged.
func (c *Codebook) checkSame(other *Codebook) error {
	if c.checkK(1) != nil || other.checkK(1) != nil || c.Dim() != other.Dim() || !slices.Equal(c.units.Data, other.units.Data) ||
		c.space.Cosine != other.space.Cosine || !slices.Equal(c.space.Scale, other.space.Scale) {
		return fmt.Errorf("%w: the two to merge have different codebooks", ErrSetting)
	}
	return nil
}
