package topomap

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/gas"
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
	src, err := c.openFor(k, x, nil)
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
	src, err := c.openFor(1, x, weights)
	if err != nil {
		return nil, err
	}
	if prior != nil && len(prior) != c.Len() {
		return nil, &DimensionError{What: "masses in prior", Got: len(prior), Want: c.Len()}
	}
	weights, factor := gas.RescaleWeights(weights)
	prior = slices.Clone(prior)
	for u, mass := range prior {
		if !(mass >= 0 && mass <= fault.MaxWeight) {
			return nil, &SettingError{Field: fmt.Sprintf("prior[%d]", u), Value: mass, Want: fmt.Sprint("0 to ", fault.MaxWeight)}
		}
		prior[u] = min(mass*factor, 1e60) // Past that no row can move the unit.
	}
	units := c.index.Units.Clone()
	masses, err := gas.Refine(ctx, units, src, weights, prior)
	if err != nil {
		return nil, err
	}
	return c.movedTo(ctx, units, masses)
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

// open returns the rows of x in the codebook's space.
func (c *Codebook) open(x mat.Matrix) (*rows.Source, error) {
	return rows.Open(x, c.Dim(), c.space)
}

// openFor is open for a search of the k nearest units. It also checks k and the weights.
func (c *Codebook) openFor(k int, x mat.Matrix, weights []float64) (*rows.Source, error) {
	if err := c.checkK(k); err != nil {
		return nil, err
	}
	src, err := c.open(x)
	if err != nil {
		return nil, err
	}
	return src, rows.CheckWeights(weights, src.Rows)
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
	if k >= 1 && c.Len() == 0 {
		return errEmptyCodebook
	}
	return checkK(k, c.Len(), "codebook")
}

// checkK reports whether there are k nearest among the units of a model.
func checkK(k, units int, model string) error {
	switch {
	case k < 1:
		return &SettingError{Field: "k", Value: k, Want: "at least 1"}
	case k > units:
		return fmt.Errorf("%w: the %d nearest are needed, and the %s has %d", ErrTooFewUnits, k, model, units)
	}
	return nil
}

var errMergeNil = fmt.Errorf("%w: the one to merge is nil", ErrSetting)

// checkSame reports whether what was learned over c and other can be merged.
func (c *Codebook) checkSame(other *Codebook) error {
	if c.checkK(1) != nil || other.checkK(1) != nil || c.Dim() != other.Dim() || !slices.Equal(c.units.Data, other.units.Data) ||
		!c.space.Equal(other.space) {
		return fmt.Errorf("%w: the two to merge have different codebooks", ErrSetting)
	}
	return nil
}
