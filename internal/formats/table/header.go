package table

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// A top tells apart the titles, the header and the first data row of a sample.
type top struct {
	*sample
	kinds   []formats.Kind // a first guess, made with the titles and the header
	numeric int            // how many of kinds are formats.Number
	setOff  bool           // an empty line stands above the first row with two or more cells

	titles int      // the records above the table
	header [][]byte // nil, or a cell for each column
	body   []record
}

// findTop takes the names that the table is expected to have, or nil.
func findTop(s *sample, req *formats.Request, expected []string) (*top, error) {
	t := &top{sample: s, kinds: s.columnKinds(s.records)}
	for _, k := range t.kinds {
		if k == formats.Number {
			t.numeric++
		}
	}
	if !req.NoHeader && t.findWordHeader() {
		if req.HasHeader || hasNames(t.header, expected) {
			return t, nil
		}
		return t, t.checkSizes()
	}
	if i := slices.IndexFunc(s.records, func(r record) bool { return !allEmpty(r.cells[1:]) }); i >= 0 {
		t.setOff = s.records[i].afterGap
	}
	for t.titles < len(s.records)-1 && t.isTitle(s.records[t.titles]) {
		t.titles++
	}
	t.body = s.records[t.titles:]
	if req.NoHeader {
		return t, nil
	}
	first := t.body[0]
	if cells := t.align(first, t.body[1:]); cells != nil {
		is, doubt := t.isNumberHeader(cells, t.body[1:])
		if is || req.HasHeader || hasNames(cells, expected) {
			t.header, t.body = cells, t.body[1:]
			return t, nil
		} else if doubt {
			return nil, formats.AtLine(first.line, "these numbers may be column names or data; say which with Options.Header")
		}
	}
	t.header = t.commentHeader(first)
	return t, t.checkLastTitle()
}

// tally counts the numbers and the words that cells have in numeric columns.
func (t *top) tally(cells [][]byte) (numbers, words int) {
	for c, cell := range cells[:min(len(cells), t.width)] {
		if t.kinds[c] != formats.Number {
			continue
		}
		switch t.kindOf(cell) {
		case formats.Number:
			numbers++
		case formats.Text:
			words++
		}
	}
	return numbers, words
}

// findWordHeader looks above the first plain data row for the line with the
// most distinct names. Of equals, it takes the first that follows the last gap.
func (t *top) findWordHeader() bool {
	data := slices.IndexFunc(t.records, func(r record) bool {
		numbers, words := t.tally(r.cells)
		return len(r.cells) == t.width && words == 0 && 2*numbers > t.numeric
	})
	if data < 0 {
		data = len(t.records)
	}
	most, gap := 0, false
	for i, r := range t.records[:min(data, glance)] {
		gap = gap || r.afterGap && t.numeric > 0
		cells := t.align(r, t.records[data:])
		if cells == nil || !t.isWordHeader(cells) {
			continue
		}
		if n := t.countNames(cells); n > most || n == most && gap {
			most, gap = n, false
			t.titles, t.header, t.body = i, cells, t.records[i+1:]
		}
		if t.numeric == 0 && t.header != nil {
			break
		}
	}
	return t.header != nil
}

// countNames counts the distinct cells that are not numbers. An empty first
// cell counts, as the name of a column of row labels.
func (t *top) countNames(cells [][]byte) int {
	names := slices.DeleteFunc(slices.Clone(cells), func(cell []byte) bool { return t.kindOf(cell) == formats.Number })
	if len(cells[0]) == 0 {
		return countDistinct(names) + 1
	}
	return countDistinct(names)
}

// isWordHeader reports whether cells name the numeric columns. One word among
// numbers is rather a typo, unless the numbers run like years or wavelengths.
func (t *top) isWordHeader(cells [][]byte) bool {
	if t.numeric == 0 {
		return true
	}
	numbers, words := t.tally(cells)
	named := 0
	for c, cell := range cells {
		if t.kinds[c] == formats.Number && (len(cell) > 0 || c == 0) {
			named++
		}
	}
	if words == 0 || 2*named <= t.numeric {
		return false
	}
	run := steadyNumbers(cells)
	return numbers == 0 || words > 1 || len(run) >= 5 || len(run) >= 2 && countsFrom(run, run[0])
}

// align returns a cell of r for each column, or nil if r cannot head the rows below.
func (t *top) align(r record, below []record) [][]byte {
	n := len(r.cells)
	switch {
	case n >= t.width && allEmpty(r.cells[t.width:]):
		return r.cells[:t.width]
	case n < t.width && slices.Max(t.kinds[n:]) == formats.Empty:
		return append(r.cells[:n:n], make([][]byte, t.width-n)...)
	case n == t.width-1 && t.haveRowNames(below):
		return append([][]byte{nil}, r.cells...)
	}
	return nil
}

// haveRowNames reports whether the rows start as R's write.table starts them,
// with a name that has no place in the header.
func (t *top) haveRowNames(rows []record) bool {
	rows = rows[:min(len(rows), glance)]
	firsts := make([][]byte, len(rows))
	for i, r := range rows {
		firsts[i] = r.cells[0]
	}
	if len(rows) == 0 || countDistinct(firsts) < len(rows) {
		return false
	}
	if t.kinds[0] == formats.Text || rows[0].quoted {
		return true
	}
	run := steadyNumbers(firsts)
	if len(run) < len(rows) || slices.ContainsFunc(firsts, hasDecimals) {
		return false
	}
	return countsFrom(run, 0) || countsFrom(run, 1) || len(run) >= enoughRows // some were filtered out
}

// isTitle reports whether r, which is above a table without a header, is prose.
func (t *top) isTitle(r record) bool {
	if len(r.cells) == t.width {
		// A spreadsheet pads a title with separators. Under a column of text,
		// only an empty line tells it from a row whose values are missing.
		return t.width > 1 && allEmpty(r.cells[1:]) && t.kindOf(r.cells[0]) == formats.Text && (t.kinds[0] == formats.Number || t.setOff)
	}
	var tally [formats.Text + 1]int
	for _, cell := range r.cells {
		tally[t.kindOf(cell)]++
	}
	return tally[formats.Text] > 0 && tally[formats.Text] >= tally[formats.Number]
}

// checkLastTitle refuses a title that may rather be a header which does not fit.
func (t *top) checkLastTitle() error {
	if t.titles == 0 || t.header != nil || t.body[0].afterGap || t.separator == ' ' {
		return nil
	}
	title, first := t.records[t.titles-1], t.body[0]
	if !allEmpty(title.cells[1:]) {
		return formats.AtLine(title.line, "%s, but the rows below have %d; if this is a title, pass over it with Options.Skip",
			label.Count(len(title.cells), "column name"), t.width)
	}
	if t.separator == ',' && t.width == 2 && t.numeric == 2 && !slices.ContainsFunc(first.cells, hasDecimals) {
		return formats.AtLine(title.line, "one name above rows with a comma; for decimal commas set Options.Separator to ';', or pass over a title with Options.Skip")
	}
	return nil
}

// commentHeader returns the names in the comment above the first data row,
// where numpy.savetxt puts its header.
func (t *top) commentHeader(first record) [][]byte {
	if first.comment == nil {
		return nil
	}
	comment := bytes.TrimLeft(first.comment, "# \t")
	for _, d := range []*dialect{t.dialect, newDialect(',', new(formats.Request)), newDialect(' ', new(formats.Request))} {
		cells, _, err := d.split(nil, comment)
		if numbers, _ := t.tally(cells); err == nil && len(cells) == t.width && numbers == 0 && t.isWordHeader(cells) {
			for c, cell := range cells {
				cells[c] = bytes.TrimSuffix(cell, []byte{','})
			}
			return cells
		}
	}
	return nil
}

// columns returns the table's names and kinds.
func (t *top) columns() *formats.Columns {
	c := formats.NewColumns(t.names(), t.columnKinds(t.body))
	var values []float64
	for i, kind := range c.Kinds {
		if kind != formats.Number {
			continue
		}
		values = values[:0]
		for _, r := range t.body {
			v, ok := anyNumber(r.cells[min(i, len(r.cells)-1)])
			if n := len(values); !ok || n > 0 && v <= values[n-1] {
				break
			}
			values = append(values, v)
		}
		if len(values) == len(t.body) && formats.NumbersRows(c.Names[i], values) {
			c.Kinds[i] = formats.Counter
		}
	}
	c.EnsureNumbers()
	return c
}

// checkSizes refuses a header that starts with the numbers of rows and columns, as
// the data sets of scikit-learn do.
func (t *top) checkSizes() error {
	rows, _ := strconv.Atoi(string(t.header[0]))
	cols, _ := strconv.Atoi(string(t.header[min(1, t.width-1)]))
	if t.width > 2 && 0 < cols && cols <= t.width && rows >= max(len(t.body), t.width) {
		return formats.AtLine(t.records[t.titles].line, "this line seems to give the numbers of rows and columns, not names; pass over it with Options.Skip, or take it with Options.Header")
	}
	return nil
}

// names returns the header as text, or nil if there is none.
func (t *top) names() []string {
	var names []string
	for c, cell := range t.header {
		name := strings.ReplaceAll(string(cell), `""`, `"`)
		if c == 0 {
			name = strings.TrimPrefix(name, "//") // as CloudCompare marks its header
		}
		names = append(names, name)
	}
	return names
}

func countDistinct(cells [][]byte) int {
	seen := map[string]bool{"": true}
	for _, cell := range cells {
		seen[string(cell)] = true
	}
	return len(seen) - 1
}
