package meshtest

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/topomap/topomap/internal/disjoint"
)

// Check returns the topology of some faces. It fails unless they are an oriented
// manifold that uses every vertex.
func Check(vertices int, faces [][3]int) (Topology, error) {
	apex, degree, parts := map[[2]int]int{}, make([]int, vertices), disjoint.New(vertices)
	for _, f := range faces {
		for k, a := range f {
			edge := [2]int{a, f[(k+1)%3]}
			if _, twice := apex[edge]; twice || a == edge[1] {
				return Topology{}, fmt.Errorf("the edge %v is a loop, or two faces run the same way along it", edge)
			}
			apex[edge] = f[(k+2)%3]
			degree[a]++
			parts.Join(a, edge[1])
		}
	}
	first, onRim, rims, edges := make([]int, vertices), make([]bool, vertices), disjoint.New(vertices), len(apex)
	var t Topology
	for edge := range apex {
		if _, inner := apex[[2]int{edge[1], edge[0]}]; !inner {
			first[edge[0]], onRim[edge[0]] = edge[1], true
			edges++
			if !rims.Join(edge[0], edge[1]) {
				t.Rims++
			}
		} else if !onRim[edge[0]] {
			first[edge[0]] = edge[1]
		}
	}
	for v := range vertices {
		fan := 0
		for w, ok := apex[[2]int{v, first[v]}]; ok; w, ok = apex[[2]int{v, w}] {
			if fan++; w == first[v] {
				break
			}
		}
		if fan == 0 || fan != degree[v] {
			return Topology{}, fmt.Errorf("vertex %d has %d faces, and %d in one fan", v, degree[v], fan)
		}
	}
	_, t.Parts = parts.Labels()
	t.Handles = (2*t.Parts - t.Rims - (vertices - edges/2 + len(faces))) / 2
	return t, nil
}

// Triangles returns the corners of each face.
func Triangles(vertices mat.Matrix, faces [][3]int) []r3.Triangle {
	all := make([]r3.Triangle, len(faces))
	for i, f := range faces {
		all[i] = r3.Triangle{row(vertices, f[0]), row(vertices, f[1]), row(vertices, f[2])}
	}
	return all
}

func row(x mat.Matrix, r int) r3.Vec { return r3.Vec{X: x.At(r, 0), Y: x.At(r, 1), Z: x.At(r, 2)} }

// Volume returns the volume that triangles enclose, which is negative if they face inwards.
func Volume(triangles []r3.Triangle) (volume float64) {
	for _, t := range triangles {
		volume += orient(triangles[0][0], t[0], t[1], t[2]) / 6
	}
	return volume
}

func orient(a, b, c, d r3.Vec) float64 {
	return r3.Dot(r3.Cross(r3.Sub(b, a), r3.Sub(c, a)), r3.Sub(d, a))
}

// A ball holds a triangle.
type ball struct {
	r3.Triangle
	centre r3.Vec
	radius float64
}

func ballsOf(triangles []r3.Triangle) (balls []ball) {
	for _, t := range triangles {
		b := ball{Triangle: t, centre: t.Centroid()}
		for _, p := range t {
			b.radius = max(b.radius, r3.Norm(r3.Sub(p, b.centre)))
		}
		balls = append(balls, b)
	}
	return balls
}

// Crossings counts the pairs of triangles of which one has an edge through the other.
func Crossings(triangles []r3.Triangle) (pairs int) {
	balls := ballsOf(triangles)
	for i := range balls {
		for j := range i {
			a, b := &balls[i], &balls[j]
			if reach := a.radius + b.radius; r3.Norm2(r3.Sub(a.centre, b.centre)) <= reach*reach && (a.pierces(b) || b.pierces(a)) {
				pairs++
			}
		}
	}
	return pairs
}

func (b *ball) pierces(other *ball) bool {
	t, rounding := other.Triangle, 1e-9*other.radius*other.radius*other.radius
	for k, p := range b.Triangle {
		q := b.Triangle[(k+1)%3]
		if slices.Contains(t[:], p) || slices.Contains(t[:], q) {
			continue
		}
		from, to := orient(t[0], t[1], t[2], p), orient(t[0], t[1], t[2], q)
		u, v, w := orient(p, q, t[0], t[1]), orient(p, q, t[1], t[2]), orient(p, q, t[2], t[0])
		if min(from, to) < -rounding && max(from, to) > rounding && (min(u, v, w) > 0 || max(u, v, w) < 0) {
			return true
		}
	}
	return false
}

// MeanDistance returns the mean distance from the rows of x to the nearest triangle.
func MeanDistance(x mat.Matrix, triangles []r3.Triangle) (mean float64) {
	balls := ballsOf(triangles)
	n, _ := x.Dims()
	for r := range n {
		p, least := row(x, r), math.Inf(1)
		for i := range balls {
			if b, reach := &balls[i], balls[i].radius+least; r3.Norm2(r3.Sub(p, b.centre)) < reach*reach {
				least = min(least, distance(p, b.Triangle))
			}
		}
		mean += least / float64(n)
	}
	return mean
}

func distance(p r3.Vec, t r3.Triangle) float64 {
	normal, least, over := t.Normal(), math.Inf(1), true
	for k, a := range t {
		edge, to := r3.Sub(t[(k+1)%3], a), r3.Sub(p, a)
		over = over && r3.Dot(r3.Cross(edge, to), normal) > 0
		along := max(0, min(r3.Dot(to, edge)/(r3.Norm2(edge)+1e-300), 1))
		least = min(least, r3.Norm2(r3.Sub(to, r3.Scale(along, edge))))
	}
	if over {
		return math.Abs(r3.Dot(r3.Sub(p, t[0]), r3.Unit(normal)))
	}
	return math.Sqrt(least)
}
