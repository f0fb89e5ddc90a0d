package mesh

import (
	"cmp"
	"context"
	"slices"
)

// opposedCos is the cosine between the normals of two faces that are too nearly
// opposite for the front to put them at one vertex.
const opposedCos = -0.7

// A front grows a surface over the candidates, always by the cheapest face that
// continues an edge. Flat parts are covered first, so that by the time creases
// and thin parts are reached most wrong faces no longer fit.
type front struct {
	*surface
	near       [][]int32
	candidates []candidate
	around     [][]int32 // the candidates at each vertex
	normals    []vec     // of the faces
	next       queue[face]
}

// grow returns a surface that may have small holes and pinched vertices.
func (n *neighbourhood) grow(ctx context.Context, all []candidate) *surface {
	fr := front{surface: newSurface(n.at), near: n.near, candidates: all}
	numbers, keys := make([]int32, 0, 3*len(all)), make([]int32, 0, 3*len(all))
	for i, t := range all {
		numbers, keys = append(numbers, int32(i), int32(i), int32(i)), append(keys, t.face[:]...)
	}
	_, fr.around = groupBy(numbers, keys, len(fr.at))
	touched := func(t candidate) bool {
		return len(fr.corners[t.face[0]])+len(fr.corners[t.face[1]])+len(fr.corners[t.face[2]]) > 0
	}
	byCost := func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) }
	if len(all) > 0 { // The first part is often all, and then nothing needs sorting.
		fr.growFrom(ctx, slices.MinFunc(all, byCost).face)
	}
	seeds := slices.DeleteFunc(slices.Clone(all), touched)
	slices.SortFunc(seeds, byCost)
	for _, seed := range seeds {
		if !touched(seed) && ctx.Err() == nil {
			fr.growFrom(ctx, seed.face)
		}
	}
	return fr.surface
}

func (fr *front) growFrom(ctx context.Context, seed face) {
	for fr.next.push(0, seed); len(fr.next) > 0; {
		cost, f := fr.next.pop()
		if fr.edgesOf(f) > 0 {
			continue
		}
		normal := fr.normal(f)
		if !fr.fits(f[2], f[0], f[1], normal) || !fr.fits(f[0], f[1], f[2], normal) || !fr.fits(f[1], f[2], f[0], normal) {
			continue
		}
		if cost < maxCost && fr.stacked(f[2], normal) {
			fr.next.push(cost+2*maxCost, f) // after all the others
			continue
		}
		if fr.add(f)%1024 == 0 && ctx.Err() != nil {
			return
		}
		fr.normals = append(fr.normals, normal)
		for k, a := range f {
			if b := f[(k+1)%3]; !fr.hasEdge(b, a) {
				fr.offer(b, a, normal)
			}
		}
	}
}

// offer queues the candidates with the edge from a to b, beside a face with some normal.
func (fr *front) offer(a, b int32, beside vec) {
	for _, i := range fr.around[a] {
		if t := &fr.candidates[i]; t.has(b) {
			f := face{a, b, t.face[0] ^ t.face[1] ^ t.face[2] ^ a ^ b}
			cos := fr.normal(f).dot(beside)
			if cost := t.cost + bendCost*(1-cos); cos > opposedCos && cost < maxCost {
				fr.next.push(cost, f)
			}
		}
	}
}

// stacked reports whether v would lie over or under a face that looks the same
// way. The two sides of a thin part look opposite ways, so the front has probably
// slipped from one to the other at a sharp edge.
func (fr *front) stacked(v int32, normal vec) bool {
	const steep = 0.4 // the squared sine of the slope from one to the other
	for _, w := range fr.near[v] {
		if to := fr.at[w].sub(fr.at[v]); len(fr.corners[w]) > 0 && to.dot(normal)*to.dot(normal) > steep*to.sq() {
			if other := fr.normals[fr.corners[w][0].face]; other.dot(normal) > 0.5 && to.dot(other)*to.dot(other) > steep*to.sq() {
				return true
			}
		}
	}
	return false
}

// fits reports whether v has room for the face v, next, last.
func (fr *front) fits(v, next, last int32, normal vec) bool {
	if len(fr.corners[v]) == 0 {
		return true
	}
	if size, end := fr.fan(v, last); !fr.onRim(v) || end == next && size < len(fr.corners[v]) {
		return false // Its fan is closed, or this would close one and strand another.
	}
	p, q := fr.at[next].sub(fr.at[v]), fr.at[last].sub(fr.at[v])
	for _, c := range fr.corners[v] {
		if normal.dot(fr.normals[c.face]) < opposedCos {
			return false
		}
		if c.next == last || c.last == next {
			continue
		}
		// Two angles overlap if one starts within the other, seen from between their normals.
		up, r, s := normal.add(fr.normals[c.face]), fr.at[c.next].sub(fr.at[v]), fr.at[c.last].sub(fr.at[v])
		if turn := p.cross(r).dot(up); turn >= 0 && r.cross(q).dot(up) > 0 || turn <= 0 && p.cross(s).dot(up) > 0 {
			return false
		}
	}
	return true
}
