package search

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
)

// leavesPerBlock is the number of the tree's leaves in one of the wide tree's.
const leavesPerBlock = kd.Lanes / kernel.LeafUnits

// A wideTree is the tree laid out for one row at a time.
type wideTree struct {
	ranker
	kd.Wide
}

// searchFew fills dst, which has room for one or two, from the least keys
// alone. It reports false if they have a near tie that they cannot decide.
func (w *wideTree) searchFew(dst []Match, x []float64) bool {
	var q kd.Query
	w.Search(&q, x[:w.units.Cols], len(dst), nil)
	apart := true
	for j := range dst {
		apart = apart && q.Least[j+1]-q.Least[j] > 2*kernel.IDMask+2
		dst[j] = w.match(x, int(kd.Item(q.Least[j])))
	}
	return apart || w.exactKeys(x, dst[len(dst)-1].SqDist)
}

// searchRow fills dst, and returns the number of leaves that it visited.
func (w *wideTree) searchRow(s *scratch, dst []Match, x []float64) int {
	var q kd.Query
	list := dst[:0:len(dst)]
	w.Search(&q, x[:w.units.Cols], len(dst), func() {
		var picks [kd.Lanes]int32
		n := kd.KeepUpTo(&q.Keys, &q.Keys, q.Bound)
		for i, key := range q.Keys[:n] {
			picks[i] = kd.Item(key)
		}
		list = w.add(s, list, x, picks[:n])
		q.Bound = min(q.Bound, math.Float64bits(w.limit(list))|kernel.IDMask)
	})
	w.breakTies(s, list, x)
	return q.Leaves
}

// probe returns the mean number of leaves that a search visits, for rows like the units.
func (w *wideTree) probe(ctx context.Context) float64 {
	const tries = 8
	var s scratch
	units := w.units
	visited, found := 0, make([]Match, min(3, units.Len))
	for i := 0; i < tries && ctx.Err() == nil; i++ {
		visited += w.searchRow(&s, found, units.Row(i*(units.Len/tries)))
	}
	return float64(visited) / tries
}
