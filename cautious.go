package topomap

import (
	"math"

	"gonum.org/v1/gonum/graph"

	"github.com/topomap/topomap/internal/fault"
)

// Cautious returns a view of g for planning, in which edges that few patterns
// have chosen cost more. An edge's weight is its length times
//
//	1 + patterns/(1 + Count).
//
// An edge through a wall is mostly the work of a few stray patterns, so a
// cheapest path avoids it if there is another way. Every edge is kept, and none
// weighs less than its length, so the straight line stays a valid estimate for A*.
func (g *Graph) Cautious(patterns float64) (graph.WeightedUndirected, error) {
	if err := fault.CheckPositive("patterns", patterns); err != nil {
		return nil, err
	}
	byLength, costs := g.view(), make([]float64, len(g.links))
	for n, l := range g.links {
		length, _ := byLength.Weight(int64(l.I), int64(l.J))
		costs[n] = length * (1 + patterns/(1+l.Count))
	}
	return byLength.Weighted(costs, math.Inf(1)), nil
}
