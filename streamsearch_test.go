package topomap_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func TestLiveMapAnswersAsASnapshot(t *testing.T) {
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) { checkLiveMap(t, build(false), 1e-12) })
	checkLiveMap(t, newGrowing(t, 3, topomap.GrowingOptions{Resolution: 0.1}), 0)
}

func checkLiveMap(t *testing.T, g onlineLearner, tolerance float64) {
	for seed := range uint64(4) {
		learnFrame(t, g, manifold.Torus(1000, seed))
		noError(t, g.Clear(t.Context(), manifold.Torus(5, 9+seed), 0.2))
		ctx, cancel := context.WithCancel(t.Context())
		if g.Learn(topomap.WithProgress(ctx, func(topomap.Progress) { cancel() }), manifold.Sphere(20000, seed)) == nil {
			t.Fatal("the frame was not cancelled")
		}
		cancel()
		snapshot, before := g.Graph(), stateBytes(t, g)
		c, units := snapshot.Codebook(), snapshot.Codebook().Units()
		for unit, id := range unitIDs(snapshot) {
			var want []topomap.UnitID
			for _, other := range graph.NodesOf(snapshot.From(int64(unit))) {
				want = append(want, snapshot.UnitID(int(other.ID())))
			}
			if got := orFail(g.Neighbours([]topomap.UnitID{7}, id))(t); got[0] != 7 || !slices.Equal(got[1:], want) {
				t.Fatalf("unit %d has the neighbours %v, want %v", id, got[1:], want)
			}
			if got := orFail(g.Position([]float64{7}, id))(t); got[0] != 7 || !floats.Equal(got[1:], units.RawRowView(unit)) {
				t.Fatalf("unit %d is at %v, want %v", id, got[1:], units.RawRowView(unit))
			}
		}
		same := func(a topomap.UnitMatch, b topomap.Match) bool {
			return a.Unit == snapshot.UnitID(b.Unit) && math.Abs(a.SqDist-b.SqDist) <= tolerance
		}
		for r, x := 0, manifold.Torus(20, 20+seed); r < 20; r++ {
			v, got, want := x.RowView(r), make([]topomap.UnitMatch, 1+r), make([]topomap.Match, 2+r)
			noError(t, g.NearestK(got, v), c.NearestK(want, v))
			within := orFail(g.Within(nil, v, math.Sqrt((want[r].SqDist+want[r+1].SqDist)/2)))(t)
			if !slices.EqualFunc(got, want[:r+1], same) || !slices.Equal(within, got) || orFail(g.Nearest(v))(t) != got[0] {
				t.Fatalf("the nearest are %v and those within %v, want %v", got, within, want[:r+1])
			}
		}
		if !bytes.Equal(stateBytes(t, g), before) {
			t.Fatal("searching changed the learner")
		}
	}
}

func TestLiveMapRefuses(t *testing.T) {
	g, v := newGrowing(t, 2, topomap.GrowingOptions{}), vector(1, 2)
	if got, err := g.Nearest(v); !errors.Is(err, topomap.ErrTooFewUnits) || got.Unit != topomap.NoUnit || len(orFail(g.Within(nil, v, 1e300))(t)) > 0 {
		t.Errorf("an empty map gives %v and %v", got, err)
	}
	learnFrame(t, g, v.T())
	if got := orFail(g.Nearest(vector(4, 6)))(t); got != (topomap.UnitMatch{Unit: 0, SqDist: 25}) {
		t.Errorf("the only unit gives %v", got)
	}
	second := func(_ any, err error) error { return err }
	for i, c := range []struct{ got, want error }{
		{g.NearestK(nil, v), topomap.ErrSetting},
		{g.NearestK(make([]topomap.UnitMatch, 2), v), topomap.ErrTooFewUnits},
		{second(g.Nearest(vector(1))), topomap.ErrDimension},
		{second(g.Within(nil, vector(1, math.NaN()), 1)), topomap.ErrValue},
		{second(g.Within(nil, v, -1)), topomap.ErrSetting},
		{second(g.Position(nil, 1)), topomap.ErrNoUnit},
		{second(g.Neighbours(nil, topomap.NoUnit)), topomap.ErrNoUnit},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
}

// liveQueries returns each way to read a live map, at the pattern or unit numbered i.
func liveQueries(g onlineLearner, radius float64) map[string]func(i int) error {
	x, ids := manifold.Torus(1000, 99), unitIDs(g.Graph())
	v, matches, position, others := vector(0, 0, 0), make([]topomap.UnitMatch, 10), []float64(nil), []topomap.UnitID(nil)
	at := func(i int) *mat.VecDense { v.RowViewOf(x, i%1000); return v }
	return map[string]func(int) error{
		"Nearest":    func(i int) (err error) { _, err = g.Nearest(at(i)); return err },
		"NearestK":   func(i int) error { return g.NearestK(matches[:10], at(i)) },
		"Within":     func(i int) (err error) { matches, err = g.Within(matches[:0], at(i), radius); return err },
		"Position":   func(i int) (err error) { position, err = g.Position(position[:0], ids[i%len(ids)]); return err },
		"Neighbours": func(i int) (err error) { others, err = g.Neighbours(others[:0], ids[i%len(ids)]); return err },
	}
}

func TestReadingALiveMapDoesNotAllocate(t *testing.T) {
	g := newGrowing(t, 3, topomap.GrowingOptions{Resolution: 0.1, Space: topomap.Space{Scale: []float64{1, 1, 2}}})
	learnFrame(t, g, manifold.Torus(3000, 1))
	for name, query := range liveQueries(g, 0.3) {
		if allocs := testing.AllocsPerRun(1, func() {
			for i := range 3000 {
				if err := query(i); err != nil {
					t.Fatal(err)
				}
			}
		}); allocs > 0 {
			t.Errorf("%s: %v allocations", name, allocs)
		}
	}
}
