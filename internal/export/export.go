// Package export writes maps in the formats of other tools.
package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/label"
)

// A Format is one kind of export.
type Format struct {
	Ending    string // of its files' names, without the point
	About     string // a phrase for the command's help
	HasValues bool   // it has a place for the units' values
	start     string // what all its files begin with
	write     func(*export) error
}

// Formats lists them all. One whose ending ends in another's comes after it.
var Formats = []*Format{
	{"json", "units and edges, as node-link data for NetworkX", true, `{"directed":false,"edges":[`, (*export).json},
	{"dot", "units and edges, for Graphviz", true, dotStart, (*export).dot},
	{"graphml", "units and edges, for NetworkX, igraph, Gephi and Cytoscape", true, graphMLStart + `<key id="n0" for="node" attr.type=`, (*export).graphML},
	{"ply", "units and edges, for mesh viewers", true, plyStart + `comment x "`, (*export).ply},
	{"npy", "the units × columns array", false, "", (*export).npy},
	{"csv", "a row for each unit", true, "unit,", (*export).unitsCSV},
	{"edges.csv", "a row for each edge", false, "source,target,length,count,strength\n", (*export).edgesCSV},
	{"merges.csv", "a row for each merge of two groups", false, "a,b,score,units\n", (*export).mergesCSV},
}

// Find returns the format with the given ending, or nil.
func Find(ending string) *Format {
	for _, f := range Formats {
		if f.Ending == ending {
			return f
		}
	}
	return nil
}

// Start returns the first bytes of an export of g, which tell it from a user's
// own file in the same format. An array has only its type and shape to tell it by.
func (f *Format) Start(g *topomap.Graph) string {
	return cmp.Or(f.start, npyHeader(g.Codebook().Len(), g.Codebook().Dim()))
}

// Values is one number or text for each unit.
type Values struct {
	Name  string
	Units []float64
	Text  []string
}

// Write writes the map to w.
func (f *Format) Write(w io.Writer, g *topomap.Graph, values []Values) error {
	if len(values) > 0 && !f.HasValues {
		return fmt.Errorf("the format %s has no place for values of the units, such as %s", f.Ending, label.Display(values[0].Name))
	}
	e, err := newExport(g, values)
	if err != nil {
		return err
	}
	e.w = bufio.NewWriter(w)
	if err := f.write(e); err != nil {
		return err
	}
	return e.w.Flush()
}

// An export is a map in the terms that all formats share.
type export struct {
	w       *bufio.Writer // keeps its first error until Flush
	graph   *topomap.Graph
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
	if g == nil || g.Codebook() == nil || g.Codebook().Dim() == 0 {
		return nil, topomap.ErrTooFewUnits
	}
	c := g.Codebook()
	names := make([]string, c.Dim())
	copy(names, c.Columns())
	names = label.Unique(names)
	for _, v := range values {
		if n := len(v.Units) + len(v.Text); n != c.Len() {
			return nil, &topomap.DimensionError{What: "values of " + label.Display(v.Name), Got: n, Want: c.Len()}
		}
		names = append(names, v.Name)
	}
	e := &export{graph: g, space: c.Space(), units: c.Units(), values: slices.Clone(values)}
	names = label.Unique(names)
	e.columns = names[:c.Dim()]
	for i, name := range names[c.Dim():] {
		if e.values[i].Name = name; len(e.values[i].Text) > 0 {
			e.values[i].Units = numbered(e.values[i].Text)
		}
	}
	for _, link := range g.Links() {
		length, _ := g.Weight(int64(link.I), int64(link.J))
		e.edges = append(e.edges, edge{link.I, link.J, length, link.Count, link.Strength})
	}
	return e, nil
}

// numbered gives equal texts equal numbers, from 0 in the order in which they first come.
func numbered(texts []string) []float64 {
	numbers, seen := make([]float64, len(texts)), map[string]int{}
	for i, text := range texts {
		if _, ok := seen[text]; !ok {
			seen[text] = len(seen)
		}
		numbers[i] = float64(seen[text])
	}
	return numbers
}

// texts returns those of one of unitFields, or none if it holds numbers.
func (e *export) texts(field int) []string {
	if field < len(e.columns) {
		return nil
	}
	return e.values[field-len(e.columns)].Text
}

// unitCells returns a unit's fields as text. Users' texts pass through escape.
func (e *export) unitCells(i int, escape func(string) string) []string {
	cells := FormatAll(e.unit(i))
	for field := range cells {
		if texts := e.texts(field); len(texts) > 0 {
			cells[field] = escape(texts[i])
		}
	}
	return cells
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
