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
	feet   []foot
	owners []int32   // the face of each foot, or none if that is far from its row
	owned  [][]*foot // by each face
}

// A foot is the point of a face that is nearest to a row.
type foot struct {
	row     vec
	face    int32
	weights [3]float64 // on the corners
	toward  vec        // the direction in which the distance is measured
	dist    float64    // in that direction
	trust   float64    // the row's weight in the least squares
}

// fit fits s to the rows of c. The vertex of cell i has become into[i]. It
// returns the share of the rows that lie near a face.
func (s *surface) fit(ctx context.Context, c *cells, into []int32, noise float64) (covered float64) {
	ft := fitter{surface: s, noise: noise, feet: make([]foot, 0, len(c.all))}
	for i, cell := range c.rows {
		for _, p := range cell {
			if home := s.corners[into[i]]; len(home) > 0 {
				ft.feet = append(ft.feet, foot{row: p, face: s.faceToward(into[i], p)})
			}
		}
	}
	all := make([]*foot, len(ft.feet))
	for r := range all {
		all[r] = &ft.feet[r]
	}
	ft.owners = make([]int32, len(all))
	const rounds = 2
	var near []*foot
	for round := range rounds {
		if round > 0 {
			ft.flip(ctx)
		}
		if inParallel(ctx, len(all), ft.locate); ctx.Err() != nil {
			return 0
		}
		near, ft.owned = groupBy(all, ft.owners, len(s.faces))
		ft.move()
		ft.move()
	}
	return float64(len(near)) / float64(len(c.all))
}

// faceToward returns the face at v whose middle is nearest to p.
func (s *surface) faceToward(v int32, p vec) (best int32) {
	least, target := math.Inf(1), p.scale(3).sub(s.at[v])
	for _, c := range s.corners[v] {
		if sq := s.at[c.next].add(s.at[c.last]).sqDist(target); sq < least {
			least, best = sq, c.face
		}
	}
	return best
}

// locate finds a row's foot, by a walk over ever nearer faces.
func (ft *fitter) locate(r int) {
	f := &ft.feet[r]
	a, b, c := ft.points(ft.faces[f.face])
	weights, sqDist := closest(f.row, a, b, c)
	for k, from := 0, int32(none); k < 3; k++ {
		if weights[k] > 1e-9 {
			continue
		}
		t := ft.faces[f.face]
		if next, _ := ft.along(t[(k+2)%3], t[(k+1)%3]); next != none && next != from {
			p, q, r := ft.points(ft.faces[next])
			if w, sq := closest(f.row, p, q, r); sq < sqDist {
				a, b, c, weights, sqDist, from, f.face, k = p, q, r, w, sq, f.face, next, -1
			}
		}
	}
	sqSize := (a.sqDist(b) + b.sqDist(c) + c.sqDist(a)) / 3
	if ft.owners[r] = f.face; sqDist > sqSize {
		ft.owners[r] = none
	}
	offset := f.row.sub(a.scale(weights[0])).sub(b.scale(weights[1])).sub(c.scale(weights[2]))
	if f.toward = offset; weights[0]*weights[1]*weights[2] > 1e-12 {
		f.toward = areaVector(a, b, c)
	}
	f.weights, f.toward = weights, f.toward.unit()
	// These weights make it the sum of distances that falls, so that strays count for little.
	floor := sqSize/1000 + 4*ft.noise*ft.noise + tiny
	f.dist, f.trust = offset.dot(f.toward), math.Sqrt(floor/(sqDist+floor))
}

// A bend is how a vertex stands out from its neighbours.
type bend struct {
	normal vec
	height float64 // over their mean; zero on a rim
	prior  float64 // the weight of smoothness, beside that of a row
}

func (ft *fitter) bendAt(v int32) (b bend) {
	const usual = 0.04 // change of height from one vertex to the next, over their distance
	var mean vec
	sqSize, share := tiny, 1/float64(max(1, len(ft.corners[v])))
	for _, c := range ft.corners[v] {
		b.normal = b.normal.add(areaVector(ft.at[v], ft.at[c.next], ft.at[c.last]))
		mean, sqSize = mean.add(ft.at[c.next].scale(share)), sqSize+share*ft.at[v].sqDist(ft.at[c.next])
	}
	b.normal, b.prior = b.normal.unit(), ft.noise*ft.noise/(usual*usual*sqSize)
	if !ft.onRim(v) {
		b.height = ft.at[v].sub(mean).dot(b.normal)
	}
	return b
}

// move takes each vertex in turn to where the rows' squared distances are least.
// The noisier the rows, the more it also counts to bend as the neighbours do.
func (ft *fitter) move() {
	const damping, ridge = 0.008, 0.06 // which keep a vertex from sliding far along a flat
	bends := make([]bend, len(ft.at))
	for v := range bends {
		bends[v] = ft.bendAt(int32(v))
	}
	for v := range int32(len(ft.at)) {
		var a sym
		var b vec
		own, usual := &bends[v], 0.0
		for _, c := range ft.corners[v] {
			k := ft.faces[c.face].index(v)
			for _, f := range ft.owned[c.face] {
				w := f.trust * f.weights[k]
				a.addOuter(f.toward, w*f.weights[k])
				b = b.add(f.toward.scale(w * f.dist))
			}
			usual += bends[c.next].height / float64(len(ft.corners[v]))
		}
		stiffness := damping*a.trace() + ridge + own.prior
		if last := ft.rimAfter(v); last == none {
			a.addOuter(own.normal, 2*own.prior)
			b = b.add(own.normal.scale(1.5 * own.prior * (usual - own.height)))
		} else {
			between := ft.at[last].mid(ft.at[ft.rimBefore(v)])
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
			k := ft.faces[c.face].index(v)
			for _, f := range ft.owned[c.face] {
				f.dist -= f.weights[k] * step.dot(f.toward)
			}
		}
	}
}
