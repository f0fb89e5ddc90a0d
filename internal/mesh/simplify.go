package mesh

import (
	"context"
	"slices"
)

// A quadric is a weighted sum of squared distances from planes and points, as a
// function of the step d from its vertex: d·A·d − 2 b·d + c.
type quadric struct {
	a sym
	b vec
	c float64
}

func (q *quadric) at(d vec) float64 { return q.a.times(d).dot(d) - 2*q.b.dot(d) + q.c }

// movedBy returns the same function about a vertex that has taken the step d.
func (q *quadric) movedBy(d vec) quadric { return quadric{q.a, q.b.sub(q.a.times(d)), q.at(d)} }

// A simplifier collapses edges in the order of their quadric error (Garland and
// Heckbert, 1997), and keeps the topology.
type simplifier struct {
	*surface
	quadrics []quadric
	into     []int32 // the vertex that each has been merged into, or itself
	changes  []int32 // how often each vertex has changed
	next     queue[collapse]
}

// A collapse is an edge, and the sum of its ends' changes when it was queued.
type collapse struct{ a, b, changes int32 }

// simplify merges vertices until at most target remain, or none can be merged.
// It returns what became of each.
func (s *surface) simplify(ctx context.Context, target int) (into []int32) {
	sm := simplifier{surface: s, into: upTo(len(s.at)), changes: make([]int32, len(s.at))}
	count := s.vertexCount()
	if count > target {
		sm.measure()
	}
	for before := count + 1; count > target && count < before; { // A refused edge may be accepted later.
		before = count
		for _, f := range s.live {
			for k, a := range f {
				if b := f[(k+1)%3]; a < b || !s.hasEdge(b, a) {
					sm.offer(a, b)
				}
			}
		}
		for len(sm.next) > 0 && count > target {
			if _, e := sm.next.pop(); e.changes == sm.changes[e.a]+sm.changes[e.b] && sm.collapse(e.a, e.b) {
				if count--; count%1024 == 0 && ctx.Err() != nil {
					return sm.into
				}
			}
		}
	}
	for v := range sm.into {
		for sm.into[v] != sm.into[sm.into[v]] {
			sm.into[v] = sm.into[sm.into[v]]
		}
	}
	return sm.into
}

// measure gives each vertex the planes of its faces, planes that stand on its
// rim, and a slight pull to its own place, which keeps flat parts evenly divided.
func (sm *simplifier) measure() {
	const pull = 0.002
	sm.quadrics = make([]quadric, len(sm.at))
	for _, f := range sm.live {
		n := areaVector(sm.points(f))
		area, normal := n.norm(), n.unit()
		for k, v := range f {
			q := &sm.quadrics[v].a
			q.addOuter(normal, area)
			q.add(&sym{xx: pull * area, yy: pull * area, zz: pull * area})
			if w := f[(k+1)%3]; !sm.hasEdge(w, v) {
				outward := sm.at[w].sub(sm.at[v]).cross(normal)
				q.addOuter(outward, 1)
				sm.quadrics[w].a.addOuter(outward, 1)
			}
		}
	}
}

// merged returns the best place for one vertex instead of a and b, and its quadric.
func (sm *simplifier) merged(a, b int32) (vec, quadric) {
	q := sm.quadrics[b].movedBy(sm.at[a].sub(sm.at[b]))
	own := &sm.quadrics[a]
	q.a.add(&own.a)
	q.b, q.c = q.b.add(own.b), q.c+own.c
	step := q.a.solve(q.b, 0)
	return sm.at[a].add(step), q.movedBy(step)
}

func (sm *simplifier) offer(a, b int32) {
	_, q := sm.merged(a, b)
	sm.next.push(q.c, collapse{a, b, sm.changes[a] + sm.changes[b]})
}

// collapse merges b into a, unless that would change the topology or spoil a face.
func (sm *simplifier) collapse(a, b int32) bool {
	place, q := sm.merged(a, b)
	if !sm.keepsTopology(a, b) || !sm.mayMove(a, place, b) || !sm.mayMove(b, place, a) {
		return false
	}
	moving := append(make([]corner, 0, 16), sm.corners[b]...)
	sm.isolate(b)
	for _, c := range moving {
		if c.next != a && c.last != a {
			sm.put(c.face, face{a, c.next, c.last})
		}
	}
	sm.at[a], sm.quadrics[a], sm.into[b] = place, q, a
	sm.changes[a]++
	sm.changes[b]++
	for _, c := range sm.corners[a] {
		sm.offer(a, c.next)
	}
	if last := sm.rimAfter(a); last != none {
		sm.offer(a, last)
	}
	return true
}

// keepsTopology is the link condition: the ends of an edge share no neighbours
// but the apexes of its faces, and each apex keeps faces enough.
func (s *surface) keepsTopology(a, b int32) bool {
	_, left := s.along(a, b)
	_, right := s.along(b, a)
	if left != none && right != none && s.onRim(a) && s.onRim(b) {
		return false
	}
	for _, apex := range [2]int32{left, right} {
		if apex != none && (len(s.corners[apex]) == 1 || len(s.corners[apex]) == 3 && !s.onRim(apex)) {
			return false
		}
	}
	shared := func(v int32) bool { return v != left && v != right && v != b && s.linked(b, v) }
	return !slices.ContainsFunc(s.corners[a], func(c corner) bool { return shared(c.next) || shared(c.last) })
}
