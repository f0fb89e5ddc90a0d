// Package fault lets internal packages return the errors that package topomap exports.
package fault

import "errors"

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

// These make a topomap.ValueError, WeightError, DimensionError and SettingError.
// The types live there so that godoc shows their fields, and topomap sets the
// functions when it is loaded. A test that does not load it gets only the kind.
var (
	Value     = func(row, col int, value float64) error { return ErrValue }
	Weight    = func(row int, value float64) error { return ErrWeight }
	Dimension = func(what string, got, want int) error { return ErrDimension }
	Setting   = func(field string, value any, want string) error { return ErrSetting }
)
