// Package layout places the nodes of a graph in the plane.
package layout

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"github.com/topomap/topomap/internal/disjoint"
)

// A Spring draws two nodes together. Its weight is positive.
type Spring struct {
	I, J   int
	Weight float64
}

// A neighbour is the far end of a spring.
type neighbour struct {
	node   int
	weight float64
}

// A component is connected nodes, numbered from 0.
type component struct {
	nodes      []int // their numbers in the graph
	neighbours [][]neighbour
	places     []r2.Vec
	size       r2.Vec // of the rectangle from the origin that holds them
}

// Place returns a place for each of n nodes. Each component is laid out alone,
// with its nodes about 1 apart, and none overlaps another. The result
// depends on the graph and the seed alone. It takes time in proportion to
// n log n plus the springs, and fails only if the context is cancelled.
func Place(ctx context.Context, n int, springs []Spring, seed uint64) ([]r2.Vec, error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	parts := split(n, springs)
	for _, c := range parts {
		c.sketch(rng)
		if err := c.relax(ctx); err != nil {
			return nil, err
		}
		c.standardise()
	}
	return pack(n, parts), nil
}

func split(n int, springs []Spring) []*component {
	sets := disjoint.New(n)
	for _, s := range springs {
		sets.Join(s.I, s.J)
	}
	labels, count := sets.Labels()
	parts, local := make([]*component, count), make([]int, n)
	for i := range parts {
		parts[i] = new(component)
	}
	for node, label := range labels {
		c := parts[label]
		local[node] = len(c.nodes)
		c.nodes, c.neighbours = append(c.nodes, node), append(c.neighbours, nil)
	}
	for _, s := range springs {
		c, i, j := parts[labels[s.I]], local[s.I], local[s.J]
		c.neighbours[i] = append(c.neighbours[i], neighbour{j, s.Weight})
		c.neighbours[j] = append(c.neighbours[j], neighbour{i, s.Weight})
	}
	return parts
}

// standardise turns the component to lie across the page, scales it to a
// spacing of 1, and moves it into a rectangle from the origin.
func (c *component) standardise() {
	n := float64(len(c.places))
	var mean r2.Vec
	for _, p := range c.places {
		mean = r2.Add(mean, r2.Scale(1/n, p))
	}
	var xx, xy, yy float64
	for _, p := range c.places {
		d := r2.Sub(p, mean)
		xx, xy, yy = xx+d.X*d.X, xy+d.X*d.Y, yy+d.Y*d.Y
	}
	turn := r2.NewRotation(-math.Atan2(2*xy, xx-yy)/2, r2.Vec{})
	scale := 1 / c.spacing()
	for i, p := range c.places {
		c.places[i] = r2.Scale(scale, turn.Rotate(r2.Sub(p, mean)))
	}
	box := bounds(c.places)
	for i, p := range c.places {
		c.places[i] = r2.Sub(p, box.Min)
	}
	c.size = box.Size()
}

// spacing returns the median over the nodes of their shortest spring's length.
func (c *component) spacing() float64 {
	shortest := make([]float64, len(c.places))
	for i, neighbours := range c.neighbours {
		shortest[i] = math.Inf(1)
		for _, next := range neighbours {
			shortest[i] = min(shortest[i], r2.Norm(r2.Sub(c.places[i], c.places[next.node])))
		}
	}
	slices.Sort(shortest)
	return cmp.Or(shortest[len(shortest)/2], 1)
}

func bounds(places []r2.Vec) r2.Box {
	box := r2.Box{Min: places[0], Max: places[0]}
	for _, p := range places {
		box.Min = r2.Vec{X: min(box.Min.X, p.X), Y: min(box.Min.Y, p.Y)}
		box.Max = r2.Vec{X: max(box.Max.X, p.X), Y: max(box.Max.Y, p.Y)}
	}
	return box
}

// pack sets the components on shelves, tallest first, at the width that makes
// the whole most nearly square.
func pack(n int, parts []*component) []r2.Vec {
	slices.SortStableFunc(parts, func(a, b *component) int { return cmp.Compare(b.size.Y, a.size.Y) })
	gap := max(1.5, math.Sqrt(float64(n)/float64(len(parts)))/5)
	places := make([]r2.Vec, n)
	shelve := func(width float64) (longerSide float64) {
		var left, top, height float64
		for _, c := range parts {
			if left > 0 && left+c.size.X > width {
				left, top = 0, top+height+gap
			}
			if left == 0 {
				height = c.size.Y
			}
			for i, node := range c.nodes {
				places[node] = r2.Add(c.places[i], r2.Vec{X: left, Y: -top - (height+c.size.Y)/2})
			}
			longerSide = max(longerSide, left+c.size.X, top+height)
			left += c.size.X + gap
		}
		return longerSide
	}
	best, least := 0.0, math.Inf(1)
	for width := gap; width < least; width *= 1.15 {
		if side := shelve(width); side < least {
			best, least = width, side
		}
	}
	shelve(best)
	return places
}
