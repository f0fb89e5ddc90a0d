package mesh

import (
	"context"
	"math"
)

// A fitter moves vertices and flips edges, to bring the faces near to the rows.
// The mean of a cell lies inside a curved surface, and short of a crease or a rim.
type fitter struct {
	*surface
	noise  float64
	rows   []vec
	under  []int32 // the face nearest to each row
	owners []int32 // the same, or none if it is far
	owned  [][]vec // the rows of each face
	pulls  []pull  // on each face
}

// A pull is the normal equations of a face's rows, in the steps of its corners.
type pull struct {
	own, pair [3]sym // a corner's block with itself, and with the next corner
	force     [3]vec
}

// fit fits s to the rows of c. The vertex of cell i has become into[i]. It
// returns the share of the rows that lie near a face.
func (s *surface) fit(ctx context.Context, c *cells, into []int32, noise float64) (covered float64) {
	const rounds, sweeps = 2, 2
	ft := fitter{surface: s, noise: noise, rows: c.all, under: make([]int32, len(c.all)), owners: make([]int32, len(c.all)), pulls: make([]pull, len(s.faces))}
	starts := make([]int, len(c.rows)+1)
	for i, cell := range c.rows {
		starts[i+1] = starts[i] + len(cell)
	}
	inParallel(ctx, len(c.rows), func(i int) {
		for k, p := range c.rows[i] {
			ft.under[starts[i]+k] = s.faceToward(into[i], p)
		}
	})
	var near []vec
	for round := range rounds {
		if round > 0 {
			ft.flip(ctx)
		}
		if inParallel(ctx, len(ft.rows), ft.locate); ctx.Err() != nil {
			return 0
		}
		near, ft.owned = groupBy(ft.rows, ft.owners, len(s.faces))
		inParallel(ctx, len(s.faces), ft.measure)
		for range sweeps {
			ft.move(ctx)
		}
	}
	return float64(len(near)) / float64(len(c.all))
}

// faceToward returns the face at v whose middle is nearest to p, or none.
func (s *surface) faceToward(v int32, p vec) int32 {
	best, least, target := int32(none), math.Inf(1), p.scale(3).sub(s.at[v])
	for _, c := range s.corners[v] {
		if sq := s.at[c.next].add(s.at[c.last]).sqDist(target); sq < least {
			least, best = sq, c.face
		}
	}
	return best
}

// locate finds a row's face, by a walk over ever nearer ones.
func (ft *fitter) locate(r int) {
	p, at := ft.rows[r], ft.under[r]
	if ft.owners[r] = none; at == none {
		return
	}
	a, b, c := ft.points(ft.faces[at])
	weights, sqDist := closest(p, a, b, c)
	for k, from := 0, int32(none); k < 3; k++ {
		if weights[k] > onEdge {
			continue
		}
		f := ft.faces[at]
		if next, _ := ft.along(f[(k+2)%3], f[(k+1)%3]); next != none && next != from {
			a, b, c = ft.points(ft.faces[next])
			if w, sq := closest(p, a, b, c); sq < sqDist {
				weights, sqDist, from, at, k = w, sq, at, next, -1
			}
		}
	}
	if ft.under[r] = at; sqDist < sqSize(ft.points(ft.faces[at])) {
		ft.owners[r] = at
	}
}

// onEdge is the weight on a corner under which a point is on the opposite edge.
const onEdge = 1e-9

// measure finds the pull on a face. A row pulls its nearest point of the face
// straight towards itself, and leaves it free to move in other directions.
func (ft *fitter) measure(i int) {
	pl := &ft.pulls[i]
	if *pl = (pull{}); len(ft.owned[i]) == 0 {
		return
	}
	a, b, c := ft.points(ft.faces[i])
	normal, floor := areaVector(a, b, c).unit(), sqSize(a, b, c)/1000+4*ft.noise*ft.noise
	for _, p := range ft.owned[i] {
		w, sqDist := closest(p, a, b, c)
		offset, toward := p.sub(a.scale(w[0])).sub(b.scale(w[1])).sub(c.scale(w[2])), normal
		if w[0] <= onEdge || w[1] <= onEdge || w[2] <= onEdge {
			toward = offset.unit()
		}
		// With this weight it is the sum of distances that falls, so that strays count for little.
		trust := math.Sqrt(floor / (sqDist + floor))
		for k, next := range [3]int{1, 2, 0} {
			pl.own[k].addOuter(toward, trust*w[k]*w[k])
			pl.pair[k].addOuter(toward, trust*w[k]*w[next])
			pl.force[k] = pl.force[k].add(offset.scale(trust * w[k]))
		}
	}
}

// stepped notes that corner k has taken a step.
func (pl *pull) stepped(k int, step vec) {
	next, last := (k+1)%3, (k+2)%3
	pl.force[k] = pl.force[k].sub(pl.own[k].times(step))
	pl.force[next] = pl.force[next].sub(pl.pair[k].times(step))
	pl.force[last] = pl.force[last].sub(pl.pair[last].times(step))
}

// A bend is how a vertex stands out from its neighbours.
type bend struct {
	normal vec
	height float64 // over their mean; zero on a rim
	last   int32   // see rimAfter
	prior  float64 // the weight of smoothness, beside that of a row
}

func (ft *fitter) bendAt(v int32) (b bend) {
	const usual = 0.04 // change of height from one vertex to the next, over their distance
	var mean vec
	sqEdge, share := tiny, 1/float64(max(1, len(ft.corners[v])))
	for _, c := range ft.corners[v] {
		b.normal = b.normal.add(areaVector(ft.at[v], ft.at[c.next], ft.at[c.last]))
		mean, sqEdge = mean.add(ft.at[c.next].scale(share)), sqEdge+share*ft.at[v].sqDist(ft.at[c.next])
	}
	b.normal, b.prior = b.normal.unit(), ft.noise*ft.noise/(usual*usual*sqEdge)
	if b.last = ft.rimAfter(v); b.last == none {
		b.height = ft.at[v].sub(mean).dot(b.normal)
	}
	return b
}

// move takes each vertex in turn to where the rows' squared distances are least.
// The noisier the rows, the more it also counts to bend as the neighbours do.
func (ft *fitter) move(ctx context.Context) {
	const damping, ridge = 0.008, 0.06 // which keep a vertex from sliding far along a flat
	bends := make([]bend, len(ft.at))
	if inParallel(ctx, len(bends), func(v int) { bends[v] = ft.bendAt(int32(v)) }); ctx.Err() != nil {
		return
	}
	for v := range int32(len(ft.at)) {
		var a sym
		var b vec
		own, usual := &bends[v], 0.0
		for _, c := range ft.corners[v] {
			k := ft.faces[c.face].index(v)
			a.add(&ft.pulls[c.face].own[k])
			b = b.add(ft.pulls[c.face].force[k])
			usual += bends[c.next].height / float64(len(ft.corners[v]))
		}
		stiffness := damping*a.trace() + ridge + own.prior
		if own.last == none {
			a.addOuter(own.normal, 2*own.prior)
			b = b.add(own.normal.scale(1.5 * own.prior * (usual - own.height)))
		} else {
			between := ft.at[own.last].mid(ft.at[ft.rimBefore(v)])
			b, stiffness = b.add(between.sub(ft.at[v]).scale(own.prior/2)), stiffness+own.prior
		}
		step := a.solve(b, stiffness)
		if !ft.mayMove(v, ft.at[v].add(step), none) {
			if step = step.scale(0.3); !ft.mayMove(v, ft.at[v].add(step), none) {
				continue
			}
		}
		ft.at[v] = ft.at[v].add(step)
		for _, c := range ft.corners[v] {
			ft.pulls[c.face].stepped(ft.faces[c.face].index(v), step)
		}
	}
}
