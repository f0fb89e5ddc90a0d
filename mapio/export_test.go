package mapio

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

var (
	awkwardNames = []string{`=SUM(A1)`, `<b> & "q"`, "two\nlines, é\\", "width"}
	awkwardUnits = mat.NewDense(3, 4, []float64{0, 0, 1e-9, 2e6, 3, 4, 1e-9, 2e6, 0.1, 0, 0, 0})
	groups       = Values{Name: "my group", Units: []float64{7, math.NaN(), 1}}
)

// awkwardMap has one edge, of length 5, and a unit that has none.
func awkwardMap(t testing.TB) *topomap.Graph {
	t.Helper()
	c, err := topomap.NewCodebook(awkwardUnits)
	if err == nil {
		c, err = c.WithColumns(awkwardNames)
	}
	if err != nil {
		t.Fatal(err)
	}
	g, err := topomap.NewGraph(c, []topomap.Link{{I: 0, J: 1, Count: 3e6, Strength: 0.25}})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func written(t *testing.T, format Format, g *topomap.Graph, values ...Values) string {
	t.Helper()
	var text strings.Builder
	if err := Write(&text, format, g, values...); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestJSON(t *testing.T) {
	var got struct {
		Graph        struct{ Columns []string }
		Nodes, Edges []map[string]any
	}
	if err := json.Unmarshal([]byte(written(t, JSON, awkwardMap(t), groups, Values{"id", []float64{9, 9, 9}})), &got); err != nil {
		t.Fatal(err)
	}
	const want = "3 map[id:1 id.1:9 my group:<nil> position:[3 4 1e-09 2e+06]] [map[count:3e+06 length:5 source:0 strength:0.25 target:1]]"
	if text := fmt.Sprint(len(got.Nodes), got.Nodes[1], got.Edges); text != want || !slices.Equal(got.Graph.Columns, awkwardNames) {
		t.Errorf("got %s with the columns %q", text, got.Graph.Columns)
	}
}

func TestGraphML(t *testing.T) {
	type item struct {
		Name string   `xml:"attr.name,attr"`
		Data []string `xml:"data"`
	}
	var got struct {
		Keys  []item `xml:"key"`
		Nodes []item `xml:"graph>node"`
		Edges []item `xml:"graph>edge"`
	}
	if err := xml.Unmarshal([]byte(written(t, GraphML, awkwardMap(t), groups)), &got); err != nil {
		t.Fatal(err)
	}
	for i, name := range append(slices.Clone(awkwardNames), "my group", "length", "count", "strength") {
		if got.Keys[i].Name != name {
			t.Errorf("key %d is %q, want %q", i, got.Keys[i].Name, name)
		}
	}
	const want = "[{ [0 0 1e-09 2000000 7]} { [3 4 1e-09 2000000]} { [0.1 0 0 0 1]}] [{ [5 3000000 0.25]}]"
	if text := fmt.Sprint(got.Nodes, got.Edges); text != want {
		t.Errorf("got %s", text)
	}
}

func TestCSV(t *testing.T) {
	got, err := csv.NewReader(strings.NewReader(written(t, CSV, awkwardMap(t), groups))).ReadAll()
	want := [][]string{
		{"unit", "'=SUM(A1)", awkwardNames[1], awkwardNames[2], "width", "my group"},
		{"0", "0", "0", "1e-09", "2000000", "7"}, {"1", "3", "4", "1e-09", "2000000", "NaN"}, {"2", "0.1", "0", "0", "0", "1"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q (%v)", got, err)
	}
	if got := written(t, EdgesCSV, awkwardMap(t)); got != "source,target,length,count,strength\n0,1,5,3000000,0.25\n" {
		t.Errorf("got %q", got)
	}
}

func TestDOT(t *testing.T) {
	got := written(t, DOT, awkwardMap(t), groups)
	for _, line := range []string{
		`x1="<b> & \"q\"";`, `x2="two\nlines, é\\";`, `value_my_group="my group";`,
		`2 [x0="0.1", x1="0", x2="0", x3="0", value_my_group="1"];`, `0 -- 1 [length="5", count="3000000", strength="0.25"];`,
	} {
		if !strings.Contains(got, "\t"+line+"\n") {
			t.Errorf("no line %s in\n%s", line, got)
		}
	}
}

func TestPLYFillsThreeCoordinates(t *testing.T) {
	c, _ := topomap.NewCodebook(mat.NewDense(2, 2, []float64{0, 0, 3, 4}))
	g, _ := topomap.NewGraph(c, []topomap.Link{{I: 0, J: 1, Count: 2, Strength: 1}})
	const want = `ply
format ascii 1.0
comment x "V1"
comment y "V2"
comment value_red "red"
element vertex 2
property double x
property double y
property double z
property double value_red
element edge 1
property int vertex1
property int vertex2
property double length
property double count
property double strength
end_header
0 0 0 8
3 4 0 9
0 1 5 2 1
`
	if got := written(t, PLY, g, Values{"red", []float64{8, 9}}); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestGroupNamesStayText(t *testing.T) {
	for format, parts := range map[Format][]string{
		JSON:    {`"group_name":"=1+\"\u003cb\u003e\""`, `"group_name":"7"`},
		DOT:     {`value_group_name="=1+\"<b>\""`},
		GraphML: {`attr.type="string" attr.name="group_name"`, `>=1+&#34;&lt;b&gt;&#34;</data>`},
		PLY:     {`comment value_group_name=0 "=1+\"<b>\""` + "\ncomment value_group_name=1 \"7\"\nelement", "2000000 0 1\n"},
		CSV:     {`,1,"'=1+""<b>"""` + "\n"},
	} {
		var text strings.Builder
		err := WriteGroups(&text, format, awkwardMap(t), []int{1, 0, 1}, []string{"7", `=1+"<b>"`})
		for _, part := range parts {
			if !strings.Contains(text.String(), part) {
				t.Errorf("no %s in\n%s%v", part, &text, err)
			}
		}
	}
}

func TestNPY(t *testing.T) {
	file := written(t, NPY, awkwardMap(t))
	d, err := Read(t.Context(), nil, "", strings.NewReader(file))
	if err != nil || !mat.Equal(d.X, awkwardUnits) || len(file) != 128+12*8 {
		t.Errorf("got %q (%v)", file, err)
	}
}

// TestRealToolsOpenExports runs where the environment's TOPOMAP_PYTHON is a
// Python with NumPy, pandas, NetworkX, igraph and plyfile, and Graphviz is installed.
func TestRealToolsOpenExports(t *testing.T) {
	python := os.Getenv("TOPOMAP_PYTHON")
	if python == "" {
		t.Skip("TOPOMAP_PYTHON is not set")
	}
	dir := t.TempDir()
	for _, format := range Formats() {
		values, kinds, names := []Values{groups}, []int{0, 1, 2}, awkwardNames
		if format == NPY || format == EdgesCSV || format == MergesCSV {
			values, kinds, names = nil, nil, nil
		}
		if err := ExportGroups(filepath.Join(dir, "map."+string(format)), awkwardMap(t), kinds, names, values...); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.Command(python, "testdata/open_exports.py", dir).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestFailedExportLeavesTheFile(t *testing.T) {
	g := awkwardMap(t)
	for name, values := range map[string]Values{"a.json": {"short", []float64{1}}, "a.npy": groups, "a.txt": groups} {
		path := tempFile(t, name, "earlier")
		err := Export(path, g, values)
		if left, _ := os.ReadFile(path); err == nil || string(left) != "earlier" {
			t.Errorf("%s: got %v, and the file holds %q", name, err, left)
		}
	}
	if err := Write(io.Discard, JSON, new(topomap.Graph)); err == nil {
		t.Error("a zero Graph was written")
	}
}

func TestSaveAndLoad(t *testing.T) {
	g, path := awkwardMap(t), filepath.Join(t.TempDir(), "a.map")
	want, _ := g.MarshalBinary()
	err := Save(path, g)
	if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("the file is not the saved form (%v)", err)
	}
	if loaded, err := Load(path); err != nil || written(t, JSON, loaded) != written(t, JSON, g) {
		t.Errorf("the loaded map differs (%v)", err)
	}
	if _, err := Load(tempFile(t, "a.csv", "x,y\n1,2\n")); !errors.Is(err, topomap.ErrFormat) {
		t.Errorf("a table gives %v", err)
	}
	if _, err := Open(t.Context(), nil, path); err == nil || !strings.Contains(err.Error(), "a saved map") {
		t.Errorf("a map as data gives %v", err)
	}
}

func BenchmarkWrite(b *testing.B) {
	const units = 2000
	c, _ := topomap.NewCodebook(manifold.Torus(units, 1))
	hebb, _ := topomap.NewCompetitiveHebb(c, nil)
	if err := hebb.Learn(b.Context(), manifold.Torus(50*units, 2), nil); err != nil {
		b.Fatal(err)
	}
	g, dir := hebb.Graph(), b.TempDir()
	run := func(name string, call func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)*units/b.Elapsed().Seconds(), "units/s")
		})
	}
	for _, format := range Formats() {
		run(string(format), func() error { return Write(io.Discard, format, g) })
	}
	run("Export", func() error { return Export(filepath.Join(dir, "a.ply"), g) })
	run("Save+Load", func() error {
		saved := Save(filepath.Join(dir, "a.map"), g)
		_, loaded := Load(filepath.Join(dir, "a.map"))
		return errors.Join(saved, loaded)
	})
}

func TestNoCellOfACSVStartsAFormula(t *testing.T) {
	codebook, _ := topomap.NewCodebook(mat.NewDense(2, 3, []float64{0, 0, 0, 1, 1, 1}))
	codebook, _ = codebook.WithColumns([]string{"a;=1+1", "\t@b", "CD4+;c-"})
	hebb, err := topomap.NewCompetitiveHebb(codebook, nil)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := Write(&text, CSV, hebb.Graph()); err != nil || !strings.HasPrefix(text.String(), "unit,a;'=1+1,'\t@b,CD4+;c-\n") {
		t.Errorf("%q, %v", text.String(), err)
	}
}

func TestNamesThatOtherToolsCannotTake(t *testing.T) {
	long := strings.Repeat("n😀", 5000)
	c, _ := topomap.NewCodebook(mat.NewDense(2, 2, []float64{0, 0, 3, 4}))
	c, _ = c.WithColumns([]string{"id", long})
	g, _ := topomap.NewGraph(c, nil)
	if got := written(t, GraphML, g); !strings.Contains(got, `attr.name="id.1"`) || strings.Contains(got, `attr.name="id"`) {
		t.Errorf("a column takes the place of igraph's IDs:\n%.400s", got)
	}
	values, name := Values{long, []float64{1, 2}}, ""
	for line := range strings.Lines(written(t, PLY, g, values)) {
		if len(line) > 1023 || strings.HasPrefix(line, "property") && len(line) > 255 {
			t.Fatalf("Open3D cannot read the line %.60s… of %d bytes", line, len(line))
		}
		if piece, ok := strings.CutPrefix(strings.TrimSpace(line), "comment y "); ok {
			piece, _ = strconv.Unquote(piece)
			name += piece
		}
	}
	if name != long {
		t.Errorf("the comments hold %d of the name's %d bytes", len(name), len(long))
	}
	for part := range strings.SplitSeq(written(t, DOT, g, values), `"`) {
		if len(part) > 16_000 {
			t.Fatalf("Graphviz cannot read a string of %d bytes", len(part))
		}
	}
}
