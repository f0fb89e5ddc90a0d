package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// plainSearch is the oracle: every distance by a plain loop, and a stable sort.
func plainSearch(units *rows.Block, x []float64, k int) []Match {
	all := make([]Match, units.Len)
	for u := range all {
		all[u].Unit = u
		for c, w := range units.Row(u)[:units.Cols] {
			d := x[c] - w
			all[u].SqDist += float64(d * d)
		}
	}
	slices.SortStableFunc(all, func(a, b Match) int { return cmp.Compare(a.SqDist, b.SqDist) })
	return all[:k]
}

// A kind of data gives column c of point i, which is a unit or a row.
type kind func(rng *rand.Rand, i, c int, unit bool) float64

func scaled(by, offset float64) kind {
	return func(rng *rand.Rand, _, _ int, _ bool) float64 { return offset + by*rng.NormFloat64() }
}

func apart(units, rows kind) kind {
	return func(rng *rand.Rand, i, c int, unit bool) float64 {
		if unit {
			return units(rng, i, c, unit)
		}
		return rows(rng, i, c, unit)
	}
}

func grid(step, jitter float64) kind {
	return func(rng *rand.Rand, _, _ int, _ bool) float64 {
		return step * (float64(rng.IntN(3)) + jitter*rng.NormFloat64())
	}
}

var kinds = []struct {
	name string
	kind kind
}{
	{"normal", scaled(1, 0)},
	{"offset", scaled(1, 1e9)},
	{"tiny", scaled(1e-100, 0)},
	{"huge", scaled(1e100, 0)},
	{"underflowing", scaled(1e-161, 0)},
	{"far rows", apart(scaled(1, 0), scaled(1, 1e7))},
	{"very far rows", apart(scaled(1, 0), scaled(1e14, 0))},
	{"rows beyond float32", apart(scaled(1e-100, 0), scaled(1e100, 0))},
	{"rows at the centre", apart(scaled(1, 0), scaled(1e-60, 0))},
	{"ties", grid(1, 0)},
	{"ties but for rounding", grid(0.1, 0)},
	{"near ties", grid(1, 1e-9)},
	{"ties in float32", grid(1, 1e-6)},
	{"ties in int16", grid(1, 1e-4)},
	{"duplicates", func(_ *rand.Rand, i, c int, _ bool) float64 { return float64((i%7 + c) % 5) }},
	{"all equal", scaled(0, 0.1)},
	{"one huge column", func(rng *rand.Rand, _, c int, _ bool) float64 {
		if c == 0 {
			return 1e9 * float64(rng.IntN(3))
		}
		return rng.NormFloat64()
	}},
	{"heavy tails", func(rng *rand.Rand, i, _ int, _ bool) float64 {
		return rng.NormFloat64() * math.Pow(10, float64(i%13))
	}},
	{"tight clusters", func(rng *rand.Rand, i, c int, _ bool) float64 {
		return 1e3*math.Sin(float64(i%4*(c+1))) + rng.NormFloat64()
	}},
	{"ties by absorption", func(rng *rand.Rand, _, c int, unit bool) float64 { // The reference's own rounding decides.
		switch {
		case c > 0:
			return rng.NormFloat64() / 16
		case unit:
			return 3e-5 * rng.Float64()
		}
		return 4e11
	}},
	{"a line", func(rng *rand.Rand, i, _ int, unit bool) float64 { // Every column rounds the same way.
		if unit {
			return math.Sin(float64(i))
		}
		return math.Cos(float64(i)) + 1e-3*rng.NormFloat64()
	}},
	{"a few huge values", spiked(1e9, 11)},
	{"a few values beyond float32", spiked(1e60, 11)},
	{"outliers at every scale", func(rng *rand.Rand, i, c int, unit bool) float64 { // Some are only just left out of the screen.
		return spiked(math.Pow(2, 50+16*rng.Float64()), 3)(rng, i, c, unit)
	}},
	{"a log-normal column", logNormalColumn},
	{"log-normal", func(rng *rand.Rand, _, _ int, _ bool) float64 { return math.Exp(4 * rng.NormFloat64()) }},
	{"sparse ones", sparse(1)},
	{"sparse, with rounding", sparse(1 / math.Sqrt(3))},
	{"large counts", func(rng *rand.Rand, _, _ int, _ bool) float64 { // Their sums are rounded, or only just not.
		return float64(rng.IntN(2)<<25 + rng.IntN(2))
	}},
	{"counts that fill a key", func(rng *rand.Rand, _, c int, unit bool) float64 {
		if c == 0 && !unit {
			return float64(int(1) << (11 + rng.IntN(8)))
		}
		return float64(rng.IntN(4) * min(c, 1))
	}},
}

// spiked is noise with a huge value in one of every so many points.
func spiked(value float64, every int) kind {
	return func(rng *rand.Rand, i, c int, _ bool) float64 {
		if i%every == 1 && c == i%3 {
			return value * (1 + 1e-3*rng.Float64())
		}
		return rng.NormFloat64()
	}
}

func logNormalColumn(rng *rand.Rand, _, c int, _ bool) float64 {
	if c == 0 {
		return math.Exp(4 * rng.NormFloat64())
	}
	return rng.NormFloat64()
}

func sparse(value float64) kind {
	return func(rng *rand.Rand, _, _ int, _ bool) float64 { return value * float64(oneIf(rng.IntN(12) == 0)) }
}

func draw(rng *rand.Rand, k kind, n, cols int, unit bool) *rows.Block {
	b := rows.NewBlock(n, cols)
	for i := range n {
		for c := range cols {
			b.Row(i)[c] = k(rng, i, c, unit)
		}
	}
	return b
}

// everyWay calls f with a name and an index that is held to each tier, method and format in turn.
func everyWay(units *rows.Block, k int, f func(name string, ix *Index)) {
	defer func() { forced = nil }()
	for _, tier := range kernel.Tiers() {
		restore := kernel.Use(tier)
		forced = nil
		f(tier.Name+", chosen", New(units))
		for _, m := range []method{byLoop, byShortlist, byWideTree, byPackets} {
			if forced = &m; m == byLoop || m == byShortlist && units.Cols <= kernel.MaxShortlistCols || units.Cols <= maxTreeCols {
				f(fmt.Sprint(tier.Name, ", method ", m), New(units))
			}
		}
		m := byAnchors
		if forced = &m; units.Cols <= maxAnchorCols && k <= aroundCount(units.Len) {
			f(tier.Name+", anchors", New(units))
		}
		m = byScreen
		for format, last := tier.Best(), false; units.Cols >= rows.Wide && !last; format = tier.Finer(format) {
			if ix := newDistinct(units); ix.getScreen(context.Background()) != nil {
				ix.getScreen(context.Background()).use(format)
				f(fmt.Sprint(tier.Name, ", format ", format), ix)
			}
			last = format == kernel.Float32
		}
		if ix := newDistinct(units); units.Cols >= rows.Wide && units.Len > 2 {
			ix.islands.set(anyIslands(ix.ranker))
			f(tier.Name+", islands", ix)
		}
		restore()
	}
}

func checkEveryWay(t *testing.T, units, x *rows.Block, k int) {
	t.Helper()
	var want []Match
	for r := range x.Len {
		want = append(want, plainSearch(units, x.Row(r), k)...)
	}
	onTier := map[kernel.Tier][]Match{}
	everyWay(units, k, func(name string, ix *Index) {
		got := make([]Match, len(want))
		if err := ix.Block(context.Background(), got, x, k); err != nil {
			t.Fatal(err)
		}
		for r := range min(3, x.Len) {
			ix.Nearest(got[r*k:][:k], x.Row(r))
		}
		for i, w := range want {
			if g := got[i]; g.Unit != w.Unit || math.Abs(g.SqDist-w.SqDist) > 1e-12*w.SqDist {
				t.Fatalf("%s: %d units, %d rows, %d columns, k %d: row %d, rank %d is %v, want %v",
					name, units.Len, x.Len, x.Cols, k, i/k, i%k, g, w)
			}
		}
		if other, ok := onTier[kernel.Active()]; ok && !slices.Equal(got, other) {
			t.Fatalf("%s: %d units, %d columns, k %d: the distances depend on the method", name, units.Len, x.Cols, k)
		}
		onTier[kernel.Active()] = got
	})
}

func TestHardData(t *testing.T) {
	shapes := 8
	if testing.Short() {
		shapes = 2
	}
	for seed, data := range kinds {
		t.Run(data.name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, uint64(seed)))
			for i := range shapes {
				cols, n := 1+rng.IntN([]int{7, 80}[i%2]), 1+rng.IntN(200)
				k := min(n, []int{1, 2, 2, 3, 8, 40}[rng.IntN(6)])
				checkEveryWay(t, draw(rng, data.kind, n, cols, true), draw(rng, data.kind, 1+rng.IntN(40), cols, false), k)
			}
		})
	}
}

func TestEveryRemainder(t *testing.T) {
	rng, normal := rand.New(rand.NewPCG(2, 0)), scaled(1, 0)
	for n := 1; n <= 82; n++ {
		for _, shape := range [][3]int{{n, 19, 7}, {n, 3, 7}, {21, n, 7}, {21, 9, n}} {
			units, cols := shape[0], shape[1]
			checkEveryWay(t, draw(rng, normal, units, cols, true), draw(rng, normal, shape[2], cols, false), min(2, units))
		}
	}
}

func TestLargeShapes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for i, s := range []struct{ units, cols, rows, k int }{
		{2500, 3, 100, 2},
		{2500, 12, 20, 5},
		{1100, 9, 3, 1100},
		{2100, 2, 9, 300},
		{1030, 300, 7, 2},
		{20, 5000, 7, 3},
		{40, 16, 200, 2},
		{3100, 90, 9, 20},
		{2100, 70, 9, 1},
		{2100, 10, 9, 4},
	} {
		for _, data := range []kind{scaled(1, 0), kinds[9+i].kind} {
			checkEveryWay(t, draw(rng, data, s.units, s.cols, true), draw(rng, data, s.rows, s.cols, false), s.k)
		}
	}
}

// The bound is tight only if the rounding errors line up with the other vector.
// Here a row lies along the error of the unit that is truly nearest, which makes
// that unit look as far as it can, and along minus that of a rival.
func TestWorstRounding(t *testing.T) {
	const cols = 64
	for _, sign := range []float64{1, -1} {
		units, x := rows.NewBlock(4, cols), rows.NewBlock(1, cols)
		for c := range cols {
			x.Row(0)[c] = sign * 127
			near, rival := 50.49, 50.51
			if c%16 == 1 {
				rival--
			}
			if c == 0 {
				near, rival = 127, 127
			}
			for u, v := range []float64{rival, -rival, near, -near} {
				units.Row(u)[c] = v
			}
		}
		checkEveryWay(t, units, x, 1)
	}
}

func TestSearchInBoxes(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	for i, data := range kinds {
		stretched := func(rng *rand.Rand, i, c int, unit bool) float64 {
			v := data.kind(rng, i, c, unit)
			if c == 1 {
				v += 30 * (data.kind(rng, i, c, unit) - data.kind(rng, i+1, c, unit))
			}
			return v
		}
		s := []struct{ units, cols, k int }{{520, 65, 1}, {300, 130, 2}, {2200, 15, 7}, {600, 70, 16}, {513, 64, 40}}[i%5]
		units := draw(rng, stretched, s.units, s.cols, true)
		if i < 4 && New(units).getScreen(context.Background()).boxes == nil {
			t.Errorf("%s: no boxes", data.name)
		}
		if !testing.Short() || i < 4 {
			checkEveryWay(t, units, draw(rng, stretched, 20, s.cols, false), s.k)
		}
	}
}

// fading is a context that is cancelled once it has been asked so many times.
type fading struct {
	context.Context
	left atomic.Int64
}

func (f *fading) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyPointSpoilsNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 0))
	for _, cols := range []int{3, 9, 70} {
		for _, data := range []kind{scaled(1, 0), grid(1, 0), apart(scaled(1, 0), scaled(1e14, 0))} {
			units, x := draw(rng, data, 700, cols, true), draw(rng, data, 20, cols, false)
			want, _ := New(units).Search(t.Context(), "", x.Source(), 2)
			for asked, done := int64(0), false; !done; asked += 1 + asked/4 {
				ix, ctx := New(units), &fading{Context: t.Context()}
				ctx.left.Store(asked)
				ix.expect(1e6)
				got, err := ix.Search(ctx, "", x.Source(), 2)
				if done = err == nil; !done {
					got, _ = ix.Search(t.Context(), "", x.Source(), 2)
				}
				if !slices.Equal(got, want) {
					t.Fatalf("%d columns: wrong after a cancel at check %d", cols, asked)
				}
			}
		}
	}
}

func TestScreenChangesFormat(t *testing.T) {
	tier := kernel.Active()
	if tier.Best() == kernel.Float32 || !tier.Vectors() {
		t.Skip("this processor has one format")
	}
	rng := rand.New(rand.NewPCG(4, 0))
	tight := func(rng *rand.Rand, i, _ int, _ bool) float64 { return 1e3*float64(i%2) + rng.NormFloat64() }
	for want, data := range map[bool]kind{true: scaled(1, 0), false: tight} {
		ix, x := New(draw(rng, data, 1000, 100, true)), draw(rng, data, 500, 100, false)
		if err := ix.Block(context.Background(), make([]Match, x.Len), x, 1); err != nil {
			t.Fatal(err)
		}
		if got := kernel.Format(ix.getScreen(context.Background()).format.Load()); (got == tier.Best()) != want {
			t.Errorf("format %d; want the fastest: %t", got, want)
		}
	}
}
