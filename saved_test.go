package topomap_test

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/manifold"
)

// mapContents is all that a saved graph holds.
type mapContents struct {
	units   []float64
	space   topomap.Space
	columns []string
	ids     []topomap.UnitID
	links   []topomap.Link
}

func contentsOf(g *topomap.Graph) mapContents {
	c := g.Codebook()
	contents := mapContents{c.Units().RawMatrix().Data, c.Space(), c.Columns(), nil, g.Links()}
	for unit := range c.Len() {
		contents.ids = append(contents.ids, g.UnitID(unit))
	}
	return contents
}

// keptMap is what the files in testdata/saved hold.
func keptMap() mapContents {
	return mapContents{
		units:   []float64{1, 0, 0, 8, -1e9, 0.1},
		space:   topomap.Space{Scale: []float64{1, 2}, Cosine: true},
		columns: []string{"width", "höhe"},
		ids:     []topomap.UnitID{4, 1 << 40, 0},
		links:   []topomap.Link{{I: 0, J: 1, Count: 2.5, Strength: 0.25}, {I: 1, J: 2}},
	}
}

func keptFile(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "saved", name))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func savedBytes(tb testing.TB, model encoding.BinaryMarshaler) []byte {
	tb.Helper()
	data, err := model.MarshalBinary()
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func TestKeptFilesOpen(t *testing.T) {
	var g topomap.Graph
	var c topomap.Codebook
	graphFile, codebookFile := keptFile(t, "graph-v1.topomap"), keptFile(t, "codebook-v1.topomap")
	if err := errors.Join(g.UnmarshalBinary(graphFile), c.UnmarshalBinary(codebookFile)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(savedBytes(t, &g), graphFile) || !bytes.Equal(savedBytes(t, &c), codebookFile) {
		t.Error("the saved form has changed, and its version has not")
	}
	clear(graphFile)
	clear(codebookFile)
	relinked, err := topomap.NewGraph(&c, g.Links())
	if err != nil {
		t.Fatal(err)
	}
	for _, g := range []*topomap.Graph{&g, relinked} {
		if got, want := contentsOf(g), keptMap(); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	}
}

func TestLoadedGraphActsAsTheSavedOne(t *testing.T) {
	for seed, cols := range []int{1, 3, 9, 24} {
		units := mat.NewDense(30, cols, manifold.Sphere(10*cols, uint64(seed)).RawMatrix().Data)
		for _, space := range []topomap.Space{{}, {Cosine: true}, {Scale: slices.Repeat([]float64{0.3}, cols)}} {
			g := linkedUnits(t, space, units, linksAtRandom(30, 4, uint64(seed))...)
			var loaded topomap.Graph
			if err := loaded.UnmarshalBinary(savedBytes(t, g)); err != nil {
				t.Fatal(err)
			}
			act := func(g *topomap.Graph) []any {
				matches, err := g.Codebook().Search(t.Context(), units, 3)
				return []any{contentsOf(g), matches, err, path.DijkstraFrom(g.Node(0), g).WeightTo(29)}
			}
			if got, want := act(&loaded), act(g); !reflect.DeepEqual(got, want) {
				t.Errorf("%d columns in %v:\ngot  %v\nwant %v", cols, space, got, want)
			}
		}
	}
}

func TestZeroGraphThatWasLookedAtStillLoads(t *testing.T) {
	var g topomap.Graph
	before := g.Nodes().Len()
	if noError(t, g.UnmarshalBinary(keptFile(t, "graph-v1.topomap"))); before != 0 || g.Edges().Len() != len(keptMap().links) {
		t.Errorf("%d nodes before loading, and %d edges after", before, g.Edges().Len())
	}
}

func TestOnlyZeroValuesLoadAndOnlyModelsSave(t *testing.T) {
	g := linkedUnits(t, topomap.Space{}, manifold.Sphere(4, 1))
	before := contentsOf(g)
	if g.UnmarshalBinary(keptFile(t, "graph-v1.topomap")) == nil ||
		g.Codebook().UnmarshalBinary(keptFile(t, "codebook-v1.topomap")) == nil ||
		!reflect.DeepEqual(contentsOf(g), before) {
		t.Error("a model in use was overwritten")
	}
	for _, zero := range []encoding.BinaryMarshaler{new(topomap.Graph), new(topomap.Codebook)} {
		if _, err := zero.MarshalBinary(); !errors.Is(err, topomap.ErrTooFewUnits) {
			t.Errorf("saving a zero %T: %v", zero, err)
		}
	}
}

// resealed gives changed data the size and checksum that get it past the frame.
func resealed(data []byte) []byte {
	data = slices.Clone(data)
	end := len(data) - 4
	binary.LittleEndian.PutUint64(data[16:], uint64(len(data)))
	return binary.LittleEndian.AppendUint32(data[:end], crc32.ChecksumIEEE(data[:end]))
}

func TestIntactFrameWithBadContentsIsRefused(t *testing.T) {
	good := keptFile(t, "graph-v1.topomap")
	const word = container.Word
	const colsAt, idsAt, linksAt = 24, 154, 186
	for _, test := range []struct {
		at    int
		value uint64
		want  error
		says  string
	}{
		{8, 3<<32 | 2, topomap.ErrVersion, "version 3"},
		{8, 1<<32 | 1, topomap.ErrFormat, "Codebook, not Graph"},
		{colsAt, 0, topomap.ErrFormat, "units of 0 columns"},
		{colsAt, 4, topomap.ErrFormat, "units of 4 columns"},
		{colsAt, 3, topomap.ErrFormat, "Space.Scale"},
		{colsAt + word, 1 << 28, topomap.ErrFormat, "268435456 items"},
		{colsAt + 5*word, math.Float64bits(math.NaN()), topomap.ErrFormat, "data: row 1, column 1 is NaN"},
		{colsAt + 9*word, 0, topomap.ErrFormat, "Space.Scale[0]"},
		{idsAt + word, 0, topomap.ErrFormat, "2 of them distinct"},
		{linksAt, 1 << 28, topomap.ErrFormat, "268435456 items"},
		{linksAt, 1, topomap.ErrFormat, "32 bytes follow"},
		{linksAt + 2*word, 3, topomap.ErrFormat, "from 0 to 2"},
		{linksAt + 6*word, 0, topomap.ErrFormat, "twice"},
	} {
		bad := slices.Clone(good)
		binary.LittleEndian.PutUint64(bad[test.at:], test.value)
		var g topomap.Graph
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := g.UnmarshalBinary(resealed(bad))
		runtime.ReadMemStats(&after)
		if !errors.Is(err, test.want) || !strings.Contains(err.Error(), test.says) {
			t.Errorf("%#x at %d: got %v, want %q", test.value, test.at, err, test.says)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 {
			t.Errorf("%#x at %d: refusing took %d bytes", test.value, test.at, used)
		}
		if err := g.UnmarshalBinary(good); err != nil {
			t.Errorf("the failure changed the graph: %v", err)
		}
	}
}

func FuzzUnmarshalMap(f *testing.F) {
	f.Add(keptFile(f, "graph-v1.topomap"))
	f.Add(keptFile(f, "codebook-v1.topomap"))
	f.Add(savedBytes(f, linkedUnits(f, topomap.Space{}, manifold.Sphere(2, 1), topomap.Link{J: 1})))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= 28 {
			data = resealed(data)
		}
		g := new(topomap.Graph)
		err := g.UnmarshalBinary(data)
		if c := new(topomap.Codebook); c.UnmarshalBinary(data) == nil {
			g, err = topomap.NewGraph(c, nil)
		}
		if err != nil {
			if !errors.Is(err, topomap.ErrFormat) && !errors.Is(err, topomap.ErrVersion) {
				t.Fatalf("an error of another kind: %v", err)
			}
			return
		}
		// Whatever loads must work, and survive another round.
		path.DijkstraFrom(g.Node(0), g)
		if match, err := g.Codebook().Nearest(g.Codebook().Units().RowView(0)); err != nil || match.SqDist > 1e-24 {
			t.Errorf("unit 0 is nearest to %v (%v)", match, err)
		}
		var again topomap.Graph
		if err := again.UnmarshalBinary(savedBytes(t, g)); err != nil || !reflect.DeepEqual(contentsOf(&again), contentsOf(g)) {
			t.Errorf("saving changed the graph (%v)", err)
		}
	})
}

func TestKeptSumsOpen(t *testing.T) {
	data := keptFile(t, "gassums-v1.topomap")
	var sums topomap.GasSums
	noError(t, sums.UnmarshalBinary(data))
	moved, err := sums.Step()
	noError(t, err)
	// Units 1 and 10 in a column of scale 2, with masses 4 and 0 and pulls 6 and 0.
	if got := moved.Units().RawMatrix().Data; !slices.Equal(got, []float64{4, 10}) || !slices.Equal(moved.Columns(), []string{"x"}) {
		t.Errorf("the units moved to %v, in the columns %q", got, moved.Columns())
	}
	for fromEnd, bad := range map[int]float64{12: math.Inf(1), 36: -1, 44: 1e-310, 60: -1} { // a pull, the masses, the range
		changed := slices.Clone(data)
		binary.LittleEndian.PutUint64(changed[len(data)-fromEnd:], math.Float64bits(bad))
		if err := new(topomap.GasSums).UnmarshalBinary(resealed(changed)); !errors.Is(err, topomap.ErrFormat) {
			t.Errorf("%v at %d from the end: %v", bad, fromEnd, err)
		}
	}
}

func FuzzUnmarshalGasSums(f *testing.F) {
	f.Add(keptFile(f, "gassums-v1.topomap"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var sums topomap.GasSums
		if len(data) < 28 || sums.UnmarshalBinary(resealed(data)) != nil {
			return
		}
		if !bytes.Equal(savedBytes(t, &sums), resealed(data)) {
			t.Error("saving changed the sums")
		}
		if moved, err := sums.Step(); err != nil && !errors.Is(err, topomap.ErrValue) {
			t.Error(err)
		} else if err == nil && !(mat.Norm(moved.Units(), 1) < math.MaxFloat64) {
			t.Error("a unit is not finite")
		}
	})
}

func TestLoadingIntoNilIsAnError(t *testing.T) {
	for _, model := range []encoding.BinaryUnmarshaler{
		(*topomap.Codebook)(nil), (*topomap.Graph)(nil), (*topomap.GasSums)(nil), (*topomap.WinningCoder)(nil),
	} {
		if model.UnmarshalBinary(nil) == nil {
			t.Errorf("no error for a nil %T", model)
		}
	}
}
