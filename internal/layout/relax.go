package layout

import (
	"context"
	"math"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/topomap/topomap/internal/rows"
)

const (
	steps    = 300
	momentum = 0.85
	// The springs start this much stronger than the repulsion, which gathers
	// groups and smooths folds, and end weaker, which spreads each group out.
	firstPull = 12
	// chunk is the nodes that a worker takes at a time.
	chunk = 256
)

// relax moves the nodes under the forces of t-SNE, with the springs as
// affinities. Both forces fade with distance, so a
// few stray springs do not drag two groups together. Close nodes repel harder
// than in t-SNE, so that they can be told apart.
func (c *component) relax(ctx context.Context) error {
	n := len(c.nodes)
	if n < 3 {
		return ctx.Err()
	}
	c.balance()
	lastPull := max(1, math.Log10(float64(n)/50)) // Large groups need more to keep a gap.
	var tree quadtree
	pulls, pushes, velocity := make([]r2.Vec, n), make([]r2.Vec, n), make([]r2.Vec, n)
	crowding := make([]float64, n)
	for step := range steps {
		tree.build(c.places)
		err := rows.Each(ctx, (n+chunk-1)/chunk, func(_, part int) {
			for _, b := range tree.bodies[part*chunk : min(n, (part+1)*chunk)] {
				pulls[b.node] = c.pull(b.node)
				pushes[b.node], crowding[b.node] = tree.push(b.at)
			}
		})
		if err != nil {
			return err
		}
		total := 0.0
		for _, z := range crowding {
			total += z
		}
		done := float64(step) / steps
		repulsion := float64(n) / total / (firstPull * math.Pow(lastPull/firstPull, min(1, 1.5*done)))
		rate := min(1, 4*(1-done))
		for i := range n {
			force := r2.Add(pulls[i], r2.Scale(repulsion, pushes[i]))
			velocity[i] = r2.Add(r2.Scale(momentum, velocity[i]), r2.Scale(rate, force))
			c.places[i] = r2.Add(c.places[i], velocity[i])
		}
	}
	return nil
}

// balance scales the springs so that those of a node weigh about 1 together.
func (c *component) balance() {
	totals := make([]float64, len(c.nodes))
	for i, neighbours := range c.neighbours {
		for _, next := range neighbours {
			totals[i] += next.weight
		}
	}
	for i, neighbours := range c.neighbours {
		for k, next := range neighbours {
			neighbours[k].weight /= max(totals[i], totals[next.node])
		}
	}
}

func (c *component) pull(node int) (force r2.Vec) {
	for _, next := range c.neighbours[node] {
		d := r2.Sub(c.places[next.node], c.places[node])
		force = r2.Add(force, r2.Scale(next.weight/(1+r2.Norm2(d)), d))
	}
	return force
}
