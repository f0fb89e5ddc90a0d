package mesh

import (
	"math"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/rows"
)

// parts returns the faces of each connected part. No vertex may be pinched.
func (s *surface) parts() (parts [][]int32) {
	sets := disjoint.New(len(s.at))
	for _, f := range s.live {
		sets.Join(int(f[0]), int(f[1]))
		sets.Join(int(f[0]), int(f[2]))
	}
	numbers := make([]int, len(s.at)) // from 1
	for i, f := range s.live {
		n := &numbers[sets.Find(int(f[0]))]
		if *n == 0 {
			parts = append(parts, nil)
			*n = len(parts)
		}
		parts[*n-1] = append(parts[*n-1], i)
	}
	return parts
}

// partAreas returns, for each vertex, the area of its part.
func (s *surface) partAreas() []float64 {
	areas := make([]float64, len(s.at))
	for _, part := range s.parts() {
		area := 0.0
		for _, i := range part {
			area += s.area(s.faces[i])
		}
		for _, i := range part {
			f := s.faces[i]
			areas[f[0]], areas[f[1]], areas[f[2]] = area, area, area
		}
	}
	return areas
}

// dropCrumbs removes the parts that have only a few rows, beside a far larger one.
// rows counts those of each vertex.
func (s *surface) dropCrumbs(rows []int) {
	const few = 100
	parts := s.parts()
	sizes, most, counted := make([]int, len(parts)), 0, make([]bool, len(s.at))
	for n, part := range parts {
		for _, i := range part {
			for _, v := range s.faces[i] {
				if !counted[v] {
					sizes[n], counted[v] = sizes[n]+rows[v], true
				}
			}
		}
		most = max(most, sizes[n])
	}
	for n, part := range parts {
		if sizes[n] < most/10 && (sizes[n] < few || len(part) < 8) {
			for _, i := range part {
				s.remove(i)
			}
		}
	}
}

// inverted reports whether a part's faces look inwards or, if it is as flat as a
// terrain, downwards. It weighs how far the part bulges against how squarely it
// faces up, which for a closed part is not at all.
func (s *surface) inverted(part []int32) bool {
	const levelBulge = 0.1 // what a level part must bulge to face down; a hemisphere has 0.2
	var centre, facing vec
	var area, volume float64
	for _, i := range part {
		centre = centre.add(s.at[s.faces[i][0]].scale(1 / float64(len(part))))
	}
	for _, i := range part {
		a, b, c := s.points(s.faces[i])
		n := areaVector(a, b, c)
		facing, area, volume = facing.add(n), area+n.norm(), volume+n.dot(a.sub(centre))
	}
	bulge, up := volume/area/math.Sqrt(area), facing.z/area
	return bulge+levelBulge*up*math.Abs(up) < 0
}

// vertexCount returns how many vertices have a face.
func (s *surface) vertexCount() (n int) {
	for _, corners := range s.corners {
		n += min(1, len(corners))
	}
	return n
}

// export returns the mesh without its unused vertices, and with its faces turned outwards.
func (s *surface) export(f frame, cols int) *Mesh {
	m, numbers, n := &Mesh{Vertices: rows.NewBlock(s.vertexCount(), cols)}, make([]int, len(s.at)), 0
	for v, corners := range s.corners {
		if len(corners) > 0 {
			p := f.leave(s.at[v])
			copy(m.Vertices.Row(n), []float64{p.x, p.y, p.z})
			numbers[v], n = n, n+1
		}
	}
	for _, part := range s.parts() {
		second := 1
		if s.inverted(part) {
			second = 2
		}
		for _, i := range part {
			t := s.faces[i]
			m.Faces = append(m.Faces, [3]int{numbers[t[0]], numbers[t[second]], numbers[t[3-second]]})
		}
		m.Parts++
	}
	ends := 3 * len(m.Faces) // of faces at edges, and then of rims too: two for each edge
	for _, rim := range s.rims() {
		m.Rims, ends = m.Rims+1, ends+len(rim)
	}
	euler := n - ends/2 + len(m.Faces)
	m.Handles = m.Parts - (euler+m.Rims)/2
	return m
}
