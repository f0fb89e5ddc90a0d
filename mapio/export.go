package mapio

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/atomicfile"
)

// A Format is a kind of export. Its value is the extension of its files.
type Format string

// The formats. In each, units are numbered from 0 and lie in the rows' own
// coordinates, while the lengths of edges are measured in the map's Space.
const (
	JSON     Format = "json"      // node-link data, as NetworkX reads it
	DOT      Format = "dot"       // for Graphviz
	GraphML  Format = "graphml"   // for NetworkX, igraph, Gephi and Cytoscape
	PLY      Format = "ply"       // vertices and edges, for mesh viewers
	NPY      Format = "npy"       // the units × columns array alone
	CSV      Format = "csv"       // a row for each unit
	EdgesCSV Format = "edges.csv" // a row for each edge
)

var writers = map[Format]func(*export) error{
	JSON: (*export).json, DOT: (*export).dot, GraphML: (*export).graphML, PLY: (*export).ply,
	NPY: (*export).npy, CSV: (*export).unitsCSV, EdgesCSV: (*export).edgesCSV,
}

// Formats returns all the formats.
func Formats() []Format { return []Format{JSON, DOT, GraphML, PLY, NPY, CSV, EdgesCSV} }

// FormatOf returns the format that a file's name ends in, in any letter case.
func FormatOf(path string) (Format, error) {
	for _, f := range slices.Backward(Formats()) {
		if strings.HasSuffix(strings.ToLower(path), "."+string(f)) {
			return f, nil
		}
	}
	return "", fmt.Errorf("%s does not end in one of the formats %v", path, Formats())
}

// Values is one number for each unit, such as its group or its count of rows.
// NaN stands for a missing value.
type Values struct {
	Name  string
	Units []float64
}

// Export writes the map to a file, in the format that its name ends in.
// If it fails, an earlier file is as it was.
func Export(path string, g *topomap.Graph, values ...Values) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	if err := Write(&data, format, g, values...); err != nil {
		return err
	}
	return atomicfile.Write(path, data.Bytes())
}

// Write writes the map to w. NPY and EdgesCSV have no place for values, and
// refuse them. Columns without a name are called V1, V2 and so on, and a name
// that is already taken gets a suffix, .1 or .2.
func Write(w io.Writer, format Format, g *topomap.Graph, values ...Values) error {
	write, ok := writers[format]
	if !ok {
		return fmt.Errorf("%q is not one of the formats %v", string(format), Formats())
	}
	if len(values) > 0 && (format == NPY || format == EdgesCSV) {
		return fmt.Errorf("the format %s has no place for values of the units, such as %s", format, display(values[0].Name))
	}
	e, err := newExport(g, values)
	if err != nil {
		return err
	}
	e.w = bufio.NewWriter(w)
	if err := write(e); err != nil {
		return err
	}
	return e.w.Flush()
}

// An export is a map in the terms that all formats share.
type export struct {
	w       *bufio.Writer // keeps its first error until Flush
	space   topomap.Space
	columns []string
	units   *mat.Dense
	values  []Values
	edges   []edge
}

type edge struct {
	Source   int     `json:"source"`
	Target   int     `json:"target"`
	Length   float64 `json:"length"`
	Count    float64 `json:"count"`
	Strength float64 `json:"strength"`
}

// edgeFields names what edge.fields returns.
var edgeFields = []string{"length", "count", "strength"}

func (e edge) fields() []float64 { return []float64{e.Length, e.Count, e.Strength} }

func newExport(g *topomap.Graph, values []Values) (*export, error) {
	if g == nil || g.Codebook() == nil {
		return nil, topomap.ErrTooFewUnits
	}
	c := g.Codebook()
	names := make([]string, c.Dim())
	copy(names, c.Columns())
	names = uniqueNames(names)
	for _, v := range values {
		if len(v.Units) != c.Len() {
			return nil, &topomap.DimensionError{What: "values of " + display(v.Name), Got: len(v.Units), Want: c.Len()}
		}
		names = append(names, v.Name)
	}
	e := &export{space: c.Space(), units: c.Units(), values: slices.Clone(values)}
	names = uniqueNames(names)
	e.columns = names[:c.Dim()]
	for i, name := range names[c.Dim():] {
		e.values[i].Name = name
	}
	for _, link := range g.Links() {
		length, _ := g.Weight(int64(link.I), int64(link.J))
		e.edges = append(e.edges, edge{link.I, link.J, length, link.Count, link.Strength})
	}
	return e, nil
}

func (e *export) len() int { return e.units.RawMatrix().Rows }

// unitFields names what unit returns: the columns, then the values.
func (e *export) unitFields() []string {
	names := slices.Clone(e.columns)
	for _, v := range e.values {
		names = append(names, v.Name)
	}
	return names
}

func (e *export) unit(i int) []float64 {
	fields := slices.Clone(e.units.RawRowView(i))
	for _, v := range e.values {
		fields = append(fields, v.Units[i])
	}
	return fields
}

func (e *export) printf(format string, args ...any) { _, _ = fmt.Fprintf(e.w, format, args...) }

// formatFloat gives the shortest text that reads back as v. Counts, up to
// 10^15, have no exponent, so that they also read as integers.
func formatFloat(v float64) string {
	if 1e6 <= v && v < 1e15 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
