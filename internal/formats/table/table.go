// Package table reads rows that are written as text.
package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"regexp"
	"slices"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// A table is a source of rows that are written as text.
type table struct {
	*dialect
	*formats.Selection
	lines    *lineReader
	slots    []int           // each column's place in a row of the result, or -1
	needed   int             // the fields that a row must have; the rest are empty columns
	first    int             // the line on which the data starts
	labels   map[string]bool // those like Total that ordinary rows have
	gaps     bool            // it has one column, so an empty line between rows is a missing value
	promised record          // the line above the rows that gives their number, if there is one
	careful  bool            // what looks like a number may be a missing value, or two fields
}

// Open works out the layout of a plain table from its first chunk.
func Open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	t, err := open(f, req)
	if err != nil {
		return nil, err
	}
	return &formats.Source{Selection: t.Selection, Text: true, Next: t.next, Decode: t.decode, End: t.checkCount}, nil
}

func open(f *formats.File, req *formats.Request) (*table, error) {
	t := &table{lines: newLineReader(f, f.Chunk)}
	s, err := t.sample(req)
	if err != nil {
		return nil, err
	}
	var expected []string
	if req.Model != nil {
		expected = req.Model.Names
	}
	t.promised = s.takeCountLine()
	top, err := findTop(s, req, expected)
	if err != nil {
		return nil, err
	}
	if len(top.body) == 0 {
		return nil, s.whyEmpty()
	}
	if t.Selection, err = top.columns().Choose(req); err != nil {
		return nil, err
	}
	if err := cmp.Or(t.checkText(top.body), t.Check(req.Model)); err != nil {
		return nil, err
	}
	if t.decimal = req.Decimal; t.decimal == 0 {
		if t.decimal, err = s.findDecimal(top.body, t.Used); err != nil {
			return nil, err
		}
	}
	if top.titles > 0 {
		t.Notes = append(t.Notes, "passed over "+label.Count(top.titles, "line")+" above the table")
	}
	t.labels = ordinaryLabels(top.body)
	t.place()
	t.first = top.body[0].line
	// Lines that are all set apart by empty ones are double-spaced, and have no gaps.
	t.gaps = len(t.Kinds) == 1 && slices.ContainsFunc(top.body[1:], func(r record) bool { return !r.afterGap })
	start := top.body[0].offset
	if above := len(s.records) - len(top.body); above > top.titles {
		start = s.records[above-1].end // a comment under the header may be a row
	}
	start = max(start, t.promised.end)
	t.lines.take(start, nil)
	return t, nil
}

// sample finds the dialect, and splits the top of the table.
func (t *table) sample(req *formats.Request) (*sample, error) {
	if err := cmp.Or(t.lines.skip(req.Skip), t.lines.skipEmpty()); err != nil {
		return nil, err
	}
	var s *sample
	split := func(text []byte) bool {
		t.dialect = findDialect(text, req)
		s = newSample(t.dialect, text, t.lines.line, math.MaxInt)
		sparse := len(s.records) >= 2 && countLines(text) > 1<<16 // more text is unlikely to bring more rows
		return len(s.records) >= 16 || sparse || s.err != nil && !errors.Is(s.err, errOpenQuote)
	}
	text, err := t.lines.peek(split)
	if errors.Is(err, errLong) && s != nil && s.err == nil && len(text) > MaxLine/2 && len(s.records) < 2 && countLines(text) > 16 {
		return nil, formats.AtLine(t.lines.line, "the next %d lines are nearly all empty or comments; if rows follow, pass over them with Options.Skip", countLines(text))
	}
	if err != nil && (s == nil || len(s.records) < 2 || !errors.Is(err, errLong)) {
		return nil, err
	}
	if t.lines.eof {
		split(text)
	}
	switch {
	case bytes.Count(text, []byte{0}) > s.numbers:
		return nil, errors.New("this is neither a known format nor text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark")
	case len(s.records) == 0:
		return nil, s.whyEmpty()
	}
	return s, nil
}

func (s *sample) whyEmpty() error {
	if s.err != nil {
		return s.err
	}
	return formats.ErrNoRows
}

// nearNumber matches what people would call a number, but is not read as one: it
// has a unit, a currency, a bound, a typographer's minus or Fortran's exponent.
var nearNumber = regexp.MustCompile(`^([-+]?\p{Sc} ?\d[\d.,]*|[<>≤≥−] ?\d[\d.,]*|` +
	`[-+]?(\d[\d.,]*(\pZ?[%°\p{Sc}]\pL?|\pZ[\pL/²³]{1,6})|\d+[.,]\d+([\pL/²³]{1,6}|[dD][-+]\d+)))$`)

// checkText refuses to leave out as text a column of such near numbers.
func (t *table) checkText(rows []record) error {
	for _, c := range t.Words {
		var first *record
		lead := 0 // of near numbers over other text
		for i, r := range rows[:min(len(rows), glance)] {
			switch {
			case c >= len(r.cells) || t.kindOf(r.cells[c]) != formats.Text:
			case nearNumber.MatchString(label.Decode(string(r.cells[c]))):
				first, lead = cmp.Or(first, &rows[i]), lead+1
			default:
				lead--
			}
		}
		if lead > 0 {
			return t.cellError(first.line, c, "%.40q is not a plain number; remove the units or signs from this column, or leave it out with Options.Exclude", first.cells[c])
		}
	}
	return nil
}

func (t *table) place() {
	t.slots = slices.Repeat([]int{-1}, len(t.Kinds))
	for slot, c := range t.Used {
		t.slots[c] = slot
	}
	t.careful = t.decimal == t.separator || len(t.absent) > 0
	t.needed = len(t.Kinds)
	for t.needed > 1 && t.Kinds[t.needed-1] == formats.Empty && t.slots[t.needed-1] < 0 {
		t.needed--
	}
}

func (t *table) next(_ context.Context, b *formats.Block) (bool, error) {
	var whole int
	text, err := t.lines.peek(func(lines []byte) bool {
		if whole = t.wholeRows(lines); t.gaps {
			whole = t.endOfRows(lines[:whole]) // the lines after it are gaps only if a row follows
		}
		return whole > 0
	})
	if t.lines.eof && len(text) > 0 {
		if whole, err = len(text), t.checkFooter(text); t.gaps {
			whole = t.endOfRows(text)
		}
	}
	if errors.Is(err, errLong) && len(text) > MaxLine/2 && t.endOfRows(text) == 0 {
		err = formats.AtLine(t.lines.line, "the next %d lines are all empty or comments", countLines(text))
	}
	if err != nil || whole == 0 {
		return false, err
	}
	b.Start = t.lines.line
	b.Raw = t.lines.take(whole, b.Raw)
	b.Count = t.lines.line - b.Start
	return true, nil
}
