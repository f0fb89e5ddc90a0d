package search

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// everyRawWay calls f on every tier, with each method that reads raw blocks forced.
func everyRawWay(cols int, f func(name string)) {
	defer func() { forced = nil }()
	for _, tier := range kernel.Tiers() {
		restore := kernel.Use(tier)
		for _, m := range []method{byShortlist, byAnchors, byScreen} {
			if forced = &m; m != byScreen || cols >= rows.Wide {
				f(fmt.Sprint(tier.Name, ", method ", m))
			}
		}
		restore()
	}
}

// checkRaw rounds x to float32, and searches it raw in both types.
func checkRaw(t *testing.T, units, x *rows.Block, k int) {
	t.Helper()
	single := &rows.Float32{Rows: x.Len, Cols: x.Cols}
	var want []Match
	for r := range x.Len {
		for c, v := range x.Row(r)[:x.Cols] {
			single.Data = append(single.Data, float32(max(-3e38, min(v, 3e38))))
			x.Row(r)[c] = float64(single.Data[r*x.Cols+c])
		}
		want = append(want, plainSearch(units, x.Row(r), k)...)
	}
	everyRawWay(x.Cols, func(name string) {
		src, _ := rows.Open(single, 0, rows.Space{})
		got, err := newDistinct(units).Search(t.Context(), "", src, k)
		same, _ := newDistinct(units).Search(t.Context(), "", x.Source(), k)
		if err != nil || !slices.Equal(got, same) {
			t.Fatalf("%s: float32 and float64 differ; error %v", name, err)
		}
		for i, w := range want {
			if g := got[i]; g.Unit != w.Unit || math.Abs(g.SqDist-w.SqDist) > 1e-12*w.SqDist {
				t.Fatalf("%s: %d units of %d columns: row %d, rank %d is %v, want %v", name, units.Len, x.Cols, i/k, i%k, g, w)
			}
		}
	})
}

func TestRawHardData(t *testing.T) {
	for seed, data := range kinds {
		t.Run(data.name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(7, uint64(seed)))
			for _, most := range []int{7, 70} {
				cols, n := 1+rng.IntN(most), 2+rng.IntN(40)
				checkRaw(t, draw(rng, data.kind, n, cols, true), draw(rng, data.kind, 50, cols, false), 1+rng.IntN(2))
			}
		})
	}
}

// Rows lie almost half way between two close units that are far from the centre,
// where the rounding of float32 is as large as the difference.
func TestShortlistBoundHoldsAtNearTies(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for _, cols := range []int{1, 3, 9, 100} {
		for _, gap := range []float64{1, 1e-2, 1e-3} {
			units, x := draw(rng, scaled(1, 0), 8, cols, true), rows.NewBlock(200, cols)
			for c := range cols {
				units.Row(1)[c] = units.Row(0)[c] + gap*rng.NormFloat64()
			}
			for r := range x.Len {
				copy(x.Row(r), units.Row(0))
				kernel.Pull(x.Row(r), units.Row(1), units.Row(0), 0.5+rng.NormFloat64()*math.Pow(10, -8*rng.Float64()))
			}
			checkRaw(t, units, x, 1)
		}
	}
}

func TestShortlistChecksRawRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 0))
	for _, size := range []float64{1, 2e119} {
		for _, bad := range []float64{math.NaN(), math.Inf(-1), 1.1e120} {
			units, x := draw(rng, scaled(size, 0), 3, 5, true), draw(rng, scaled(size/8, 0), 100, 5, false)
			x.Data[rng.IntN(len(x.Data))] = bad
			src, _ := rows.Open(x.Dense(), 0, rows.Space{})
			everyRawWay(x.Cols, func(name string) {
				if _, err := New(units).Search(t.Context(), "", src, 1); !errors.Is(err, fault.ErrValue) {
					t.Errorf("%s: %g among values near %g gives the error %v", name, bad, size, err)
				}
			})
		}
	}
}

func TestRawFloat32IsChecked(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	stretched := func(rng *rand.Rand, _, c int, _ bool) float64 { return rng.NormFloat64() * float64(1+30*oneIf(c == 1)) }
	for _, count := range []int{20, 300} { // without boxes, and with them
		units := draw(rng, stretched, count, 131, true)
		for _, bad := range []float64{math.NaN(), -math.NaN(), math.Inf(1)} {
			x := &rows.Float32{Rows: 40, Cols: units.Cols, Data: make([]float32, 40*units.Cols)}
			row := rng.IntN(x.Rows)
			x.Data[row*x.Cols+rng.IntN(2)*(x.Cols-1)], x.Data[len(x.Data)-1] = float32(bad), float32(bad)
			src, _ := rows.Open(x, 0, rows.Space{})
			_, want := src.All()
			everyRawWay(x.Cols, func(name string) {
				if _, err := New(units).Search(t.Context(), "", src, 2); err == nil || err.Error() != want.Error() {
					t.Errorf("%s: %g in row %d gives the error %v", name, bad, row, err)
				}
			})
		}
	}
}

func TestStraysAreExactlyTheFarRows(t *testing.T) {
	for seed, data := range kinds {
		rng := rand.New(rand.NewPCG(8, uint64(seed)))
		cols := 1 + rng.IntN(20)
		units, x := draw(rng, data.kind, 1+rng.IntN(9), cols, true), draw(rng, data.kind, 60, cols, false)
		everyRawWay(x.Cols, func(tier string) {
			found, _ := New(units).Search(t.Context(), "", x.Source(), 1)
			limit := found[0].SqDist * (1 - 1e-9)
			var got, want []Stray
			for r, m := range found {
				if m.SqDist > limit {
					want = append(want, Stray{r, m.SqDist})
				}
			}
			err := New(units).Strays(t.Context(), "", x.Source(), limit, func(_ *rows.Block, strays []Stray) { got = append(got, strays...) })
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, %s: %d strays, want %d; error %v", data.name, tier, len(got), len(want), err)
			}
		})
	}
}
