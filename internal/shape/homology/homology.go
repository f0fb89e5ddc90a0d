// Package homology computes the persistent homology, over Z/2 and in dimensions 0 to 2, of the clique complex of a
// growing graph.
//
// It first collapses the edges that change nothing. Then it reduces coboundaries from the last simplex to the first,
// skips the simplices that the dimension below has paired, and never stores an apparent pair, which nearly all pairs
// are (Bauer, "Ripser", 2021).
package homology

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
)

// The limits of size, which hold the work to a few seconds and a few hundred megabytes.
const (
	MaxEdges    = 1 << 21
	maxVertices = 1 << vertexBits
	maxWedges   = 1 << 27 // pairs of edges that share a vertex
	maxSteps    = 1 << 26 // simplices added to coboundaries
	maxTerms    = 1 << 24 // simplices added to one of them
)

// ErrTooLarge reports a complex past one of the limits.
var ErrTooLarge = errors.New("the complex is too large")

// An Edge joins two different vertices from the time At on.
type Edge struct {
	A, B int32
	At   float64
}

// A Bar is a class of dimension Dim that exists from Birth until just before Death, which may be +Inf.
type Bar struct {
	Dim          int
	Birth, Death float64
}

// A Class is a bar, with where in the complex it begins and ends.
type Class struct {
	Bar
	First   Edge    // the edge whose entry begins a loop or cavity
	Filling []int32 // the vertices of the simplex that ends the bar, if one does
	// Cocycle holds, for a loop, edges that a cycle uses an odd number of times if it winds around the loop.
	Cocycle []int32
}

// Bars returns the bars of positive length, by dimension, longest first. The vertices exist from time 0, and no pair
// may be listed twice.
func Bars(ctx context.Context, vertices int, edges []Edge) ([]Bar, error) {
	if tooLarge(vertices, edges) {
		return nil, ErrTooLarge
	}
	edges, err := newCliques(vertices, edges).collapse(ctx)
	if err != nil {
		return nil, err
	}
	classes, _, err := Classes(ctx, vertices, edges)
	var bars []Bar
	for _, c := range classes {
		bars = append(bars, c.Bar)
	}
	return bars, err
}

// Classes is [Bars] with the bars' places, which collapsing edges would move. It also returns the edges in order of
// time, as the cocycles number them.
func Classes(ctx context.Context, vertices int, edges []Edge) ([]Class, []Edge, error) {
	if tooLarge(vertices, edges) {
		return nil, nil, ErrTooLarge
	}
	c := newCliques(vertices, edges)
	loops, cavities, err := c.critical(ctx)
	if err != nil {
		return nil, nil, err
	}
	r := reduction{cliques: c}
	paired := r.components()
	for dim, simplices := range [][]simplex{loops, cavities} {
		simplices = slices.DeleteFunc(simplices, func(s simplex) bool { return paired[s] != nil })
		if paired, err = r.reduce(ctx, dim+1, simplices); err != nil {
			return nil, nil, err
		}
	}
	slices.SortFunc(r.classes, func(a, b Class) int {
		return cmp.Or(a.Dim-b.Dim, cmp.Compare(b.Death-b.Birth, a.Death-a.Birth), cmp.Compare(a.Birth, b.Birth))
	})
	return r.classes, c.edges, nil
}

func tooLarge(vertices int, edges []Edge) bool {
	return vertices > maxVertices || len(edges) > MaxEdges || Wedges(vertices, edges) > maxWedges
}

// Wedges counts the pairs of edges that share a vertex. The work of [Classes] grows with it.
func Wedges(vertices int, edges []Edge) (count int64) {
	degree := make([]int64, vertices)
	for _, e := range edges {
		count += degree[e.A] + degree[e.B]
		degree[e.A]++
		degree[e.B]++
	}
	return count
}

// A reduction pairs the simplices that create classes with those that end them.
type reduction struct {
	*cliques
	classes []Class
	steps   int
}

// add records the class that s begins and the simplex end fills, unless they enter together.
func (r *reduction) add(dim int, s, end simplex, cocycle []simplex) {
	if r.time(end) == r.time(s) {
		return
	}
	first, _, _ := s.parts()
	last, v, w := end.parts()
	class := Class{Bar: Bar{dim, r.time(s), r.time(end)}, First: r.edges[first], Filling: []int32{r.edges[last].A, r.edges[last].B, v, w}[:dim+2]}
	if dim == 1 {
		for _, edge := range cocycle {
			rank, _, _ := edge.parts()
			class.Cocycle = append(class.Cocycle, rank)
		}
	}
	r.classes = append(r.classes, class)
}

// components finds the bars of dimension 0, and returns the edges that end them.
func (r *reduction) components() map[simplex][]simplex {
	sets := disjoint.New(len(r.around))
	paired := make(map[simplex][]simplex, len(sets))
	for rank, e := range r.edges {
		if sets.Join(int(e.A), int(e.B)) {
			paired[newSimplex(int32(rank), 0, 0)] = []simplex{}
			if e.At > 0 {
				r.classes = append(r.classes, Class{Bar: Bar{Death: e.At}, Filling: []int32{e.A, e.B}})
			}
		}
	}
	for range len(sets) - len(paired) {
		r.classes = append(r.classes, Class{Bar: Bar{Death: math.Inf(1)}})
	}
	return paired
}

// reduce finds the bars that the given simplices create. It returns their cocycles, each under the earliest simplex
// of its coboundary, which ends the bar.
func (r *reduction) reduce(ctx context.Context, dim int, simplices []simplex) (map[simplex][]simplex, error) {
	reduced := make(map[simplex][]simplex)
	var cocycle, coboundary cochain
	var cofaces []simplex
	for _, s := range slices.Backward(simplices) {
		cocycle, coboundary = cocycle[:0], coboundary[:0]
		for terms := []simplex{s}; ; {
			cocycle.add(terms)
			for _, term := range terms {
				cofaces = r.cofaces(cofaces[:0], dim, term)
				coboundary.add(cofaces)
				if err := r.spend(ctx, len(cofaces), len(coboundary)); err != nil {
					return nil, err
				}
			}
			pivot, ok := coboundary.earliest()
			if !ok {
				r.classes = append(r.classes, Class{Bar: Bar{dim, r.time(s), math.Inf(1)}})
				break
			}
			if face, ok := r.apparentFace(dim, pivot); ok {
				terms = []simplex{face}
			} else if terms = reduced[pivot]; terms == nil {
				reduced[pivot] = cocycle.drain()
				r.add(dim, s, pivot, reduced[pivot])
				break
			}
		}
	}
	return reduced, nil
}

// spend counts steps and terms against their limits, and looks at the context now and then.
func (r *reduction) spend(ctx context.Context, steps, terms int) error {
	before := r.steps
	r.steps += steps + 1
	switch {
	case r.steps > maxSteps || terms > maxTerms:
		return ErrTooLarge
	case r.steps>>12 != before>>12:
		return ctx.Err()
	}
	return nil
}
