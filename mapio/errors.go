package mapio

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/topomap/topomap"
)

// noRows is [topomap.ErrNoRows] in the words that suit a file.
type noRows string

const errNoRows = noRows("no data rows")

func (e noRows) Error() string { return string(e) }
func (noRows) Unwrap() error   { return topomap.ErrNoRows }

// An Error is a fault in a file, with its place.
type Error struct {
	File   string
	Line   int    // in a table, from 1; 0 if the fault has no line
	Row    int    // in an array, from 0; -1 if the fault has no row
	Column string // the column's name, or "" if the fault has no column
	Err    error
}

func (e *Error) Error() string {
	var place []string
	if e.File != "" {
		place = append(place, e.File)
	}
	if e.Line > 0 {
		place = append(place, fmt.Sprint("line ", e.Line))
	}
	if e.Row >= 0 {
		place = append(place, fmt.Sprint("row ", e.Row))
	}
	if e.Column != "" {
		place = append(place, "column "+e.Column)
	}
	return fmt.Sprintf("%s: %v", strings.Join(place, ", "), e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// lineError returns a fault of a whole line. inFile adds the file's name.
func lineError(line int, format string, args ...any) *Error {
	return &Error{Line: line, Row: -1, Err: fmt.Errorf(format, args...)}
}

// inFile returns err as a fault in the named file.
func inFile(name string, err error) error {
	var path *fs.PathError
	if errors.As(err, &path) {
		err = path.Err // it would give the name again
	}
	var e *Error
	if !errors.As(err, &e) {
		e = &Error{Row: -1, Err: err}
	}
	e.File = name
	return e
}
