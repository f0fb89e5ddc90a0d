package cluster

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/internal/rows"
)

// A Link joins two units, and has the count of the rows that chose it.
type Link struct {
	I, J  int
	Count float64
}

// A group is identified by one of its units.
type group struct {
	volume float64
	cuts   map[int32]float64 // by neighbour; nil once it is part of another group
}

// A merger is the groups so far.
type merger struct {
	groups       []group
	sets         disjoint.Sets
	groupOf      []int32 // for the least unit of each set, its group
	left         int
	pairs        queue
	oneRow       float64 // in the scale of the cuts
	medianSquare float64 // the links' median squared length; not above 0 if there is none
}

const (
	// bridgeScore is the score below which a cut may be the work of stray rows alone.
	bridgeScore = 0.01
	// tolerance is the share by which a merged pair's score may fall short of the
	// best. Without it, every merge into a hub would reorder all the hub's pairs.
	tolerance = 1e-4
	// leastCount stands for a count of zero, so that every group has a volume.
	leastCount = 1e-300
)

// mergeUnits returns one of k groups for each unit. Links may repeat, or join a unit to itself.
func mergeUnits(units *rows.Block, links []Link, k int) ([]int, error) {
	m := newMerger(units, links)
	if m.run(k, bridgeScore); m.left > k {
		if err := m.bridge(units, links); err != nil {
			return nil, err
		}
		m.run(k, 0)
	}
	labels, _ := m.sets.Labels()
	return labels, nil
}

// newMerger returns each unit as a group.
func newMerger(units *rows.Block, links []Link) *merger {
	n := units.Len
	most, oneRow, degrees, squares := 0.0, 1.0, make([]int, n), make([]float64, len(links))
	for i, l := range links {
		most, oneRow = max(most, l.Count), min(oneRow, cmp.Or(l.Count, 1))
		squares[i] = kernel.Reference(units.Row(l.I), units.Row(l.J))
		degrees[l.I]++
		degrees[l.J]++
	}
	scaled := func(count float64) float64 { // to at most 1, so that no sum overflows
		if most == 0 {
			return 1
		}
		return max(count/most, leastCount)
	}
	m := &merger{
		groups: make([]group, n), sets: disjoint.New(n), groupOf: make([]int32, n), left: n,
		pairs: make(queue, 0, len(links)), oneRow: scaled(oneRow), medianSquare: median.Of(slices.Clone(squares)),
	}
	for u, degree := range degrees {
		m.groups[u].cuts, m.groupOf[u] = make(map[int32]float64, degree), int32(u)
		if degree == 0 {
			m.groups[u].volume = m.oneRow
		}
	}
	for i, l := range links {
		m.link(int32(l.I), int32(l.J), scaled(l.Count), squares[i])
	}
	for _, l := range links {
		if l.I != l.J {
			m.pairs = append(m.pairs, m.pair(int32(l.I), int32(l.J)))
		}
	}
	heap.Init(&m.pairs)
	return m
}

// link joins two units at a squared distance. A long link makes a smaller cut,
// down to one row: every row chooses some link, so those of a group with one
// unit all choose one that leaves it, however far that is.
func (m *merger) link(i, j int32, count, square float64) {
	cut := count
	if ratio := 2 * m.medianSquare / square; m.medianSquare > 0 && ratio < 1 {
		cut = max(count*ratio*ratio*ratio, min(count, m.oneRow))
	}
	if i != j {
		m.groups[i].cuts[j] += cut
		m.groups[j].cuts[i] += cut
	}
	m.groups[i].volume += count
	m.groups[j].volume += count
}

func (m *merger) pair(a, b int32) pair {
	cut := m.groups[a].cuts[b]
	return pair{cut/m.groups[a].volume + cut/m.groups[b].volume, min(a, b), max(a, b)}
}

// run merges the best pair until k groups are left, or no pair has the least score.
//
// A score rises only when its cut does, and the pair is then queued again.
// So the queue holds an upper bound for each, which is recomputed at the top.
func (m *merger) run(k int, least float64) {
	for m.left > k && len(m.pairs) > 0 && m.pairs[0].score >= least {
		top := m.pairs[0]
		if m.groups[top.a].cuts == nil || m.groups[top.b].cuts == nil {
			heap.Pop(&m.pairs)
		} else if now := m.pair(top.a, top.b); now.score < top.score*(1-tolerance) {
			m.pairs[0] = now
			heap.Fix(&m.pairs, 0)
		} else {
			m.merge(top.a, top.b)
		}
	}
}

// merge moves the cuts of the group that has fewer to the other.
func (m *merger) merge(into, from int32) {
	if len(m.groups[into].cuts) < len(m.groups[from].cuts) {
		into, from = from, into
	}
	moved := m.groups[from]
	m.groups[from] = group{}
	m.groups[into].volume += moved.volume
	for other, cut := range moved.cuts {
		delete(m.groups[other].cuts, from)
		if other != into {
			m.addCut(into, other, cut)
		}
	}
	m.sets.Join(int(into), int(from))
	m.groupOf[m.sets.Find(int(into))] = into
	m.left--
}

func (m *merger) addCut(a, b int32, count float64) {
	count += m.groups[a].cuts[b]
	m.groups[a].cuts[b], m.groups[b].cuts[a] = count, count
	heap.Push(&m.pairs, m.pair(a, b))
}

// bridge joins the components where they come closest. A bridge as long as the
// median link counts as half a row, and a longer one as less.
func (m *merger) bridge(units *rows.Block, links []Link) error {
	components := disjoint.New(units.Len)
	for _, l := range links {
		components.Join(l.I, l.J)
	}
	gaps, err := spanningGaps(units, components)
	if err != nil {
		return err
	}
	typical := m.medianSquare
	if !(typical > 0) { // Any length below those of the bridges will do.
		typical = math.MaxFloat64
		for _, g := range gaps {
			typical = min(typical, cmp.Or(g.square, typical))
		}
	}
	for _, g := range gaps {
		m.addCut(m.groupOf[m.sets.Find(g.i)], m.groupOf[m.sets.Find(g.j)], m.oneRow/(1+g.square/typical))
	}
	return nil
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
