package links

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/graph"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
)

// OfLattice returns a copy of any graph whose node IDs are among so many units,
// without its weights, directions and loops.
func OfLattice(lattice graph.Graph, units int) (*Graph, error) {
	if rows.IsNil(lattice) {
		return nil, fault.Setting("lattice", nil, "a graph")
	}
	nodes := graph.NodesOf(lattice.Nodes())
	for _, node := range nodes {
		if id := node.ID(); id < 0 || id >= int64(units) {
			return nil, fault.Setting("lattice", fmt.Sprint("a graph with the node ", id), fmt.Sprint("node IDs from 0 to ", units-1))
		}
	}
	var t Table
	for _, from := range nodes {
		for _, to := range graph.NodesOf(lattice.From(from.ID())) {
			if from.ID() != to.ID() {
				t.Raise(int(from.ID()), int(to.ID()), 0)
			}
		}
	}
	return NewGraph(units, t.Sorted(units)), nil
}

// OfGrid returns the graph that links units along the axes of a grid with the
// given sides. The last coordinate changes fastest.
func OfGrid(sides []int, units int) *Graph {
	var links []Link
	for unit := range units {
		stride := 1
		for _, side := range slices.Backward(sides) {
			if unit/stride%side+1 < side {
				links = append(links, Link{I: unit, J: unit + stride})
			}
			stride *= side
		}
	}
	return NewGraph(units, links)
}

// GridSteps returns, for each link, the distance between its ends on such a
// grid in the maximum norm.
func (g *Graph) GridSteps(sides []int) []int {
	steps := make([]int, len(g.links))
	for n, l := range g.links {
		for _, side := range slices.Backward(sides) {
			steps[n] = max(steps[n], l.I%side-l.J%side, l.J%side-l.I%side)
			l.I, l.J = l.I/side, l.J/side
		}
	}
	return steps
}

// StepsIn returns, for each link of g, the length of the shortest path between
// its ends in other, which has the same units. With no path it is the units plus 1.
func (g *Graph) StepsIn(ctx context.Context, other *Graph) ([]int, error) {
	type search struct{ stepsTo, queue []int }
	searches, steps := make([]search, rows.Workers(ctx)), make([]int, len(g.links))
	units := len(g.neighbours)
	unreached := units + 1
	err := rows.Each(ctx, units, func(worker, from int) {
		s := searches[worker]
		if s.stepsTo == nil {
			s.stepsTo = slices.Repeat([]int{unreached}, units)
		}
		s.stepsTo[from], s.queue = 0, append(s.queue[:0], from)
		next := 0 // The breadth-first search goes only as far as it must.
		for _, to := range g.neighbours[from] {
			if to.unit < from {
				continue
			}
			for ; s.stepsTo[to.unit] == unreached && next < len(s.queue); next++ {
				for _, n := range other.neighbours[s.queue[next]] {
					if s.stepsTo[n.unit] == unreached {
						s.stepsTo[n.unit], s.queue = s.stepsTo[s.queue[next]]+1, append(s.queue, n.unit)
					}
				}
			}
			steps[to.link] = s.stepsTo[to.unit]
		}
		for _, unit := range s.queue {
			s.stepsTo[unit] = unreached
		}
		searches[worker] = s
	})
	return steps, err
}
