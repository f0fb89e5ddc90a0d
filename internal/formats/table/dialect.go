package table

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/topomap/topomap/internal/formats"
)

// Separators are those that a table may have, the least ambiguous first.
const Separators = "\t;,| "

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errStrayQuote = errors.New("a quote is not closed where its field ends")
)

// A dialect is the way in which one table spells its rows. Its methods take
// text that ends in a line feed.
//
// Quotes follow RFC 4180. encoding/csv cannot serve, because it knows no runs
// of spaces and tabs, and copies every row.
type dialect struct {
	separator byte
	decimal   byte
	missing   []string  // beyond the usual spellings
	absent    []float64 // those of them that are numbers
	hashRows  bool      // data rows begin with #, so only "# " begins a comment
	escapes   bool      // a quote inside quotes follows a backslash, as R writes it
	blank     [256]bool // the bytes that pad a field
	ends      [256]bool // the bytes that end one
}

func newDialect(separator byte, req *formats.Request) *dialect {
	d := &dialect{separator: separator, decimal: '.', missing: req.Missing, absent: req.Absent()}
	d.blank[' '], d.blank['\r'], d.blank['\t'] = true, true, separator != '\t'
	if separator == ' ' {
		d.ends = d.blank
	}
	d.ends[separator], d.ends['\n'] = true, true
	return d
}

func (d *dialect) skipBlanks(text []byte, at int) int {
	for d.blank[text[at]] {
		at++
	}
	return at
}

// fieldEnd returns the end of the field that starts at text[at].
func (d *dialect) fieldEnd(text []byte, at int) (int, error) {
	if text[at] == '"' {
		start := at
		for text[at] == '"' { // a doubled quote closes and opens again
			n := bytes.IndexByte(text[at+1:], '"')
			if n < 0 {
				return 0, errOpenQuote
			}
			if at += n + 2; d.escapes && text[at-2] == '\\' {
				at-- // it goes on as if this quote opened it
			}
		}
		closed := d.ends[text[at]] || d.separator != ' ' && d.ends[text[d.skipBlanks(text, at)]]
		if !closed && bytes.IndexByte(text[start:at], '\n') >= 0 {
			return 0, errStrayQuote
		}
	}
	for !d.ends[text[at]] {
		at++
	}
	return at, nil
}

// split appends the cells of the first row of text, without their padding and
// outer quotes, and returns the row's length.
func (d *dialect) split(cells [][]byte, text []byte) ([][]byte, int, error) {
	for at := 0; len(cells) <= formats.MaxColumns; at++ {
		at = d.skipBlanks(text, at)
		if d.separator == ' ' && (text[at] == '\n' || len(cells) > 0 && text[at] == '#' && d.ends[text[at+1]]) {
			return cells, at + lineLength(text[at:]), nil
		}
		end, err := d.fieldEnd(text, at)
		if err != nil {
			return nil, 0, err
		}
		cell := bytes.TrimSpace(text[at:end])
		if n := len(cell); n >= 2 && cell[0] == '"' && cell[n-1] == '"' {
			cell = bytes.TrimSpace(cell[1 : n-1])
		}
		cells = append(cells, cell)
		if at = end; text[at] == '\n' && len(cells) <= formats.MaxColumns {
			return cells, at + 1, nil
		}
	}
	return nil, 0, formats.ErrWide
}

// wholeRows returns the length of the rows of text that do not end inside
// quotes. A malformed row counts as whole: the parser reports it.
func (d *dialect) wholeRows(text []byte) int {
	if bytes.IndexByte(text, '"') < 0 {
		return len(text)
	}
	var cells [][]byte
	for at := 0; at < len(text); {
		n := lineLength(text[at:])
		if line := text[at : at+n]; (d.escapes || bytes.Count(line, []byte{'"'})%2 == 1) && !d.isComment(line) {
			var err error
			if cells, n, err = d.split(cells[:0], text[at:]); errors.Is(err, errOpenQuote) {
				return at
			} else if err != nil {
				break
			}
		}
		at += n
	}
	return len(text)
}

// spreadsheetError matches what a spreadsheet writes for a failed formula.
var spreadsheetError = regexp.MustCompile(`^#(N/A\b|[A-Z/0]{3,8}[!?])`)

// isComment reports whether text begins with a comment line.
func (d *dialect) isComment(text []byte) bool {
	text = text[d.skipBlanks(text, 0):]
	return text[0] == '#' && (isSpace(text[1]) || !d.hashRows && !spreadsheetError.Match(text[:min(len(text), 12)]))
}

var missingWords = []string{"", "NA", "NaN", "-NaN", "N/A", "#N/A", "<NA>", "None", "null"}

func (d *dialect) isMissing(cell []byte) bool {
	if len(d.absent) > 0 {
		if value, ok := anyNumber(cell); ok {
			return slices.Contains(d.absent, value)
		}
	}
	spells := func(word string) bool { return len(word) == len(cell) && strings.EqualFold(word, string(cell)) }
	return slices.ContainsFunc(missingWords, spells) || slices.ContainsFunc(d.missing, spells)
}

// lineLength returns the length of the first line, with its line feed.
func lineLength(text []byte) int { return bytes.IndexByte(text, '\n') + 1 }

// emptyLines returns the length of the lines of nothing but spaces that text begins with.
func emptyLines(text []byte) (n int) {
	for at, c := range text {
		if c == '\n' {
			n = at + 1
		} else if c != ' ' && c != '\r' {
			break
		}
	}
	return n
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func allEmpty(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
}

// isEmptyLine reports whether a line holds nothing but separators. The line ""
// is not empty: pandas writes it for a missing value in a single column.
func isEmptyLine(line []byte, cells [][]byte) bool {
	return allEmpty(cells) && (len(cells) != 1 || bytes.IndexByte(line, '"') < 0)
}
