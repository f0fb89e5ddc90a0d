// Package fault defines the errors that data and settings can cause.
// Package topomap exports them under the same names.
package fault

import (
	"errors"
	"fmt"
	"math"
)

// The largest sizes that are accepted. Below them no weighted sum of squared
// distances can overflow.
const (
	MaxValue  = 1e120
	MaxWeight = 1e30
)

// The kinds of error, for errors.Is.
var (
	ErrValue       = errors.New("topomap: bad value")
	ErrWeight      = errors.New("topomap: bad weight")
	ErrDimension   = errors.New("topomap: wrong dimension")
	ErrSetting     = errors.New("topomap: bad setting")
	ErrNoRows      = errors.New("topomap: no rows")
	ErrTooFewRows  = errors.New("topomap: too few rows")
	ErrTooFewUnits = errors.New("topomap: too few units")
	ErrTooLarge    = errors.New("topomap: too large")
)

// ValueError reports a value that cannot be used.
type ValueError struct {
	Row, Col int // from 0; Col is -1 for a zero row that needs a direction
	Value    float64
}

func (e *ValueError) Error() string {
	if e.Col < 0 {
		return fmt.Sprintf("topomap: row %d is zero, so it has no direction", e.Row)
	}
	at := fmt.Sprintf("topomap: row %d, column %d is %g", e.Row, e.Col, e.Value)
	switch {
	case math.IsNaN(e.Value) || math.IsInf(e.Value, 0):
		return at
	case math.Abs(e.Value) > MaxValue:
		return fmt.Sprintf("%s, above the limit of %g in size", at, MaxValue)
	}
	return fmt.Sprintf("%s, above the limit of %g in size once divided by its scale", at, MaxValue)
}

// Unwrap returns ErrValue.
func (*ValueError) Unwrap() error { return ErrValue }

// WeightError reports a weight that cannot be used.
type WeightError struct {
	Row   int // from 0; -1 if every weight is zero
	Value float64
}

func (e *WeightError) Error() string {
	if e.Row < 0 {
		return "topomap: all weights are zero"
	}
	return fmt.Sprintf("topomap: the weight of row %d is %g, want 0 to %g", e.Row, e.Value, MaxWeight)
}

// Unwrap returns ErrWeight.
func (*WeightError) Unwrap() error { return ErrWeight }

// DimensionError reports a length that does not fit.
type DimensionError struct {
	What      string // what was counted, such as "columns"
	Got, Want int
}

func (e *DimensionError) Error() string {
	return fmt.Sprintf("topomap: got %d %s, want %d", e.Got, e.What, e.Want)
}

// Unwrap returns ErrDimension.
func (*DimensionError) Unwrap() error { return ErrDimension }

// SettingError reports a field or argument that is out of range.
type SettingError struct {
	Field string // such as "NeuralGas.Units"
	Value any
	Want  string // such as "at least 1"
}

func (e *SettingError) Error() string {
	return fmt.Sprintf("topomap: %s is %v, want %s", e.Field, e.Value, e.Want)
}

// Unwrap returns ErrSetting.
func (*SettingError) Unwrap() error { return ErrSetting }
