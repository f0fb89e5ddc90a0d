package topomap_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// pairSet is a graph's edges, each with the lower unit first.
type pairSet map[[2]int]bool

func pairsIn(g *topomap.Graph) pairSet {
	pairs := pairSet{}
	for _, l := range g.Links() {
		pairs[[2]int{l.I, l.J}] = true
	}
	return pairs
}

// without returns the pairs of s that other lacks.
func (s pairSet) without(other pairSet) (rest [][2]int) {
	for pair := range s {
		if !other[pair] {
			rest = append(rest, pair)
		}
	}
	return rest
}

func (s pairSet) mustEqual(t *testing.T, name string, want pairSet) {
	t.Helper()
	if !maps.Equal(s, want) {
		t.Errorf("%s: extra links %v, missing %v", name, s.without(want), want.without(s))
	}
}

// orFail returns a function that unwraps a result, or ends the test.
func delaunayOf(t *testing.T, units mat.Matrix) pairSet {
	t.Helper()
	return pairsIn(orFail(orFail(topomap.NewCodebook(units))(t).Delaunay(t.Context()))(t))
}

func hebbPairs(t *testing.T, c *topomap.Codebook, x mat.Matrix) pairSet {
	t.Helper()
	h := orFail(topomap.NewCompetitiveHebb(c, nil))(t)
	if err := h.Learn(t.Context(), x, nil); err != nil {
		t.Fatal(err)
	}
	return pairsIn(h.Graph())
}

func gaussianCloud(rows, cols int, seed uint64) *mat.Dense {
	rng := rand.New(rand.NewPCG(seed, 5))
	x := mat.NewDense(rows, cols, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	return x
}

// turnedInto returns x in more columns, turned at random.
func turnedInto(cols int, x mat.Matrix) *mat.Dense {
	var qr mat.QR
	var q, turned mat.Dense
	qr.Factorize(gaussianCloud(cols, cols, 1))
	qr.QTo(&q)
	_, own := x.Dims()
	turned.Mul(x, q.Slice(0, own, 0, cols))
	return &turned
}

func affine(scale, offset float64, x mat.Matrix) *mat.Dense {
	var moved mat.Dense
	moved.Apply(func(_, _ int, v float64) float64 { return v*scale + offset }, x)
	return &moved
}

// planarFace returns the face between two distinct units of the plane, which is
// at(s) for s from lo to hi. Small whole coordinates make lo < hi exact.
func planarFace(units *mat.Dense, i, j int) (lo, hi float64, at func(s float64) []float64) {
	a, b := units.RawRowView(i), units.RawRowView(j)
	lo, hi = math.Inf(-1), math.Inf(1)
	for k := range units.RawMatrix().Rows {
		w := units.RawRowView(k)
		room := (w[0]-a[0])*(w[0]-b[0]) + (w[1]-a[1])*(w[1]-b[1])
		switch side := 2 * ((w[0]-a[0])*(a[1]-b[1]) + (w[1]-a[1])*(b[0]-a[0])); {
		case k == i || k == j:
		case side > 0:
			hi = min(hi, room/side)
		case side < 0:
			lo = max(lo, room/side)
		case room < 0:
			hi = math.Inf(-1)
		}
	}
	return lo, hi, func(s float64) []float64 {
		return []float64{(a[0]+b[0])/2 + s*(a[1]-b[1]), (a[1]+b[1])/2 + s*(b[0]-a[0])}
	}
}

func planarDelaunay(units *mat.Dense) pairSet {
	pairs := pairSet{}
	for j := range units.RawMatrix().Rows {
		for i := range j {
			if lo, hi, _ := planarFace(units, i, j); lo < hi {
				pairs[[2]int{i, j}] = true
			}
		}
	}
	return pairs
}

func TestDelaunayEqualsQhull(t *testing.T) {
	var cases []struct {
		Name  string
		Units [][]float64
		Edges [][2]int
	}
	if err := json.Unmarshal(orFail(os.ReadFile("testdata/delaunay.json"))(t), &cases); err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	for _, c := range cases {
		want := pairSet{}
		for _, e := range c.Edges {
			want[e] = true
		}
		for _, scale := range []float64{1, 1e-100, 1e100, 1e-290} {
			delaunayOf(t, affine(scale, 0, topomap.Rows(c.Units))).mustEqual(t, fmt.Sprint(c.Name, " × ", scale), want)
		}
	}
}

// Points drawn from a small grid are collinear and cocircular in every way.
func TestDelaunayOnPartsOfAGrid(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 60 {
		side := 2 + rng.IntN(7)
		units := mat.NewDense(1+rng.IntN(side*side), 2, nil)
		for i, at := range rng.Perm(side * side)[:units.RawMatrix().Rows] {
			units.SetRow(i, []float64{float64(at / side), float64(at % side)})
		}
		want := planarDelaunay(units)
		for name, placed := range map[string]mat.Matrix{
			"as it is": units, "at 1e9": affine(1, 1e9, units), "turned": turnedInto(2, units),
			"tilted and tiny": affine(1e-100, 3e-100, turnedInto(3, units)), "in 20 columns": turnedInto(20, units),
		} {
			delaunayOf(t, placed).mustEqual(t, fmt.Sprint("trial ", trial, " ", name), want)
		}
	}
}

func TestDelaunayOfAHypercubicGrid(t *testing.T) {
	units, want := mat.NewDense(256, 4, nil), pairSet{}
	for i := range 256 {
		for col := range 4 {
			digit := i >> (2 * col) & 3
			units.Set(i, col, float64(digit))
			if digit < 3 {
				want[[2]int{i, i + 1<<(2*col)}] = true
			}
		}
	}
	delaunayOf(t, turnedInto(5, units)).mustEqual(t, "grid", want)
}

func TestDelaunayToleranceIsLocal(t *testing.T) {
	// Three clouds of very different sizes, one inside the other.
	units := gaussianCloud(60, 2, 3)
	for i := range 60 {
		scale := []float64{1e-30, 1, 1e30}[i/20]
		units.SetRow(i, []float64{units.At(i, 0) * scale, units.At(i, 1) * scale})
	}
	got, want := delaunayOf(t, units), planarDelaunay(units)
	for _, pair := range want.without(got) {
		if pair[0]/20 == pair[1]/20 {
			t.Errorf("link %v is missing", pair)
		}
	}
	if extra := slices.DeleteFunc(got.without(want), func(p [2]int) bool { return p[0]/20 != p[1]/20 }); extra != nil {
		t.Errorf("extra links %v", extra)
	}
}

func TestDelaunayLinksACopyToItsLowestTwin(t *testing.T) {
	got := delaunayOf(t, mat.NewDense(7, 1, []float64{5, 0, 5, 9, 5, math.Copysign(0, -1), 9}))
	got.mustEqual(t, "copies", pairSet{{0, 1}: true, {0, 3}: true, {0, 2}: true, {0, 4}: true, {1, 5}: true, {3, 6}: true})
}

func TestDelaunayTakesOneDirectionForOneUnit(t *testing.T) {
	const n = 12
	for _, cols := range []int{2, 3, 200} {
		directions, units := gaussianCloud(n, cols, 1), mat.NewDense(4*n, cols, nil)
		units.Apply(func(i, c int, _ float64) float64 {
			return directions.At(i%n, c) * []float64{1, 3, 0.7, 1e-100}[i/n]
		}, units)
		linksOf := func(units mat.Matrix) pairSet {
			c := orFail(topomap.NewCodebookIn(topomap.Space{Cosine: true}, units))(t)
			return pairsIn(orFail(c.Delaunay(t.Context()))(t))
		}
		want := linksOf(directions)
		for i := n; i < 4*n; i++ {
			want[[2]int{i % n, i}] = true
		}
		linksOf(units).mustEqual(t, fmt.Sprint(cols, " columns"), want)
	}
}

func TestTheorem1(t *testing.T) {
	for seed, cols := range []int{1, 2, 3, 4, 6, 9, 24} {
		scale := make([]float64, cols)
		for c := range scale {
			scale[c] = float64(1 + c%3*2)
		}
		for _, space := range []topomap.Space{{}, {Scale: scale}, {Scale: scale, Cosine: true}} {
			if space.Cosine && cols == 1 {
				continue // Nearly all units are then copies.
			}
			name := fmt.Sprint(cols, " columns in ", space)
			c := orFail(topomap.NewCodebookIn(space, gaussianCloud(50, cols, uint64(seed))))(t)
			g := orFail(c.Delaunay(t.Context()))(t)
			if extra := hebbPairs(t, c, affine(2, 0, gaussianCloud(2000, cols, 99))).without(pairsIn(g)); extra != nil {
				t.Errorf("%s: learned %v, which are not Delaunay links", name, extra)
			}
			witnesses := orFail(c.Witnesses(t.Context(), g.Links()))(t)
			found := orFail(c.Search(t.Context(), witnesses, 2))(t)
			for r, l := range g.Links() {
				a, b := found[2*r], found[2*r+1]
				if min(a.Unit, b.Unit) != l.I || max(a.Unit, b.Unit) != l.J || b.SqDist > a.SqDist*(1+1e-9) {
					t.Fatalf("%s: the witness of %v is nearest %v and %v", name, l, a, b)
				}
			}
			hebbPairs(t, c, witnesses).mustEqual(t, name, pairsIn(g))
		}
	}
}

func TestWitnessOfOppositeDirections(t *testing.T) {
	c := orFail(topomap.NewCodebookIn(topomap.Space{Cosine: true}, mat.NewDense(2, 2, []float64{3, 4, -6, -8})))(t)
	w := orFail(c.Witnesses(t.Context(), []topomap.Link{{I: 0, J: 1}}))(t)
	if math.Abs(3*w.At(0, 0)+4*w.At(0, 1)) > 1e-12 || w.Norm(2) < 0.1 {
		t.Errorf("got %v, want a direction across the units", w.RawRowView(0))
	}
}

func TestCellsOfBothOrders(t *testing.T) {
	c := orFail(topomap.NewCodebook(mat.NewDense(3, 1, []float64{0, 2, 6})))(t)
	for _, q := range []struct {
		v     float64
		units []int
		want  bool
	}{
		{1, []int{0}, true}, {1, []int{1}, true}, {1.1, []int{0}, false},
		{3, []int{0, 1}, true}, {3, []int{2, 1}, true}, {3.1, []int{0, 1}, false}, {3, []int{0, 2}, false},
	} {
		if got := orFail(c.InCell(mat.NewVecDense(1, []float64{q.v}), q.units...))(t); got != q.want {
			t.Errorf("InCell(%v, %v) = %v", q.v, q.units, got)
		}
	}
	got := orFail(c.AssignPairs(t.Context(), mat.NewDense(4, 1, []float64{9, -1, 3, 3.5})))(t)
	if want := map[[2]int][]int{{0, 1}: {1, 2}, {1, 2}: {0, 3}}; !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("AssignPairs = %v, want %v", got, want)
	}
}

func TestGeometryErrors(t *testing.T) {
	ctx := t.Context()
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	line := orFail(topomap.NewCodebook(mat.NewDense(3, 1, []float64{0, 1, 2})))(t)
	errOf := func(_ any, err error) error { return err }
	for i, c := range []struct{ got, want error }{
		{errOf(line.Delaunay(cancelled)), context.Canceled},
		{errOf(new(topomap.Codebook).Delaunay(ctx)), topomap.ErrTooFewUnits},
		{errOf(orFail(topomap.NewCodebook(gaussianCloud(5000, 10, 1)))(t).Delaunay(ctx)), topomap.ErrTooLarge},
		{errOf(line.Witnesses(ctx, []topomap.Link{{I: 0, J: 2}})), topomap.ErrSetting},
		{errOf(line.Witnesses(ctx, []topomap.Link{{I: 0, J: 3}})), topomap.ErrSetting},
		{errOf(line.Witnesses(cancelled, []topomap.Link{{I: 0, J: 1}})), context.Canceled},
		{errOf(line.InCell(mat.NewVecDense(2, nil), 0)), topomap.ErrDimension},
		{errOf(line.AssignPairs(ctx, mat.NewDense(1, 1, []float64{math.NaN()}))), topomap.ErrValue},
		{errOf(line.Density(ctx, mat.NewDense(1, 1, nil), nil)), topomap.ErrSetting},
		{errOf(line.Distortion(ctx, mat.NewDense(1, 1, nil), []float64{-1})), topomap.ErrWeight},
		{errOf(new(topomap.Graph).TopographicError(ctx, mat.NewDense(1, 1, nil), nil)), topomap.ErrTooFewUnits},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
}

func BenchmarkDelaunay(b *testing.B) {
	for _, size := range [][2]int{{500, 3}, {2000, 3}, {8000, 3}, {1000, 6}, {300, 64}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			c := orFail(topomap.NewCodebook(gaussianCloud(size[0], size[1], 1)))(b)
			benchmarkPerRow(b, size[0], func() (any, error) { return c.Delaunay(b.Context()) })
		})
	}
}

func BenchmarkGeometry(b *testing.B) {
	ctx, x := b.Context(), gaussianCloud(100_000, 3, 2)
	c := orFail(topomap.NewCodebook(gaussianCloud(1000, 3, 1)))(b)
	g, first := orFail(c.Delaunay(ctx))(b), c.Units().RowView(0)
	for _, call := range []struct {
		name string
		rows int
		f    func() (any, error)
	}{
		{"InCell", 1, func() (any, error) { return c.InCell(first, 0) }},
		{"AssignPairs", 100_000, func() (any, error) { return c.AssignPairs(ctx, x) }},
		{"Witnesses", len(g.Links()), func() (any, error) { return c.Witnesses(ctx, g.Links()) }},
		{"Density", 100_000, func() (any, error) { return c.Density(ctx, x, func([]float64) bool { return true }) }},
		{"Distortion", 100_000, func() (any, error) { return c.Distortion(ctx, x, nil) }},
		{"TopographicError", 100_000, func() (any, error) { return g.TopographicError(ctx, x, nil) }},
		{"TopographicFunction", 1000, func() (any, error) { return g.TopographicFunction(ctx, chainOf(1000)) }},
	} {
		b.Run(call.name, func(b *testing.B) { benchmarkPerRow(b, call.rows, call.f) })
	}
}
