package search

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

func checkWithin(t *testing.T, units, x *rows.Block, sqRadius float64) {
	t.Helper()
	want := make([][]Match, x.Len)
	for r := range want {
		want[r] = slices.DeleteFunc(plainSearch(units, x.Row(r), units.Len), func(m Match) bool { return m.SqDist > sqRadius })
	}
	near := func(g, w Match) bool { return g.Unit == w.Unit && math.Abs(g.SqDist-w.SqDist) <= 1e-12*w.SqDist }
	onTier := map[kernel.Tier][]Match{}
	everyWay(units, 1, func(name string, ix *Index) {
		got, err := ix.SearchWithin(t.Context(), "", x.Source(), sqRadius, math.MaxInt64)
		if err != nil {
			t.Fatal(err)
		}
		got[x.Len-1] = ix.Within(nil, x.Row(x.Len-1), sqRadius)
		for r := range want {
			if !slices.EqualFunc(got[r], want[r], near) {
				t.Fatalf("%s: %d units, %d columns: within %g of row %d are\n%v, want\n%v", name, units.Len, x.Cols, sqRadius, r, got[r], want[r])
			}
		}
		all := slices.Concat(got...)
		if other, ok := onTier[kernel.Active()]; ok && !slices.Equal(all, other) {
			t.Fatalf("%s: %d units, %d columns: the distances depend on the method", name, units.Len, x.Cols)
		}
		onTier[kernel.Active()] = all
	})
}

// Each radius is that of some unit from the first row, or the number just below it.
func TestWithinOnHardData(t *testing.T) {
	for seed, data := range kinds {
		t.Run(data.name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(7, uint64(seed)))
			for i, shape := range [][2]int{{1 + rng.IntN(200), 1 + rng.IntN(7)}, {1 + rng.IntN(200), 8 + rng.IntN(70)}, {1 + rng.IntN(70), 16}} {
				units, x := draw(rng, data.kind, shape[0], shape[1], true), draw(rng, data.kind, 2+rng.IntN(12), shape[1], false)
				k := 1 + rng.IntN(1+units.Len/4)
				sqRadius := plainSearch(units, x.Row(0), k)[k-1].SqDist
				if (i+seed)%2 == 0 {
					sqRadius = math.Nextafter(sqRadius, 0)
				}
				checkWithin(t, units, x, sqRadius)
			}
		})
		if testing.Short() && seed == 3 {
			return
		}
	}
}

func TestWithinInBoxesAndOverChunks(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 0))
	stretched := func(rng *rand.Rand, _, c int, _ bool) float64 { return rng.NormFloat64() * float64(1+30*oneIf(c == 1)) }
	units, x := draw(rng, stretched, 2300, 15, true), draw(rng, stretched, 110, 15, false)
	if New(units).getScreen(t.Context()).boxes == nil {
		t.Error("no boxes")
	}
	checkWithin(t, units, x, 25)
	two := x.Slice(0, 2)
	checkWithin(t, units, &two, 0)
	checkWithin(t, units, &two, math.Inf(1))
	if _, err := New(units).SearchWithin(t.Context(), "", x.Source(), math.Inf(1), 2300*110-1); !errors.Is(err, fault.ErrTooLarge) {
		t.Errorf("too many matches give %v", err)
	}
}
