package table

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

var (
	// summaryLabel matches the first field of a row that sums up the others.
	summaryLabel = regexp.MustCompile(`^(?i:(grand |overall )?(totals?|mean|average)|sum|avg|median|all|overall|std|stdev|std\.? ?dev\.?|standard deviation):?$`)
	// statisticLabel matches one that is so only beside such a row: by itself it may
	// be a name or a state.
	statisticLabel = regexp.MustCompile(`^(?i:sd|se|sem|cv|var|variance|min|max|minimum|maximum|range|n|count|[257][05]%):?$`)
)

func isFooter(cell []byte) bool {
	return len(cell) <= 20 && (summaryLabel.Match(cell) || statisticLabel.Match(cell))
}

// ordinaryLabels returns the labels like Total that repeat, or stand above an ordinary row.
func ordinaryLabels(rows []record) map[string]bool {
	labels, last := map[string]bool{}, map[string]bool{}
	for ; len(rows) > 0; rows = rows[:len(rows)-1] {
		cell := rows[len(rows)-1].cells[0]
		if !isFooter(cell) || last[string(cell)] {
			break
		}
		last[string(cell)] = true
	}
	for _, r := range rows {
		if isFooter(r.cells[0]) {
			labels[string(r.cells[0])] = true
		}
	}
	return labels
}

// checkFooter refuses a spreadsheet's last rows of sums or means, which would pass for data.
func (t *table) checkFooter(text []byte) (err error) {
	for which := "the last row"; ; which = "this row near the end" {
		text = text[:t.endOfRows(text)]
		if len(text) == 0 {
			return err
		}
		start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
		cells, _, _ := t.split(nil, text[start:])
		if len(cells) == 0 || !isFooter(cells[0]) || t.labels[string(cells[0])] {
			return err
		}
		line := t.lines.line + countLines(text[:start])
		if line <= t.first {
			return nil // there are no others
		}
		if summaryLabel.Match(cells[0]) {
			err = formats.AtLine(line, "%s, %q, sums up the others; remove such rows, or put \"# \" before them", which, cells[0])
		}
		text = text[:start]
	}
}

// endOfRows returns the length of text without the comments and empty lines at its end.
func (d *dialect) endOfRows(text []byte) int {
	for {
		last := len(bytes.TrimRight(text, Separators+"\r\n"))
		if last == 0 {
			return 0
		}
		start := bytes.LastIndexByte(text[:last], '\n') + 1
		if !d.isComment(text[start:]) {
			return last + lineLength(text[last:])
		}
		text = text[:start]
	}
}

// takeCountLine removes and returns a whole number that stands alone right above
// the rows, as programs for point clouds write their count.
func (s *sample) takeCountLine() (count record) {
	first := slices.IndexFunc(s.records, func(r record) bool { return len(r.cells) == s.width && slices.ContainsFunc(r.cells, IsNumber) })
	if first < 1 || s.width < 2 {
		return count
	}
	r := s.records[first-1]
	if _, err := strconv.ParseUint(string(r.cells[0]), 10, 62); err != nil || len(r.cells) > 1 {
		return count
	}
	if below := &s.records[first]; below.comment == nil {
		below.comment = r.comment
	}
	s.records = slices.Delete(s.records, first-1, first)
	return r
}

func (t *table) checkCount(rows int) error {
	if t.promised.line == 0 {
		return nil
	}
	if n, _ := strconv.Atoi(string(t.promised.cells[0])); n != rows {
		return formats.AtLine(t.promised.line, "the number %d stands alone, but %s follow; if it is not their count, pass over it with Options.Skip", n, label.Count(rows, "row"))
	}
	return nil
}
