package topomap

import "github.com/topomap/topomap/internal/fault"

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

// ValueError reports NaN, an infinity or a value above 1e120 in size. Its
// fields Row and Col count from 0, and Value is what was found there. A vector
// is row 0. Col is -1 for a zero row where a direction is needed.
type ValueError = fault.ValueError

// WeightError reports a weight that is not between 0 and 1e30, in its fields
// Row and Value. Row is -1 if every weight is zero.
type WeightError = fault.WeightError

// DimensionError reports a length that does not fit. Its fields are What was
// counted, and the numbers Got and Want.
type DimensionError = fault.DimensionError

// SettingError reports a setting out of range. Its fields are the name of the
// Field, its Value, and in Want a description of the range.
type SettingError = fault.SettingError
