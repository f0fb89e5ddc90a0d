package online

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// plainClear tries every unit and edge against every row. It also reports whether
// an edge was so near the radius that rounding may decide.
func plainClear(s *State, x *mat.Dense, radius float64) (left *State, doubtful bool) {
	n, cols := x.Dims()
	point := func(unit int32) []float64 { return s.Points[int(unit)*cols:][:cols] }
	along, toRow := make([]float64, cols), make([]float64, cols)
	within := func(a, b []float64) bool {
		floats.SubTo(along, b, a)
		length, least := math.Sqrt(floats.Dot(along, along)), math.Inf(1)
		for r := range n {
			if floats.SubTo(toRow, x.RawRowView(r), a); length > 0 {
				floats.AddScaled(toRow, -min(max(floats.Dot(toRow, along)/length/length, 0), 1), along)
			}
			least = min(least, math.Sqrt(floats.Dot(toRow, toRow)))
		}
		doubtful = doubtful || math.Abs(least-radius) < 1e-14*(radius+length)
		return least <= radius
	}
	left = &State{Units: []Unit{}, Points: []float64{}, Edges: []Edge{}, NextID: s.NextID, Weight: s.Weight}
	numbers := make([]int32, len(s.Units))
	for u, unit := range s.Units {
		if numbers[u] = absent; !within(point(int32(u)), point(int32(u))) {
			numbers[u], left.Units, left.Points = int32(len(left.Units)), append(left.Units, unit), append(left.Points, point(int32(u))...)
		}
	}
	for _, e := range s.Edges {
		if numbers[e.I] != absent && numbers[e.J] != absent && !within(point(e.I), point(e.J)) {
			left.Edges = append(left.Edges, Edge{numbers[e.I], numbers[e.J], e.Age, e.Count})
		}
	}
	return left, doubtful
}

// TestClearEqualsAPlainLoop clears a map between frames of a rule that moves,
// adds and removes units, and now and then links two that are far apart.
func TestClearEqualsAPlainLoop(t *testing.T) {
	for _, name := range []string{"normal", "ties", "offset", "tiny", "largest", "heavy tail"} {
		for _, cols := range []int{2, 3, 9} {
			if testing.Short() && name != "normal" {
				continue
			}
			t.Run(fmt.Sprint(name, " ", cols), func(t *testing.T) { testClear(t, hardPoints[name], cols) })
		}
	}
}

func testClear(t *testing.T, draw func(*rand.Rand, int) float64, cols int) {
	r := rand.New(rand.NewPCG(5, uint64(cols)))
	points := func(n int) *mat.Dense {
		x := mat.NewDense(n, cols, nil)
		x.Apply(func(_, c int, _ float64) float64 { return draw(r, c) }, x)
		return x
	}
	var s Stream
	s.Start(Rule{Step: func(v []float64) (_, _ int64) { wander(s.units, r, v); return 0, 0 }, Cost: func(int) (int, int) { return 1, 1 }},
		Input{Cols: cols}, NewCheckpoint(EmptyState(), 0))
	units, edges := 0, 0
	for round := range 24 {
		if err := s.Learn(t.Context(), points(1+r.IntN(600))); err != nil {
			t.Fatal(err)
		}
		// Some rows are scattered, and the rest follow one another along a line.
		x := points(2 + r.IntN(40))
		n, _ := x.Dims()
		for row, scattered := 2, r.IntN(n); row < n-scattered; row++ {
			floats.AddScaledTo(x.RawRowView(row), x.RawRowView(0), float64(row)/float64(3*n), floats.SubTo(x.RawRowView(row), x.RawRowView(1), x.RawRowView(0)))
		}
		radius := 1.3 * r.Float64() * math.Sqrt(s.units.SqDist(int(s.units.Nearest(x.RawRowView(0), 1)[0]), x.RawRowView(0)))
		before := s.Snapshot()
		want, doubtful := plainClear(before, x, radius)
		if err := s.Clear(t.Context(), x, radius); err != nil {
			t.Fatal(err)
		}
		if got := s.Snapshot(); !doubtful && !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: %d units and %d edges are left, want %d and %d", round, len(got.Units), len(got.Edges), len(want.Units), len(want.Edges))
		} else if !doubtful {
			units, edges = units+len(before.Units)-len(got.Units), edges+len(before.Edges)-len(got.Edges)
		}
	}
	if edges == 0 {
		t.Errorf("only %d units and %d edges were cleared", units, edges)
	}
}

func wander(s *Store, r *rand.Rand, v []float64) {
	if s.Len() < 2 {
		s.Insert(v)
		return
	}
	first, second := s.NearestTwo(v)
	switch op := r.IntN(100); {
	case op < 30:
		s.Hebb(s.Insert(v), first, 10)
	case op < 33:
		s.Remove(first)
	case op < 34:
		if other := r.IntN(len(s.ids)); s.has(other) && other != first {
			s.Pull(first, v, 0.1)
			s.Hebb(first, other, 10)
		}
	default:
		s.Pull(first, v, 0.5)
		s.PullNeighbours(first, v, 0.1*r.Float64())
		s.Hebb(first, second, 10)
	}
}

func TestNeighboursAreThoseOfASnapshot(t *testing.T) {
	dropped, bridges := 0, 0
	for seed := range uint64(40) {
		r, resolution := rand.New(rand.NewPCG(seed, 6)), 0.3
		s := New(EmptyState(), 2, false)
		for range 400 { // Whole coordinates give edges of equal length.
			wander(s, r, []float64{float64(r.IntN(5) + 20*r.IntN(4)), float64(r.IntN(5) + 20*r.IntN(2))})
		}
		state := s.State()
		want, numbers, kept := make([][]int32, s.Len()), s.appendNumbers(nil), state.WithoutShortcuts(2, resolution)
		for _, e := range kept {
			want[e.I], want[e.J] = append(want[e.I], e.J), append(want[e.J], e.I)
		}
		dropped += len(state.Edges) - len(kept)
		for unit, number := range numbers {
			if number == absent {
				continue
			}
			got := s.Neighbours(unit, resolution)
			if !slices.EqualFunc(got, want[number], func(a, b int32) bool { return numbers[a] == b }) {
				t.Fatalf("seed %d: unit %d has the neighbours %v, want those numbered %v", seed, unit, got, want[number])
			}
			for _, other := range got {
				if s.isLong(s.segment(int32(unit), other), resolution) {
					bridges++
				}
			}
		}
	}
	if dropped < 100 || bridges < 100 {
		t.Errorf("only %d long edges were dropped, and %d ends of them kept", dropped, bridges)
	}
}
