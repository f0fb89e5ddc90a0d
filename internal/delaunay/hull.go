package delaunay

import (
	"math"
	"slices"
)

// A hull finds the point of a convex hull that is nearest the origin, by the method of Wolfe (1976). It keeps only
// the corners on whose face that point lies.
type hull struct {
	dim     int
	ids     []int     // the caller's name for each corner
	corners []float64 // one a row
	weights []float64 // of the corners, in nearest
	nearest []float64

	// The first factored corners span a flat. Row a of basis is the unit vector that corner a adds to its directions,
	// and row a of the packed triangle holds corner a, less corner 0, in that basis.
	factored        int
	basis, triangle []float64
	affine          []float64
}

func (h *hull) reset() {
	h.ids, h.corners, h.weights, h.factored = h.ids[:0], h.corners[:0], h.weights[:0], 0
}

// add makes room for a corner, which the caller fills in.
func (h *hull) add(id int, weight float64) []float64 {
	h.ids, h.weights = append(h.ids, id), append(h.weights, weight)
	h.corners = resize(h.corners, len(h.ids)*h.dim)
	return h.row(h.corners, len(h.ids)-1)
}

func (h *hull) remove(a int) {
	h.ids, h.weights = slices.Delete(h.ids, a, a+1), slices.Delete(h.weights, a, a+1)
	h.corners = slices.Delete(h.corners, a*h.dim, (a+1)*h.dim)
	h.factored = min(h.factored, a)
}

func (h *hull) row(of []float64, a int) []float64 { return of[a*h.dim:][:h.dim] }

// minimize moves the weights towards the point of the corners' flat that is nearest the origin, and drops each corner
// whose weight runs out on the way. It returns the distance of the point where it stops.
func (h *hull) minimize() float64 {
	for {
		h.factor()
		h.project()
		step, spent := 1.0, -1
		for a, target := range h.affine {
			if w := h.weights[a]; target < 0 && w <= step*(w-target) {
				step, spent = w/(w-target), a
			}
		}
		for a, target := range h.affine {
			h.weights[a] = max(0, h.weights[a]+step*(target-h.weights[a]))
		}
		if spent < 0 {
			return math.Sqrt(dot(h.nearest, h.nearest))
		}
		h.remove(spent)
	}
}

// factor extends the basis to all corners, and drops those that lie in the flat of the earlier ones.
func (h *hull) factor() {
	h.basis = resize(h.basis, len(h.corners))
	h.triangle = resize(h.triangle, len(h.ids)*(len(h.ids)+1)/2)
	first := h.row(h.corners, 0)
	for a := max(1, h.factored); a < len(h.ids); {
		direction, parts := h.row(h.basis, a), h.triangle[a*(a+1)/2:][:a+1]
		for c, v := range h.row(h.corners, a) {
			direction[c] = v - first[c]
		}
		length := h.orthogonalize(direction, parts[:a])
		if length < 1e-13 {
			h.weights[0] += h.weights[a]
			h.remove(a)
			continue
		}
		parts[a] = length
		scale(direction, 1/length)
		a++
	}
	h.factored = len(h.ids)
}

// orthogonalize takes from v its parts along rows 1 to len(parts)-1 of the basis, records them, and returns the
// length that is left. If that is short, a second pass removes what rounding left of those parts.
func (h *hull) orthogonalize(v, parts []float64) float64 {
	clear(parts)
	var left float64
	for range 2 {
		for a := 1; a < len(parts); a++ {
			direction := h.row(h.basis, a)[:len(v)]
			part := dot(v, direction)
			parts[a] += part
			for c := range v {
				v[c] -= part * direction[c]
			}
		}
		if left = dot(v, v); left > 1e-4 || left < 1e-28 {
			break
		}
	}
	return math.Sqrt(left)
}

// project sets nearest to the point of the flat that is nearest the origin, and affine to its weights.
func (h *hull) project() {
	h.nearest = append(h.nearest[:0], h.row(h.corners, 0)...)
	h.affine = resize(h.affine, len(h.ids))
	h.orthogonalize(h.nearest, h.affine)
	h.affine[0] = 1
	for a := len(h.ids) - 1; a > 0; a-- {
		parts := h.triangle[a*(a+1)/2:][:a+1]
		weight := -h.affine[a] / parts[a]
		for b := 1; b < a; b++ {
			h.affine[b] += weight * parts[b]
		}
		h.affine[a] = weight
		h.affine[0] -= weight
	}
}

func resize(s []float64, n int) []float64 { return slices.Grow(s, max(0, n-len(s)))[:n] }

// dot and scale inline, which gonum's cannot: most vectors here are a few values long.
func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for c, v := range a {
		sum += v * b[c]
	}
	return sum
}

func scale(v []float64, by float64) {
	for c := range v {
		v[c] *= by
	}
}
