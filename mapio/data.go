package mapio

import (
	"errors"
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/formats"
)

// Data is rows that were read from files.
type Data struct {
	// X holds the rows that have no missing value. It may lie in a mapped
	// file, so it must not be written, nor used after Close. Text gives
	// float64. Binary files give float32 if that holds their types exactly.
	X mat.Matrix
	// Columns names the columns of X. It is nil if the file has no header and
	// no columns were chosen. Chosen ones are then called V1, V2 and so on.
	Columns []string
	// Missing lists the rows that were left out of X, by their place among all
	// the data rows, from 0 and in rising order.
	Missing []int
	// Notes says, in a short phrase each, what else was left out or assumed.
	Notes []string
	// Cytometry is nil unless the first file is an FCS file, which it describes.
	Cytometry *Cytometry

	rows     int // with the missing ones
	origins  []span
	marks    []formats.Mark
	mappings []*formats.Mapping
}

// Cytometry is what an FCS file says of its sample, and of the columns that were read.
type Cytometry struct {
	// Keywords holds the file's keywords, in upper case, with their values.
	Keywords map[string]string
	// Channels gives each column's $PnN.
	Channels []string
	// Markers is false for each column of time, scatter or an event counter.
	Markers []bool
	// Mass says that the instrument is a mass cytometer.
	Mass bool
}

// Cofactors returns the usual [topomap.Space.Asinh] for the columns: 5 for the
// markers of mass cytometry, 150 for those of fluorescence, and 0 for the others.
// It returns nil if c is nil.
func (c *Cytometry) Cofactors() (cofactors []float64) {
	if c == nil {
		return nil
	}
	for _, marker := range c.Markers {
		switch {
		case !marker:
			cofactors = append(cofactors, 0)
		case c.Mass:
			cofactors = append(cofactors, 5)
		default:
			cofactors = append(cofactors, 150)
		}
	}
	return cofactors
}

// An origin is a file that rows came from.
type origin struct {
	file string
	text bool
	*formats.Selection
}

// A span is the rows from one origin.
type span struct {
	start int
	*origin
}

// Len returns the number of data rows: those of X, and the missing ones.
func (d *Data) Len() int {
	if d == nil {
		return 0
	}
	return d.rows
}

// Check returns an error if a mapped file has been written to since it was
// opened, so that what was computed from X may be wrong.
//
// If the file was cut, reading X ends the program. After
// [runtime/debug.SetPanicOnFault] it is a panic on the calling goroutine instead,
// whichever of topomap's workers met it.
func (d *Data) Check() error {
	if d == nil {
		return nil
	}
	for _, m := range d.mappings {
		if m.Changed() {
			return inFile(m.Path, formats.ErrChanged)
		}
	}
	return nil
}

// Close releases the mapped files. Closing again does nothing.
func (d *Data) Close() error {
	if d == nil {
		return nil
	}
	var err error
	for _, m := range d.mappings {
		err = errors.Join(err, m.Release())
	}
	d.X = nil
	return err
}

// Locate takes an error from a call on X. If it is a [topomap.ValueError], Locate
// returns it as an [Error] with the file, the line or row, and the column's name.
// It returns any other error as it is.
func (d *Data) Locate(err error) error {
	var bad *topomap.ValueError
	if d == nil || !errors.As(err, &bad) || bad.Row < 0 || bad.Row >= d.rows-len(d.Missing) {
		return err
	}
	skipped := sort.Search(len(d.Missing), func(i int) bool { return d.Missing[i]-i > bad.Row })
	return d.errorAt(bad.Row+skipped, bad.Col, valueError{bad})
}

// errorAt returns a fault in a data row, and in a column of X unless that is -1.
func (d *Data) errorAt(row, column int, cause error) *Error {
	from := d.origins[sort.Search(len(d.origins), func(i int) bool { return d.origins[i].start > row })-1]
	m := d.marks[sort.Search(len(d.marks), func(i int) bool { return d.marks[i].Row > row })-1]
	e := &Error{File: from.file, Row: m.Place + row - m.Row, Err: cause}
	if from.text {
		e.Line, e.Row = e.Row, -1
	}
	if column >= 0 && column < len(from.Used) {
		e.Column = from.Label(from.Used[column])
	}
	return e
}

// valueError words a [topomap.ValueError] without its place in the matrix.
type valueError struct{ cause *topomap.ValueError }

func (e valueError) Unwrap() error { return e.cause }

func (e valueError) Error() string {
	switch value := e.cause.Value; {
	case e.cause.Col < 0:
		return "a row of zeros has no direction, so it has no cosine distance"
	case math.IsInf(value, 0) || math.IsNaN(value):
		return fmt.Sprintf("%g is not a finite number", value)
	default:
		return fmt.Sprintf("%g is too large; the limit is 1e120, also after scaling", value)
	}
}

// record notes where the rows of b came from, and which are missing.
func (d *Data) record(from *origin, b *formats.Block) {
	if len(d.origins) == 0 || d.origins[len(d.origins)-1].origin != from {
		d.origins = append(d.origins, span{d.rows, from})
	}
	for _, m := range b.Marks {
		d.marks = append(d.marks, formats.Mark{Row: d.rows + m.Row, Place: m.Place})
	}
	for _, h := range b.Missing {
		d.Missing = append(d.Missing, d.rows+h.Row)
	}
	d.rows += b.Len()
}
