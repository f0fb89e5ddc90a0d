package topomap

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/gas"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Distortion returns the mean squared distance from a row of x to its nearest
// unit, in the codebook's [Space]. weights is nil or holds one for each row.
func (c *Codebook) Distortion(ctx context.Context, x mat.Matrix, weights []float64) (float64, error) {
	return c.mean(ctx, x, weights, 1, func(nearest []search.Match) float64 { return nearest[0].SqDist })
}

// TopographicError returns the share of the rows of x whose two nearest units
// are not linked. weights is nil or holds one for each row.
//
// Use rows that the graph has not seen: on those it was learned from, the Hebb
// rule makes the error 0.
func (g *Graph) TopographicError(ctx context.Context, x mat.Matrix, weights []float64) (float64, error) {
	return g.codebook.mean(ctx, x, weights, 2, func(nearest []search.Match) float64 {
		if g.HasEdgeBetween(int64(nearest[0].Unit), int64(nearest[1].Unit)) {
			return 0
		}
		return 1
	})
}

// mean returns the weighted mean over the rows of a function of their k nearest units.
func (c *Codebook) mean(ctx context.Context, x mat.Matrix, weights []float64, k int, f func([]search.Match) float64) (float64, error) {
	var sum, mass float64
	err := c.sweep(ctx, "measuring", x, weights, k, func(b *rows.Block, found []search.Match) {
		if b.Start == 0 { // The weights have been checked by now.
			weights, _ = gas.Heavier(weights)
		}
		s, m := sum, mass
		for r := range b.Len {
			weight := rows.Weight(weights, b.Start+r)
			s += weight * f(found[r*k:][:k])
			m += weight
		}
		sum, mass = s, m
	})
	if err != nil {
		return 0, err
	}
	return sum / mass, nil
}

// TopographicFunction measures how far another graph over the same units, such
// as a self-organising map's lattice, is from preserving the topology that g
// has learned. It returns the function Φ of Villmann, Der, Herrmann and
// Martinetz (1997). For k > 0,
//
//	Φ(k)  counts neighbours in g that are more than k steps apart in lattice,
//	Φ(−k) counts neighbours in lattice that are more than k steps apart in g,
//
// as a mean over the units, and Φ(0) = Φ(1) + Φ(−1). So Φ(0) is 0 just when
// lattice preserves topology by Definition 2 of Martinetz (1993). A lattice with
// too few dimensions shows at large k, and one with too many at large −k.
//
// The lattice's node IDs are unit indices. Its weights, directions and loops
// are ignored. Units with no path between them count at every k.
func (g *Graph) TopographicFunction(ctx context.Context, lattice graph.Graph) (func(k int) float64, error) {
	if err := g.codebook.checkK(1); err != nil {
		return nil, err
	}
	units := g.codebook.Len()
	given, err := neighbourhoodsOf(lattice, units)
	if err != nil {
		return nil, err
	}
	learned, _ := neighbourhoodsOf(g, units) // Its nodes are the units.
	folded, err := given.stepsBetween(ctx, learned)
	if err != nil {
		return nil, err
	}
	torn, err := learned.stepsBetween(ctx, given)
	if err != nil {
		return nil, err
	}
	over := func(steps []int, k int) float64 {
		within, _ := slices.BinarySearch(steps, k+1)
		return 2 * float64(len(steps)-within) / float64(units) // Each pair counts for both its units.
	}
	return func(k int) float64 {
		switch k = max(-units, min(k, units)); {
		case k > 0:
			return over(folded, k)
		case k < 0:
			return over(torn, -k)
		}
		return over(folded, 1) + over(torn, 1)
	}, nil
}

// neighbourhoods holds each unit's neighbours, in rising order.
type neighbourhoods [][]int

func neighbourhoodsOf(g graph.Graph, units int) (neighbourhoods, error) {
	if rows.IsNil(g) {
		return nil, &SettingError{Field: "lattice", Value: nil, Want: "a graph"}
	}
	around := make(neighbourhoods, units)
	nodes := graph.NodesOf(g.Nodes())
	for _, node := range nodes {
		if id := node.ID(); id < 0 || id >= int64(units) {
			return nil, &SettingError{Field: "a node ID of the lattice", Value: id, Want: fmt.Sprintf("a unit, from 0 to %d", units-1)}
		}
	}
	for _, from := range nodes {
		for _, to := range graph.NodesOf(g.From(from.ID())) {
			if i, j := int(from.ID()), int(to.ID()); i != j {
				around[i], around[j] = append(around[i], j), append(around[j], i)
			}
		}
	}
	for i := range around {
		slices.Sort(around[i])
		around[i] = slices.Compact(around[i])
	}
	return around, nil
}

// stepsBetween returns, in rising order, the length of the shortest path in n
// between each pair of neighbours in pairs. With no path it is len(n)+1.
func (n neighbourhoods) stepsBetween(ctx context.Context, pairs neighbourhoods) ([]int, error) {
	type walk struct{ stepsTo, queue, found []int }
	walks := make([]walk, rows.Workers(ctx))
	unreached := len(n) + 1
	err := rows.Each(ctx, len(n), func(worker, from int) {
		w := walks[worker]
		if w.stepsTo == nil {
			w.stepsTo = slices.Repeat([]int{unreached}, len(n))
		}
		w.stepsTo[from], w.queue = 0, append(w.queue[:0], from)
		next := 0 // The breadth-first search goes only as far as it must.
		for _, to := range pairs[from] {
			if to < from {
				continue
			}
			for ; w.stepsTo[to] == unreached && next < len(w.queue); next++ {
				for _, u := range n[w.queue[next]] {
					if w.stepsTo[u] == unreached {
						w.stepsTo[u], w.queue = w.stepsTo[w.queue[next]]+1, append(w.queue, u)
					}
				}
			}
			w.found = append(w.found, w.stepsTo[to])
		}
		for _, u := range w.queue {
			w.stepsTo[u] = unreached
		}
		walks[worker] = w
	})
	var steps []int
	for _, w := range walks {
		steps = append(steps, w.found...)
	}
	slices.Sort(steps)
	return steps, err
}
