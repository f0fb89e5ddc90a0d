package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unicode"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// decode parses the text of a block. Most rows are plain, and take the quick way.
func (t *table) decode(b *formats.Block) error {
	width := len(t.Used)
	b.Reset(width, false)
	// A row takes at least a byte for each of its fields.
	values := formats.View[float64](b.Room(min(b.Count, len(b.Raw)/t.needed) + 1))
	line, rows := b.Start, 0
	var cells [][]byte
	for text := b.Raw; len(text) > 0; {
		row := values[rows*width:][:width]
		n, lines := t.quickRow(row, text), 1
		if n == 0 {
			if n = emptyLines(text); n > 0 {
				for range countLines(text[:n]) {
					if t.gaps && line > t.first {
						b.Missing = append(b.Missing, formats.Hole{Row: rows})
						b.Place(rows, line)
						rows++
					}
					line++
				}
				text = text[n:]
				continue
			}
			var err error
			if cells, n, err = t.cells(cells[:0], text); err != nil {
				return formats.AtLine(line, "%w", err)
			}
			if lines = countLines(text[:n]); len(cells) == 0 {
				if b.Passed.Place == 0 && t.hasShapeOfRow(text[:n]) {
					b.Passed = formats.Mark{Row: rows, Place: line}
				}
				text, line = text[n:], line+lines
				continue
			}
			gap, err := t.carefulRow(row, cells, line)
			if err != nil {
				return err
			} else if gap >= 0 {
				b.Missing = append(b.Missing, formats.Hole{Row: rows, Column: gap})
			}
		}
		b.Place(rows, line)
		text, line, rows = text[n:], line+lines, rows+1
	}
	b.Room(rows)
	return nil
}

// quickRow reads the first line of text if it is a row with nothing to remark
// on, and returns its length, or else 0.
func (t *table) quickRow(row []float64, text []byte) int {
	at := t.skipBlanks(text, 0)
	if text[at] == '#' || t.careful {
		return 0
	}
	for c, slot := range t.slots {
		if c > 0 {
			if text[at] == t.separator {
				at++
			} else if text[at] == '\n' || !t.ends[text[at]] {
				return 0
			}
			at = t.skipBlanks(text, at)
		}
		if slot < 0 {
			if at = t.quickSkip(c, text, at); at < 0 {
				return 0
			}
			continue
		}
		quoted := text[at] == '"'
		if quoted {
			at++
		}
		value, n := scanNumber(text[at:], t.decimal)
		if at += n; n == 0 || math.Abs(value) > math.MaxFloat64 || quoted && text[at] != '"' {
			return 0
		}
		if row[slot] = value; quoted {
			at++
		}
	}
	if at = t.skipBlanks(text, at); text[at] != '\n' {
		return 0
	}
	return at + 1
}

// quickSkip returns the end of a field of column c, which is not read, or -1 if
// the field needs a closer look.
func (t *table) quickSkip(c int, text []byte, at int) int {
	end, err := t.fieldEnd(text, at)
	switch {
	case err != nil,
		text[at] == '"' && bytes.IndexByte(text[at:end], '\n') >= 0,
		t.separator == ' ' && (end == at || text[at] == '#'),
		t.Kinds[c] == formats.Empty && t.Implicit && t.kindOf(bytes.Trim(text[at:end], "\" \t\r")) == formats.Number:
		return -1
	}
	return end
}

// cells splits the first row of text, and returns its length. A comment or an
// empty line has no cells.
func (t *table) cells(cells [][]byte, text []byte) ([][]byte, int, error) {
	if t.isComment(text) {
		line := text[:lineLength(text)]
		if t.mayBeRow(line) {
			return nil, 0, fmt.Errorf("this may be a comment or a row, starting with %.20q; put a space after the # of a comment, or quotes round the first field of a row", bytes.TrimSpace(line))
		}
		return cells, len(line), nil
	}
	all, n, err := t.split(cells, text)
	if err != nil || isEmptyLine(text[:n], all) {
		return cells, n, err
	}
	return all, n, nil
}

// mayBeRow reports whether a comment is also a good row but for its first field:
// a label such as #7, or a spreadsheet's ##### or #NV. A # before the first
// number of a row is rather there to put the row aside.
func (t *table) mayBeRow(comment []byte) bool {
	cells, _, err := t.split(nil, comment)
	if err != nil || len(cells) < 2 || isSpace(comment[t.skipBlanks(comment, 0)+1]) {
		return false
	}
	if t.slots[0] >= 0 && t.kindOf(bytes.TrimLeft(cells[0], "#")) == formats.Number {
		return false
	}
	cells[0] = nil
	_, err = t.carefulRow(make([]float64, len(t.Used)), cells, 0)
	return err == nil
}

// hasShapeOfRow reports whether other programs might count a comment or an
// empty line as a row.
func (t *table) hasShapeOfRow(line []byte) bool {
	cells, _, _ := t.split(nil, line)
	return len(cells) > 1 && len(cells) == len(t.slots) && t.separator != ' '
}

// carefulRow converts cells. It returns the place of the row's first missing
// value, or -1.
func (t *table) carefulRow(row []float64, cells [][]byte, line int) (gap int, err error) {
	width := len(t.slots)
	if len(cells) < t.needed || len(cells) > width && !allEmpty(cells[width:]) {
		return 0, formats.AtLine(line, "%s, starting with %.20q, but the table has %d%s", label.Count(len(cells), "field"), cells[0], width, t.skipHint(line))
	}
	gap = -1
	for c, cell := range cells[:min(len(cells), width)] {
		slot := t.slots[c]
		switch {
		case slot < 0 && t.Kinds[c] == formats.Empty && t.Implicit && t.kindOf(cell) == formats.Number:
			return 0, t.cellError(line, c, "the first number in a column that was left out as empty; settle it with Options.Columns or Options.Exclude")
		case slot < 0:
		case t.isMissing(cell):
			if row[slot] = math.NaN(); gap < 0 {
				gap = slot
			}
		default:
			value, ok := parseNumber(cell, t.decimal)
			if !ok || math.IsInf(value, 0) {
				return 0, t.numberError(cells, line, c)
			}
			row[slot] = value
		}
	}
	return gap, nil
}

func (t *table) cellError(line, c int, format string, args ...any) error {
	err := formats.AtLine(line, format, args...)
	err.Column = t.Label(c)
	return err
}

// numberError says why cells[c] is not a number, and what might help.
func (t *table) numberError(cells [][]byte, line, c int) error {
	cell := cells[c]
	_, wellFormed := parseNumber(cell, t.decimal)
	hint := "; if the column is not meant as numbers, leave it out with Options.Exclude"
	switch {
	case wellFormed || bytes.ContainsAny(cell, "iI") && t.kindOf(cell) == formats.Number:
		return t.cellError(line, c, "%.40q is not a finite number", cell)
	case t.kindOf(cell) == formats.Number:
		hint = fmt.Sprintf(" where the decimal mark is %q and digits are not grouped; see Options.Decimal", t.decimal)
	case len(t.Used) > 1 && !slices.ContainsFunc(t.Used, func(c int) bool { return t.kindOf(cells[c]) == formats.Number }):
		hint = ", nor is any value on this line; put \"# \" before a row of units or a second header" + t.skipHint(line)
	case line == t.first && !t.Named:
		hint = "; if this line is the header, say so with Options.Header"
	case !bytes.ContainsFunc(cell, unicode.IsDigit):
		hint = "; if it marks a missing value, name it with Options.Missing, or leave the column out with Options.Exclude"
	}
	return t.cellError(line, c, "%.40q is not a number%s", cell, hint)
}

func (t *table) skipHint(line int) string {
	if line == t.first {
		return "; Options.Skip passes over lines at the top"
	}
	return ""
}
