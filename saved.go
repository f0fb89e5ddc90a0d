package topomap

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
)

// Every UnmarshalBinary method refuses data with an error that wraps one of these.
var (
	// ErrFormat reports data that is damaged, cut short, or of another kind.
	ErrFormat = container.ErrFormat
	// ErrVersion reports intact data that only a later release can read.
	ErrVersion = container.ErrVersion
)

// errInUse keeps an immutable value from being overwritten.
var errInUse = errors.New("topomap: UnmarshalBinary needs a zero value to load into")

// newestVersion is that of the saved forms of this file, which docs/format.md
// describes. A model is saved in the earliest version that can hold its space.
const newestVersion = 2

// MarshalBinary returns the units with their space, column names and IDs, in a
// form that every later release opens, on any platform.
func (c *Codebook) MarshalBinary() ([]byte, error) {
	if err := c.checkMade(); err != nil {
		return nil, err
	}
	e := container.NewEncoder(container.Codebook, c.space.Version())
	c.encode(e)
	return e.Seal(), nil
}

// UnmarshalBinary loads what [Codebook.MarshalBinary] returned into a zero Codebook.
func (c *Codebook) UnmarshalBinary(data []byte) error {
	if c == nil || c.units != nil {
		return errInUse
	}
	return container.Load(c, data, container.Codebook, newestVersion, decodeCodebook)
}

// MarshalBinary returns the codebook and the links, in a form that every later
// release opens, on any platform.
func (g *Graph) MarshalBinary() ([]byte, error) {
	if err := g.codebook.checkMade(); err != nil {
		return nil, err
	}
	e := container.NewEncoder(container.Graph, g.codebook.space.Version())
	g.codebook.encode(e)
	container.WriteList(e, g.links, func(l Link) {
		e.Int(l.I)
		e.Int(l.J)
		e.Float(l.Count)
		e.Float(l.Strength)
	})
	return e.Seal(), nil
}

// UnmarshalBinary loads what [Graph.MarshalBinary] returned into a zero Graph.
func (g *Graph) UnmarshalBinary(data []byte) error {
	if g == nil || g.codebook != nil {
		return errInUse
	}
	return container.Load(g, data, container.Graph, newestVersion, decodeGraph)
}

func decodeGraph(d *container.Decoder) (*Graph, error) {
	c, err := decodeCodebook(d)
	if err != nil {
		return nil, err
	}
	return NewGraph(c, container.ReadList(d, 4*container.Word, func() Link {
		return Link{I: d.Int(), J: d.Int(), Count: d.Float(), Strength: d.Float()}
	}))
}

// MarshalBinary returns the sums with their codebook and range.
func (s *GasSums) MarshalBinary() ([]byte, error) {
	if err := s.codebook.checkK(1); err != nil {
		return nil, err
	}
	e := container.NewEncoder(container.GasSums, s.codebook.space.Version())
	s.codebook.encode(e)
	e.Float(s.lambda)
	e.Floats(s.sums.Mass)
	e.Floats(mat.DenseCopyOf(s.sums.Pull.Dense()).RawMatrix().Data)
	return e.Seal(), nil
}

// UnmarshalBinary loads what [GasSums.MarshalBinary] returned into a zero GasSums.
func (s *GasSums) UnmarshalBinary(data []byte) error {
	if s == nil || s.codebook != nil {
		return errInUse
	}
	return container.Load(s, data, container.GasSums, newestVersion, decodeGasSums)
}

func decodeGasSums(d *container.Decoder) (*GasSums, error) {
	c, err := decodeCodebook(d)
	if err != nil {
		return nil, err
	}
	s, err := NewGasSums(c, d.Float())
	mass, pull := d.Floats(), d.Floats()
	switch {
	case err != nil:
		return nil, err
	case len(mass) != c.Len() || len(pull) != c.Len()*c.Dim():
		return nil, fmt.Errorf("%d masses and %d pulls for %d units of %d columns", len(mass), len(pull), c.Len(), c.Dim())
	case !couldBeSums(mass, pull):
		return nil, errors.New("a mass or a pull is out of range")
	}
	copy(s.sums.Mass, mass)
	s.sums.Pull.Dense().Copy(mat.NewDense(c.Len(), c.Dim(), pull))
	return s, nil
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

// encode writes the fields of a codebook.
func (c *Codebook) encode(e *container.Encoder) {
	e.Int(c.Dim())
	e.Floats(c.Units().RawMatrix().Data)
	c.space.Encode(e)
	container.WriteList(e, c.columns, e.Text)
	container.WriteList(e, c.ids, func(id UnitID) { e.Uint64(uint64(id)) })
}

// decodeCodebook reads what encode wrote.
func decodeCodebook(d *container.Decoder) (*Codebook, error) {
	cols, values := d.Int(), d.Floats()
	space := rows.DecodeSpace(d)
	d.CheckVersion(space.Version())
	columns := container.ReadList(d, container.Word, d.Text)
	ids := container.ReadList(d, container.Word, func() UnitID { return UnitID(d.Uint64()) })
	if cols < 1 || cols > rows.MaxCols || len(values)%cols != 0 {
		return nil, fmt.Errorf("%d values are not units of %d columns", len(values), cols)
	}
	c, err := emptyCodebook(cols, space), space.Check(cols)
	if len(values) > 0 {
		c, err = NewCodebookIn(Space(space), mat.NewDense(len(values)/cols, cols, values))
	}
	if err != nil {
		return nil, err
	}
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(ids)))); ids != nil && (len(ids) != c.Len() || distinct != c.Len()) {
		return nil, fmt.Errorf("%d IDs, %d of them distinct, for %d units", len(ids), distinct, c.Len())
	}
	c.ids = ids
	return c.WithColumns(columns)
}
