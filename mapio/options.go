package mapio

import (
	"errors"
	"fmt"
	"strings"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/table"
)

// Limits of size. Input beyond them is refused.
const (
	// MaxColumns is the most columns that a file may have.
	MaxColumns = formats.MaxColumns // 1,048,576
	// MaxLine is the most bytes in one row of a table.
	MaxLine = table.MaxLine // 32 MiB
)

// Options steer the reading of files. A nil pointer, like each zero field,
// leaves the choice to the reader.
type Options struct {
	// Columns are the columns to read, in this order, each by its name or
	// its number from 1. By default they are x, y and z of a point cloud, the
	// markers of an FCS file, and otherwise all numeric columns but one that
	// only numbers the rows.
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
	// in binary files too. An empty field, NA, N/A, #N/A, <NA>, NaN, None and null
	// always count.
	Missing []string

	// Array names the array to read from a .npz file that has several.
	Array string
	// Uncompensated leaves the values of an FCS file as they were measured.
	// By default they are compensated with the file's own spillover matrix.
	Uncompensated bool
}

// Header says whether a table has a row of column names.
type Header int

// The values of [Options.Header].
const (
	GuessHeader Header = iota
	HasHeader
	NoHeader
)

// request checks the options, and gives them in the readers' terms.
func (o *Options) request() (req formats.Request, err error) {
	switch {
	case o.Separator != 0 && strings.IndexByte(table.Separators, o.Separator) < 0:
		return req, fmt.Errorf("Options.Separator is %q; use a comma, semicolon, tab, bar or space", o.Separator)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return req, fmt.Errorf("Options.Decimal is %q; use a point or a comma", o.Decimal)
	case o.Header < GuessHeader || o.Header > NoHeader:
		return req, fmt.Errorf("Options.Header has the unknown value %d", o.Header)
	case o.For != nil && o.For.Dim() == 0:
		return req, fmt.Errorf("Options.For is an empty codebook: %w", topomap.ErrTooFewUnits)
	case o.Skip < 0:
		return req, errors.New("Options.Skip is negative")
	}
	req = formats.Request{
		Columns: o.Columns, Exclude: o.Exclude, Missing: o.Missing, Separator: o.Separator, Decimal: o.Decimal,
		HasHeader: o.Header == HasHeader, NoHeader: o.Header == NoHeader, Skip: o.Skip, Array: o.Array, Uncompensated: o.Uncompensated,
	}
	if o.For != nil {
		req.Model = &formats.Model{Owner: "the map", Names: o.For.Columns(), Width: o.For.Dim()}
	}
	return req, nil
}
