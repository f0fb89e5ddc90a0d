package cluster

import (
	"container/heap"
	"math"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/internal/rows"
)

// A group is identified by one of its units.
type group struct {
	volume  float64
	units   float64
	peak    float64          // the logarithm of the greatest density at a unit
	borders map[int32]border // by neighbour; nil once it is part of another group
}

// A border is the links between two groups.
type border struct {
	cut    float64
	saddle float64 // the logarithm of the greatest density that both ends of a link have
}

// A merger is the groups so far.
type merger struct {
	groups []group
	pairs  queue
	oneRow float64 // in the scale of the counts
}

const (
	// spanningRows is the count that an edge of the spanning tree adds, in rows.
	spanningRows = 4
	// tolerance is the share by which a merged pair's score may fall short of the
	// best. Without it, every merge into a hub would reorder all the hub's pairs.
	tolerance = 1e-4
	// leastSquare stands for a squared distance that has underflowed.
	leastSquare = math.SmallestNonzeroFloat64
)

// newMerger returns each unit as a group. Links may repeat, or join a unit to itself.
func newMerger(units *rows.Block, near neighbours, links []Link, spanning []gap, oneRow float64) *merger {
	m, degrees := &merger{groups: make([]group, units.Len), oneRow: oneRow}, make([]int, units.Len)
	var edges []gap
	var counts, squares []float64
	for _, l := range links {
		m.groups[l.I].volume += l.Count
		m.groups[l.J].volume += l.Count
		if l.I != l.J {
			square := kernel.Reference(units.Row(l.I), units.Row(l.J))
			edges, counts, squares = append(edges, gap{l.I, l.J, square}), append(counts, l.Count), append(squares, square)
			degrees[l.I]++
			degrees[l.J]++
		}
	}
	linked := len(edges) > 0
	if len(links) == 0 { // Nothing is known of the rows, so no unit is a stray.
		m.oneRow = 0
	}
	for _, e := range spanning {
		if edges, counts = append(edges, e), append(counts, spanningRows*oneRow); !linked {
			squares = append(squares, e.square)
		}
	}
	for u := range m.groups {
		volume := max(m.groups[u].volume, oneRow)
		m.groups[u] = group{volume, 1, math.Log(volume) - math.Log(near.spacing(u)), make(map[int32]border, degrees[u])}
	}
	typical := max(median.Of(squares), leastSquare)
	for n, e := range edges {
		discount := 1 / (1 + e.square/typical)
		m.widen(int32(e.i), int32(e.j), border{counts[n] * discount * discount, min(m.groups[e.i].peak, m.groups[e.j].peak)})
	}
	for _, e := range edges {
		m.pairs = append(m.pairs, m.pair(int32(e.i), int32(e.j)))
	}
	heap.Init(&m.pairs)
	return m
}

// widen adds links to the border between two groups.
func (m *merger) widen(a, b int32, more border) {
	if old, ok := m.groups[a].borders[b]; ok {
		more = border{old.cut + more.cut, max(old.saddle, more.saddle)}
	}
	m.groups[a].borders[b], m.groups[b].borders[a] = more, more
}

// pair scores two groups that have a border.
func (m *merger) pair(i, j int32) pair {
	a, b := &m.groups[i], &m.groups[j]
	between := a.borders[j]
	dip := math.Exp(between.saddle - min(a.peak, b.peak))
	score := (between.cut/a.volume + between.cut/b.volume) * math.Sqrt(dip*(1/a.units+1/b.units))
	return pair{score + m.strayScore(i, j), min(i, j), max(i, j)}
}

// strayScore is the least score of two groups, which is high if either has only a few rows.
func (m *merger) strayScore(i, j int32) float64 {
	share := m.oneRow / min(m.groups[i].volume, m.groups[j].volume)
	// The conversion rounds the product. Fused with a caller's sum, it could exceed
	// a score that holds it, and mergeBest would never end.
	return float64(share * share * share)
}

// mergeBest merges the best pair, and returns it.
//
// A score rises only when its border widens, and the pair is then queued again.
// So the queue holds an upper bound for each, which is recomputed at the top.
func (m *merger) mergeBest() pair {
	for {
		top := m.pairs[0]
		if m.groups[top.a].borders == nil || m.groups[top.b].borders == nil {
			heap.Pop(&m.pairs)
		} else if now := m.pair(top.a, top.b); top.score-now.score > tolerance*(now.score-m.strayScore(top.a, top.b)) {
			m.pairs[0] = now
			heap.Fix(&m.pairs, 0)
		} else {
			m.merge(top.a, top.b)
			return now
		}
	}
}

// merge moves the borders of the group that has fewer to the other.
func (m *merger) merge(into, from int32) {
	if len(m.groups[into].borders) < len(m.groups[from].borders) {
		into, from = from, into
	}
	kept, moved := &m.groups[into], m.groups[from]
	m.groups[from] = group{}
	kept.volume, kept.units, kept.peak = kept.volume+moved.volume, kept.units+moved.units, max(kept.peak, moved.peak)
	for other, between := range moved.borders {
		delete(m.groups[other].borders, from)
		if other != into {
			m.widen(into, other, between)
			heap.Push(&m.pairs, m.pair(into, other))
		}
	}
}

// A pair is two groups, a < b, and at least their score.
type pair struct {
	score float64
	a, b  int32
}

// A queue is a heap with the best pair on top. Its order is total, so the
// order in which pairs enter does not matter.
type queue []pair

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(p any)   { *q = append(*q, p.(pair)) }

func (q queue) Less(i, j int) bool {
	p, r := q[i], q[j]
	return p.score > r.score || p.score == r.score && (p.a < r.a || p.a == r.a && p.b < r.b)
}

// Pop drops the last pair. No caller wants it, and returning it would allocate.
func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
