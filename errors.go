package topomap

import (
	"fmt"
	"math"

	"github.com/topomap/topomap/internal/fault"
)

// The kinds of error that data and settings can cause, for [errors.Is].
var (
	ErrValue       = fault.ErrValue       // see ValueError
	ErrWeight      = fault.ErrWeight      // see WeightError
	ErrDimension   = fault.ErrDimension   // see DimensionError
	ErrSetting     = fault.ErrSetting     // see SettingError
	ErrNoRows      = fault.ErrNoRows      // a nil or empty matrix
	ErrTooFewRows  = fault.ErrTooFewRows  // fewer rows than units
	ErrTooFewUnits = fault.ErrTooFewUnits // fewer units than the call needs
	ErrTooLarge    = fault.ErrTooLarge    // past a stated limit of size
)

// ValueError reports NaN, an infinity or a value above 1e120 in size. A vector is row 0.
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
	case math.Abs(e.Value) > fault.MaxValue:
		return fmt.Sprintf("%s, above the limit of %g in size", at, fault.MaxValue)
	}
	return fmt.Sprintf("%s, above the limit of %g in size once divided by its scale", at, fault.MaxValue)
}

// Unwrap returns ErrValue.
func (*ValueError) Unwrap() error { return ErrValue }

// WeightError reports a weight that is not between 0 and 1e30.
type WeightError struct {
	Row   int // from 0; -1 if every weight is zero
	Value float64
}

func (e *WeightError) Error() string {
	if e.Row < 0 {
		return "topomap: all weights are zero"
	}
	return fmt.Sprintf("topomap: the weight of row %d is %g, want 0 to %g", e.Row, e.Value, fault.MaxWeight)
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
	Field string // its name in Go, such as "NeuralGas.Units" or "prior[3]"
	Value any
	Want  string // the range in words, such as "at least 1"
}

func (e *SettingError) Error() string {
	return fmt.Sprintf("topomap: %s is %v, want %s", e.Field, e.Value, e.Want)
}

// Unwrap returns ErrSetting.
func (*SettingError) Unwrap() error { return ErrSetting }

// The internal packages cannot import this one, so they make its errors through these.
func init() {
	fault.Value = func(row, col int, value float64) error { return &ValueError{row, col, value} }
	fault.Weight = func(row int, value float64) error { return &WeightError{row, value} }
	fault.Dimension = func(what string, got, want int) error { return &DimensionError{what, got, want} }
	fault.Setting = func(field string, value any, want string) error { return &SettingError{field, value, want} }
}
