package search

import (
	"context"
	"math/bits"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// Nearby is a Searcher for rows that come in groups, each around a fixed point,
// its anchor. A group searches only the units nearest to its anchor, so the time
// does not grow with the units, and a row may miss its nearest. Only a fit uses it.
type Nearby struct {
	ranker
	anchors     *rows.Block
	size        int
	lists, next []int32 // so many units for each anchor, nearest first
	updates     int

	won    []atomic.Uint64 // for each anchor, a bit for each place in its list that has won a row
	homes  []int32         // for each unit, an anchor near it
	guests []int32         // for each unit, one that has just jumped to its side, or itself
	jumped []bool          // whether it is such a guest itself
	stale  bool            // there are such guests

	// Ends[g] is where the rows of group g end in the pass.
	Ends []int
}

// MaxNearby is the most units in a list, each of which has a bit in a word.
const MaxNearby = 64

// NewNearby returns a searcher with an anchor where each unit now is, and lists
// of so many units. It needs an Update, and another whenever the units have moved far.
func NewNearby(units *rows.Block, size int) *Nearby {
	return &Nearby{
		ranker: newRanker(units), anchors: units.Clone(), size: size,
		lists: make([]int32, units.Len*size), next: make([]int32, units.Len*size),
		jumped: make([]bool, units.Len), won: make([]atomic.Uint64, units.Len),
		homes: sequence(nil, 0, units.Len), guests: sequence(nil, 0, units.Len),
	}
}

func (n *Nearby) of(anchor int) []int32 { return n.lists[anchor*n.size:][:n.size] }

// Stale reports whether a unit has been relocated since the last Update.
func (n *Nearby) Stale() bool { return n.stale }

// Update lists the units nearest to each anchor: exactly if they are few or narrow, and
// otherwise roughly at first and better with every call.
func (n *Nearby) Update(ctx context.Context) (err error) {
	switch {
	case n.units.Len/regionUnits <= n.probes() || n.units.Cols < rows.Wide:
		err = n.list(ctx, sequence(nil, 0, n.anchors.Len), nil)
	case n.updates == 0:
		err = n.listByRegions(ctx)
	default:
		err = n.descend(ctx)
	}
	for a := range n.anchors.Len {
		n.keepWinners(a)
	}
	n.lists, n.next = n.next, n.lists
	clear(n.jumped)
	n.updates, n.guests, n.stale = n.updates+1, sequence(n.guests, 0, n.units.Len), false
	return err
}

// keepWinners sees to it that an anchor's next list has the units that have won its
// rows, and their guests. Rows far from the anchor may be all that such a unit has.
// They stay marked, since a batch can miss those rows, until the marks fill the list.
func (n *Nearby) keepWinners(a int) {
	var room [2 * MaxNearby]int32
	kept, list, next := room[:0], n.of(a), n.next[a*n.size:][:n.size]
	for won := n.won[a].Load(); won != 0; won &= won - 1 {
		u := list[bits.TrailingZeros64(won)]
		if !n.jumped[u] {
			kept = append(kept, u)
		}
		if n.guests[u] != u {
			kept = append(kept, n.guests[u])
		}
	}
	won, last := uint64(0), n.size-1
	for _, u := range kept {
		place := slices.Index(next, u)
		if place < 0 {
			for last > 0 && slices.Contains(kept, next[last]) {
				last--
			}
			place, next[last] = last, u
		}
		won |= 1 << place
	}
	if len(kept) > n.size*3/4 {
		won = 0
	}
	n.won[a].Store(won)
}

// Relocated notes that a unit has jumped to the side of another.
func (n *Nearby) Relocated(unit, host int) {
	n.homes[unit], n.guests[host], n.stale = n.homes[host], int32(unit), true
	n.jumped[unit] = true
}

// MoveAnchors puts each anchor on the unit with its number.
func (n *Nearby) MoveAnchors() {
	copy(n.anchors.Data, n.units.Data)
	for u, home := range n.homes {
		copy(n.next[u*n.size:], n.of(int(home)))
		list := n.next[u*n.size:][:n.size]
		if !slices.Contains(list, int32(u)) {
			list[n.size-1] = int32(u)
		}
		n.homes[u] = int32(u)
		n.won[u].Store(1 << slices.Index(list, int32(u)))
	}
	n.lists, n.next = n.next, n.lists
}

// Prepare returns a size of block that stays in a core's cache.
func (n *Nearby) Prepare(ctx context.Context, count, _ int) (blockRows int) {
	return max(1, min(maxRawRows, 4*rows.BlockRows(n.units.Cols), count/(4*rows.Workers(ctx))))
}

// Block is like Index.Block, but looks only among the units of each row's group.
func (n *Nearby) Block(ctx context.Context, dst []Match, b *rows.Block, k int) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	first := 0
	for group := sort.SearchInts(n.Ends, b.Start+1); first < b.Len; group++ {
		if end := min(b.Len, n.Ends[group]-b.Start); end > first {
			if err := n.search(s, dst[first*k:end*k], b, first, group, k); err != nil {
				return err
			}
			first = end
		}
	}
	return ctx.Err()
}

// search fills dst for the rows of one group, from first on.
func (n *Nearby) search(s *scratch, dst []Match, b *rows.Block, first, group, k int) error {
	centre, members := n.anchors.Row(group), n.of(group)
	spread := kernel.SqDist(centre, n.units.Row(int(members[n.size/2])))
	s.local.Pack(&kernel.Frame{Centre: centre, Scale: scaleFor(spread), Cols: b.Cols}, n.units.Data, members)
	if err := loadFor(&s.local, b); err != nil {
		return err
	}
	s.doubts = s.local.Nearest(dst, b.Stored().Slice(first, first+len(dst)/k), k, &s.kernel, s.doubts[:0])
	for _, r := range s.doubts {
		x := b.Widen(&s.doubtful, first+int(r))
		n.remeasureTies(n.merge(s, dst[int(r)*k:][:0:k], x, members), x)
	}

	s.marks = rows.Resize(s.marks, n.units.Len)
	for _, u := range members {
		s.marks[u] = 0
	}
	for i := 0; i < len(dst); i += k {
		s.marks[dst[i].Unit] = 1
	}
	var won uint64
	for place, u := range members {
		won |= uint64(s.marks[u]) << place
	}
	n.won[group].Or(won)
	return nil
}
