package mesh

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
)

// The rooms that tell true holes from the chance gaps between rows; see density.
const (
	holeRoom = 20 // A round gap with this room is a hole.
	bareRoom = 5  // A face over a gap with this room is bare.
	slitRoom = 60 // Bare faces that adjoin, and have this room together, span a hole.
)

// A mender closes the holes that the front has left, and opens those that the rows have.
type mender struct {
	*surface
	density *density
	rows    []int  // how many each vertex stands for
	widened []bool // the vertices beside which faces were removed, to fill a rim
}

// roomsOf is density.rooms, but less where a rim was widened: the faces that
// fill it cut a corner off the shape.
func (m *mender) roomsOf(ctx context.Context, faces []face) []float64 {
	const allowance = 3
	rooms := m.density.rooms(ctx, faces)
	for i, f := range faces {
		if m.widened[f[0]] || m.widened[f[1]] || m.widened[f[2]] {
			rooms[i] /= allowance
		}
	}
	return rooms
}

// mend fills the rims that surround no true hole.
func (m *mender) mend(ctx context.Context) {
	m.unpinch()
	before := slices.Clone(m.faces)
	if m.fill(ctx, widenings); slices.Contains(m.widened, true) && m.restore(before) {
		m.fill(ctx, 0)
	}
}

// widenings is how often a rim may be widened.
const widenings = 5

// fill widens a rim up to some number of times, where it cannot be filled as it is.
func (m *mender) fill(ctx context.Context, tries int) {
	stays := make([]bool, len(m.at)) // the vertices on true rims
	for ; ctx.Err() == nil; tries-- {
		m.unpinch()
		m.dropCrumbs(m.rows)
		partAreas := m.partAreas()
		rims := slices.DeleteFunc(m.rims(), func(rim []int32) bool {
			return slices.ContainsFunc(rim, func(v int32) bool { return stays[v] })
		})
		var faults []int32
		for _, rim := range rims {
			switch p := m.span(rim); {
			case p.faces == nil, p.area > 0.6*partAreas[rim[0]], m.spansHole(ctx, rim, p.faces):
				for _, v := range rim { // It is a part's outer edge, or a hole.
					stays[v] = true
				}
			case p.repeats || p.faults != nil && tries > 0:
				faults = append(faults, p.faults...)
			default:
				for _, f := range p.faces {
					m.add(f)
				}
			}
			if ctx.Err() != nil {
				return
			}
		}
		if tries == 0 || faults == nil {
			return
		}
		m.widen(faults)
	}
}

// spansHole reports whether the faces that would fill a rim lie over a hole. A few
// sparse vertices on a dense rim do not excuse a wide gap.
func (m *mender) spansHole(ctx context.Context, rim []int32, faces []face) bool {
	mean := 0.0
	for _, v := range rim {
		mean += m.density.rowArea[v] / float64(len(rim))
	}
	for i, room := range m.roomsOf(ctx, faces) {
		if room*max(1, m.density.sparsest(faces[i])/(1.5*mean)) > holeRoom {
			return true
		}
	}
	return false
}

// widen removes the faces at some vertices.
func (m *mender) widen(vertices []int32) {
	for _, v := range vertices {
		for _, c := range m.corners[v] {
			m.widened[c.next], m.widened[c.last] = true, true
		}
		m.isolate(v)
	}
}

// restore puts earlier faces back where a rim was widened in vain, and reports
// whether there were any.
func (m *mender) restore(before []face) (some bool) {
	var lost []face
	for i, f := range before {
		if f[0] != none && m.faces[i][0] == none {
			lost = append(lost, f)
		}
	}
	for n := 0; n != len(lost); slices.Reverse(lost) {
		n = len(lost)
		lost = slices.DeleteFunc(lost, func(f face) bool {
			if m.edgesOf(f) > 0 || m.edgesOf(face{f[2], f[1], f[0]}) == 0 || slices.ContainsFunc(f[:], m.closed) {
				return false
			}
			m.add(f)
			m.widened[f[0]], m.widened[f[1]], m.widened[f[2]], some = false, false, false, true
			return true
		})
	}
	return some
}

// open removes the faces that span holes, round or narrow.
func (m *mender) open(ctx context.Context) {
	var faces []face
	for _, f := range m.live {
		faces = append(faces, f)
	}
	found, rooms := m.roomsOf(ctx, faces), make([]float64, len(m.faces))
	for i := range m.live {
		rooms[i], found = found[0], found[1:]
	}
	bare := disjoint.New(len(m.faces))
	for i, f := range m.live {
		for k := 0; k < 3 && rooms[i] > bareRoom; k++ {
			if j, _ := m.along(f[(k+1)%3], f[k]); j != none && rooms[j] > bareRoom {
				bare.Join(int(i), int(j))
			}
		}
	}
	totals := make([]float64, len(m.faces))
	for i, f := range m.live {
		if rooms[i] > holeRoom {
			totals[bare.Find(int(i))] = math.Inf(1)
		} else if rooms[i] > bareRoom { // Small faces share one gap, so each counts for its own area at most.
			totals[bare.Find(int(i))] += min(rooms[i], m.area(f)/(math.Pi*m.density.sparsest(f)))
		}
	}
	for i := range m.live {
		if totals[bare.Find(int(i))] > slitRoom {
			m.remove(i)
		}
	}
	m.unpinch()
	m.trim(rooms)
	m.unpinch()
	m.dropCrumbs(m.rows)
}

// trim peels blunt and bare faces from the rims, where a gap counts for more if
// one corner is denser. It cuts a strip between two rims only over a hole.
func (m *mender) trim(rooms []float64) {
	const bluntCos, mostContrast = -0.6, 2
	todo := slices.Concat(m.rims()...)
	for len(todo) > 0 {
		a := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		b := m.rimAfter(a)
		if b == none {
			continue
		}
		i, apex := m.along(b, a)
		room := rooms[i] * min(m.density.sparsest(m.faces[i])/m.density.densest(m.faces[i]), mostContrast)
		blunt := m.at[a].sub(m.at[apex]).unit().dot(m.at[b].sub(m.at[apex]).unit()) < bluntCos
		ear := len(m.corners[a]) == 1 || len(m.corners[b]) == 1
		if room > holeRoom || room > bareRoom && ear || (blunt || room > bareRoom) && !m.onRim(apex) {
			m.remove(i)
			todo = append(todo, a, b, apex)
		}
	}
}

// untangle leaves no face crossing another. It first takes their vertices back
// to some earlier places, then cuts the faces out and fills the gaps, and in the
// end only cuts.
func (m *mender) untangle(ctx context.Context, earlier []vec) {
	const moves, refills = 2, 4
	for try := 0; ctx.Err() == nil; try++ {
		crossed := m.crossings(ctx)
		if len(crossed) == 0 {
			return
		}
		var vertices []int32
		for _, i := range crossed {
			if vertices = append(vertices, m.faces[i][:]...); try >= moves {
				m.remove(i)
			}
		}
		switch {
		case try < moves:
			for _, v := range vertices {
				m.at[v] = earlier[v]
			}
		case try < moves+refills:
			if try > moves {
				m.widen(vertices)
			}
			m.mend(ctx)
		default:
			m.unpinch()
		}
	}
}
