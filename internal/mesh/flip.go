package mesh

import (
	"context"
	"math"
)

// flip turns each edge whose two faces would then be nearer to their rows.
func (ft *fitter) flip(ctx context.Context) {
	const gain = 0.95 // The distances must fall to this share, and by twice the noise.
	misfits := make([]float64, len(ft.faces))
	inParallel(ctx, len(ft.faces), func(i int) {
		if f := ft.faces[i]; f[0] != none {
			normal := ft.normal(f)
			for _, p := range ft.owned[i] {
				misfits[i] += math.Abs(p.sub(ft.at[f[0]]).dot(normal))
			}
		}
	})
	// Each face chooses the edge that gains most, among those to later faces.
	edges := make([]int8, len(ft.faces)) // from 1
	inParallel(ctx, len(ft.faces), func(i int) {
		f, most := ft.faces[i], 2*ft.noise+1e-9
		for k := 0; k < 3 && f[0] != none; k++ {
			a, b, c := f[k], f[(k+1)%3], f[(k+2)%3]
			j, d := ft.along(b, a)
			if int(j) < i || gain*(misfits[i]+misfits[j]) < most {
				continue
			}
			if better := gain*(misfits[i]+misfits[j]) - ft.misfit(a, b, c, d, ft.owned[i], ft.owned[j]); better > most && ft.mayFlip(a, b, c, d) {
				most, edges[i] = better, int8(k+1)
			}
		}
	})
	done := make([]bool, len(ft.faces))
	for i, f := range ft.live {
		if k := edges[i]; k > 0 && !done[i] {
			a, b, c := f[k-1], f[k%3], f[(k+1)%3]
			if j, d := ft.along(b, a); !done[j] && !ft.linked(c, d) {
				ft.remove(i)
				ft.remove(j)
				ft.put(i, face{c, a, d})
				ft.put(j, face{d, b, c})
				done[i], done[j] = true, true
			}
		}
	}
}

// mayFlip reports whether the faces a, b, c and b, a, d can become c, a, d and
// d, b, c without a fold or a sliver.
func (s *surface) mayFlip(a, b, c, d int32) bool {
	before, after := [2]face{{a, b, c}, {b, a, d}}, [2]face{{c, a, d}, {d, b, c}}
	worst := func(pair [2]face) float64 { return min(roundness(s.points(pair[0])), roundness(s.points(pair[1]))) }
	up := s.normal(before[0]).add(s.normal(before[1])).unit()
	if s.normal(after[0]).dot(up) < turnCos || s.normal(after[1]).dot(up) < turnCos {
		return false
	}
	return worst(after) > min(sliver, worst(before))
}

// misfit returns the sum of some rows' distances from the planes of the faces c, a, d and d, b, c.
func (ft *fitter) misfit(a, b, c, d int32, groups ...[]vec) (sum float64) {
	first, second := ft.normal(face{c, a, d}), ft.normal(face{d, b, c})
	side := first.add(second).cross(ft.at[c].sub(ft.at[d]))
	for _, group := range groups {
		for _, row := range group {
			if p := row.sub(ft.at[c]); p.dot(side) > 0 {
				sum += math.Abs(p.dot(first))
			} else {
				sum += math.Abs(p.dot(second))
			}
		}
	}
	return sum
}
