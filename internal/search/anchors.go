package search

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// anchors are a few points among the units, each with a shortlist of the units
// around it. A row goes outwards from its nearest anchor, until the triangle
// inequality rules out all other units. Any anchor gives the right result, so
// where they lie affects only speed.
type anchors struct {
	points *rows.Block
	guide  *kernel.Shortlist // of the points
	around []lazy[kernel.Shortlist]
	recent atomic.Pointer[effort]
}

// An effort is the mean number of units that a row scores, and the share of rows that are left in doubt.
type effort struct{ scored, doubted float64 }

type anchorScratch struct {
	anchorOf, byAnchor []int32 // for each row, and the rows
	anchorStarts       []int32
	gathered           kernel.Spare
	found              []Match
	unsure             []int32
}

func anchorCount(units int) int { return min(maxAnchors, (int(1.5*math.Sqrt(float64(units)))+7)&^7) }

// aroundCount returns the number of units in an anchor's shortlist.
func aroundCount(units int) int { return min(units, max(units/2, 512), maxShortlistUnits) }

// newAnchors spreads anchors over the units, each as far as it can be from those
// before it (Gonzalez, 1985), and then moves each to the mean of its own units.
func newAnchors(ctx context.Context, units *rows.Block) *anchors {
	count := anchorCount(units.Len)
	sample := spaced(sequence(nil, 0, units.Len), 32*count)
	a := &anchors{points: rows.NewBlock(count, units.Cols), around: make([]lazy[kernel.Shortlist], count)}
	nearest, squares := slices.Repeat([]Match{{SqDist: math.Inf(1)}}, len(sample)), make([]float64, len(sample))
	for i, farthest := 0, 0; i < count && ctx.Err() == nil; i++ {
		copy(a.points.Row(i), units.Row(int(sample[farthest])))
		kernel.SqDists(squares, a.points.Row(i), units.Data, sample)
		most := 0.0
		for j, d := range squares {
			if d < nearest[j].SqDist {
				nearest[j] = Match{Unit: i, SqDist: d}
			}
			if nearest[j].SqDist > most {
				farthest, most = j, nearest[j].SqDist
			}
		}
	}
	sizes := make([]float64, count)
	for j, m := range nearest {
		sizes[m.Unit]++
		kernel.Pull(a.points.Row(m.Unit), units.Row(int(sample[j])), a.points.Row(m.Unit), 1/sizes[m.Unit])
	}
	a.guide = newShortlist(a.points)
	a.recent.Store(new(effort))
	return a
}

// probeAnchors guesses the effort for rows like a few of the units. Such a row
// has a share of the units nearer to it than its anchor is.
func probeAnchors(units *rows.Block, k int) (e effort) {
	all, squares := sequence(nil, 0, units.Len), make([]float64, units.Len)
	order := slices.Clone(all)
	for _, u := range spaced(all, anchorProbes) {
		kernel.SqDists(squares, units.Row(int(u)), units.Data, all)
		share := max(k+1, units.Len/anchorCount(units.Len))
		kd.Select(squares, order, share)
		kd.Select(squares[:share], order[:share], k)
		reach := math.Sqrt(squares[share]) + math.Sqrt(squares[k])
		within := countUpTo(squares, reach*reach)
		e.scored += float64(min(within, aroundCount(units.Len))) / anchorProbes
		e.doubted += float64(oneIf(within > aroundCount(units.Len))) / anchorProbes
	}
	return e
}

// newAround packs the units that are nearest to a point.
func newAround(units *rows.Block, point []float64) *kernel.Shortlist {
	// A sort by counting, on the leading bits of the distances, is close enough.
	const rings, dropped = 1024, 52 - 6
	all, squares := sequence(nil, 0, units.Len), make([]float64, units.Len)
	kernel.SqDists(squares, point, units.Data, all)
	ring, first := make([]int32, units.Len), int64(math.MaxInt64)
	for _, d := range squares {
		if d > 0 {
			first = min(first, int64(math.Float64bits(d)>>dropped))
		}
	}
	for u, d := range squares {
		ring[u] = int32(max(0, min(int64(math.Float64bits(d)>>dropped)-first, rings-1)))
	}
	groupBy(all, make([]int32, rings+1), ring)
	members, others, most := slices.Clone(all[:aroundCount(len(all))]), math.Inf(1), 0.0
	for i, u := range all {
		if i < len(members) {
			most = max(most, squares[u])
		} else {
			others = min(others, squares[u])
		}
	}
	sl, scale := new(kernel.Shortlist), scaleFor(max(squares[members[len(members)/2]], most*0x1p-80))
	sl.PackAround(&kernel.Frame{Centre: point, Scale: scale, Cols: units.Cols}, units.Data, members, others)
	return sl
}

// searchAnchors sorts the rows by anchor, and searches those of each together.
func (ix *Index) searchAnchors(ctx context.Context, s *scratch, dst []Match, b *rows.Block, k int) error {
	a := ix.getAnchors(ctx)
	if a == nil {
		return ctx.Err()
	}
	if err := loadFor(a.guide, b); err != nil {
		return err
	}
	s.anchorOf, s.byAnchor, s.anchorStarts = rows.Resize(s.anchorOf, b.Len), rows.Resize(s.byAnchor, b.Len), rows.Resize(s.anchorStarts, len(a.around)+1)
	a.guide.Guess(s.anchorOf, b.Stored(), &s.kernel)
	groupBy(s.byAnchor, s.anchorStarts, s.anchorOf)
	s.doubts, s.kernel.Scored = s.doubts[:0], 0
	for i := range a.around {
		picks := s.byAnchor[s.anchorStarts[i]:s.anchorStarts[i+1]]
		if len(picks) == 0 {
			continue
		}
		sl := a.around[i].get(ctx, func() *kernel.Shortlist { return newAround(ix.Units, a.points.Row(i)) })
		if sl == nil {
			return ctx.Err()
		}
		if err := loadFor(sl, b); err != nil {
			return err
		}
		s.searchPicked(sl, dst, b, picks, k)
	}
	a.note(b.Len, s.kernel.Scored, len(s.doubts))
	slices.Sort(s.doubts) // An error names the first bad row.
	return ix.decideDoubts(ctx, s, dst, b, k)
}

func (s *scratch) searchPicked(sl *kernel.Shortlist, dst []Match, b *rows.Block, picks []int32, k int) {
	s.found = rows.Resize(s.found, len(picks)*k)
	s.unsure = sl.Nearest(s.found, s.gathered.Pick(b.Stored(), picks), k, &s.kernel, s.unsure[:0])
	for _, i := range s.unsure {
		s.doubts = append(s.doubts, picks[i])
	}
	for rank := range k {
		dst, found := dst[rank:], s.found[rank:]
		for i, r := range picks {
			dst[int(r)*k] = found[i*k]
		}
	}
}

// note moves the recent effort towards that of n rows.
func (a *anchors) note(n, scored, doubted int) {
	const memory = 1 << 13 // rows
	e, total := a.recent.Load(), float64(memory+n)
	a.recent.Store(&effort{(memory*e.scored + float64(scored)) / total, (memory*e.doubted + float64(doubted)) / total})
}
