// Package meshtest has shapes of known topology, and plain checks of a mesh, for
// tests and benchmarks. It shares no code with package mesh.
package meshtest

import (
	"math"
	"math/rand/v2"
	"sort"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A Topology is the numbers of a surface's parts, rims and handles.
type Topology struct{ Parts, Rims, Handles int }

// A Shape is a surface, as loose triangles.
type Shape struct {
	Name string
	Topology
	Triangles []r3.Triangle
}

// FromFaces returns a shape without a name. Each row of faces numbers three
// vertices. Its topology is zero unless they are a manifold.
func FromFaces(vertices, faces mat.Matrix) Shape {
	n, _ := faces.Dims()
	numbers := make([][3]int, n)
	for i := range numbers {
		numbers[i] = [3]int{int(faces.At(i, 0)), int(faces.At(i, 1)), int(faces.At(i, 2))}
	}
	n, _ = vertices.Dims()
	topology, _ := Check(n, numbers)
	return Shape{Topology: topology, Triangles: Triangles(vertices, numbers)}
}

// Sample returns n rows that are uniform by area.
func (s Shape) Sample(n int, seed uint64) *mat.Dense {
	rng, x := rand.New(rand.NewPCG(seed, 0x6d657368)), mat.NewDense(n, 3, nil)
	sums, total := make([]float64, len(s.Triangles)), 0.0
	for i, t := range s.Triangles {
		total += r3.Norm(t.Normal())
		sums[i] = total
	}
	for r := range n {
		t, u, v := s.Triangles[sort.SearchFloat64s(sums, total*rng.Float64())], rng.Float64(), rng.Float64()
		if u+v > 1 {
			u, v = 1-u, 1-v
		}
		p := r3.Add(r3.Scale(1-u-v, t[0]), r3.Add(r3.Scale(u, t[1]), r3.Scale(v, t[2])))
		x.SetRow(r, []float64{p.X, p.Y, p.Z})
	}
	return x
}

// Tuned returns the shapes on which the rule's constants were chosen.
func Tuned() []Shape {
	return []Shape{
		{"cube", Topology{1, 0, 0}, blocks(1, 1, 1, "#")},
		{"plate", Topology{1, 0, 0}, blocks(1, 1, 0.04, "#")},
		{"wedge", Topology{1, 0, 0}, prism(1, [2]float64{1, 0}, [2]float64{-0.3, 0.35}, [2]float64{-0.3, -0.35})},
		{"cone", Topology{1, 0, 0}, lathe(96, 0, 0, 0.5, 0, 0, 1.5)},
		{"pipe", Topology{1, 2, 0}, lathe(96, 0.3, 0, 0.3, 1.5)},
		{"dome", Topology{1, 1, 0}, lathe(96, arc(0, 0, 1, 0, 0.25)...)},
		{"sieve", Topology{1, 4, 0}, sheet(func(u, v float64) (r3.Vec, bool) {
			return r3.Vec{X: u, Y: v, Z: 0.1 * math.Sin(6*u)},
				math.Hypot(u-0.3, v-0.3) > 0.15 && math.Hypot(u-0.7, v-0.7) > 0.06 && math.Hypot(u-0.3, v-0.8) > 0.03
		})},
		{"wafer", Topology{1, 0, 0}, blocks(1, 1, 0.02, "#")},
		{"blade", Topology{1, 0, 0}, prism(1.5, [2]float64{0.5, 0}, [2]float64{-0.1, 0.08}, [2]float64{-0.1, -0.08})},
		{"spike", Topology{1, 0, 0}, lathe(96, 0, 0, 0.5, 0, 0.5, 0.3, 0.06, 0.3, 0, 1.3)},
		{"sleeve", Topology{1, 0, 1}, lathe(96, 0.47, 0, 0.5, 0, 0.5, 0.6, 0.47, 0.6, 0.47, 0)},
		{"pulley", Topology{1, 0, 0}, lathe(96, 0, 0, 0.5, 0, 0.5, 0.1, 0.2, 0.1, 0.2, 0.125, 0.5, 0.125, 0.5, 0.225, 0, 0.225)},
		{"torus", Topology{1, 0, 1}, lathe(96, arc(1, 0, 0.4, 0, 1)...)},
	}
}

// HeldOut returns shapes that had no part in the choice of the constants.
func HeldOut() []Shape {
	var star [][2]float64
	for i := range 10 {
		y, x := math.Sincos(math.Pi * float64(i) / 5)
		radius := 1 - 0.55*float64(i%2)
		star = append(star, [2]float64{radius * x, radius * y})
	}
	return []Shape{
		{"bracket", Topology{1, 0, 0}, blocks(0.08, 0.08, 0.6, "#", "#", "#", "#", "#", "#", "#", "##########")},
		{"window", Topology{1, 0, 4}, blocks(0.1, 0.1, 0.07, "#########", "#   #   #", "#   #   #", "#########", "#   #   #", "#   #   #", "#########")},
		{"comb", Topology{1, 0, 0}, blocks(0.06, 0.2, 0.2, "# # # # # #", "# # # # # #", "###########")},
		{"star", Topology{1, 0, 0}, prism(0.3, star...)},
		{"pyramid", Topology{1, 0, 0}, lathe(3, 0, 0, 1, 0, 0, 1.4)},
		{"cup", Topology{1, 0, 0}, lathe(96, 0, 0, 0.4, 0, 0.5, 0.8, 0.44, 0.8, 0.35, 0.06, 0, 0.06)},
		{"washer", Topology{1, 0, 1}, lathe(96, 0.4, 0, 1, 0, 1, 0.08, 0.4, 0.08, 0.4, 0)},
		{"dumbbell", Topology{1, 0, 0}, lathe(96, 0, 0, 0.4, 0, 0.4, 0.2, 0.04, 0.2, 0.04, 1, 0.4, 1, 0.4, 1.2, 0, 1.2)},
		{"shells", Topology{2, 0, 0}, append(lathe(96, arc(0, 0, 1, -0.25, 0.25)...), lathe(96, arc(0, 0, 0.85, -0.25, 0.25)...)...)},
		{"funnel", Topology{1, 2, 0}, lathe(96, 0.08, 0, 0.08, 0.6, 0.7, 1.1, 0.7, 1.3)},
		{"helicoid", Topology{1, 1, 0}, sheet(func(u, v float64) (r3.Vec, bool) {
			y, x := math.Sincos(5 * math.Pi * u)
			return r3.Vec{X: (0.2 + 0.6*v) * x, Y: (0.2 + 0.6*v) * y, Z: u}, true
		})},
		{"pleats", Topology{1, 2, 0}, sheet(func(u, v float64) (r3.Vec, bool) {
			return r3.Vec{X: u, Y: v, Z: 0.4 * math.Abs(4*u-math.Round(4*u))}, math.Abs(u-0.5) > 0.2 || math.Abs(v-0.5) > 0.05
		})},
	}
}

func quad(a, b, c, d r3.Vec) []r3.Triangle { return []r3.Triangle{{a, b, c}, {a, c, d}} }

// arc returns a profile for lathe: part of a circle, between two shares of a turn.
func arc(radius, z, size, from, to float64) (profile []float64) {
	const steps = 64
	for i := range steps + 1 {
		sin, cos := math.Sincos(2 * math.Pi * (from + (to-from)*float64(i)/steps))
		profile = append(profile, radius+size*cos, z+size*sin)
	}
	return profile
}

// lathe turns a profile, of radii and heights in turn, about the z axis.
func lathe(sides int, profile ...float64) (all []r3.Triangle) {
	at := func(side, i int) r3.Vec {
		y, x := math.Sincos(2 * math.Pi * float64(side) / float64(sides))
		return r3.Vec{X: profile[i] * x, Y: profile[i] * y, Z: profile[i+1]}
	}
	for side := range sides {
		for i := 2; i < len(profile); i += 2 {
			all = append(all, quad(at(side, i-2), at(side+1, i-2), at(side+1, i), at(side, i))...)
		}
	}
	return all
}

// prism raises an outline, all of which the origin must see.
func prism(height float64, outline ...[2]float64) (all []r3.Triangle) {
	up := r3.Vec{Z: height}
	for i, p := range outline {
		q := outline[(i+1)%len(outline)]
		a, b := r3.Vec{X: p[0], Y: p[1]}, r3.Vec{X: q[0], Y: q[1]}
		all = append(all, quad(a, b, r3.Add(b, up), r3.Add(a, up))...)
		all = append(all, r3.Triangle{{}, b, a}, r3.Triangle{up, r3.Add(a, up), r3.Add(b, up)})
	}
	return all
}

// blocks returns the outside of a layer of boxes, one for each # of a plan.
func blocks(width, depth, height float64, plan ...string) (all []r3.Triangle) {
	filled := func(x, y int) bool { return y >= 0 && y < len(plan) && x >= 0 && x < len(plan[y]) && plan[y][x] == '#' }
	for y, line := range plan {
		for x := range line {
			if !filled(x, y) {
				continue
			}
			at := func(corner, z int) r3.Vec {
				return r3.Vec{X: width * float64(x+(corner+1)/2%2), Y: depth * float64(y+corner/2%2), Z: height * float64(z)}
			}
			for z := range 2 {
				all = append(all, quad(at(0, z), at(1, z), at(2, z), at(3, z))...)
			}
			for side, step := range [4][2]int{{0, -1}, {1, 0}, {0, 1}, {-1, 0}} {
				if !filled(x+step[0], y+step[1]) {
					all = append(all, quad(at(side, 0), at(side+1, 0), at(side+1, 1), at(side, 1))...)
				}
			}
		}
	}
	return all
}

// sheet maps the unit square, without the places that f rejects.
func sheet(f func(u, v float64) (r3.Vec, bool)) (all []r3.Triangle) {
	const steps = 160
	at := func(i, j int) r3.Vec {
		p, _ := f(float64(i)/steps, float64(j)/steps)
		return p
	}
	for i := range steps {
		for j := range steps {
			if _, ok := f((float64(i)+0.5)/steps, (float64(j)+0.5)/steps); ok {
				all = append(all, quad(at(i, j), at(i+1, j), at(i+1, j+1), at(i, j+1))...)
			}
		}
	}
	return all
}
