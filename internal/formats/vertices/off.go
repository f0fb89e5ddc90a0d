package vertices

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/table"
)

// offKeyword matches the first word of an OFF file. Its prefixes say that a vertex
// has texture coordinates, a colour, a normal, a fourth coordinate, or as many
// coordinates as the next number says.
var offKeyword = regexp.MustCompile(`^(ST)?(C?)(N?)C?(4?)(n?)OFF`)

var offStart = regexp.MustCompile(offKeyword.String() + `\s*(#.*\s*)*(BINARY|\d+\s+\d+[ \t]+\d|\d+[ \t]+\d)`)

// IsOFF reports whether text starts with the keyword and the counts.
func IsOFF(text []byte) bool { return offStart.Match(text) }

// OpenOFF reads the vertices, which follow their number and that of the faces.
func OpenOFF(f *formats.File, req *formats.Request) (*formats.Source, error) {
	r := table.NewReader(f, 0)
	var prefixes []string
	var counts []int
	for dimensions := 0; len(counts) < 2+dimensions; r.Drop() {
		line, err := r.Peek("#")
		if err != nil || line == "" {
			return nil, cmp.Or(err, formats.ErrCutHeader)
		}
		if prefixes == nil {
			if prefixes = offKeyword.FindStringSubmatch(line); prefixes == nil {
				prefixes = make([]string, 6) // the keyword may be left out
			}
			line, dimensions = line[len(prefixes[0]):], len(prefixes[5])
		}
		cells, _ := withoutComment(nil, []byte(line))
		for _, cell := range cells {
			n, err := strconv.Atoi(string(cell))
			if string(cell) == "BINARY" {
				return nil, errors.New("this is a binary OFF file; save it as PLY with MeshLab")
			} else if err != nil || n < 0 {
				return nil, r.Errorf("%.20q is not a number of vertices or faces", cell)
			}
			counts = append(counts, n)
		}
	}
	dim := 3
	if prefixes[5] != "" {
		dim, counts = counts[0], counts[1:]
	}
	first, err := r.Peek("#")
	if err != nil {
		return nil, err
	}
	cells, _ := withoutComment(nil, []byte(first))
	if dim < 1 || dim > formats.MaxColumns {
		return nil, fmt.Errorf("the header gives a vertex %d coordinates", dim)
	}
	count := &table.Count{Rows: counts[0], After: counts[1], What: fmt.Sprint(counts[0], " vertices")}
	count.Open = counts[1] > 0 || len(counts) > 2 && counts[2] > 0 // edges may be listed
	isRow := func(line []byte) (bool, error) {
		if line[0] == '#' {
			return false, nil
		}
		return count.IsRow(line)
	}
	return r.Open(table.Layout{Columns: offColumns(prefixes, dim, len(cells)), IsRow: isRow, End: count.End, Split: withoutComment}, req)
}

// offColumns names the n values of a vertex, of which dim are coordinates.
func offColumns(prefixes []string, dim, n int) *formats.Columns {
	names := []string{"x", "y", "z"}[:min(dim, 3)]
	for c := 3; c < dim; c++ {
		names = append(names, "x"+strconv.Itoa(c))
	}
	if prefixes[4] != "" {
		names = append(names, "w")
	}
	coordinates := len(names)
	if prefixes[3] != "" {
		names = append(names, "nx", "ny", "nz")
	}
	lead, texture := strings.Join(names, " "), ""
	if prefixes[1] != "" {
		texture = " s t"
	}
	columns := columnsFor(n, lead, lead+texture, lead+" red green blue"+texture, lead+" red green blue alpha"+texture)
	for c := range coordinates {
		columns.Kinds[c] = formats.Number
	}
	return columns
}
