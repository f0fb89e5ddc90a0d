package mapio

import (
	"errors"
	"fmt"
	"strings"

	"github.com/topomap/topomap"
)

// Limits of size. Input beyond them is refused.
const (
	// MaxColumns is the most columns that a file may have.
	MaxColumns = 1 << 20
	// MaxLine is the most bytes in one row of a table.
	MaxLine = 32 << 20
)

// Options steer the reading of files. A nil pointer, like each zero field,
// leaves the choice to the reader.
type Options struct {
	// Columns are the columns to read, in this order, each by its name or
	// its number from 1. By default, every numeric column is read.
	Columns []string
	// Exclude lists columns to leave out, by name or number from 1.
	Exclude []string
	// For asks for the columns that this codebook was learned on. They are
	// found by name, in any order. Where the codebook or the file has no
	// names, the file's numeric columns must be as many, and are taken in
	// order. Columns, if set, says which they are instead; if it lists the
	// codebook's own names, their order does not matter.
	For *topomap.Codebook

	// Separator is what stands between the fields of a table: ',', ';',
	// '\t', '|', or ' ' for any run of spaces and tabs.
	Separator byte
	// Decimal is the decimal mark of a table, '.' or ','.
	Decimal byte
	// Header says whether a table has a row of column names.
	Header Header
	// Skip is the number of lines to pass over at the top of a table.
	Skip int
	// Missing lists further spellings of a missing value, such as "?" or
	// "-999". Words count in any letter case. Numbers count by their value,
	// in arrays too. An empty field, NA, N/A, #N/A, <NA>, NaN, None and null
	// always count.
	Missing []string
}

// Header says whether a table has a row of column names.
type Header int

// The values of [Options.Header].
const (
	GuessHeader Header = iota
	HasHeader
	NoHeader
)

// checked returns the options, never nil, if they are valid.
func (o *Options) checked() (*Options, error) {
	if o == nil {
		return &Options{}, nil
	}
	switch {
	case o.Separator != 0 && strings.IndexByte(separators, o.Separator) < 0:
		return nil, fmt.Errorf("Options.Separator is %q; use a comma, semicolon, tab, bar or space", o.Separator)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return nil, fmt.Errorf("Options.Decimal is %q; use a point or a comma", o.Decimal)
	case o.Header < GuessHeader || o.Header > NoHeader:
		return nil, fmt.Errorf("Options.Header has the unknown value %d", o.Header)
	case o.For != nil && o.For.Dim() == 0:
		return nil, fmt.Errorf("Options.For is an empty codebook: %w", topomap.ErrTooFewUnits)
	case o.Skip < 0:
		return nil, errors.New("Options.Skip is negative")
	}
	return o, nil
}
