package table

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// A Reader gives the header of a text format line by line, and then its rows.
// Unlike [Open] it guesses nothing: the format says what each line is.
type Reader struct{ lines *lineReader }

// NewReader reads the rest of f, of which some lines may have been read.
func NewReader(f *formats.File, linesRead int) Reader {
	r := Reader{newLineReader(f, f.Chunk)}
	r.lines.line += linesRead
	return r
}

// Peek returns the next line that is not empty and does not start with one of the
// comment characters, or "" at the end of the file.
func (r Reader) Peek(comment string) (string, error) {
	for {
		if lineLength(r.lines.held) == 0 {
			if text, err := r.lines.peek(func([]byte) bool { return true }); err != nil || len(text) == 0 {
				return "", err
			}
		}
		line := trim(r.lines.held[:lineLength(r.lines.held)])
		if len(line) > 0 && strings.IndexByte(comment, line[0]) < 0 {
			return string(line), nil
		}
		r.Drop()
	}
}

// Drop passes over the line that Peek returned.
func (r Reader) Drop() {
	r.lines.held = r.lines.held[lineLength(r.lines.held):]
	r.lines.line++
}

// Errorf returns a fault in the line that Peek returned.
func (r Reader) Errorf(format string, args ...any) error {
	return formats.AtLine(r.lines.line, format, args...)
}

// A Layout says what the lines after a header hold.
type Layout struct {
	*formats.Columns
	// IsRow sees each line that is not empty, in order and without its padding.
	IsRow func(line []byte) (bool, error)
	// End, if set, is called after the last line.
	End func() error
	// Split appends the cells of a row. It runs for several rows at once.
	// If it is nil, [Fields] does.
	Split func(cells [][]byte, line []byte) ([][]byte, error)
	// Ragged lets rows differ in what follows the chosen columns.
	Ragged bool
}

// known is a Source of rows with a Layout.
type known struct {
	Layout
	lines   *lineReader
	dialect *dialect
	used    []int
	needed  int // the cells that a row must have
	rows    int
}

// Open returns the rows that follow.
func (r Reader) Open(layout Layout, req *formats.Request) (*formats.Source, error) {
	s, err := layout.Select(req)
	if err != nil {
		return nil, err
	}
	k := &known{Layout: layout, lines: r.lines, dialect: newDialect(' ', req), used: s.Used, needed: len(s.Kinds)}
	if k.Ragged {
		k.needed = slices.Max(s.Used) + 1
	}
	if k.Split == nil {
		k.Split = func(cells [][]byte, line []byte) ([][]byte, error) { return Fields(cells, line), nil }
	}
	return &formats.Source{Selection: s, Text: true, Next: k.next, Decode: k.decode}, nil
}

// next blanks the lines that are not rows, and counts the others.
func (k *known) next(_ context.Context, b *formats.Block) (bool, error) {
	text, err := k.lines.peek(func([]byte) bool { return true })
	if err != nil {
		return false, err
	}
	b.Start, b.Count = k.lines.line, 0
	b.Raw = k.lines.take(len(text), b.Raw)
	number := b.Start
	for line := range bytes.Lines(b.Raw) {
		if content := trim(line); len(content) > 0 {
			if is, err := k.IsRow(content); err != nil {
				return false, formats.AtLine(number, "%w", err)
			} else if is {
				b.Count++
			} else {
				clear(content)
			}
		}
		number++
	}
	k.rows += b.Count
	if k.lines.eof && k.End != nil {
		err = k.End()
	}
	if k.lines.eof && k.rows == 0 && err == nil {
		err = formats.ErrNoRows
	}
	return err == nil && len(text) > 0, err
}

func (k *known) decode(b *formats.Block) error {
	width := len(k.used)
	b.Reset(width, false)
	values := formats.View[float64](b.Room(min(b.Count, len(b.Raw)/k.needed+1))) // a cell takes at least a byte
	number, row := b.Start-1, 0
	var cells [][]byte
	for line := range bytes.Lines(b.Raw) {
		if number++; len(trim(line)) == 0 {
			continue
		}
		var err error
		if cells, err = k.Split(cells[:0], trim(line)); err != nil {
			return formats.AtLine(number, "%w", err)
		}
		if len(cells) < k.needed || len(cells) > k.needed && !k.Ragged {
			return formats.AtLine(number, "%s, but a row has %d", label.Count(len(cells), "field"), k.needed)
		}
		for i, c := range k.used {
			value, ok := parseNumber(cells[c], '.')
			if !ok && k.dialect.isMissing(cells[c]) {
				value = math.NaN()
			} else if !ok || math.IsInf(value, 0) {
				return &formats.LineError{Line: number, Column: k.Label(c), Err: fmt.Errorf("%.40q is not a finite number", cells[c])}
			}
			values[row*width+i] = value
		}
		b.Place(row, number)
		row++
	}
	b.FindHoles(k.dialect.absent)
	return nil
}

// trim removes white space, and the NUL and Ctrl-Z with which some programs end a file.
func trim(line []byte) []byte {
	pads := func(c byte) bool { return c <= ' ' && (isSpace(c) || c == 0 || c == 0x1a) }
	for len(line) > 0 && pads(line[0]) {
		line = line[1:]
	}
	for len(line) > 0 && pads(line[len(line)-1]) {
		line = line[:len(line)-1]
	}
	return line
}

// Fields appends the parts of a line that lie between spaces and tabs.
func Fields(cells [][]byte, line []byte) [][]byte {
	start := 0
	for at, c := range line {
		if c <= ' ' && isSpace(c) {
			if at > start {
				cells = append(cells, line[start:at])
			}
			start = at + 1
		}
	}
	if start < len(line) {
		cells = append(cells, line[start:])
	}
	return cells
}

// IsNumber reports whether a cell is a decimal number.
func IsNumber(cell []byte) bool {
	_, ok := parseNumber(cell, '.')
	return ok
}

// A Count gives a Layout whose header says how many lines follow.
type Count struct {
	Before, Rows, After int    // the lines above the rows, the rows, and those below
	What                string // the rows, for a message: "397 points"
	Open                bool   // still more lines may follow
	seen                int
}

// IsRow is for Layout.IsRow.
func (c *Count) IsRow([]byte) (bool, error) {
	c.seen++
	row := c.seen - c.Before
	if row-c.Rows > c.After && !c.Open {
		return false, fmt.Errorf("more lines follow than the header promises, with its %s", c.What)
	}
	return 0 < row && row <= c.Rows, nil
}

// End is for Layout.End.
func (c *Count) End() error {
	if rows := max(c.seen-c.Before, 0); rows < c.Rows {
		return fmt.Errorf("the file is cut short: its header promises %s, but %d follow", c.What, rows)
	} else if rows-c.Rows < c.After {
		return fmt.Errorf("the file is cut short: its header promises %d lines after the %s, but %d follow", c.After, c.What, rows-c.Rows)
	}
	return nil
}

// Top returns the start of a file as the readers here see it: in UTF-8, and with
// a line feed at the end of each line.
func Top(head []byte) []byte {
	text, _ := newLineReader(bytes.NewReader(head), 2*len(head)+1).peek(func([]byte) bool { return true })
	if len(head) == formats.HeadSize && countLines(text) > 1 {
		return text[:bytes.LastIndexByte(text[:len(text)-1], '\n')+1] // the last line may be cut
	}
	return text
}
