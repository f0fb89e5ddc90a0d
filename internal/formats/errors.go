package formats

import (
	"errors"
	"fmt"

	"github.com/topomap/topomap"
)

// MaxColumns is the most columns that a file may have.
const MaxColumns = 1 << 20

// ErrWide refuses more.
var ErrWide = fmt.Errorf("more than %d columns", MaxColumns)

// ErrCutHeader is for a file that ends too soon.
var ErrCutHeader = errors.New("the file is cut short in its header")

// NoRows is [topomap.ErrNoRows] in the words that suit a file.
type NoRows string

// ErrNoRows is for a file that has none.
const ErrNoRows = NoRows("no data rows")

func (e NoRows) Error() string { return string(e) }
func (NoRows) Unwrap() error   { return topomap.ErrNoRows }

// A LineError is a fault in a line of text. mapio adds the file's name.
type LineError struct {
	Line   int
	Column string // "" for the whole line
	Err    error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// AtLine returns a fault of a whole line.
func AtLine(line int, format string, args ...any) *LineError {
	return &LineError{Line: line, Err: fmt.Errorf(format, args...)}
}
