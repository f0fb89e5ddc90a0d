package mesh

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/rows"
)

// A box is the least and the greatest coordinates of a face.
type box struct {
	lo, hi [3]float32
	face   int32
}

func (b *box) meets(o *box) bool {
	return b.lo[0] <= o.hi[0] && o.lo[0] <= b.hi[0] && b.lo[1] <= o.hi[1] && o.lo[1] <= b.hi[1] && b.lo[2] <= o.hi[2] && o.lo[2] <= b.hi[2]
}

// crossings returns the faces that pass through another, or are folded onto one.
func (s *surface) crossings(ctx context.Context) []int32 {
	boxes, normals := make([]box, 0, len(s.faces)), make([]vec, len(s.faces))
	for i, f := range s.live {
		a, b, c := s.points(f)
		normals[i], boxes = s.normal(f), append(boxes, box{
			[3]float32{float32(min(a.x, b.x, c.x)), float32(min(a.y, b.y, c.y)), float32(min(a.z, b.z, c.z))},
			[3]float32{float32(max(a.x, b.x, c.x)), float32(max(a.y, b.y, c.y)), float32(max(a.z, b.z, c.z))}, i,
		})
	}
	var regions [][]box
	divide(boxes, 1024, func(region []box) { regions = append(regions, region) })
	found := make([][]int32, len(regions))
	_ = rows.Each(ctx, len(regions), func(_, r int) { // The caller looks at the context.
		divide(regions[r], 48, func(boxes []box) {
			for i := range boxes {
				for j := range i {
					if f, g := boxes[i].face, boxes[j].face; boxes[i].meets(&boxes[j]) && s.clash(s.faces[f], s.faces[g], normals[f], normals[g]) {
						found[r] = append(found[r], f, g)
					}
				}
			}
		})
	})
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(found...))))
}

// clash reports whether two faces, with some normals, cross or are folded onto each other.
func (s *surface) clash(f, g face, ofF, ofG vec) bool {
	const flatCos = -0.98
	return s.pierces(f, g, ofG) || s.pierces(g, f, ofF) || ofF.dot(ofG) < flatCos && slices.ContainsFunc(f[:], g.has)
}

// divide halves space until few boxes are left in a region, or that no longer
// parts them. Two boxes that meet are together in at least one region.
func divide(boxes []box, few int, visit func(region []box)) {
	if len(boxes) > few {
		axis, cut := widest(boxes)
		below, above := 0, make([]box, 0, len(boxes)*2/3)
		for i, b := range boxes {
			if b.lo[axis] <= cut {
				boxes[i], boxes[below] = boxes[below], b
				below++
			}
			if b.hi[axis] > cut {
				above = append(above, b)
			}
		}
		if max(below, len(above)) < len(boxes) && below+len(above) < len(boxes)*3/2 {
			divide(boxes[:below], few, visit)
			divide(above, few, visit)
			return
		}
	}
	visit(boxes)
}

// widest returns the axis along which the boxes' centres vary most, and their mean on it.
func widest(boxes []box) (axis int, mean float32) {
	most, n := math.Inf(-1), float64(len(boxes))
	for k := range 3 {
		var sum, squares float64
		for i := range boxes {
			centre := float64(boxes[i].lo[k]+boxes[i].hi[k]) / 2
			sum, squares = sum+centre, squares+centre*centre
		}
		if variance := squares - sum*sum/n; variance > most {
			most, axis, mean = variance, k, float32(sum/n)
		}
	}
	return axis, mean
}

// pierces reports whether an edge of f passes through g, which has some normal.
func (s *surface) pierces(f, g face, normal vec) bool {
	const rounding = 1e-12
	a, b, c := s.points(g)
	var heights [3]float64
	for k, v := range f {
		if !g.has(v) {
			heights[k] = s.at[v].sub(a).dot(normal)
		}
	}
	for k, from := range heights {
		if to := heights[(k+1)%3]; from > rounding && to < -rounding || from < -rounding && to > rounding {
			p, q := s.at[f[k]], s.at[f[(k+1)%3]]
			p = p.add(q.sub(p).scale(from / (from - to)))
			if areaVector(p, a, b).dot(normal) >= 0 && areaVector(p, b, c).dot(normal) >= 0 && areaVector(p, c, a).dot(normal) >= 0 {
				return true
			}
		}
	}
	return false
}
