package topomap

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/rows"
)

// coderVersion is the newest saved form of a coder. docs/format.md describes it.
const coderVersion = 1

// MarshalBinary returns the weight vectors, α and the stage, in a form that
// every later release opens, on any platform.
func (c *WinningCoder) MarshalBinary() ([]byte, error) {
	if err := c.checkMade(); err != nil {
		return nil, err
	}
	e := container.NewEncoder(container.Coder, coderVersion)
	e.Int(c.Dim())
	e.Floats(c.Units().RawMatrix().Data)
	e.Float(c.alpha)
	e.Int(int(c.stage))
	return e.Seal(), nil
}

// UnmarshalBinary loads what [WinningCoder.MarshalBinary] returned into a zero
// WinningCoder, which then gives the same codes as the saved one.
func (c *WinningCoder) UnmarshalBinary(data []byte) error {
	if c.dictionary != nil {
		return errInUse
	}
	d, err := container.Open(data, container.Coder, coderVersion)
	if err != nil {
		return err
	}
	cols, values := d.Int(), d.Floats()
	opts := CoderOptions{Alpha: d.Float(), Stage: Stage(d.Int())}
	if err := d.Close(); err != nil {
		return err
	}
	loaded, err := loadCoder(cols, values, opts)
	if err != nil {
		d.Fail(err)
		return d.Err()
	}
	*c = *loaded
	return nil
}

// loadCoder is like NewWinningCoder, but checks the weight vectors' lengths.
// Scaling them again could change their last bits.
func loadCoder(cols int, values []float64, opts CoderOptions) (*WinningCoder, error) {
	if cols < 1 || len(values) == 0 || len(values)%cols != 0 {
		return nil, fmt.Errorf("%d values are not units of %d columns", len(values), cols)
	}
	opts, err := opts.checked()
	if err != nil {
		return nil, err
	}
	weights, err := readUnits(context.Background(), mat.NewDense(len(values)/cols, cols, values), 0, rows.Space{})
	if err != nil {
		return nil, err
	}
	for unit := range weights.Len {
		if l := length(weights.Row(unit)); math.Abs(l-1) > 1e-9 {
			return nil, fmt.Errorf("unit %d has length %g, want 1", unit, l)
		}
	}
	return newWinningCoder(context.Background(), weights, opts)
}
