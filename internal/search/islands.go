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
// leader less the radius. A row that this does not settle searches all the units.
type islands struct {
	leaders *Index
	radius  float64
	each    []island

	credit atomic.Int64 // rows that were settled, less twice those that were not
}

// An island is some of the units.
type island struct {
	members []int32 // in an order with no pattern; nil means all
	screen  lazy[screen]
}

// getScreen returns nil if the units cannot be screened, or the context is cancelled.
func (isle *island) getScreen(ctx context.Context, r *ranker) *screen {
	return isle.screen.get(ctx, func() *screen { return newScreen(ctx, *r, isle.members) })
}

// screenFor is getScreen, but also returns nil if nearly all the members would
// have to be measured anyway to find the k nearest.
func (isle *island) screenFor(ctx context.Context, r *ranker, k int) *screen {
	if isle.members != nil && len(isle.members) <= 2*k+8 {
		return nil
	}
	return isle.getScreen(ctx, r)
}

// search fills the lists of the picked rows from the island's units.
func (isle *island) search(ctx context.Context, s *scratch, r *ranker, dst []Match, b *rows.Block, picks []int32, k int) error {
	if sc := isle.screenFor(ctx, r, k); sc != nil {
		return sc.search(ctx, s, dst, b, picks, k)
	}
	for i := 0; i < len(picks) && ctx.Err() == nil; i++ {
		list, x := dst[int(picks[i])*k:][:k:k], b.Row(int(picks[i]))
		if isle.members == nil {
			r.searchAll(ctx, s, list, x)
		} else {
			r.offer(s, list[:0], x, isle.members)
		}
	}
	return ctx.Err()
}

type islandScratch struct {
	leaders  []Match // two for each row
	byIsland []int32 // the rows
	adrift   []int32 // those that their island did not settle
}

const maxCredit = 256

// findIslands returns nil unless the units form islands, of at most the given number.
//
// A unit becomes a leader if it has none within half the typical distance between
// units. The rounds grow, so that the look soon ends where there are no islands.
func findIslands(ctx context.Context, r ranker, most int) *islands {
	order := shuffled(r.units.Len)
	f := founding{ranker: r, reach: typicalSqDist(r.units, order) / 4}
	for start, end := 0, 64; start < len(order); start, end = end, min(4*end, len(order)) {
		strays, ok := f.join(ctx, order[start:end])
		for i := 0; ok && i < len(strays); i++ {
			f.joinOrLead(strays[i])
			ok = len(f.leaders) <= most && ctx.Err() == nil
		}
		if !ok || len(f.leaders) < 3 || len(f.leaders) > end-3 {
			return nil
		}
	}
	is := f.islands()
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

// A founding is islands in the making.
type founding struct {
	ranker
	reach, farthest float64 // squared distances from a leader: allowed, and seen
	leaders         []int32
	members         [][]int32
	indexed         int // the leaders that join knew of
	dists           []float64
}

func (f *founding) pick(units []int32) *rows.Source {
	picks := make([]int, len(units))
	for i, u := range units {
		picks[i] = int(u)
	}
	return f.units.Source().Pick(picks)
}

func (f *founding) index() *Index {
	leaders, _ := f.pick(f.leaders).All() // A block has no bad values.
	return newDistinct(leaders)
}

func (f *founding) islands() *islands {
	is := &islands{leaders: f.index(), radius: math.Sqrt(f.above(f.farthest)), each: make([]island, len(f.members))}
	for i, members := range f.members {
		is.each[i].members = members
	}
	is.credit.Store(maxCredit)
	return is
}

func (f *founding) add(unit int32, leader Match) {
	f.members[leader.Unit], f.farthest = append(f.members[leader.Unit], unit), max(f.farthest, leader.SqDist)
}

// join adds units to the islands there are, and returns those that are out of
// reach. It gives up if many lie between two leaders, as they do on a continent.
func (f *founding) join(ctx context.Context, units []int32) (strays []int32, ok bool) {
	if f.indexed = len(f.leaders); f.indexed == 0 {
		return units, true
	}
	found, err := f.index().Search(ctx, "", f.pick(units), 2)
	if err != nil {
		return nil, false
	}
	between := 0
	for i, u := range units {
		if first := found[2*i]; first.SqDist > f.reach {
			strays = append(strays, u)
		} else {
			f.add(u, first)
			between += oneIf(found[2*i+1].SqDist <= 4*first.SqDist)
		}
	}
	return strays, 4*between <= len(units)-len(strays)
}

func (f *founding) joinOrLead(unit int32) {
	f.dists = rows.Resize(f.dists, cap(f.leaders))[:len(f.leaders)-f.indexed]
	kernel.SqDists(f.dists, f.units.Row(int(unit)), f.units.Data, f.leaders[f.indexed:])
	if i := slices.IndexFunc(f.dists, func(d float64) bool { return d <= f.reach }); i >= 0 {
		f.add(unit, Match{f.indexed + i, f.dists[i]})
		return
	}
	f.leaders, f.members = append(f.leaders, unit), append(f.members, []int32{unit})
}

// serve reports whether the islands have been settling most rows.
func (is *islands) serve() bool { return is != nil && is.credit.Load() > 0 }

func (is *islands) search(ctx context.Context, s *scratch, all *Index, dst []Match, b *rows.Block, k int) error {
	s.leaders, s.byIsland, s.adrift = rows.Resize(s.leaders, 2*b.Len), count(s.byIsland, 0, b.Len), s.adrift[:0]
	if err := is.leaders.search(ctx, s, s.leaders, b, 2); err != nil {
		return err
	}
	home := func(row int32) int { return s.leaders[2*row].Unit }
	slices.SortFunc(s.byIsland, func(a, b int32) int { return home(a) - home(b) })
	for rest := s.byIsland; len(rest) > 0; {
		n, isle := 1, &is.each[home(rest[0])]
		for n < len(rest) && home(rest[n]) == home(rest[0]) {
			n++
		}
		if len(isle.members) >= k {
			if err := isle.search(ctx, s, &all.ranker, dst, b, rest[:n], k); err != nil {
				return err
			}
		}
		for _, r := range rest[:n] {
			if len(isle.members) < k || !is.settles(&all.ranker, dst[int(r)*k+k-1], s.leaders[2*r+1]) {
				s.adrift = append(s.adrift, r)
			}
		}
		rest = rest[n:]
	}
	if credit := is.credit.Load(); len(s.adrift) > 0 || credit < maxCredit {
		is.credit.Store(min(maxCredit, credit+int64(b.Len-3*len(s.adrift))))
	}
	if len(s.adrift) == 0 {
		return nil
	}
	return all.whole.search(ctx, s, &all.ranker, dst, b, s.adrift, k)
}

// settles reports whether all other islands lie beyond a row's last match.
// The last factor is far above the rounding of any of these distances.
func (is *islands) settles(r *ranker, last, secondLeader Match) bool {
	reach := math.Sqrt(r.above(last.SqDist)) + is.radius
	return r.above(reach*reach)*(1+0x1p-24) < secondLeader.SqDist
}
