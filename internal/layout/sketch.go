package layout

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/stat"
)

// sketch gives the nodes their first places, untangled: classical scaling of
// their distances from a few far-flung pivots.
func (c *component) sketch(rng *rand.Rand) {
	n := len(c.nodes)
	c.places = make([]r2.Vec, n)
	if n > 3 {
		distances := c.pivotDistances(min(n, 24), rng.IntN(n))
		for i := range n {
			row := distances.RawRowView(i)
			floats.Mul(row, row)
			floats.AddConst(-floats.Sum(row)/float64(len(row)), row)
		}
		var pc stat.PC
		if pc.PrincipalComponents(distances, nil) {
			var axes, scores mat.Dense
			pc.VectorsTo(&axes)
			scores.Mul(distances, &axes)
			variances := pc.VarsTo(nil)
			// Springs weaken with length, so a large graph must not start wide.
			scale := min(math.Sqrt(float64(n))/2, 20) / math.Sqrt(variances[0])
			stretch := math.Pow(variances[0]/max(variances[1], 1e-6*variances[0]), 0.25)
			for i := range c.places {
				c.places[i] = r2.Scale(scale, r2.Vec{X: scores.At(i, 0), Y: stretch * scores.At(i, 1)})
			}
		}
	}
	for i, p := range c.places { // Nodes with the same distances must part.
		c.places[i] = r2.Add(p, r2.Vec{X: 0.1 * rng.NormFloat64(), Y: 0.1 * rng.NormFloat64()})
	}
}

// pivotDistances returns a column of distances for each pivot, which is the
// node farthest from those before it.
func (c *component) pivotDistances(pivots, first int) *mat.Dense {
	distances := mat.NewDense(len(c.nodes), pivots, nil)
	nearest := c.hops(first)
	for p := range pivots {
		hops := c.hops(floats.MaxIdx(nearest))
		distances.SetCol(p, hops)
		for i, h := range hops {
			nearest[i] = min(nearest[i], h)
		}
	}
	return distances
}

// hops returns the fewest springs between a node and each other.
func (c *component) hops(from int) []float64 {
	hops := make([]float64, len(c.nodes))
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range c.neighbours[queue[0]] {
			if hops[next.node] == 0 && next.node != from {
				hops[next.node] = hops[queue[0]] + 1
				queue = append(queue, next.node)
			}
		}
	}
	return hops
}
