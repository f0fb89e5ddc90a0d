package shape

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/topomap/topomap/internal/shape/homology"
)

// loops finds short cycles around the loops of a refit.
type loops struct {
	*refit
	classes []homology.Class
	edges   []homology.Edge // in order of time
	at      [][]int32       // each unit's edges, in that order
}

func newLoops(r *refit, classes []homology.Class, edges []homology.Edge) *loops {
	l := &loops{r, classes, edges, make([][]int32, r.units.Len)}
	for i, e := range edges {
		l.at[e.A], l.at[e.B] = append(l.at[e.A], int32(i)), append(l.at[e.B], int32(i))
	}
	return l
}

// around returns the units of a cycle that winds around a loop, near the unit root,
// of edges that have entered by some time. It is the shortest of those that one edge
// closes in a tree of shortest paths, and if it can, winds around no loop that lasts longer.
func (l *loops) around(loop homology.Class, root int32, time float64) []int32 {
	// Marks cancel along a cycle but for the loops that it winds around. Bit 0 stands for this one.
	marks, rng := make([]uint64, len(l.edges)), rand.New(rand.NewPCG(0, 0))
	for _, e := range loop.Cocycle {
		marks[e] = 1
	}
	for _, c := range l.classes {
		if c.Dim == 1 && c.Birth <= time && c.Death > loop.Death {
			mark := rng.Uint64() << 1
			for _, e := range c.Cocycle {
				marks[e] ^= mark
			}
		}
	}
	for _, root := range []int32{root, loop.Filling[0], loop.First.A} { // The first may be in another component.
		paths := l.paths(root, time, marks)
		var best *homology.Edge
		least := [2]float64{2}
		for i, e := range l.edges {
			a, b := paths[e.A], paths[e.B]
			mark := a.mark ^ b.mark ^ marks[i]
			cost := [2]float64{float64(min(mark>>1, 1)), a.length + b.length + l.distance(e.A, e.B)}
			if e.At > time {
				break
			} else if mark&1 == 1 && !math.IsInf(cost[1], 1) && slices.Compare(cost[:], least[:]) < 0 {
				best, least = &l.edges[i], cost
			}
		}
		if best != nil {
			return closed(paths, best.A, best.B)
		}
	}
	return loop.Filling
}

// A path leads from the root to a unit.
type path struct {
	length float64
	from   int32  // the unit before, or -1
	mark   uint64 // of all its edges
}

// paths returns the shortest paths from a root. The graph is nearly a mesh, on which
// a plain queue corrects few of them.
func (l *loops) paths(root int32, time float64, marks []uint64) []path {
	paths, queued := slices.Repeat([]path{{length: math.Inf(1)}}, len(l.at)), make([]bool, len(l.at))
	paths[root] = path{from: -1}
	for queue := []int32{root}; len(queue) > 0; queue = queue[1:] {
		u := queue[0]
		queued[u] = false
		for _, i := range l.at[u] {
			e := l.edges[i]
			if e.At > time {
				break
			}
			v := e.A + e.B - u
			if next := (path{paths[u].length + l.distance(u, v), u, paths[u].mark ^ marks[i]}); next.length < paths[v].length {
				if paths[v] = next; !queued[v] {
					queued[v], queue = true, append(queue, v)
				}
			}
		}
	}
	return paths
}

// closed returns the cycle that an edge from a to b makes with their paths.
func closed(paths []path, a, b int32) []int32 {
	var out, back []int32
	for a != b {
		if paths[a].length > paths[b].length || paths[b].from < 0 {
			out, a = append(out, a), paths[a].from
		} else {
			back, b = append(back, b), paths[b].from
		}
	}
	slices.Reverse(back)
	return slices.Concat(out, []int32{a}, back)
}
