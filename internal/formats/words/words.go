// Package words reads the text form of word2vec, fastText and GloVe. Each line is a
// word, which may be any bytes, and its vector. The first two start with a line
// that gives the numbers of words and of dimensions.
package words

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/table"
)

var countLine = regexp.MustCompile(`^(\d{1,18})[ \t]+(\d{1,7})\s*$`)

// parseCounts returns zeros if the line has none.
func parseCounts(line []byte) (words, dim int) {
	if parts := countLine.FindSubmatch(line); parts != nil {
		words, _ = strconv.Atoi(string(parts[1]))
		dim, _ = strconv.Atoi(string(parts[2]))
	}
	return words, dim
}

// Is reports whether text starts with distinct words, each before as many numbers.
// Any other table with a column of labels has a header, tabs or whole numbers, or
// repeats a label. If the file is named like word vectors, the count line is enough.
func Is(text []byte, named bool) bool {
	first, rest, _ := bytes.Cut(text, []byte{'\n'})
	_, dim := parseCounts(first)
	counted := dim > 0
	if counted && named {
		return true
	} else if counted {
		text = rest
	} else if dim = len(table.Fields(nil, first)) - 1; dim < 2 || !bytes.Contains(text, []byte{'.'}) || bytes.Contains(text, []byte{'\t'}) {
		return false
	}
	seen, numeric := map[string]bool{}, 0
	for line := range bytes.Lines(text) {
		if line = bytes.Trim(line, " \r\n"); len(line) == 0 {
			continue
		}
		cells := split(nil, line, dim)
		if len(cells) != dim+1 || seen[string(cells[0])] || slices.ContainsFunc(cells[1:], isWord) {
			return counted && len(seen) > 2*numeric // then the reader names the fault
		}
		if seen[string(cells[0])] = true; table.IsNumber(bytes.Trim(cells[0], `",;|`)) || strings.EqualFold(string(cells[0]), "nan") {
			numeric++
		}
		if len(seen) == 100 {
			break
		}
	}
	return counted && len(seen) > 0 && (dim > 2 || numeric < len(seen)) || len(seen) > max(2*numeric, 7)
}

func isWord(cell []byte) bool { return !table.IsNumber(cell) }

// split gives the word and the vector. A few of GloVe's words hold spaces.
func split(cells [][]byte, line []byte, dim int) [][]byte {
	cells = table.Fields(cells, line)
	extra := len(cells) - dim - 1
	if extra > 0 && isWord(cells[extra]) {
		return slices.Delete(cells, 1, 1+extra)
	}
	return cells
}

// Open gives the word as column 1, which is left out, and the vector as the others.
func Open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	r := table.NewReader(f, 0)
	first, err := r.Peek("")
	if err != nil {
		return nil, err
	}
	var layout table.Layout
	words, dim := parseCounts([]byte(first))
	if dim > 0 {
		r.Drop()
		count := &table.Count{Rows: words, What: fmt.Sprint(words, " words")}
		layout.IsRow, layout.End = count.IsRow, count.End
	} else {
		dim = len(table.Fields(nil, []byte(first))) - 1
		var last []byte
		layout.IsRow = func(line []byte) (bool, error) {
			word, _, _ := bytes.Cut(line, []byte{' '})
			if line[0] == '#' && len(table.Fields(nil, line)) != dim+1 {
				return false, nil // a comment, in what is rather a table
			}
			last = append(last[:0], word...)
			return true, nil
		}
		layout.End = func() error {
			if string(last) == "Total" {
				return errors.New(`the last row, "Total", sums up the others; remove it`)
			}
			return nil
		}
	}
	if dim < 1 || dim >= formats.MaxColumns {
		return nil, r.Errorf("a word cannot have %d dimensions", dim)
	}
	kinds := slices.Repeat([]formats.Kind{formats.Number}, 1+dim)
	kinds[0] = formats.Text
	layout.Columns = formats.NewColumns(nil, kinds)
	layout.Split = func(cells [][]byte, line []byte) ([][]byte, error) { return split(cells, line, dim), nil }
	return r.Open(layout, req)
}
