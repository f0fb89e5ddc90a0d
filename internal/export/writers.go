package export

import (
	"context"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/label"
)

const (
	dotStart     = "graph topomap {\n"
	graphMLStart = xml.Header + `<graphml xmlns="http://graphml.graphdrawing.org/xmlns">` + "\n"
	plyStart     = "ply\nformat ascii 1.0\n"
)

func (e *export) json() error {
	names := []string{"id", "position"}
	for _, v := range e.values {
		names = append(names, v.Name)
	}
	names = label.Unique(names)
	nodes := make([]map[string]any, e.len())
	for i := range nodes {
		nodes[i] = map[string]any{"id": i, "position": e.units.RawRowView(i)}
		for k, v := range e.values {
			var value any // JSON has neither NaN nor infinities
			if len(v.Text) > 0 {
				value = v.Text[i]
			} else if !math.IsNaN(v.Units[i]) && !math.IsInf(v.Units[i], 0) {
				value = v.Units[i]
			}
			nodes[i][names[2+k]] = value
		}
	}
	graph := map[string]any{"columns": e.columns, "scale": e.space.Scale, "cosine": e.space.Cosine}
	if e.space.Asinh != nil {
		graph["asinh"] = e.space.Asinh
	}
	return json.NewEncoder(e.w).Encode(map[string]any{
		"directed":   false,
		"multigraph": false,
		"graph":      graph,
		"nodes":      nodes,
		"edges":      append([]edge{}, e.edges...),
	})
}

// keys returns a plain identifier for each of unitFields: x0, x1 and so on for
// the columns, and value_ and the name for values. A user's name cannot be a key
// in DOT or PLY, where width, image or red would be an instruction.
func (e *export) keys() []string {
	var keys []string
	for c := range e.columns {
		keys = append(keys, "x"+strconv.Itoa(c))
	}
	for _, v := range e.values {
		keys = append(keys, fmt.Sprintf("value_%.100s", notIdentifier.ReplaceAllString(v.Name, "_")))
	}
	keys = label.Unique(keys)
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(key, ".", "__")
	}
	return keys
}

var (
	notIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)
	dotEscaper    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\x00", "\uFFFD")
)

// pieces cuts a name after every n characters.
func pieces(name string, n int) (parts []string) {
	for part := range slices.Chunk([]rune(name), n) {
		parts = append(parts, string(part))
	}
	return parts
}

// dotText returns what stands between the outer quotes of a string.
func dotText(text string) string {
	parts := pieces(text, 2000) // Graphviz allows 16,384 bytes between quotes
	for k, part := range parts {
		parts[k] = dotEscaper.Replace(part)
	}
	return strings.Join(parts, `" + "`)
}

// dot does not use gonum's encoder, which takes a name in <> or in quotes to be
// DOT already.
func (e *export) dot() error {
	attributes := func(keys []string, values []string) {
		list := make([]string, len(keys))
		for i, key := range keys {
			list[i] = key + `="` + values[i] + `"`
		}
		e.printf(" [%s];\n", strings.Join(list, ", "))
	}
	keys := e.keys()
	e.printf(dotStart)
	for i, name := range e.unitFields() {
		e.printf("\t%s=\"%s\";\n", keys[i], dotText(name))
	}
	for i := range e.len() {
		e.printf("\t%d", i)
		attributes(keys, e.unitCells(i, dotText))
	}
	for _, edge := range e.edges {
		e.printf("\t%d -- %d", edge.Source, edge.Target)
		attributes(edgeFields, FormatAll(edge.fields()))
	}
	e.printf("}\n")
	return nil
}

func (e *export) graphML() error {
	data := func(prefix string, values []float64, unit int) {
		for k, v := range values {
			if prefix == "n" && len(e.texts(k)) > 0 {
				e.printf(`<data key="n%d">`, k)
				_ = xml.EscapeText(e.w, []byte(e.texts(k)[unit]))
				e.printf("</data>")
			} else if !math.IsNaN(v) {
				e.printf(`<data key="%s%d">%s</data>`, prefix, k, strings.Replace(formatFloat(v), "Inf", "Infinity", 1))
			}
		}
	}
	keys := func(prefix, domain string, names []string) {
		for k, name := range names {
			kind := "double"
			if prefix == "n" && len(e.texts(k)) > 0 {
				kind = "string"
			}
			e.printf(`<key id="%s%d" for="%s" attr.type="%s" attr.name="`, prefix, k, domain, kind)
			_ = xml.EscapeText(e.w, []byte(name))
			e.printf("\"/>\n")
		}
	}
	e.printf(graphMLStart)
	keys("n", "node", label.Unique(append([]string{"id"}, e.unitFields()...))[1:]) // igraph keeps the units' IDs in id
	keys("e", "edge", edgeFields)
	e.printf("<graph id=\"topomap\" edgedefault=\"undirected\">\n")
	for i := range e.len() {
		e.printf(`<node id="%d">`, i)
		data("n", e.unit(i), i)
		e.printf("</node>\n")
	}
	for _, edge := range e.edges {
		e.printf(`<edge source="%d" target="%d">`, edge.Source, edge.Target)
		data("e", edge.fields(), 0)
		e.printf("</edge>\n")
	}
	e.printf("</graph>\n</graphml>\n")
	return nil
}

// ply makes the first three columns x, y and z, with zeros for any that are lacking.
func (e *export) ply() error {
	dim := len(e.columns)
	lacking := make([]float64, max(3-dim, 0))
	keys := append([]string{"x", "y", "z"}, e.keys()[min(dim, 3):]...)
	e.printf(plyStart)
	comment := func(key, text string) {
		for _, piece := range pieces(text, 80) { // Open3D's reader allows 1,023 bytes, and a character may take 10
			e.printf("comment %s %+q\n", key, piece)
		}
	}
	for field, name := range e.unitFields() {
		key, next := keys[field], 0.0
		if field >= dim {
			key = keys[field+len(lacking)]
		}
		comment(key, name)
		for i, text := range e.texts(field) { // PLY has only numbers, so comments say what each stands for.
			if e.values[field-dim].Units[i] == next {
				comment(fmt.Sprint(key, "=", next), text)
				next++
			}
		}
	}
	properties := func(keys []string) {
		for _, key := range keys {
			e.printf("property double %s\n", key)
		}
	}
	e.printf("element vertex %d\n", e.len())
	properties(keys)
	e.printf("element edge %d\nproperty int vertex1\nproperty int vertex2\n", len(e.edges))
	properties(edgeFields)
	e.printf("end_header\n")
	for i := range e.len() {
		e.printf("%s\n", strings.Join(FormatAll(slices.Insert(e.unit(i), dim, lacking...)), " "))
	}
	for _, edge := range e.edges {
		e.printf("%d %d %s\n", edge.Source, edge.Target, strings.Join(FormatAll(edge.fields()), " "))
	}
	return nil
}

// npyHeader is that of version 1.0, which is padded to a multiple of 64 bytes.
func npyHeader(rows, cols int) string {
	const magic = "\x93NUMPY\x01\x00"
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", rows, cols)
	header += strings.Repeat(" ", 63-(len(magic)+2+len(header))%64) + "\n"
	return string(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header)))) + header
}

func (e *export) npy() error {
	e.printf("%s", npyHeader(e.len(), len(e.columns)))
	for i := range e.len() {
		if err := binary.Write(e.w, binary.LittleEndian, e.units.RawRowView(i)); err != nil {
			return err
		}
	}
	return nil
}

// formula matches what a spreadsheet would run, also one that splits the line
// at semicolons or tabs.
var formula = regexp.MustCompile(`(^|[;\t])(\s*[-=+@])`)

// Inert keeps a spreadsheet from running a cell's text.
func Inert(text string) string { return formula.ReplaceAllString(text, "$1'$2") }

func (e *export) unitsCSV() error {
	header := e.unitFields()
	for i, name := range header {
		header[i] = Inert(name)
	}
	rows := [][]string{label.Unique(append([]string{"unit"}, header...))}
	for i := range e.len() {
		rows = append(rows, append([]string{strconv.Itoa(i)}, e.unitCells(i, Inert)...))
	}
	return csv.NewWriter(e.w).WriteAll(rows)
}

func (e *export) edgesCSV() error {
	rows := [][]string{append([]string{"source", "target"}, edgeFields...)}
	for _, edge := range e.edges {
		rows = append(rows, append([]string{strconv.Itoa(edge.Source), strconv.Itoa(edge.Target)}, FormatAll(edge.fields())...))
	}
	return csv.NewWriter(e.w).WriteAll(rows)
}

// mergesCSV has the columns of SciPy's linkage, with scores for its distances.
func (e *export) mergesCSV() error {
	tree, err := e.graph.MergeTree(context.Background())
	if err != nil {
		return err
	}
	e.printf("a,b,score,units\n")
	for _, m := range tree.Merges() {
		e.printf("%d,%d,%s,%d\n", m.A, m.B, formatFloat(m.Score), m.Units)
	}
	return nil
}

// FormatAll gives the shortest text that reads back as each value.
func FormatAll(values []float64) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = formatFloat(v)
	}
	return texts
}
