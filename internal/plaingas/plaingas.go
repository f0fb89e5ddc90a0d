// Package plaingas transcribes the papers behind the online learners with no
// thought for speed. It shares no code with them, and serves as the oracle of
// their tests and the baseline of their benchmarks.
package plaingas

import (
	"cmp"
	"math"
	"slices"
)

// Unit is a unit with its edges, which are listed at both ends.
type Unit struct {
	ID             int64
	Position       []float64
	Error, Utility float64
	Edges          map[*Unit]*Edge
}

// Edge joins two units.
type Edge struct{ Age, Count int }

// Net is a list of units, in the order of their IDs.
type Net struct {
	Units  []*Unit
	Sphere bool // scale units to length 1 after each move
	Steps  int
	nextID int64
}

// Add appends a unit at a copy of position.
func (n *Net) Add(position []float64) *Unit {
	unit := &Unit{ID: n.nextID, Position: slices.Clone(position), Edges: map[*Unit]*Edge{}}
	n.Units = append(n.Units, unit)
	n.nextID++
	return unit
}

// Remove takes out a unit and its edges.
func (n *Net) Remove(unit *Unit) {
	for other := range unit.Edges {
		unlink(unit, other)
	}
	n.Units = slices.DeleteFunc(n.Units, func(u *Unit) bool { return u == unit })
}

func (n *Net) move(unit *Unit, v []float64, rate float64) {
	for c := range v {
		unit.Position[c] += float64(rate * (v[c] - unit.Position[c]))
	}
	if n.Sphere {
		length := math.Sqrt(sqDist(unit.Position, make([]float64, len(v))))
		for c := range v {
			unit.Position[c] /= length
		}
	}
}

// nearestTwo returns the two nearest units, or nil in place of missing ones.
func (n *Net) nearestTwo(v []float64) (first, second *Unit) {
	least, next := math.Inf(1), math.Inf(1)
	for _, unit := range n.Units {
		if d := sqDist(v, unit.Position); d < least {
			first, second, least, next = unit, first, d, least
		} else if d < next {
			second, next = unit, d
		}
	}
	return first, second
}

func sqDist(a, b []float64) (sum float64) {
	for c := range a {
		d := a[c] - b[c]
		sum += float64(d * d)
	}
	return sum
}

func link(a, b *Unit) {
	if a.Edges[b] == nil {
		a.Edges[b] = new(Edge)
		b.Edges[a] = a.Edges[b]
	}
}

func unlink(a, b *Unit) {
	delete(a.Edges, b)
	delete(b.Edges, a)
}

// hebb ages and renews the edges of first, and returns the units at the far
// ends of those that expired.
func hebb(first, second *Unit, maxAge int) (dropped []*Unit) {
	for _, edge := range first.Edges {
		edge.Age++
	}
	link(first, second)
	first.Edges[second].Age = 0
	first.Edges[second].Count++
	for other, edge := range first.Edges {
		if edge.Age > maxAge {
			unlink(first, other)
			dropped = append(dropped, other)
		}
	}
	return dropped
}

// Neural is sequential Neural Gas with ageing edges.
type Neural struct {
	Net
	Length      int        // of the schedule
	Rate, Range [2]float64 // at its start and its end
	MaxAge      int        // 0 for no edges
	Tolerance   float64    // ranks of less weight stay still
}

// Step learns a pattern, and returns the two units that were nearest.
func (g *Neural) Step(v []float64) (first, second *Unit) {
	done := min(1, float64(g.Steps)/float64(g.Length))
	rate := g.Rate[0] * math.Pow(g.Rate[1]/g.Rate[0], done)
	lambda := g.Range[0] * math.Pow(g.Range[1]/g.Range[0], done)
	g.Steps++

	type rank struct {
		sqDist float64
		unit   *Unit
	}
	ranks := make([]rank, len(g.Units))
	for i, unit := range g.Units {
		ranks[i] = rank{sqDist(v, unit.Position), unit}
	}
	slices.SortFunc(ranks, func(a, b rank) int {
		if a.sqDist != b.sqDist {
			return cmp.Compare(a.sqDist, b.sqDist)
		}
		return cmp.Compare(a.unit.ID, b.unit.ID)
	})
	for k, r := range ranks {
		if weight := math.Exp(-float64(k) / lambda); weight >= g.Tolerance {
			g.move(r.unit, v, rate*weight)
		}
	}
	if g.MaxAge > 0 {
		hebb(ranks[0].unit, ranks[1].unit, g.MaxAge)
	}
	return ranks[0].unit, ranks[1].unit
}

// Growing is Growing Neural Gas, with utility if ForgetRatio is set, and with
// insertion by distance if Resolution is.
type Growing struct {
	Net
	MaxUnits, InsertEvery, MaxAge int
	WinnerRate, NeighbourRate     float64
	Decay, SplitError             float64
	ForgetRatio, Resolution       float64
}

// Step learns a pattern, and returns the two units that were nearest.
func (g *Growing) Step(v []float64) (first, second *Unit) {
	g.Steps++
	first, second = g.nearestTwo(v)
	if first == nil {
		return g.Add(v), nil
	}
	far := math.Sqrt(sqDist(v, first.Position)) > g.Resolution
	switch {
	case second == nil && (far || g.Resolution == 0):
		return g.insertAt(v)
	case second == nil:
		g.move(first, v, g.WinnerRate)
		return first, nil
	case g.Resolution > 0 && far && g.room():
		first, second = g.insertAt(v)
	default:
		g.adapt(v, first, second)
	}
	if g.Resolution == 0 && g.Steps%g.InsertEvery == 0 && g.room() {
		g.split()
	}
	kept := 1 - cmp.Or(g.Decay, 0.1/float64(len(g.Units)))
	for _, unit := range g.Units {
		unit.Error *= kept
		unit.Utility *= kept
	}
	return first, second
}

func (g *Growing) adapt(v []float64, first, second *Unit) {
	first.Error += sqDist(v, first.Position)
	first.Utility += sqDist(v, second.Position) - sqDist(v, first.Position)
	g.move(first, v, g.WinnerRate)
	for other := range first.Edges {
		g.move(other, v, g.NeighbourRate)
	}
	for _, other := range hebb(first, second, g.MaxAge) {
		if len(other.Edges) == 0 {
			g.Remove(other)
		}
	}
}

func (g *Growing) insertAt(v []float64) (unit, nearest *Unit) {
	nearest, _ = g.nearestTwo(v)
	unit = g.Add(v)
	unit.Utility = sqDist(v, nearest.Position)
	hebb(unit, nearest, g.MaxAge)
	return unit, nearest
}

func byError(a, b *Unit) int   { return cmp.Compare(a.Error, b.Error) }
func byUtility(a, b *Unit) int { return cmp.Compare(a.Utility, b.Utility) }

func (g *Growing) room() bool {
	if len(g.Units) == g.MaxUnits && g.ForgetRatio > 0 {
		idle := slices.MinFunc(g.Units, byUtility)
		if slices.MaxFunc(g.Units, byError).Error > g.ForgetRatio*idle.Utility {
			g.Remove(idle)
		}
	}
	return len(g.Units) < g.MaxUnits
}

func (g *Growing) split() {
	q := slices.MaxFunc(g.Units, byError)
	others := slices.DeleteFunc(slices.Clone(g.Units), func(u *Unit) bool {
		return u == q || len(q.Edges) > 0 && q.Edges[u] == nil
	})
	f := slices.MaxFunc(others, byError)
	if len(q.Edges) == 0 {
		f, _ = (&Net{Units: others}).nearestTwo(q.Position)
	}
	r := g.Add(q.Position)
	g.move(r, f.Position, 0.5)
	unlink(q, f)
	link(q, r)
	link(f, r)
	q.Error *= g.SplitError
	f.Error *= g.SplitError
	r.Error, r.Utility = q.Error, (q.Utility+f.Utility)/2
}
