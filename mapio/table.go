package mapio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"unicode"
)

// A table is a source of rows that are written as text.
type table struct {
	*dialect
	*selection
	lines   *lineReader
	slots   []int // each column's place in a row of the result, or -1
	needed  int   // the fields that a row must have; the rest are empty columns
	first   int   // the line on which the data starts
	totals  bool  // Total is an ordinary label here
	careful bool  // what looks like a number may be a missing value, or two fields
}

// openTable works out the layout of a table from its first chunk.
func openTable(r io.Reader, chunk int, opts *Options, m *model) (*table, error) {
	t := &table{lines: newLineReader(r, chunk)}
	s, err := t.sample(opts)
	if err != nil {
		return nil, err
	}
	top, err := findTop(s, opts.Header)
	if err != nil {
		return nil, err
	}
	if len(top.body) == 0 {
		return nil, s.whyEmpty()
	}
	if t.selection, err = newColumns(top.names(), s.columnKinds(top.body)).choose(opts, m); err != nil {
		return nil, err
	}
	if t.decimal = opts.Decimal; t.decimal == 0 {
		if t.decimal, err = s.findDecimal(top.body, t.used); err != nil {
			return nil, err
		}
	}
	if top.titles > 0 {
		t.notes = append(t.notes, "passed over "+count(top.titles, "line")+" above the table")
	}
	t.noteUnits(top.body[0])
	t.totals = slices.ContainsFunc(top.body[:len(top.body)-1], func(r record) bool { return isTotal(r.cells) })
	t.place()
	t.lines.take(top.body[0].offset, nil)
	t.first = t.lines.line
	return t, nil
}

// sample finds the dialect, and splits the top of the table.
func (t *table) sample(opts *Options) (*sample, error) {
	if err := t.lines.skip(opts.Skip); err != nil {
		return nil, err
	}
	var s *sample
	split := func(text []byte) bool {
		t.dialect = findDialect(text, opts)
		s = newSample(t.dialect, text, t.lines.line, math.MaxInt)
		return len(s.records) >= 16 || s.err != nil && !errors.Is(s.err, errOpenQuote)
	}
	text, err := t.lines.peek(split)
	if err != nil && (s == nil || len(s.records) < 2 || !errors.Is(err, errLong)) {
		return nil, err
	}
	if t.lines.eof {
		split(text)
	}
	switch {
	case bytes.Count(text, []byte{0}) > s.numbers:
		return nil, errors.New("this is neither a .npy array nor text in UTF-8, or in UTF-16 with a byte-order mark")
	case len(s.records) == 0:
		return nil, s.whyEmpty()
	}
	return s, nil
}

func (s *sample) whyEmpty() error {
	if s.err != nil {
		return s.err
	}
	return errNoRows
}

// withUnit matches a number that has a unit or a currency.
var withUnit = regexp.MustCompile(`^-?(\p{Sc} ?\d[\d.,]*|\d[\d.,]*(\pZ?[%°\p{Sc}]\pL?|\pZ[\pL/]{1,5}))$`)

// noteUnits says why a column that people would call numeric counts as text.
func (t *table) noteUnits(r record) {
	for c, cell := range r.cells[:min(len(r.cells), len(t.kinds))] {
		if t.implicit && t.kinds[c] == textKind && withUnit.Match(cell) {
			t.notes = append(t.notes, fmt.Sprintf("column %s is text because its numbers have units, as in %.40q", t.columns.label(c), cell))
		}
	}
}

var totalLabel = regexp.MustCompile(`^(?i:(grand )?totals?|sum):?$`)

func isTotal(cells [][]byte) bool {
	return len(cells) > 0 && len(cells[0]) <= 16 && totalLabel.Match(cells[0])
}

// checkTotal refuses a spreadsheet's last row of sums, which would pass for data.
func (t *table) checkTotal(text []byte) error {
	end := len(bytes.TrimRight(text, separators+"\r\n"))
	start := bytes.LastIndexByte(text[:end], '\n') + 1
	line := t.lines.line + countLines(text[:start])
	if cells, _, _ := t.split(nil, text[start:]); isTotal(cells) && !t.totals && line > t.first {
		return lineError(line, "the last row, %q, sums up the others; remove it, or put \"# \" before it", cells[0])
	}
	return nil
}

func (t *table) place() {
	t.slots = slices.Repeat([]int{-1}, len(t.kinds))
	for slot, c := range t.used {
		t.slots[c] = slot
	}
	t.careful = t.decimal == t.separator || slices.ContainsFunc(t.missing, func(word string) bool {
		_, ok := parseNumber([]byte(word), t.decimal)
		return ok
	})
	t.needed = len(t.kinds)
	for t.needed > 1 && t.kinds[t.needed-1] == emptyKind && t.slots[t.needed-1] < 0 {
		t.needed--
	}
}

func (t *table) next(b *block) (bool, error) {
	var whole int
	text, err := t.lines.peek(func(lines []byte) bool {
		whole = t.wholeRows(lines)
		return whole > 0
	})
	if t.lines.eof && len(text) > 0 {
		whole, err = len(text), t.checkTotal(text)
	}
	if err != nil || whole == 0 {
		return false, err
	}
	b.start = t.lines.line
	b.raw = t.lines.take(whole, b.raw)
	b.lines = t.lines.line - b.start
	return true, nil
}

func (t *table) decode(b *block) error {
	width := len(t.used)
	b.reset(width, false)
	// A row takes at least a byte for each of its fields.
	values := b.room64((min(b.lines, len(b.raw)/t.needed) + 1) * width)
	line, expected, rows := b.start, -1, 0
	var cells [][]byte
	for text := b.raw; len(text) > 0; {
		row := values[rows*width:][:width]
		n, lines := t.quickRow(row, text), 1
		if n == 0 {
			var err error
			if cells, n, err = t.cells(cells[:0], text); err != nil {
				return lineError(line, "%w", err)
			}
			if lines = countLines(text[:n]); len(cells) == 0 {
				text, line = text[n:], line+lines
				continue
			}
			gap, err := t.carefulRow(row, cells, line)
			if err != nil {
				return err
			} else if gap >= 0 {
				b.missing = append(b.missing, hole{rows, gap})
			}
		}
		if line != expected {
			b.marks = append(b.marks, mark{rows, line})
		}
		text, line, expected, rows = text[n:], line+lines, line+1, rows+1
	}
	b.room(rows * b.stride())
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
		t.kinds[c] == emptyKind && t.implicit && t.kindOf(bytes.Trim(text[at:end], "\" \t\r")) == numberKind:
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
			return nil, 0, errors.New("this may be a comment or a row; put a space after the # of a comment, or quotes round the first field of a row")
		}
		return cells, len(line), nil
	}
	all, n, err := t.split(cells, text)
	if err != nil || isEmptyLine(text[:n], all) {
		return cells, n, err
	}
	return all, n, nil
}

// mayBeRow reports whether a comment is also a good row with a label such as #7.
func (t *table) mayBeRow(comment []byte) bool {
	if t.slots[0] >= 0 || t.kinds[0] != textKind || isSpace(comment[t.skipBlanks(comment, 0)+1]) {
		return false
	}
	cells, _, err := t.split(nil, comment)
	if err == nil {
		_, err = t.carefulRow(make([]float64, len(t.used)), cells, 0)
	}
	return err == nil
}

// carefulRow converts cells. It returns the place of the row's first missing
// value, or -1.
func (t *table) carefulRow(row []float64, cells [][]byte, line int) (gap int, err error) {
	width := len(t.slots)
	if len(cells) < t.needed || len(cells) > width && !allEmpty(cells[width:]) {
		return 0, lineError(line, "%s, starting with %.20q, but the table has %d%s", count(len(cells), "field"), cells[0], width, t.skipHint(line))
	}
	gap = -1
	for c, cell := range cells[:min(len(cells), width)] {
		slot := t.slots[c]
		switch {
		case slot < 0 && t.kinds[c] == emptyKind && t.implicit && t.kindOf(cell) == numberKind:
			return 0, t.cellError(line, c, "the first number in a column that was left out as empty; settle it with Options.Columns or Options.Exclude")
		case slot < 0:
		case t.isMissing(cell):
			if gap < 0 {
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
	err := lineError(line, format, args...)
	err.Column = t.columns.label(c)
	return err
}

// numberError says why cells[c] is not a number, and what might help.
func (t *table) numberError(cells [][]byte, line, c int) error {
	cell := cells[c]
	_, wellFormed := parseNumber(cell, t.decimal)
	hint := ""
	switch {
	case wellFormed || bytes.ContainsAny(cell, "iI") && t.kindOf(cell) == numberKind:
		return t.cellError(line, c, "%.40q is not a finite number", cell)
	case t.kindOf(cell) == numberKind:
		hint = fmt.Sprintf(" where the decimal mark is %q and digits are not grouped; see Options.Decimal", t.decimal)
	case len(t.used) > 1 && !slices.ContainsFunc(t.used, func(c int) bool { return t.kindOf(cells[c]) == numberKind }):
		hint = ", nor is any value on this line; put \"# \" before a row of units or a second header" + t.skipHint(line)
	case line == t.first && !t.named:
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
