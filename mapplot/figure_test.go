package mapplot

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// chain links each unit to the next.
func chain(space topomap.Space, units mat.Matrix, names ...string) *topomap.Graph {
	codebook := must(must(topomap.NewCodebookIn(space, units)).WithColumns(names))
	var links []topomap.Link
	for u := 1; u < codebook.Len(); u++ {
		links = append(links, topomap.Link{I: u - 1, J: u, Count: 1})
	}
	return must(topomap.NewGraph(codebook, links))
}

func chainOf(units ...[]float64) *topomap.Graph { return chain(topomap.Space{}, topomap.Rows(units)) }

// hebb links the first rows of x, as units, over all of them.
func hebb(x *mat.Dense, units int) *topomap.Graph {
	h := must(topomap.NewCompetitiveHebb(must(topomap.NewCodebook(x.Slice(0, units, 0, x.RawMatrix().Cols))), nil))
	if err := h.Learn(context.Background(), x, nil); err != nil {
		panic(err)
	}
	return h.Graph()
}

// blobs returns rows about some far centres in turn.
func blobs(rows, cols, centres int) *mat.Dense {
	rng, x := rand.New(rand.NewPCG(1, 1)), mat.NewDense(rows, cols, nil)
	x.Apply(func(r, c int, _ float64) float64 {
		if c == r%centres%cols {
			return rng.NormFloat64() + 20*float64(1+r%centres/cols)
		}
		return rng.NormFloat64()
	}, x)
	return x
}

// A page is what a figure drew.
type page struct {
	size    vg.Point
	texts   []string
	starts  []vg.Point // of the texts
	circles []circle   // filled, in the order of drawing
	points  []vg.Point
}

type circle struct {
	at     vg.Point
	radius vg.Length
	color  color.Color
}

func record(f *Figure) page {
	var p page
	var canvas recorder.Canvas
	p.size.X, p.size.Y = f.pageSize()
	f.Draw(draw.NewCanvas(&canvas, p.size.X, p.size.Y))
	var ink color.Color
	var origin vg.Point
	angle, zoom := 0.0, vg.Length(1)
	place := func(at vg.Point) { p.points = append(p.points, origin.Add(at.Scale(zoom))) }
	for _, action := range canvas.Actions {
		switch a := action.(type) {
		case *recorder.SetColor:
			ink = a.Color
		case *recorder.Translate:
			origin = a.Point
		case *recorder.Scale:
			zoom = vg.Length(a.X)
		case *recorder.Rotate:
			angle = a.Angle
		case *recorder.Pop:
			angle = 0
		case *recorder.FillString:
			p.texts, p.starts = append(p.texts, a.String), append(p.starts, a.Point)
			sin, cos := math.Sincos(angle)
			for _, x := range []vg.Length{a.Point.X, a.Point.X + sans(a.Size).Width(a.String)} {
				place(vg.Point{X: x*vg.Length(cos) - a.Point.Y*vg.Length(sin), Y: x*vg.Length(sin) + a.Point.Y*vg.Length(cos)})
			}
		case *recorder.Stroke:
			place(a.Path[0].Pos)
		case *recorder.Fill:
			place(a.Path[0].Pos)
			if arc := a.Path[1]; arc.Type == vg.ArcComp {
				p.circles = append(p.circles, circle{arc.Pos, arc.Radius, ink})
			}
		}
	}
	return p
}

func drawn(t *testing.T, g *topomap.Graph, opts *Options) page {
	t.Helper()
	return record(must(New(t.Context(), g, opts)))
}

func (p page) wantTexts(t *testing.T, texts ...string) {
	t.Helper()
	for _, s := range texts {
		if !slices.Contains(p.texts, s) {
			t.Errorf("%q is not among %q", s, p.texts)
		}
	}
}

func near(a, b vg.Length) bool { return math.Abs(float64(a-b)) < 0.01*max(1, math.Abs(float64(b))) }

func TestTwoColumnsKeepTheirShapeInTheSpace(t *testing.T) {
	for _, offset := range []float64{0, 1e9} {
		units := topomap.Rows([][]float64{{offset, 0}, {offset + 3, 0}, {offset, 2000}})
		g := chain(topomap.Space{Scale: []float64{1, 1000}}, units, "length", "mass")
		p := drawn(t, g, &Options{Rows: units})
		p.wantTexts(t, "length", "mass", "2000", "3 rows")
		rows, marks := p.circles[:3], p.circles[3:]
		if across, up := marks[1].at.X-marks[0].at.X, marks[2].at.Y-marks[0].at.Y; !near(across/3, up/2) || across < 200 {
			t.Errorf("the sides of 3 and 2 are drawn as %v and %v", across, up)
		}
		for i, row := range rows {
			if !near(row.at.X, marks[i].at.X) || !near(row.at.Y, marks[i].at.Y) {
				t.Errorf("row %d is at %v, and its unit at %v", i, row.at, marks[i].at)
			}
		}
	}
}

func TestCosineRowsLieWithTheirUnits(t *testing.T) {
	g := chain(topomap.Space{Cosine: true}, topomap.Rows([][]float64{{3, 4}, {-2, 0}}))
	p := drawn(t, g, &Options{Rows: topomap.Rows([][]float64{{300, 400}})})
	if row, unit := p.circles[0].at, p.circles[1].at; !near(row.X, unit.X) || !near(row.Y, unit.Y) {
		t.Errorf("the row is at %v, and its unit at %v", row, unit)
	}
}

func TestColumnsArePicked(t *testing.T) {
	g := chain(topomap.Space{}, topomap.Rows([][]float64{{0, 5, 9, 1}, {1, 2, 9, 3}}), "a", "b", "c", "d")
	p := drawn(t, g, &Options{Columns: []int{3, 1}})
	p.wantTexts(t, "d", "b")
	if d := p.circles[1].at.Sub(p.circles[0].at); d.X <= 0 || !near(d.X/2, d.Y/-3) {
		t.Errorf("a step of (2, -3) is drawn as %v", d)
	}
}

func TestNearUnitsAreDrawnLastLargerAndDarker(t *testing.T) {
	g := chainOf([]float64{1, -1, 0}, []float64{-1, 1, 1})
	for azimuth, nearSide := range map[float64]vg.Length{0: -1, 180: -1, 90: 1, -90: 1} {
		p := drawn(t, g, &Options{View: &View{Azimuth: azimuth}})
		back, front := p.circles[0], p.circles[1]
		if (front.at.X-back.at.X)*nearSide <= 0 || (front.at.Y > back.at.Y) != (azimuth > 0) {
			t.Errorf("azimuth %v: the front is at %v, and the back at %v", azimuth, front.at, back.at)
		}
		if front.radius <= back.radius || front.color.(color.RGBA).R >= back.color.(color.RGBA).R {
			t.Errorf("azimuth %v: the front is %v, and the back %v", azimuth, front, back)
		}
	}
}

func TestValuesSetAreaAndColour(t *testing.T) {
	g := chainOf([]float64{0, 0}, []float64{1, 1}, []float64{2, 0}, []float64{3, 1})
	values := Values{Name: "Mass", Data: []float64{100, 10, 1, math.NaN()}, Log: true}
	p := drawn(t, g, &Options{Color: values, Size: values})
	p.wantTexts(t, "Mass", "100", "10", "1", "missing")
	for u, want := range []color.Color{rgb(0xFDE725), rgb(0x21918C), rgb(0x440154), missingColor} {
		if got := p.circles[u]; got.color != want || u < 3 && !near(got.radius*got.radius/vg.Length(values.Data[u])*100, p.circles[0].radius*p.circles[0].radius) {
			t.Errorf("unit %d is %v, want the colour %v and an area of %v", u, got, want, values.Data[u])
		}
	}
	if key := p.circles[5]; key.radius != p.circles[0].radius {
		t.Errorf("the legend draws 100 with radius %v, and the map with %v", key.radius, p.circles[0].radius)
	}
}

func TestLegendSaysOnlyWhatIsThere(t *testing.T) {
	one := []float64{1, 2, 3, 4}
	p := drawn(t, chainOf(one), &Options{Rows: mat.NewDense(1, 4, one), Color: Values{Name: "Mass", Data: []float64{math.NaN()}}})
	got := slices.DeleteFunc(slices.Sorted(slices.Values(p.texts)), func(s string) bool { return s == "" })
	if want := []string{"1 row", "1 unit in 4 columns, laid out by their links.", "Mass", "missing"}; !slices.Equal(got, want) {
		t.Errorf("the texts are %q, want %q", got, want)
	}
}

func TestLogarithmicTicksAreRound(t *testing.T) {
	p := drawn(t, chainOf([]float64{5}, []float64{6}), &Options{Color: Values{Data: []float64{1e-5, 1e9}, Log: true}})
	p.wantTexts(t, "0.001", "1", "1000", "1000000", "1e+09")
}

func TestGroupsMatchTheirLegend(t *testing.T) {
	g := chainOf([]float64{0, 0}, []float64{1, 1}, []float64{2, 0}, []float64{3, 1})
	p := drawn(t, g, &Options{Groups: []int{2, 0, -5, 2}, GroupNames: []string{"T", "unused", "B"}})
	if got := p.texts[len(p.texts)-3:]; !slices.Equal(got, []string{"T", "B", "none"}) {
		t.Fatalf("the legend lists %q", got)
	}
	for u, key := range []int{1, 0, 2, 1} {
		if p.circles[u].color != p.circles[4+key].color {
			t.Errorf("unit %d has not the colour of line %d of the legend", u, key)
		}
	}
	seen := map[mark]bool{{color: missingColor}: true}
	for group := range distinctGroups {
		if seen[groupMark(group)] {
			t.Errorf("group %d has another's mark", group)
		}
		seen[groupMark(group)] = true
	}
}

func TestNamesDoNotOverlap(t *testing.T) {
	g := chainOf([]float64{0, 0}, []float64{0, 0}, []float64{-1, -1}, []float64{1, 1})
	p := drawn(t, g, &Options{Groups: []int{0, 1, -1, -1}, GroupNames: []string{"A", "B"}, Color: Values{Data: make([]float64, 4)}})
	a, b := p.starts[slices.Index(p.texts, "A")], p.starts[slices.Index(p.texts, "B")]
	if a.Y-b.Y < smallText.Font.Size {
		t.Errorf("the names are at %v and %v", a, b)
	}
}

func TestManyRowsShadeWhereTheyLie(t *testing.T) {
	x := manifold.TwoRegions(100_000, 1)
	f := must(New(t.Context(), chainOf([]float64{0.5, 0}, []float64{0.5, 0.01}), &Options{Rows: x}))
	p := plot.New()
	p.Add(f)
	p.Y.Min, p.Y.Max = 0.4, 1 // The plot's own range must rule.
	c := vgimg.New(200, 200)
	f.Plot(draw.New(c), p)
	img := c.Image().(*image.RGBA)
	for _, at := range [][2]float64{{0.1, 0.5}, {0.4, 0.9}, {0.8, 0.6}, {0.4, 0.5}, {0.8, 0.9}, {0.1, 0.9}} {
		side := float64(img.Bounds().Dx())
		shade := img.RGBAAt(int(side*p.X.Norm(at[0])), int(side*(1-p.Y.Norm(at[1])))).R
		if (shade < 0xFF) != manifold.InTwoRegions(at[0], at[1]) {
			t.Errorf("the shade at %v is %d", at, shade)
		}
	}
}

func TestLayoutKeepsRowsWithTheirGroups(t *testing.T) {
	const centres = 4
	x := blobs(2000, 8, centres)
	g := hebb(x, 80)
	f := must(New(t.Context(), g, &Options{Rows: x}))
	if kept := len(f.links); kept >= len(g.Links()) || kept < 2*80 {
		t.Errorf("%d of %d links are drawn", kept, len(g.Links()))
	}
	record(f).wantTexts(t, fmt.Sprintf("The busiest %d of %d links are drawn.", len(f.links), len(g.Links())))
	for r, shares := range f.cloud.shares {
		at := f.cloud.point(shares)
		nearest := slices.MinFunc(f.units, func(a, b point) int {
			return int(1e9 * (math.Hypot(a.x-at.x, a.y-at.y) - math.Hypot(b.x-at.x, b.y-at.y)))
		})
		if u := slices.Index(f.units, nearest); u%centres != r%centres {
			t.Fatalf("row %d is drawn by unit %d, of another blob", r, u)
		}
	}
}

func TestSampleOfRowsIsFair(t *testing.T) {
	var kinds [4]int
	for run, row := range spread(4000, 16_000) {
		if kinds[row%4]++; row/4 != run {
			t.Fatalf("run %d gave row %d", run, row)
		}
	}
	if slices.Min(kinds[:]) < 900 {
		t.Errorf("four kinds of row in turn were picked %v times", kinds)
	}
}

func TestBackboneKeepsComponentsWhole(t *testing.T) {
	links := []topomap.Link{{I: 0, J: 10, Count: 1}, {I: 1, J: 11, Count: 2}}
	for i := range 20 {
		for j := i / 10 * 10; j < i; j++ {
			links = append(links, topomap.Link{I: j, J: i, Count: float64(10 + i + j)})
		}
	}
	all := len(links)
	kept := backbone(20, links)
	if last := kept[len(kept)-1]; last.Count != 2 || len(kept) >= all-1 {
		t.Errorf("%d of %d links are kept, down to %v; want only the busier bridge", len(kept), all, last)
	}
}

// TestEverythingStaysOnThePage draws awkward maps with awkward options.
func TestEverythingStaysOnThePage(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pick := func(from ...float64) float64 { return from[rng.IntN(len(from))] }
	trials := 150
	if testing.Short() {
		trials = 20
	}
	for trial := range trials {
		units, cols := int(pick(1, 2, 3, 45)), int(pick(1, 2, 3, 5))
		x, scale, offset := blobs(50, cols, 3), pick(0, 1e-100, 1e-3, 1, 1, 1e100), pick(0, 0, -1, 1e9)
		flat := int(pick(-1, -1, 0, 2))
		x.Apply(func(_, c int, v float64) float64 {
			if c == flat {
				v = 1
			}
			return v*scale + offset
		}, x)
		words := strings.Repeat("many words ", int(pick(0, 1, 5)))
		g := chain(topomap.Space{}, x.Slice(0, units, 0, cols), slices.Repeat([]string{words}, cols)...)
		opts := &Options{Title: words + words, View: &View{pick(0, 45, 100, -60, 200), pick(-90, -30, 0, 40, 90)}, Rows: x}
		values := Values{Name: words, Data: make([]float64, units), Log: trial%2 == 0}
		for u, size := 0, pick(math.NaN(), 0, 5e-324, 1e-100, 1, 1e100); u < units; u++ {
			values.Data[u] = size * pick(1, 1.5, 1000)
			opts.Groups = append(opts.Groups, u%40)
		}
		if trial%3 == 0 {
			opts.Color, opts.Size = values, values
		}
		if trial%5 == 0 {
			opts.Width, opts.Height = minSide, minSide
		}
		p := drawn(t, g, opts)
		if len(p.circles) == 0 {
			t.Errorf("trial %d: nothing is drawn", trial)
		}
		for _, at := range p.points {
			if !(at.X >= 0 && at.Y >= 0 && at.X <= p.size.X && at.Y <= p.size.Y) || p.size.X > defaultWidth || p.size.Y > defaultHeight {
				t.Errorf("trial %d, %d units in %d columns, scale %g, offset %g, view %v: %v is off a page of %v", trial, units, cols, scale, offset, opts.View, at, p.size)
				break
			}
		}
		if all := strings.Join(p.texts, " "); strings.Contains(all, "NaN") || strings.Contains(all, "Inf") {
			t.Errorf("trial %d: the text is %s", trial, all)
		}
	}
}

func TestTicksAreRoundAndDistinct(t *testing.T) {
	for s, want := range map[span]string{
		{-0.03, 1.03}:          "0.0 0.2 0.4 0.6 0.8 1.0",
		{-3.1, 3.1}:            "−3 −2 −1 0 1 2 3",
		{1e9, 1e9 + 1}:         "1000000000.0 1000000000.5 1000000001.0",
		{-1e-100, 2.2e-100}:    "−1e−100 0 1e−100 2e−100",
		{596_600.5, 596_790.1}: "596650 596700 596750",
	} {
		var labels []string
		for _, tick := range s.ticks(250) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%v: got %s, want %s", s, got, want)
		}
	}
}

func TestNewRefuses(t *testing.T) {
	flat, wide := chainOf([]float64{0, 0}, []float64{1, 1}), hebb(blobs(20, 4, 1), 2)
	for _, c := range []struct {
		g     *topomap.Graph
		opts  Options
		kind  error
		words string
	}{
		{nil, Options{}, topomap.ErrTooFewUnits, "empty"},
		{new(topomap.Graph), Options{}, topomap.ErrTooFewUnits, "empty"},
		{flat, Options{Groups: []int{1}}, topomap.ErrDimension, "1 values in Options.Groups, want 2"},
		{flat, Options{Groups: []int{0, 1}, GroupNames: []string{"a"}}, topomap.ErrSetting, "Groups[1] is 1"},
		{flat, Options{Color: Values{Data: []float64{1}}}, topomap.ErrDimension, "Options.Color"},
		{flat, Options{Color: Values{Data: []float64{1, math.Inf(1)}}}, topomap.ErrSetting, "Color.Data[1] is +Inf"},
		{flat, Options{Size: Values{Data: []float64{-1, 1}}}, topomap.ErrSetting, "Size.Data[0] is -1"},
		{flat, Options{Columns: []int{0, 2}}, topomap.ErrSetting, "Columns[1] is 2, want 0 to 1"},
		{wide, Options{Columns: []int{0, 1, 2, 3}}, topomap.ErrSetting, "at most three"},
		{flat, Options{View: &View{Elevation: 91}}, topomap.ErrSetting, "Options.View"},
		{flat, Options{View: &View{Azimuth: math.NaN()}}, topomap.ErrSetting, "Options.View"},
		{flat, Options{Width: 6}, topomap.ErrSetting, "Width is 0.0833 inches"},
		{flat, Options{Height: -vg.Inch}, topomap.ErrSetting, "Height"},
		{flat, Options{DPI: -1}, topomap.ErrSetting, "DPI"},
		{flat, Options{DPI: 10_000}, topomap.ErrTooLarge, "pixels"},
		{flat, Options{Rows: blobs(5, 3, 1)}, topomap.ErrDimension, "3 columns, want 2"},
		{wide, Options{Rows: blobs(5, 3, 1)}, topomap.ErrDimension, "3 columns, want 4"},
		{flat, Options{Rows: topomap.Rows([][]float64{{0, 0}, {0, math.NaN()}})}, topomap.ErrValue, "row 1, column 1"},
		{wide, Options{Rows: topomap.Rows([][]float64{{0, 0, math.NaN(), 0}})}, topomap.ErrValue, "row 0, column 2"},
	} {
		if _, err := New(t.Context(), c.g, &c.opts); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.words) {
			t.Errorf("got %v, want %v with %q", err, c.kind, c.words)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, g := range []*topomap.Graph{flat, wide} {
		if _, err := New(cancelled, g, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want the context's error", err)
		}
	}
}
