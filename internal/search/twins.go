package search

import (
	"context"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/topomap/topomap/internal/rows"
)

// twins searches units of which some are equal. Equal units tie for every row,
// and ties are slow, so it searches one of each and then adds the copies.
type twins struct {
	distinct *Index
	first    []int // the lowest unit that equals each distinct one
	next     []int // the next higher copy of each unit, or 0
}

// findTwins returns nil if all the units differ.
func findTwins(units *rows.Block) *twins {
	t := &twins{next: make([]int, units.Len)}
	seed, latest := maphash.MakeSeed(), make(map[uint64]int, units.Len) // The seed shows in no result.
	for u := range units.Len {
		row := units.Row(u)
		hash := maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&row[0])), 8*len(row)))
		if twin, ok := latest[hash]; ok && slices.Equal(row, units.Row(twin)) {
			t.next[twin] = u
		} else {
			t.first = append(t.first, u)
		}
		latest[hash] = u
	}
	if len(t.first) == units.Len {
		return nil
	}
	distinct, _ := units.Source().Pick(t.first).All() // A block has no bad values.
	t.distinct = newIndex(distinct)
	return t
}

func (t *twins) search(ctx context.Context, s *scratch, all *ranker, dst []Match, b *rows.Block, k int) error {
	few := min(k, len(t.first))
	s.distinct = rows.Resize(s.distinct, b.Len*few)
	if err := t.distinct.search(ctx, s, s.distinct, b, few); err != nil {
		return err
	}
	for r := range b.Len {
		list := dst[r*k : r*k : r*k+k]
		for _, m := range s.distinct[r*few:][:few] {
			u := t.first[m.Unit]
			for copies := 0; copies < k && m.SqDist <= all.limit(list); copies++ {
				list = all.insert(list, b.Row(r), Match{u, m.SqDist})
				if u = t.next[u]; u == 0 {
					break
				}
			}
		}
	}
	return nil
}
