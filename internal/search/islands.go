package search

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// islands are clusters of units with empty space between them. A row searches
// only the island of its nearest leader, with a screen that is centred there.
//
// Every unit is within the radius of its island's leader. So by the triangle
// inequality, no unit of another island is nearer to a row than the row's second
// leader less the radius. If the row's k-th match is not within that, the row is
// unresolved, and searches all the units.
type islands struct {
	leaders *Index
	radius  float64
	each    []island

	balance atomic.Int64 // recent rows that were resolved, less twice those that were not
}

// An island is some of the units.
type island struct {
	members []int32 // shuffled; nil means all
	screen  lazy[screen]
}

// getScreen returns nil if the units cannot be screened, or the context is cancelled.
func (il *island) getScreen(ctx context.Context, r *ranker) *screen {
	return il.screen.get(ctx, func() *screen { return newScreen(ctx, *r, il.members) })
}

// screenFor is getScreen, but also returns nil if nearly all the members would
// have to be measured anyway to find the k nearest.
func (il *island) screenFor(ctx context.Context, r *ranker, k int) *screen {
	if il.members != nil && len(il.members) <= 2*k+8 {
		return nil
	}
	return il.getScreen(ctx, r)
}

// search fills the lists of the picked rows from the island's units.
func (il *island) search(ctx context.Context, s *scratch, r *ranker, dst []Match, b *rows.Block, picks []int32, k int) error {
	if sc := il.screenFor(ctx, r, k); sc != nil {
		return sc.search(ctx, s, dst, b, picks, k)
	}
	for i := 0; i < len(picks) && ctx.Err() == nil; i++ {
		list, x := dst[int(picks[i])*k:][:k:k], b.Row(int(picks[i]))
		if il.members == nil {
			r.searchAll(ctx, s, list, x)
		} else {
			r.merge(s, list[:0], x, il.members)
		}
	}
	return ctx.Err()
}

type islandScratch struct {
	leaders    []Match // two for each row
	byIsland   []int32 // the rows
	unresolved []int32 // some of the rows
}

// maxBalance limits how long past successes keep the islands in use.
const maxBalance = 256

// findIslands returns nil unless the units form islands, of at most the given number.
//
// It is leader clustering: a unit becomes a leader if it has none within half the
// typical distance between units. The first rounds take few units, so that it
// gives up early where there are no islands.
func findIslands(ctx context.Context, r ranker, most int) *islands {
	order := shuffled(r.units.Len)
	ib := islandBuilder{ranker: r, allowed: typicalSqDist(r.units, order) / 4}
	for start, end := 0, 64; start < len(order); start, end = end, min(4*end, len(order)) {
		outside, ok := ib.assign(ctx, order[start:end])
		for i := 0; ok && i < len(outside); i++ {
			ib.assignOrLead(outside[i])
			ok = len(ib.leaders) <= most && ctx.Err() == nil
		}
		if !ok || len(ib.leaders) < 3 || len(ib.leaders) > end-3 {
			return nil
		}
	}
	is := ib.islands()
	_ = rows.Each(ctx, len(is.each), func(_, i int) { // Cancelled islands are thrown away.
		if sc := is.each[i].screenFor(ctx, &r, 1); sc != nil {
			sc.prepare(ctx, 0)
		}
	})
	return is
}

// typicalSqDist returns the median of a few pairs' squared distances.
func typicalSqDist(units *rows.Block, order []int32) float64 {
	var pairs [31]float64
	for i := range pairs {
		pairs[i] = kernel.SqDist(units.Row(int(order[2*i])), units.Row(int(order[2*i+1])))
	}
	slices.Sort(pairs[:])
	return pairs[len(pairs)/2]
}

// An islandBuilder holds the clusters that have been found so far.
type islandBuilder struct {
	ranker
	allowed, farthest float64 // squared distances from a leader
	leaders           []int32
	members           [][]int32
	indexed           int // the leaders that assign knew of
	dists             []float64
}

func (ib *islandBuilder) index() *Index {
	leaders, _ := ib.units.Pick32(ib.leaders).All() // A block has no bad values.
	return newDistinct(leaders)
}

func (ib *islandBuilder) islands() *islands {
	is := &islands{leaders: ib.index(), radius: math.Sqrt(ib.above(ib.farthest)), each: make([]island, len(ib.members))}
	for i, members := range ib.members {
		is.each[i].members = members
	}
	is.balance.Store(maxBalance)
	return is
}

func (ib *islandBuilder) add(unit int32, leader Match) {
	ib.members[leader.Unit], ib.farthest = append(ib.members[leader.Unit], unit), max(ib.farthest, leader.SqDist)
}

// assign adds units to the islands there are, and returns those that are too far
// from every leader. It gives up if many lie between two leaders, since there is
// then no empty space between the clusters.
func (ib *islandBuilder) assign(ctx context.Context, units []int32) (outside []int32, ok bool) {
	if ib.indexed = len(ib.leaders); ib.indexed == 0 {
		return units, true
	}
	found, err := ib.index().Search(ctx, "", ib.units.Pick32(units), 2)
	if err != nil {
		return nil, false
	}
	between := 0
	for i, u := range units {
		if first := found[2*i]; first.SqDist > ib.allowed {
			outside = append(outside, u)
		} else {
			ib.add(u, first)
			between += oneIf(found[2*i+1].SqDist <= 4*first.SqDist)
		}
	}
	return outside, 4*between <= len(units)-len(outside)
}

func (ib *islandBuilder) assignOrLead(unit int32) {
	ib.dists = rows.Resize(ib.dists, cap(ib.leaders))[:len(ib.leaders)-ib.indexed]
	kernel.SqDists(ib.dists, ib.units.Row(int(unit)), ib.units.Data, ib.leaders[ib.indexed:])
	if i := slices.IndexFunc(ib.dists, func(d float64) bool { return d <= ib.allowed }); i >= 0 {
		ib.add(unit, Match{Unit: ib.indexed + i, SqDist: ib.dists[i]})
		return
	}
	ib.leaders, ib.members = append(ib.leaders, unit), append(ib.members, []int32{unit})
}

// useful reports whether the islands have been resolving most rows.
func (is *islands) useful() bool { return is != nil && is.balance.Load() > 0 }

func (is *islands) search(ctx context.Context, s *scratch, all *Index, dst []Match, b *rows.Block, k int) error {
	s.leaders, s.byIsland, s.unresolved = rows.Resize(s.leaders, 2*b.Len), sequence(s.byIsland, 0, b.Len), s.unresolved[:0]
	if err := is.leaders.search(ctx, s, s.leaders, b, 2); err != nil {
		return err
	}
	islandOf := func(row int32) int { return s.leaders[2*row].Unit }
	slices.SortFunc(s.byIsland, func(a, b int32) int { return islandOf(a) - islandOf(b) })
	for rest := s.byIsland; len(rest) > 0; {
		n, il := 1, &is.each[islandOf(rest[0])]
		for n < len(rest) && islandOf(rest[n]) == islandOf(rest[0]) {
			n++
		}
		if len(il.members) >= k {
			if err := il.search(ctx, s, &all.ranker, dst, b, rest[:n], k); err != nil {
				return err
			}
		}
		for _, r := range rest[:n] {
			if len(il.members) < k || !is.rulesOutOthers(&all.ranker, dst[int(r)*k+k-1], s.leaders[2*r+1]) {
				s.unresolved = append(s.unresolved, r)
			}
		}
		rest = rest[n:]
	}
	if balance := is.balance.Load(); len(s.unresolved) > 0 || balance < maxBalance {
		is.balance.Store(min(maxBalance, balance+int64(b.Len-3*len(s.unresolved))))
	}
	if len(s.unresolved) == 0 {
		return nil
	}
	return all.whole.search(ctx, s, &all.ranker, dst, b, s.unresolved, k)
}

// rulesOutOthers reports whether all other islands lie beyond a row's last match.
// The last factor is far above the rounding of any of these distances.
func (is *islands) rulesOutOthers(r *ranker, last, secondLeader Match) bool {
	needed := math.Sqrt(r.above(last.SqDist)) + is.radius
	return r.above(needed*needed)*(1+0x1p-24) < secondLeader.SqDist
}
