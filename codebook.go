package topomap

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// MaxUnits is the most units that a codebook may have.
const MaxUnits = search.MaxUnits

// maxMatches is the most matches that one Search returns: 64 GB of them, or
// 1.5 GB where an int has 32 bits.
const maxMatches = 1 << (22 + 5*(unsafe.Sizeof(0)/4))

// A Codebook is a set of placed units, numbered from 0, that says which of
// them are nearest to a pattern. It is immutable and safe for concurrent use.
//
// Its searches are exact. They find the units that a plain float64 loop over
// the columns finds, with ties going to the lower index, and their distances
// are within 1e-12 of that loop's, relatively.
type Codebook struct {
	units   *rows.Block   // in the rows' own coordinates
	index   *search.Index // of the units in the space
	space   rows.Space
	columns []string
	ids     []UnitID // of an online learner's units; nil for any other codebook
}

// A Match is a unit and its squared distance from a pattern, in the codebook's [Space].
type Match struct {
	Unit   int
	SqDist float64
}

// NewCodebook returns a codebook with a copy of each row of units as a unit.
// It measures Euclidean distances.
func NewCodebook(units mat.Matrix) (*Codebook, error) {
	return NewCodebookIn(Space{}, units)
}

// NewCodebookIn is like [NewCodebook], but measures distances in a space.
// The units are in the rows' own coordinates.
func NewCodebookIn(space Space, units mat.Matrix) (*Codebook, error) {
	ctx := context.Background()
	own, err := readUnits(ctx, units, 0, rows.Space{})
	if err != nil {
		return nil, err
	}
	return newCodebook(ctx, own, rows.Space(space))
}

// readUnits returns a checked copy of units, in a space. They must have cols
// columns, unless that is 0.
func readUnits(ctx context.Context, units mat.Matrix, cols int, space rows.Space) (*rows.Block, error) {
	src, err := rows.Open(units, cols, space)
	if err != nil {
		return nil, err
	}
	if src.Rows > MaxUnits {
		return nil, fmt.Errorf("%w: %d units, and the limit is %d", ErrTooLarge, src.Rows, MaxUnits)
	}
	return src.Copy(ctx)
}

// newCodebook keeps units, which are in the rows' own coordinates.
func newCodebook(ctx context.Context, units *rows.Block, space rows.Space) (*Codebook, error) {
	inSpace := units
	if !space.Plain() {
		src, err := rows.Open(units.Dense(), 0, space)
		if err != nil {
			return nil, err
		}
		if inSpace, err = src.Copy(ctx); err != nil {
			return nil, err
		}
	}
	return &Codebook{units: units, index: search.New(inSpace), space: space.Clone()}, nil
}

// emptyCodebook returns that of an online learner without units. It can be
// saved, and refuses every search.
func emptyCodebook(cols int, space rows.Space) *Codebook {
	return &Codebook{units: rows.NewBlock(0, cols), space: space}
}

// Len returns the number of units.
func (c *Codebook) Len() int {
	if c == nil || c.units == nil {
		return 0
	}
	return c.units.Len
}

// Dim returns the number of columns.
func (c *Codebook) Dim() int {
	if c == nil || c.units == nil {
		return 0
	}
	return c.units.Cols
}

// Units returns a copy of the units, one to a row, in the rows' own coordinates.
func (c *Codebook) Units() *mat.Dense {
	if c.Len() == 0 { // the snapshot of an online learner that has seen nothing
		return new(mat.Dense)
	}
	return mat.DenseCopyOf(c.units.Dense())
}

// Space returns a copy of the space in which distances are measured.
func (c *Codebook) Space() Space {
	if c == nil {
		return Space{}
	}
	return Space(c.space.Clone())
}

// Columns returns a copy of the columns' names, or nil if they have none.
func (c *Codebook) Columns() []string {
	if c == nil {
		return nil
	}
	return slices.Clone(c.columns)
}

// WithColumns returns the same codebook with a name for each column, or with
// none if names is nil. Names are saved and exported, and change no result.
func (c *Codebook) WithColumns(names []string) (*Codebook, error) {
	if err := c.checkMade(); err != nil {
		return nil, err
	}
	if names != nil && len(names) != c.Dim() {
		return nil, &DimensionError{What: "column names", Got: len(names), Want: c.Dim()}
	}
	named := *c
	named.columns = slices.Clone(names)
	return &named, nil
}

// Nearest returns the unit nearest to v. It does not allocate.
func (c *Codebook) Nearest(v mat.Vector) (Match, error) {
	var nearest [1]Match
	err := c.NearestK(nearest[:], v)
	return nearest[0], err
}

// NearestK fills dst with the len(dst) units nearest to v, nearest first.
// It does not allocate.
func (c *Codebook) NearestK(dst []Match, v mat.Vector) error {
	if len(dst) < 1 || len(dst) > c.Len() {
		return c.checkK(len(dst))
	}
	found := unsafe.Slice((*search.Match)(&dst[0]), len(dst))
	if x := rows.AsIs(v, c.Dim(), &c.space); x != nil {
		c.index.Nearest(found, x)
		return nil
	}
	x := patterns.Get().(*[]float64)
	*x = rows.Resize(*x, c.units.Stride)
	err := rows.Vector(*x, v, c.Dim(), c.space)
	if err == nil {
		c.index.Nearest(found, *x)
	}
	patterns.Put(x)
	return err
}

// patterns holds buffers for single patterns.
var patterns = sync.Pool{New: func() any { return new([]float64) }}

// Search returns the k units nearest to each row of x. Those of row r are at
// [r*k : r*k+k], nearest first.
func (c *Codebook) Search(ctx context.Context, x mat.Matrix, k int) ([]Match, error) {
	if err := c.checkK(k); err != nil {
		return nil, err
	}
	src, err := c.open(x)
	if err != nil {
		return nil, err
	}
	if uint64(src.Rows) > maxMatches/uint64(k) {
		return nil, fmt.Errorf("%w: %d matches for each of %d rows, and the limit is %d in all; search fewer rows at a time",
			ErrTooLarge, k, src.Rows, uint64(maxMatches))
	}
	found, err := c.index.Search(ctx, "searching", src, k)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*Match)(&found[0]), len(found)), nil
}

// open returns the rows of x in the codebook's space.
func (c *Codebook) open(x mat.Matrix) (*rows.Source, error) {
	return rows.Open(x, c.Dim(), c.space)
}

// checkMade reports whether the codebook is more than a zero value.
func (c *Codebook) checkMade() error {
	if c.Dim() == 0 {
		return errEmptyCodebook
	}
	return nil
}

var errEmptyCodebook = fmt.Errorf("%w: the codebook is empty", ErrTooFewUnits)

// checkK reports whether the codebook has k nearest units.
func (c *Codebook) checkK(k int) error {
	switch {
	case k < 1:
		return &SettingError{Field: "k", Value: k, Want: "at least 1"}
	case c.Len() == 0:
		return errEmptyCodebook
	case k > c.Len():
		return fmt.Errorf("%w: the %d nearest are needed, and the codebook has %d", ErrTooFewUnits, k, c.Len())
	}
	return nil
}
