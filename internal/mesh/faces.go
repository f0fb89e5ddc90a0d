package mesh

import "slices"

// A face is three vertices, anticlockwise as seen from its front.
type face [3]int32

// none stands for a missing face or vertex.
const none = -1

// index returns which of its corners v is.
func (f face) index(v int32) int {
	switch v {
	case f[0]:
		return 0
	case f[1]:
		return 1
	}
	return 2
}

func (f face) has(v int32) bool { return f[0] == v || f[1] == v || f[2] == v }

// A corner is a face as one of its vertices sees it.
type corner struct{ face, next, last int32 }

// A surface is a mesh that is being edited. No two faces have the same directed
// edge, so it is oriented and no edge has three faces. A vertex may have several
// fans of faces until unpinch has run.
type surface struct {
	at      []vec
	faces   []face     // a removed one starts with none
	corners [][]corner // of each vertex
}

func newSurface(at []vec) *surface {
	const usual = 8
	s := &surface{at: at, faces: make([]face, 0, 2*len(at)), corners: make([][]corner, len(at))}
	store := make([]corner, usual*len(at))
	for v := range s.corners {
		s.corners[v] = store[usual*v:][:0:usual]
	}
	return s
}

// live yields the faces that have not been removed.
func (s *surface) live(yield func(int32, face) bool) {
	for i := range s.faces {
		if f := s.faces[i]; f[0] != none && !yield(int32(i), f) {
			return
		}
	}
}

func (s *surface) add(f face) int32 {
	s.faces = append(s.faces, f)
	i := int32(len(s.faces) - 1)
	s.put(i, f)
	return i
}

// put gives f the number of a face that has been removed.
func (s *surface) put(i int32, f face) {
	s.faces[i] = f
	for k, v := range f {
		s.corners[v] = append(s.corners[v], corner{i, f[(k+1)%3], f[(k+2)%3]})
	}
}

func (s *surface) remove(i int32) {
	if s.faces[i][0] == none {
		return
	}
	for _, v := range s.faces[i] {
		list := s.corners[v]
		list[slices.IndexFunc(list, func(c corner) bool { return c.face == i })] = list[len(list)-1]
		s.corners[v] = list[:len(list)-1]
	}
	s.faces[i][0] = none
}

// isolate removes the faces at v.
func (s *surface) isolate(v int32) {
	for len(s.corners[v]) > 0 {
		s.remove(s.corners[v][0].face)
	}
}

// along returns the face with the edge from a to b and its third vertex, or none.
func (s *surface) along(a, b int32) (f, apex int32) {
	for _, c := range s.corners[a] {
		if c.next == b {
			return c.face, c.last
		}
	}
	return none, none
}

func (s *surface) hasEdge(a, b int32) bool {
	f, _ := s.along(a, b)
	return f != none
}

// edgesOf returns how many of a face's directed edges the surface has.
func (s *surface) edgesOf(f face) (n int) {
	for k, a := range f {
		if s.hasEdge(a, f[(k+1)%3]) {
			n++
		}
	}
	return n
}

// linked reports whether an edge joins a and b, in either direction.
func (s *surface) linked(a, b int32) bool {
	return slices.ContainsFunc(s.corners[a], func(c corner) bool { return c.next == b || c.last == b })
}

// rimAfter returns the vertex w for which a face could take the edge from v to
// w and so continue a fan of v's, or none.
func (s *surface) rimAfter(v int32) int32 {
	for _, c := range s.corners[v] {
		if !s.hasEdge(v, c.last) {
			return c.last
		}
	}
	return none
}

// rimBefore is rimAfter for the edge from w to v.
func (s *surface) rimBefore(v int32) int32 {
	for _, c := range s.corners[v] {
		if !s.hasEdge(c.next, v) {
			return c.next
		}
	}
	return none
}

func (s *surface) onRim(v int32) bool { return s.rimAfter(v) != none }

// closed reports whether faces surround v.
func (s *surface) closed(v int32) bool { return len(s.corners[v]) > 0 && !s.onRim(v) }

// fan follows the faces around v from its edge to first. It returns how many
// there are, and the vertex at which they end.
func (s *surface) fan(v, first int32) (size int, end int32) {
	for end = first; ; {
		_, apex := s.along(v, end)
		if apex == none {
			return size, end
		}
		if size, end = size+1, apex; end == first {
			return size, end
		}
	}
}

func (s *surface) points(f face) (a, b, c vec) { return s.at[f[0]], s.at[f[1]], s.at[f[2]] }

func (s *surface) area(f face) float64 { return areaVector(s.points(f)).norm() / 2 }

func (s *surface) normal(f face) vec { return areaVector(s.points(f)).unit() }

// mayMove reports whether v can go to a place without turning a face far, or
// making it a sliver. Faces with the vertex except do not count.
func (s *surface) mayMove(v int32, place vec, except int32) bool {
	for _, c := range s.corners[v] {
		if c.next == except || c.last == except {
			continue
		}
		p, q := s.at[c.next], s.at[c.last]
		before, after := areaVector(s.at[v], p, q), areaVector(place, p, q)
		if dot := before.dot(after); !(dot > 0) || dot*dot < turnCos*turnCos*before.sq()*after.sq() {
			return false
		}
		if r := roundness(place, p, q); r < sliver && r < roundness(s.at[v], p, q) {
			return false
		}
	}
	return true
}

// No edit turns a face by an angle whose cosine is under turnCos, or takes its
// roundness down to under sliver.
const turnCos, sliver = 0.5, 0.15

// unpinch leaves each vertex only its largest fan.
func (s *surface) unpinch() {
	todo := upTo(len(s.at))
	for len(todo) > 0 {
		v := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		for len(s.corners[v]) > 0 {
			least, first := len(s.corners[v]), int32(none)
			for _, c := range s.corners[v] {
				if !s.hasEdge(c.next, v) {
					if size, _ := s.fan(v, c.next); size < least {
						least, first = size, c.next
					}
				}
			}
			if first == none {
				break
			}
			todo = append(todo, first)
			for range least {
				f, apex := s.along(v, first)
				s.remove(f)
				first, todo = apex, append(todo, apex)
			}
		}
	}
}

// rims returns the loops of edges that have one face, each in the direction that
// faces which filled it would take. No vertex may be pinched.
func (s *surface) rims() (rims [][]int32) {
	seen := make([]bool, len(s.at))
	for first := range int32(len(s.at)) {
		var rim []int32
		for v := first; !seen[v] && s.onRim(v); v = s.rimAfter(v) {
			seen[v], rim = true, append(rim, v)
		}
		if rim != nil {
			rims = append(rims, rim)
		}
	}
	return rims
}
