package mesh

import (
	"context"
	"math"
	"slices"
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
	var found []int32
	overlaps(ctx, boxes, func(i, j int32) {
		f, g := s.faces[i], s.faces[j]
		if s.pierces(f, g, normals[j]) || s.pierces(g, f, normals[i]) ||
			normals[i].dot(normals[j]) < -0.98 && (g.has(f[0]) || g.has(f[1]) || g.has(f[2])) {
			found = append(found, i, j)
		}
	})
	slices.Sort(found)
	return slices.Compact(found)
}

// overlaps calls visit at least once for each pair of boxes that meet. It halves
// space as long as that parts the boxes.
func overlaps(ctx context.Context, boxes []box, visit func(i, j int32)) {
	if ctx.Err() != nil {
		return
	}
	if len(boxes) > 64 {
		axis, cut := widest(boxes)
		below := 0
		for i := range boxes {
			if boxes[i].lo[axis] <= cut {
				boxes[i], boxes[below] = boxes[below], boxes[i]
				below++
			}
		}
		above := make([]box, 0, len(boxes)*2/3)
		for _, b := range boxes {
			if b.hi[axis] > cut {
				above = append(above, b)
			}
		}
		if max(below, len(above)) < len(boxes) && below+len(above) < len(boxes)*3/2 {
			overlaps(ctx, boxes[:below], visit)
			overlaps(ctx, above, visit)
			return
		}
	}
	for i := range boxes {
		for j := range i {
			if boxes[i].meets(&boxes[j]) {
				visit(boxes[i].face, boxes[j].face)
			}
		}
	}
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
