// Package vertices reads the points of the simple text formats for meshes and
// scans: Wavefront's OBJ, Geomview's OFF and Leica's PTS.
package vertices

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/table"
)

// objStatement matches the start of a line of an OBJ file.
var objStatement = regexp.MustCompile(`^(v[tnp]?|[fplogs]|mtllib|usemtl)(\s|$)`)

// IsOBJ reports whether text has nothing but the statements of an OBJ file, with a
// vertex among them. If the file is named like one, any statement is enough.
func IsOBJ(text []byte, named bool) bool {
	vertex := false
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
			continue
		}
		if is := objStatement.Match(line); is == named {
			return is
		}
		if !vertex && isVertex(line) {
			cells := table.Fields(nil, line)
			vertex = len(cells) >= 4 && table.IsNumber(cells[1])
		}
	}
	return vertex
}

func isVertex(line []byte) bool {
	return line[0] == 'v' && (len(line) == 1 || line[1] == ' ' || line[1] == '\t')
}

// OpenOBJ reads the lines that start with v. They may have a weight or a colour.
func OpenOBJ(f *formats.File, req *formats.Request) (*formats.Source, error) {
	continued := false
	isRow := func(line []byte) (bool, error) {
		goesOn := continued
		continued = line[0] != '#' && line[len(line)-1] == '\\'
		if first := line[0] | 0x20; !goesOn && line[0] != '#' && (first < 'a' || first > 'z') {
			return false, fmt.Errorf("%.20q is not a statement of an OBJ file", line)
		}
		return !goesOn && isVertex(line), nil
	}
	split := func(cells [][]byte, line []byte) ([][]byte, error) { return withoutComment(cells, line[1:]) }
	r := table.NewReader(f, 0)
	for ; ; r.Drop() {
		line, err := r.Peek("#")
		if err != nil || line == "" {
			return nil, cmp.Or(err, error(formats.NoRows("the OBJ file has no vertices")))
		}
		if is, err := isRow([]byte(line)); err != nil {
			return nil, r.Errorf("%w", err)
		} else if is {
			cells, _ := split(nil, []byte(line))
			columns := columnsFor(len(cells), "x y z", "x y z w", "x y z red green blue", "x y z red green blue alpha")
			return r.Open(table.Layout{Columns: columns, IsRow: isRow, Split: split, Ragged: true}, req)
		}
	}
}

func withoutComment(cells [][]byte, line []byte) ([][]byte, error) {
	line, _, _ = bytes.Cut(line, []byte{'#'})
	return table.Fields(cells, line), nil
}

// columnsFor names n columns by the list that has as many. Failing that, the first
// list names the first of them.
func columnsFor(n int, lists ...string) *formats.Columns {
	names := strings.Fields(lists[0])
	for _, list := range lists {
		if len(strings.Fields(list)) == n {
			names = strings.Fields(list)
		}
	}
	return formats.PointColumns(append(names, make([]string, min(max(n-len(names), 0), formats.MaxColumns))...))
}
