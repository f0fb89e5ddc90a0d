package search

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// anyIslands divides any units into islands, however little that helps.
func anyIslands(r ranker) *islands {
	f := islandBuilder{ranker: r, allowed: kernel.SqDist(r.units.Row(0), r.units.Row(1)) / 4}
	for _, u := range shuffled(r.units.Len) {
		f.assignOrLead(u)
	}
	if len(f.leaders) < 2 {
		return nil
	}
	return f.islands()
}

// clustered has units in 11 clusters, and rows in those or on the way from one to the next.
func clustered(width float64) kind {
	return func(rng *rand.Rand, i, c int, unit bool) float64 {
		centre := func(cluster int) float64 { return math.Sin(float64((cluster%11 + 1) * (c*c + 1))) }
		v := centre(i)
		if !unit && i%3 == 0 {
			v += (centre(i+1) - v) * (0.45 + float64(i%101)/1000)
		}
		return v + width*rng.NormFloat64()
	}
}

func TestIslandsAreExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	for _, width := range []float64{1e-9, 0.05, 0.2} {
		for _, k := range []int{1, 2, 30, 70} {
			units, x := draw(rng, clustered(width), 600, 24, true), draw(rng, clustered(width), 150, 24, false)
			checkEveryWay(t, units, x, k)
		}
	}
}

func TestIslandsAreUsedOnlyWhereTheyResolveRows(t *testing.T) {
	if !kernel.Active().Vectors() {
		t.Skip("only the screen has islands")
	}
	rng := rand.New(rand.NewPCG(6, 0))
	const n, cols = 2200, 70
	noise, clusters := draw(rng, scaled(1, 0), n, cols, true), draw(rng, clustered(0.05), n, cols, true)
	for name, test := range map[string]struct {
		units, x      *rows.Block
		found, useful bool
	}{
		"noise":               {noise, noise, false, false},
		"clusters":            {clusters, clusters, true, true},
		"rows far from units": {clusters, noise, true, false},
	} {
		units := test.units.Slice(0, 1000)
		ix := New(&units)
		if _, err := ix.Search(t.Context(), "", test.x.Source(), 2); err != nil {
			t.Fatal(err)
		}
		if is := ix.islands.peek(); (is != nil) != test.found || is.useful() != test.useful || is != nil && len(is.each) != 11 {
			t.Errorf("%s: the islands are %+v", name, is)
		}
	}
}
