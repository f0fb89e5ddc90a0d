package mapio

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/topomap/topomap/internal/formats"
)

// An Error is a fault in a file, with its place.
type Error struct {
	File   string
	Line   int    // in text, from 1; 0 if the fault has no line
	Row    int    // in a binary file, from 0; -1 if the fault has no row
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

// inFile returns err as a fault in the named file.
func inFile(name string, err error) error {
	var path *fs.PathError
	if errors.As(err, &path) {
		err = path.Err // it would give the name again
	}
	var line *formats.LineError
	if errors.As(err, &line) {
		return &Error{File: name, Line: line.Line, Row: -1, Column: line.Column, Err: line.Err}
	}
	return &Error{File: name, Row: -1, Err: err}
}
