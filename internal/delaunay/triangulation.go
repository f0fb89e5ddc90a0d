package delaunay

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/topomap/topomap/internal/rows"
)

// A triangulation is the Delaunay triangulation of sites in general position, in up to maxFenceDim dimensions. It is
// the quickest way to each site's neighbours, but gives up if rounding leaves any test in doubt, as on a grid.
//
// Sites are added in random order. Each replaces the simplices whose spheres contain it, its cavity, by new ones that
// join it to the cavity's boundary (Bowyer and Watson). Simplices with a corner at infinity cover the outside.
type triangulation struct {
	*Sites
	scaled    [][maxFenceDim]float64 // the sites, within ±1 and padded with zeros
	simplices []sphere
	unused    []int32 // of those
	conflict  []int32 // for each site that is yet to be added, a simplex whose sphere contains it
	next      []int32 // for each of those sites, another with the same simplex, or none

	cavity, fresh []int32
	ridges        []ridge
}

const none = -1

// A ridge is an entry in the hash table that pairs the sides of new simplices.
type ridge struct {
	corners         uint64 // those other than the new site; 0 if the entry is free
	simplex, corner int32
}

// triangulate returns each site's neighbours. It returns nil if it gives up, or the context is cancelled.
func (s *Sites) triangulate(ctx context.Context) [][]int {
	n := len(s.distinct)
	if s.dim > maxFenceDim || n <= s.dim+1 || s.points.Len >= 1<<ridgeBits-2 {
		return nil
	}
	order := slices.Clone(s.distinct)
	rand.New(rand.NewPCG(0, 0)).Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
	most := n << (2*s.dim - 1) // Random sites have a quarter as many simplices, but sites on a curve can have n².
	t := &triangulation{Sites: s, simplices: make([]sphere, 0, most/4+64), conflict: make([]int32, s.points.Len), next: make([]int32, s.points.Len)}
	t.scaled = make([][maxFenceDim]float64, s.points.Len)
	for _, site := range order {
		copy(t.scaled[site][:], s.point(site))
		scale(t.scaled[site][:], 1.0/(1<<topExponent))
	}
	ok := t.start(order[:s.dim+1])
	for _, site := range order[s.dim+1:] {
		ok = ok && t.findConflict(int32(site))
	}
	for _, site := range order[s.dim+1:] {
		if ok = ok && t.add(int32(site)) && len(t.simplices) <= most && ctx.Err() == nil; !ok {
			return nil
		}
	}
	return t.neighbours()
}

// start makes the simplex of the first sites, and those that join its sides to infinity.
func (t *triangulation) start(first []int) bool {
	all, sign := append(slices.Clone(first), infinity), 1
	for without := range all {
		s := sphere{waiting: none, tested: none, sign: int8(sign * (1 - without%2*2))}
		for a := range t.dim + 1 {
			other := a
			if a >= without {
				other++
			}
			s.corners[a], s.across[a] = int32(all[other]), int32(other)
		}
		if t.setSphere(&s); without == 0 { // The site that it lacks must be outside.
			if sign = -t.side(&s, int32(all[0])); sign == 0 {
				return false
			}
			s.sign = int8(sign)
			t.setSphere(&s)
		}
		t.simplices, t.fresh = append(t.simplices, s), append(t.fresh, int32(without))
	}
	return true
}

// findConflict gives a site to one of the fresh simplices. If its former simplex was in their cavity, there is one.
func (t *triangulation) findConflict(site int32) bool {
	var y lifted
	from := int32(none)
	for _, i := range t.fresh {
		s := &t.simplices[i]
		if s.corners[0] != from { // They share it, except at the start.
			from = s.corners[0]
			t.lift(&y, site, from)
		}
		if s.side(&y) > 0 {
			t.conflict[site], t.next[site], s.waiting = i, s.waiting, site
			return true
		}
	}
	return false
}

// add reports false if a test is in doubt.
func (t *triangulation) add(site int32) bool {
	t.cavity, t.fresh = append(t.cavity[:0], t.conflict[site]), t.fresh[:0]
	t.simplices[t.cavity[0]].tested, t.simplices[t.cavity[0]].inside = site, true
	for at := 0; at < len(t.cavity); at++ {
		for a := range t.dim + 1 {
			i := t.simplices[t.cavity[at]].across[a]
			s := &t.simplices[i]
			if s.tested != site {
				side := t.side(s, site)
				if side == 0 {
					return false
				}
				if s.tested, s.inside = site, side > 0; s.inside {
					t.cavity = append(t.cavity, i)
				}
			}
			if !s.inside {
				t.fresh = append(t.fresh, t.replaceCorner(t.cavity[at], a, site))
			}
		}
	}
	t.joinFresh()
	for _, i := range t.cavity {
		for other := t.simplices[i].waiting; other != none; {
			following := t.next[other]
			if other != site && !t.findConflict(other) {
				return false
			}
			other = following
		}
	}
	t.unused = append(t.unused, t.cavity...)
	return true
}

// replaceCorner returns a new simplex like the old one, with the site in place of corner a. It joins it to the
// simplex across from that corner.
func (t *triangulation) replaceCorner(old int32, a int, site int32) (i int32) {
	if last := len(t.unused) - 1; last >= 0 {
		i, t.unused = t.unused[last], t.unused[:last]
	} else {
		i, t.simplices = int32(len(t.simplices)), append(t.simplices, sphere{})
	}
	s, from := &t.simplices[i], &t.simplices[old]
	s.corners, s.sign, s.waiting, s.tested, s.inside = from.corners, from.sign, none, none, false
	if s.corners[a] = s.corners[0]; a > 0 {
		s.sign = -s.sign
	}
	s.corners[0], s.across[0] = site, from.across[a]
	outer := &t.simplices[s.across[0]]
	outer.across[slices.Index(outer.across[:t.dim+1], old)] = i
	t.setSphere(s)
	return i
}

// ridgeBits is the size of a corner in ridge.corners.
const ridgeBits = 21

// joinFresh makes neighbours of the fresh simplices that share a side.
func (t *triangulation) joinFresh() {
	size := bits.Len(uint(2 * t.dim * len(t.fresh)))
	t.ridges = rows.Resize(t.ridges, 1<<size)
	clear(t.ridges)
	for _, i := range t.fresh {
		s := &t.simplices[i]
		for a := 1; a <= t.dim; a++ {
			var low, middle, high uint64
			for b := 1; b <= t.dim; b++ {
				if k := uint64(s.corners[b] + 2); b != a {
					low, middle, high = max(low, min(middle, k)), max(middle, min(high, k)), max(high, k)
				}
			}
			key := 1<<(3*ridgeBits) | high<<(2*ridgeBits) | middle<<ridgeBits | low
			at := key * 0x9e3779b97f4a7c15 >> (64 - size)
			for t.ridges[at].corners != 0 && t.ridges[at].corners != key {
				at = (at + 1) & (1<<size - 1)
			}
			if r := &t.ridges[at]; r.corners == 0 {
				*r = ridge{key, i, int32(a)}
			} else {
				s.across[a], t.simplices[r.simplex].across[r.corner] = r.simplex, i
			}
		}
	}
}

func (t *triangulation) neighbours() [][]int {
	neighbours, share := make([][]int, t.points.Len), 2<<t.dim+8 // Few sites have more.
	room := make([]int, share*len(t.distinct))
	for at, site := range t.distinct {
		neighbours[site] = room[at*share:][:0:share]
	}
	for i := range t.simplices {
		s := &t.simplices[i]
		for a := 0; a <= t.dim && !s.inside; a++ {
			for _, other := range s.corners[:a] {
				if site := s.corners[a]; min(site, other) != infinity && !slices.Contains(neighbours[site], int(other)) {
					neighbours[site], neighbours[other] = append(neighbours[site], int(other)), append(neighbours[other], int(site))
				}
			}
		}
	}
	return neighbours
}
