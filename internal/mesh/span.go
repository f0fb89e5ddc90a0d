package mesh

import "math"

// foldCos is the cosine between the normals of two faces that count as folded onto each other.
const foldCos = -0.95

// A patch is the faces that would fill a rim.
type patch struct {
	faces   []face
	area    float64
	faults  []int32 // the vertices of the faces that fold onto another or repeat an edge
	repeats bool    // the surface has one of its edges already
}

// A chord joins two vertices of a rim. It holds the best way to fill what it cuts off.
type chord struct {
	cost           float64
	normal         vec  // of the face at the chord
	apex           int  // of that face, or 0
	folds, repeats bool // that face folds onto another; the surface has the chord already
}

// join adds the filling behind one of the face's other edges.
func (c *chord) join(other *chord, sqLength float64) {
	cos := c.normal.dot(other.normal)
	c.cost += other.cost + sqLength*(1-cos)*(1-cos)/2
	c.folds = c.folds || cos < foldCos
}

// span fills a rim with the least area and bending, by dynamic programming
// (Liepa, 2003). There are no faces if the rim is too long or too wide.
func (s *surface) span(rim []int32) (p patch) {
	const longest, widest = 400, 10 // in edges
	n, around := len(rim), 0.0
	if n > longest {
		return p
	}
	for i, v := range rim {
		around += s.at[v].sub(s.at[rim[(i+1)%n]]).norm()
	}
	width := widest * around / float64(n)
	edge := func(i, j int) *chord {
		f, _ := s.along(rim[j], rim[i])
		return &chord{normal: s.normal(s.faces[f])}
	}
	chords, outer := make([]*chord, n*n), edge(n-1, 0) // nil where there is no filling
	for i := n - 2; i >= 0; i-- {
		chords[i*n+i+1] = edge(i, i+1)
		ends := []int{i + 1} // of the chords from i
		for j := i + 2; j < n; j++ {
			a, c, whole := s.at[rim[i]], s.at[rim[j]], j-i == n-1
			if a.sqDist(c) > width*width && !whole {
				continue
			}
			best := chord{cost: math.Inf(1)}
			for _, k := range ends {
				left, right, b := chords[i*n+k], chords[k*n+j], s.at[rim[k]]
				if right == nil || left.cost+right.cost >= best.cost {
					continue
				}
				area := areaVector(a, b, c)
				try := chord{cost: area.norm() + 0.05*a.sqDist(c), normal: area.unit(), apex: k}
				try.join(left, a.sqDist(b))
				try.join(right, b.sqDist(c))
				if whole {
					try.join(outer, a.sqDist(c))
				}
				if try.cost < best.cost {
					best = try
				}
			}
			if !whole && s.linked(rim[i], rim[j]) {
				best.cost, best.repeats = best.cost+around*around, true
			}
			if best.apex > 0 {
				kept := best
				chords[i*n+j], ends = &kept, append(ends, j)
			}
		}
	}
	var collect func(i, j int)
	collect = func(i, j int) {
		if c := chords[i*n+j]; c != nil && c.apex > 0 {
			f := face{rim[i], rim[c.apex], rim[j]}
			p.faces, p.area = append(p.faces, f), p.area+s.area(f)
			if c.folds || c.repeats {
				p.faults, p.repeats = append(p.faults, f[:]...), p.repeats || c.repeats
			}
			collect(i, c.apex)
			collect(c.apex, j)
		}
	}
	collect(0, n-1)
	return p
}
