package search

import (
	"math/rand/v2"
	"testing"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

func TestOutliersLetFewUnitsThroughTheScreen(t *testing.T) {
	const units, cols = 1000, 64
	for name, data := range map[string]kind{
		"a huge unit":           apart(spiked(1e9, units), scaled(1, 0)),
		"a unit beyond float32": apart(spiked(1e60, units), scaled(1, 0)),
		"a huge row":            apart(scaled(1, 0), spiked(1e9, units)),
		"many huge values":      spiked(1e9, 20),
		"a log-normal column":   logNormalColumn,
	} {
		rng := rand.New(rand.NewPCG(7, 0))
		sc, x := New(draw(rng, data, units, cols, true)).getScreen(t.Context()), draw(rng, data, denseRows, cols, false)
		format := kernel.Active().Finer(kernel.Int8)
		b := batch{screen: sc, scratch: new(scratch), block: x, rows: sequence(nil, 0, x.Len), dst: make([]Match, x.Len), k: 1, format: format}
		if err := b.run(t.Context()); err != nil || b.measured > 5*x.Len {
			t.Errorf("%s: %d distances for %d rows, %v", name, b.measured, x.Len, err)
		}
	}
}

// Some of the matches have to be units that are left out of the screen.
func TestDistantUnitsAreFound(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 0))
	units := draw(rng, spiked(1e60, 3), 60, 20, true)
	if sc := New(units).getScreen(t.Context()); len(sc.distant) != 20 {
		t.Fatalf("%d units are left out", len(sc.distant))
	}
	checkEveryWay(t, units, draw(rng, spiked(1e60, 3), 9, 20, false), 50)
}

// More units tie than may wait at once.
func TestManyTies(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 0))
	for _, value := range []float64{1, 0.1} {
		units, x := rows.NewBlock(2500, 40), rows.NewBlock(3, 40)
		for _, b := range []*rows.Block{units, x} {
			for i := range b.Len {
				for _, c := range rng.Perm(b.Cols)[:4] {
					b.Row(i)[c] = value * float64(1+c%2*oneIf(b == x))
				}
			}
		}
		clear(x.Row(0))
		for _, k := range []int{1, 2, 100, 1000} {
			checkEveryWay(t, units, x, k)
		}
	}
}
