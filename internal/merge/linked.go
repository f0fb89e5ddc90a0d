// Package merge gathers the units of a map into groups.
package merge

import (
	"cmp"
	"container/heap"

	"github.com/topomap/topomap/internal/disjoint"
)

// A Cut is the count of the links between two groups.
type Cut struct {
	A, B  int
	Count float64
}

// A group is known by one of its units.
type group struct {
	volume float64
	cuts   map[int32]float64 // by neighbour; nil once it is part of another group
}

type groups []group

// slack is the share by which a merged pair's score may fall short of the best.
// Without it, every merge into a hub would reorder all the hub's pairs.
const slack = 1e-4

// Linked joins sets of one unit each along their cuts, by falling score, until
// k are left or no cut is. It returns how many are left.
func Linked(sets disjoint.Sets, cuts []Cut, k int) int {
	g := newGroups(len(sets), cuts)
	pairs := make(queue, len(cuts))
	for n, c := range cuts {
		pairs[n] = g.pair(int32(c.A), int32(c.B))
	}
	heap.Init(&pairs)

	// A score rises only when its cut does, and the pair is then queued again.
	// So the queue holds an upper bound for each, which is mended at the top.
	left := len(sets)
	for left > k && len(pairs) > 0 {
		top := pairs[0]
		if g[top.a].cuts == nil || g[top.b].cuts == nil {
			heap.Pop(&pairs)
		} else if now := g.pair(top.a, top.b); now.score < top.score*(1-slack) {
			pairs[0] = now
			heap.Fix(&pairs, 0)
		} else {
			g.merge(top.a, top.b, &pairs)
			sets.Join(int(top.a), int(top.b))
			left--
		}
	}
	return left
}

// newGroups scales the counts to at most 1, so that no sum overflows, and
// raises zeros, so that every linked group has a volume.
func newGroups(n int, cuts []Cut) groups {
	most, degrees := 0.0, make([]int, n)
	for _, c := range cuts {
		most = max(most, c.Count)
		degrees[c.A]++
		degrees[c.B]++
	}
	g := make(groups, n)
	for u := range g {
		g[u].cuts = make(map[int32]float64, degrees[u])
	}
	for _, c := range cuts {
		count := max(c.Count/cmp.Or(most, 1), 1e-300)
		g[c.A].cuts[int32(c.B)], g[c.B].cuts[int32(c.A)] = count, count
		g[c.A].volume += count
		g[c.B].volume += count
	}
	return g
}

func (g groups) pair(a, b int32) pair {
	cut := g[a].cuts[b]
	return pair{cut/g[a].volume + cut/g[b].volume, min(a, b), max(a, b)}
}

// merge moves the cuts of the group that has fewer to the other.
func (g groups) merge(into, from int32, pairs *queue) {
	if len(g[into].cuts) < len(g[from].cuts) {
		into, from = from, into
	}
	g[into].volume += g[from].volume
	delete(g[into].cuts, from)
	delete(g[from].cuts, into)
	for other, cut := range g[from].cuts {
		cut += g[into].cuts[other]
		g[into].cuts[other], g[other].cuts[into] = cut, cut
		delete(g[other].cuts, from)
		heap.Push(pairs, g.pair(into, other))
	}
	g[from].cuts = nil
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
