package table

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/topomap/topomap/internal/formats"
)

// oddNumber matches numbers that are never read: with grouped digits, or
// infinite. They make a column numeric, so that they are reported.
var oddNumber = regexp.MustCompile(`^[-+]?(\d{1,3}([,.' \x{a0}\x{202f}]\d{3})+([.,]\d+)?|(?i:inf|infinity))$`)

func (d *dialect) kindOf(cell []byte) formats.Kind {
	if d.isMissing(cell) {
		return formats.Empty
	}
	_, point := parseNumber(cell, '.')
	if point {
		return formats.Number
	}
	if _, comma := parseNumber(cell, ','); comma && cell[len(cell)-1] != ',' || oddNumber.Match(cell) {
		return formats.Number
	}
	return formats.Text
}

// glance is the number of rows in which the separator and the header are sought.
const glance = 500

// A record is one row of a sample.
type record struct {
	cells    [][]byte
	line     int    // its number
	offset   int    // where it starts in the sample
	end      int    // where it ends
	quoted   bool   // it starts with a quote
	afterGap bool   // an empty line stands right above it
	comment  []byte // the comment line above it, if any
}

// A sample is the top of a table, split in one dialect.
type sample struct {
	*dialect
	records []record
	err     error // why the records end before the text does

	width          int // of the rows that hold the most numbers
	numbers, words int // in those rows
}

// newSample splits up to limit rows of text, whose first line has the given number.
func newSample(d *dialect, text []byte, line, limit int) *sample {
	s := &sample{dialect: d}
	var next record
	for at, n := 0, 0; at < len(text) && len(s.records) < limit; at += n {
		line += countLines(text[at-n : at])
		if n = emptyLines(text[at:]); n > 0 {
			next.afterGap = true
			continue
		}
		if d.isComment(text[at:]) {
			n = lineLength(text[at:])
			next.comment = text[at : at+n]
			continue
		}
		var err error
		if next.cells, n, err = d.split(nil, text[at:]); err != nil {
			s.err = formats.AtLine(line, "%w", err)
			break
		}
		if isEmptyLine(text[at:at+n], next.cells) {
			next.afterGap = true
			continue
		}
		next.line, next.offset, next.end, next.quoted = line, at, at+n, text[at] == '"'
		s.records = append(s.records, next)
		next = record{}
	}
	s.measure()
	return s
}

// measure finds the table's width. Without any number, it is the commonest.
func (s *sample) measure() {
	type tally struct{ numbers, words, rows int }
	byWidth := map[int]tally{}
	var best tally
	for _, r := range s.records {
		t := byWidth[len(r.cells)]
		t.rows++
		for _, cell := range r.cells {
			switch s.kindOf(cell) {
			case formats.Number:
				t.numbers++
			case formats.Text:
				t.words++
			}
		}
		byWidth[len(r.cells)] = t
		if t.numbers > best.numbers || t.numbers == best.numbers && t.rows > best.rows {
			best, s.width = t, len(r.cells)
		}
	}
	s.numbers, s.words = best.numbers, best.words
}

// findDialect picks the separator that brings out the most numbers.
func findDialect(text []byte, req *formats.Request) *dialect {
	hashRows, escapes := hasHashRows(text), hasEscapes(text)
	try := func(separator byte) *sample {
		d := newDialect(separator, req)
		d.hashRows, d.escapes = hashRows, escapes
		return newSample(d, text, 1, glance)
	}
	if req.Separator != 0 {
		return try(req.Separator).dialect
	}
	var best *sample
	for _, separator := range []byte(Separators) {
		s := try(separator)
		if best == nil || s.beats(best) {
			best = s
		}
	}
	return best.dialect
}

// beats reports whether s is a better reading than rival, which has a less
// ambiguous separator.
func (s *sample) beats(rival *sample) bool {
	switch {
	case s.width <= 1:
		return false
	case rival.width <= 1:
		return s.numbers > 0 || rival.numbers == 0
	case s.separator != ' ':
		return s.numbers > rival.numbers
	case rival.separator == '\t': // tabs and spaces mixed, or tabs between text with spaces
		return s.numbers > rival.numbers && s.hasNoTextColumn() && s.words <= s.width
	}
	// Spaces win over commas only where all of those are decimal commas.
	return s.numbers*2 > rival.numbers && !s.hasWordWith(rival.separator) && !rival.startsWithNames()
}

// startsWithNames reports whether the first full row has no number.
func (s *sample) startsWithNames() bool {
	first := slices.IndexFunc(s.records, func(r record) bool { return len(r.cells) == s.width })
	return s.numbers > 0 && !slices.ContainsFunc(s.records[first].cells, func(cell []byte) bool { return s.kindOf(cell) == formats.Number })
}

func (s *sample) hasNoTextColumn() bool {
	return !slices.Contains(s.columnKinds(s.records), formats.Text)
}

// hasWordWith reports whether c occurs in the text cells of the last full row.
func (s *sample) hasWordWith(c byte) bool {
	for _, r := range slices.Backward(s.records) {
		if len(r.cells) == s.width {
			return slices.ContainsFunc(r.cells, func(cell []byte) bool {
				return bytes.IndexByte(cell, c) >= 0 && s.kindOf(cell) == formats.Text
			})
		}
	}
	return false
}

// hasHashRows reports whether nearly every line starts with a word such as
// #ff8800, the last one too. Such lines are data.
func hasHashRows(text []byte) bool {
	hashed, others, last := 0, 0, false
	for line := range bytes.Lines(bytes.TrimSpace(text)) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if last = len(line) > 1 && line[0] == '#' && !isSpace(line[1]); last {
				hashed++
			} else {
				others++
			}
		}
	}
	return last && hashed > others && others <= 3
}

// escapedLine matches a line whose quoted fields all end at a separator, if a quote
// after a backslash ends none.
var escapedLine = regexp.MustCompile(`^([^"]*"(\\+[^\\]|[^"\\])*"([\s,;|]|$))*[^"]*$`)

// hasEscapes reports whether text has quotes after backslashes, and they are all
// escaped ones. By RFC 4180, "C:\" is a whole field.
func hasEscapes(text []byte) bool {
	found := 0
	for line := range bytes.Lines(text) {
		if found < glance && bytes.Contains(line, []byte(`\"`)) {
			if found++; !escapedLine.Match(line) {
				return false
			}
		}
	}
	return found > 0
}

// columnKinds returns what each column of the records holds. A column is
// numeric if more than a fifth of its values are numbers, so that no typo can
// turn it into text, or if they are more varied than its words, as where most
// values are "n.d.".
func (s *sample) columnKinds(records []record) []formats.Kind {
	tally := make([][formats.Text + 1]int, s.width)
	for _, r := range records {
		if len(r.cells) == s.width {
			for c, cell := range r.cells {
				tally[c][s.kindOf(cell)]++
			}
		}
	}
	kinds := make([]formats.Kind, s.width)
	for c, t := range tally {
		if 4*t[formats.Number] > t[formats.Text] || t[formats.Number] > 1 && s.numbersVaryMore(records, c) {
			kinds[c] = formats.Number
		} else if t[formats.Text] > 0 {
			kinds[c] = formats.Text
		}
	}
	return kinds
}

func (s *sample) numbersVaryMore(records []record, c int) bool {
	var cells [formats.Text + 1][][]byte
	for _, r := range records {
		if len(r.cells) == s.width {
			k := s.kindOf(r.cells[c])
			cells[k] = append(cells[k], r.cells[c])
		}
	}
	return countDistinct(cells[formats.Number]) > countDistinct(cells[formats.Text])
}

// thousands matches a number whose comma may as well group its digits.
var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

// findDecimal returns the decimal mark of the given columns.
func (s *sample) findDecimal(records []record, columns []int) (byte, error) {
	var points, commas, sure int
	var doubt error
	for _, r := range records {
		for _, c := range columns {
			if len(r.cells) != s.width {
				break
			}
			cell := r.cells[c]
			if _, ok := parseNumber(cell, ','); !ok || bytes.IndexByte(cell, ',') < 0 {
				points += bytes.Count(cell, []byte{'.'})
				continue
			}
			commas++
			if sure > 0 || s.separator == ';' || !thousands.Match(cell) {
				sure++
			} else if doubt == nil {
				doubt = formats.AtLine(r.line, "the comma in %q may mark decimals or thousands; set Options.Decimal, or save the numbers without grouping", cell)
			}
		}
	}
	switch {
	case commas <= points:
		return '.', nil
	case sure == 0:
		return 0, doubt
	}
	return ',', nil
}
