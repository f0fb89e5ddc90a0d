package mapio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/atomicfile"
	"github.com/topomap/topomap/internal/export"
)

// A Format is a kind of export. Its value is the extension of its files.
type Format string

// The formats. In each, units are numbered from 0 and lie in the rows' own
// coordinates, while the lengths of edges are measured in the map's Space.
const (
	JSON      Format = "json"       // node-link data, as NetworkX reads it
	DOT       Format = "dot"        // for Graphviz
	GraphML   Format = "graphml"    // for NetworkX, igraph, Gephi and Cytoscape
	PLY       Format = "ply"        // vertices and edges, for mesh viewers
	NPY       Format = "npy"        // the units × columns array alone
	CSV       Format = "csv"        // a row for each unit
	EdgesCSV  Format = "edges.csv"  // a row for each edge
	MergesCSV Format = "merges.csv" // a row for each of [topomap.MergeTree.Merges]
)

// Formats returns all the formats.
func Formats() []Format {
	all := make([]Format, len(export.Formats))
	for i, f := range export.Formats {
		all[i] = Format(f.Ending)
	}
	return all
}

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
	return ExportGroups(path, g, nil, nil, values...)
}

// ExportGroups is [Export] with the fields that [WriteGroups] adds.
func ExportGroups(path string, g *topomap.Graph, groups []int, names []string, values ...Values) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	if err := WriteGroups(&data, format, g, groups, names, values...); err != nil {
		return err
	}
	return atomicfile.Write(path, data.Bytes())
}

// Write writes the map to w. NPY, EdgesCSV and MergesCSV have no place for values, and
// refuse them. Columns without a name are called V1, V2 and so on, and a name
// that is already taken gets a suffix, .1 or .2.
func Write(w io.Writer, format Format, g *topomap.Graph, values ...Values) error {
	return WriteGroups(w, format, g, nil, nil, values...)
}

// WriteGroups is [Write] with two fields before the values: each unit's group,
// and group_name, given the names of the groups from 0 up. Either is left out
// if it is nil. PLY has no text, so it gets a number for each different name, and
// a comment that explains it.
func WriteGroups(w io.Writer, format Format, g *topomap.Graph, groups []int, names []string, values ...Values) error {
	f := export.Find(string(format))
	switch {
	case f == nil:
		return fmt.Errorf("%q is not one of the formats %v", string(format), Formats())
	case w == nil:
		return errors.New("the writer is nil")
	}
	var fields []export.Values
	if groups != nil {
		fields = append(fields, export.Values{Name: "group", Units: IntValues("", groups).Units})
	}
	if names != nil {
		texts := make([]string, len(groups))
		for u, group := range groups {
			if group < 0 || group >= len(names) {
				return &topomap.SettingError{Field: fmt.Sprintf("groups[%d]", u), Value: group, Want: fmt.Sprintf("one of the %d in names", len(names))}
			}
			texts[u] = names[group]
		}
		fields = append(fields, export.Values{Name: "group_name", Text: texts})
	}
	for _, v := range values {
		fields = append(fields, export.Values{Name: v.Name, Units: v.Units})
	}
	return f.Write(w, g, fields)
}
