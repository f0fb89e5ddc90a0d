package mesh

import (
	"context"
	"slices"

	"github.com/topomap/topomap/internal/search"
)

// A density says how closely the rows lie near each vertex.
//
// It measures a gap by its room: the number of rows that it would hold at that
// density. Random rows leave room for n with a chance of about exp(−n).
type density struct {
	rows    *finder
	at      []vec
	rowArea []float64 // the area for each row, over π
}

// newDensity measures a patch at each vertex, and takes the mean over the nearest
// vertices. A patch that is a line grows until it is not, and still counts as
// patchRows, so that the space between a scanner's lines is no gap.
func newDensity(ctx context.Context, rows *finder, at []vec, near [][]int32) (*density, error) {
	const linear, ringSize = 0.03, 6
	own, todo := make([]float64, len(at)), upTo(len(at))
	for k := patchRows; len(todo) > 0 && k <= lineRows; k *= 2 {
		places := make([]vec, len(todo))
		for i, v := range todo {
			places[i] = at[v]
		}
		err := rows.each(ctx, places, k, func(i int, nearest []search.Match) {
			own[todo[i]] = nearest[len(nearest)-1].SqDist / patchRows
			if patch := rows.spread(nearest); !patch.linear(linear) {
				todo[i] = none
			}
		})
		if err != nil {
			return nil, err
		}
		todo = slices.DeleteFunc(todo, func(v int32) bool { return v == none })
	}
	d := &density{rows, at, make([]float64, len(at))}
	for v, list := range near {
		sum, ring := own[v], list[:min(ringSize, len(list))]
		for _, w := range ring {
			sum += min(own[w], 4*own[v]) // A lone vertex must not thin its neighbours.
		}
		d.rowArea[v] = sum/float64(1+len(ring)) + tiny
	}
	return d, nil
}

func (d *density) sparsest(f face) float64 {
	return max(d.rowArea[f[0]], d.rowArea[f[1]], d.rowArea[f[2]])
}

func (d *density) densest(f face) float64 {
	return min(d.rowArea[f[0]], d.rowArea[f[1]], d.rowArea[f[2]])
}

// rooms returns that of the gap in the middle of each face, at its sparsest
// corner's density. The caller looks at the context.
func (d *density) rooms(ctx context.Context, faces []face) []float64 {
	const sag = 0.4 // of its radius, that a face may lie under a curved surface
	middles, rooms := make([]vec, len(faces)), make([]float64, len(faces))
	inParallel(ctx, len(faces), func(i int) { middles[i] = middle(d.at[faces[i][0]], d.at[faces[i][1]], d.at[faces[i][2]]) })
	_ = d.rows.each(ctx, middles, 1, func(i int, nearest []search.Match) {
		f, centre := faces[i], middles[i]
		a, b, c := d.at[f[0]], d.at[f[1]], d.at[f[2]]
		height := d.rows.points[nearest[0].Unit].sub(centre).dot(areaVector(a, b, c).unit())
		sqSag := min(height*height, sag*sag*max(centre.sqDist(a), centre.sqDist(b)))
		rooms[i] = (nearest[0].SqDist - sqSag) / d.sparsest(f)
	})
	return rooms
}
