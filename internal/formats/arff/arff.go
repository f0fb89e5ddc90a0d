// Package arff reads the dense form of Weka's attribute-relation file format.
package arff

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/table"
)

// attribute matches a declaration, with its name, quoted or not, and its type.
var attribute = regexp.MustCompile(`(?i)^@attribute\s*(?:'((?:\\.|[^'])*)'|"((?:\\.|[^"])*)"|([^\s{]+))\s*(\{|[a-z]+)`)

// Open gives a column for each attribute, and reads the numeric ones by default.
func Open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	r := table.NewReader(f, 0)
	var names []string
	var kinds []formats.Kind
	for done := false; !done; r.Drop() {
		line, err := r.Peek("%")
		if err != nil || line == "" {
			return nil, cmp.Or(err, formats.ErrCutHeader)
		}
		lower := strings.ToLower(line)
		if done = strings.HasPrefix(lower, "@data"); done || strings.HasPrefix(lower, "@relation") {
			continue
		}
		parts := attribute.FindStringSubmatch(line)
		switch {
		case parts == nil && names != nil && line[0] != '@' && kinds[len(kinds)-1] == formats.Text:
			continue // the values of a nominal attribute go on
		case parts == nil:
			return nil, r.Errorf("%.40q is not an attribute with a name and a type", line)
		case len(names) == formats.MaxColumns:
			return nil, formats.ErrWide
		}
		names = append(names, strings.NewReplacer(`\'`, `'`, `\"`, `"`, `\\`, `\`, `\%`, `%`).Replace(parts[1]+parts[2]+parts[3]))
		switch strings.ToLower(parts[4]) {
		case "numeric", "real", "integer":
			kinds = append(kinds, formats.Number)
		case "{", "string", "date":
			kinds = append(kinds, formats.Text)
		default:
			return nil, r.Errorf("the type %.20q is not read; numeric, nominal, string and date attributes are", parts[4])
		}
	}
	withMark := *req
	withMark.Missing = append([]string{"?"}, req.Missing...)
	isRow := func(line []byte) (bool, error) { return line[0] != '%', nil }
	either := func(cells [][]byte, line []byte) ([][]byte, error) {
		cells, err := split(cells, line, true)
		if len(cells) > len(names) && bytes.IndexByte(line, ',') >= 0 { // some files do not quote values with spaces
			return split(cells[:0], line, false)
		}
		return cells, err
	}
	return r.Open(table.Layout{Columns: formats.NewColumns(names, kinds), IsRow: isRow, Split: either}, &withMark)
}

// split reads values as Weka does: commas part them, as does white space if atSpaces
// is set. Quotes of either kind may hold those, and % starts a comment.
func split(cells [][]byte, line []byte, atSpaces bool) ([][]byte, error) {
	if line[0] == '{' {
		return nil, errors.New("this is a sparse ARFF file; convert it with: java weka.filters.unsupervised.instance.SparseToNonSparse -i FILE -o OUT.arff")
	}
	parts := func(c byte) bool { return c == ',' || atSpaces && c <= ' ' }
	for at := 0; at < len(line) && line[at] != '%'; {
		start, first := at, line[at]
		switch at++; {
		case parts(first) || first <= ' ':
		case first == '\'' || first == '"':
			for ; at < len(line) && line[at] != first; at++ {
				if line[at] == '\\' {
					at++
				}
			}
			if at >= len(line) {
				return nil, errors.New("a quote is never closed")
			}
			cells, at = append(cells, line[start+1:at]), at+1
		default:
			for at < len(line) && !parts(line[at]) && line[at] != '%' {
				at++
			}
			cells = append(cells, bytes.TrimSpace(line[start:at]))
		}
	}
	return cells, nil
}
