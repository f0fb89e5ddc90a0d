package vertices

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/table"
)

var ptsStart = regexp.MustCompile(`^(\d+\s*\n\s*)?([-+.\d][-+.\deE]*[ \t]+){2}[-+.\d]`)

// IsPTS reports whether text, from a file that is named like one, starts as a scan.
func IsPTS(text []byte) bool { return ptsStart.Match(text) }

// OpenPTS reads one or more scans. Each is a line with its number of points, and
// then those. Some programs leave the number out.
func OpenPTS(f *formats.File, req *formats.Request) (*formats.Source, error) {
	var scan *table.Count
	end := func() error {
		if scan == nil {
			return nil
		}
		return scan.End()
	}
	isRow := func(line []byte) (bool, error) {
		if line[0] == '#' {
			return false, nil
		}
		if !bytes.ContainsAny(line, " \t") {
			if n, err := strconv.Atoi(string(line)); err == nil && n >= 0 {
				err, scan = end(), &table.Count{Rows: n, What: fmt.Sprint(n, " points")}
				return false, err
			}
		}
		if scan == nil {
			return true, nil
		}
		return scan.IsRow(line)
	}
	r := table.NewReader(f, 0)
	line, err := r.Peek("#")
	if err == nil && line != "" && !strings.ContainsAny(line, " \t") {
		_, _ = isRow([]byte(line)) // the first count
		r.Drop()
		line, err = r.Peek("#")
	}
	if err != nil {
		return nil, err
	}
	columns := columnsFor(len(strings.Fields(line)), "x y z", "x y z intensity", "x y z red green blue", "x y z intensity red green blue")
	return r.Open(table.Layout{Columns: columns, IsRow: isRow, End: end}, req)
}
