package layout

import "gonum.org/v1/gonum/spatial/r2"

// A quadtree sums the repulsion of many nodes, taking those in a far square as
// one, in the manner of Barnes and Hut.
type quadtree struct {
	bodies  []body   // in the order of the leaves
	squares []square // each before those inside it
}

type body struct {
	at   r2.Vec
	node int
}

type square struct {
	centre r2.Vec // of mass
	mass   float64
	far    float64 // the squared distance beyond which it counts as one body
	skip   int     // the first square that is not inside it
}

func (t *quadtree) build(places []r2.Vec) {
	t.bodies, t.squares = t.bodies[:0], t.squares[:0]
	for node, at := range places {
		t.bodies = append(t.bodies, body{at, node})
	}
	box := bounds(places)
	t.add(t.bodies, box.Center(), max(box.Size().X, box.Size().Y))
}

// add adds the square with some middle and side that holds the bodies.
func (t *quadtree) add(bodies []body, middle r2.Vec, side float64) {
	if len(bodies) == 0 {
		return
	}
	s, index := square{mass: float64(len(bodies))}, len(t.squares)
	for _, b := range bodies {
		s.centre = r2.Add(s.centre, b.at)
	}
	s.centre = r2.Scale(1/s.mass, s.centre)
	t.squares = append(t.squares, s)
	if len(bodies) > 1 && side > 1e-6 {
		s.far = 1.5 * side * side
		left, right := divide(bodies, func(at r2.Vec) bool { return at.X < middle.X })
		for i, half := range [][]body{left, right} {
			below, above := divide(half, func(at r2.Vec) bool { return at.Y < middle.Y })
			x := middle.X + (float64(i)-0.5)*side/2
			t.add(below, r2.Vec{X: x, Y: middle.Y - side/4}, side/2)
			t.add(above, r2.Vec{X: x, Y: middle.Y + side/4}, side/2)
		}
	}
	s.skip = len(t.squares)
	t.squares[index] = s
}

// divide reorders the bodies into those that pass a test and those that fail.
func divide(bodies []body, test func(r2.Vec) bool) (pass, fail []body) {
	n := 0
	for i, b := range bodies {
		if test(b.at) {
			bodies[i], bodies[n] = bodies[n], b
			n++
		}
	}
	return bodies[:n], bodies[n:]
}

// core is the squared distance within which repulsion stops growing.
const core = 0.1

// push returns the repulsion on the node at a place, and the sum over the other
// nodes of 1/(1+d²).
func (t *quadtree) push(at r2.Vec) (force r2.Vec, crowding float64) {
	for i := 0; i < len(t.squares); {
		s := &t.squares[i]
		d := r2.Sub(at, s.centre)
		square := r2.Norm2(d)
		if square < s.far {
			i++
			continue
		}
		strength := s.mass / ((1 + square) * (core + square))
		force, crowding, i = r2.Add(force, r2.Scale(strength, d)), crowding+strength*(core+square), s.skip
	}
	return force, max(crowding-1, 1e-9)
}
