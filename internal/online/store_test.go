package online

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/kernel"
)

// storeAt returns a store with a unit at each of the points.
func storeAt(points []float64, cols int, sphere bool) *Store {
	return New(&State{Units: make([]Unit, len(points)/cols), Points: points, Weight: 1}, cols, sphere)
}

// hardPoints draw column c of a point.
var hardPoints = map[string]func(r *rand.Rand, c int) float64{
	"normal":     func(r *rand.Rand, _ int) float64 { return r.NormFloat64() },
	"ties":       func(r *rand.Rand, _ int) float64 { return float64(r.IntN(4)) },
	"near ties":  func(r *rand.Rand, _ int) float64 { return float64(r.IntN(4)) + 1e-12*r.Float64() },
	"offset":     func(r *rand.Rand, _ int) float64 { return 1e9 + r.Float64() },
	"tiny":       func(r *rand.Rand, _ int) float64 { return 1e-100 * r.Float64() },
	"subnormal":  func(r *rand.Rand, _ int) float64 { return 1e-159 * r.Float64() },
	"largest":    func(r *rand.Rand, _ int) float64 { return 1e120 * (2*r.Float64() - 1) },
	"heavy tail": func(r *rand.Rand, _ int) float64 { return math.Exp(12 * r.NormFloat64()) },
	"one huge":   func(r *rand.Rand, c int) float64 { return r.Float64() * math.Pow(1e8, float64(1-min(c, 1))) },
}

// TestSearchIsExactWhileUnitsChange mirrors random insertions, removals and
// moves in a plain list, and ranks that by the reference distance.
func TestSearchIsExactWhileUnitsChange(t *testing.T) {
	for _, tier := range kernel.Tiers() {
		t.Run(tier.Name, func(t *testing.T) {
			defer kernel.Use(tier)()
			testSearches(t)
		})
		if testing.Short() {
			return
		}
	}
}

func testSearches(t *testing.T) {
	for name, draw := range hardPoints {
		for _, cols := range []int{1, 3, 40} {
			t.Run(fmt.Sprint(name, " ", cols), func(t *testing.T) {
				r := rand.New(rand.NewPCG(1, uint64(cols)))
				m := mirror{Store: New(EmptyState(), cols, false), r: r, draw: draw}
				for range 1300 / (1 + cols/8) { // enough to split the root
					m.insert()
				}
				for op := range 1500 / (1 + cols/8) {
					m.change()
					if op%40 == 0 {
						m.checkSearches(t)
					}
				}
				m.checkSearches(t)
			})
		}
	}
}

type mirror struct {
	*Store
	r      *rand.Rand
	draw   func(*rand.Rand, int) float64
	listed []listed
}

type listed struct {
	id     int64
	at     []float64
	sqDist float64
}

func (m *mirror) point() []float64 {
	v := make([]float64, m.cols)
	for c := range v {
		v[c] = m.draw(m.r, c)
	}
	return v
}

func (m *mirror) insert() {
	v := m.point()
	m.listed = append(m.listed, listed{id: m.ID(m.Insert(v)), at: v})
}

func (m *mirror) change() {
	i := m.r.IntN(len(m.listed))
	unit, _ := m.Find(m.listed[i].id)
	switch op := m.r.IntN(100); {
	case op < 10:
		m.insert()
	case op < 70:
		m.Remove(unit)
		m.Compact()
		m.listed = slices.Delete(m.listed, i, i+1)
	case op < 99:
		v, rate, w := m.point(), m.r.Float64(), m.listed[i].at
		m.Pull(unit, v, rate)
		for c := range w {
			w[c] += float64(rate * (v[c] - w[c]))
		}
	default:
		m.rebuild()
	}
}

func (m *mirror) checkSearches(t *testing.T) {
	t.Helper()
	v := m.point()
	if m.r.IntN(8) == 0 {
		v[0] = -1e20 // far from all
	}
	for i := range m.listed {
		m.listed[i].sqDist = kernel.Reference(v, m.listed[i].at)
	}
	slices.SortFunc(m.listed, func(a, b listed) int { return cmp.Or(cmp.Compare(a.sqDist, b.sqDist), cmp.Compare(a.id, b.id)) })
	for _, count := range []int{1, 2, 3, 1 + m.r.IntN(len(m.listed)/4), len(m.listed)} {
		for rank, unit := range m.Nearest(v, count) {
			if want := m.listed[rank]; m.ID(int(unit)) != want.id || m.SqDist(int(unit), v) != want.sqDist {
				t.Fatalf("rank %d of %d: unit %d at %g, want %d at %g", rank, count, m.ID(int(unit)), m.SqDist(int(unit), v), want.id, want.sqDist)
			}
		}
		sqRadius := m.listed[count-1].sqDist
		within := slices.DeleteFunc(slices.Clone(m.listed), func(l listed) bool { return l.sqDist > sqRadius })
		if !slices.EqualFunc(m.Within(v, sqRadius), within, func(unit int32, l listed) bool { return m.ID(int(unit)) == l.id }) {
			t.Fatalf("the units within %g are not the %d nearest", sqRadius, len(within))
		}
	}
}

// A line of units, each beyond the last, is the worst order for a tree that
// grows by splitting.
func TestSearchVisitsFewLeaves(t *testing.T) {
	s := New(EmptyState(), 2, false)
	const units = 40000
	for i := range units {
		s.Insert([]float64{float64(i), float64(i % 3)})
	}
	for i := 1; i < units; i += 40 {
		if first, _ := s.NearestTwo([]float64{float64(i) + 0.1, float64(i % 3)}); first != i {
			t.Fatalf("the nearest to unit %d is %d", i, first)
		}
	}
	if searches := int64(units / 40); s.visits < searches || s.visits > 3*searches {
		t.Errorf("%d searches visited %d leaves", searches, s.visits)
	}
}

func TestSumsFollowsPlainDecay(t *testing.T) {
	const units, decay = 5000, 0.01
	s := storeAt(make([]float64, units), 1, false)
	r := rand.New(rand.NewPCG(2, 0))
	errors, utilities := make([]float64, units), make([]float64, units)
	for step := range 10000 { // The weight wraps twice.
		unit, amount := r.IntN(units), 1e240*r.Float64()
		if step%2 == 0 {
			unit = s.LeastUseful()
		}
		s.AddError(unit, amount)
		s.AddUtility(unit, amount/3)
		errors[unit] += amount
		utilities[unit] += amount / 3
		s.Decay(decay)
		for i := range errors {
			errors[i] *= 1 - decay
			utilities[i] *= 1 - decay
		}
		if step%50 != 0 {
			continue
		}
		worst, idle := slices.Index(errors, slices.Max(errors)), slices.Index(utilities, slices.Min(utilities))
		if s.Worst() != worst || s.LeastUseful() != idle || math.Abs(s.Error(worst)/errors[worst]-1) > 1e-10 {
			t.Fatalf("step %d: worst %d (%g) and idle %d, want %d (%g) and %d",
				step, s.Worst(), s.Error(s.Worst()), s.LeastUseful(), worst, errors[worst], idle)
		}
		s.ScaleError(worst, 0.5)
		errors[worst] *= 0.5
	}
}

func TestCompactKeepsTheState(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	s := New(EmptyState(), 1, false)
	for unit := range 100 {
		s.AddError(s.Insert([]float64{r.Float64()}), r.Float64())
		s.AddUtility(unit, r.Float64())
	}
	for range 2000 {
		first := r.IntN(100)
		s.Hebb(first, (first+1+r.IntN(99))%100, 20)
	}
	for _, unit := range r.Perm(100)[:60] {
		s.Remove(unit)
	}
	want := s.State()
	s.Compact()
	if len(s.ids) != 40 || len(want.Edges) == 0 || !reflect.DeepEqual(s.State(), want) {
		t.Errorf("%d numbers are in use, and the state is\n%v, want\n%v", len(s.ids), s.State(), want)
	}
}

func TestUnitOnTheSphereStaysRatherThanReachTheCentre(t *testing.T) {
	s := storeAt([]float64{1, 0, -1, 0}, 2, true)
	s.InsertBetween(0, 1)
	if got := s.State().Points[4:]; !slices.Equal(got, []float64{1, 0}) {
		t.Errorf("between opposite units: %v, want the first", got)
	}
}
