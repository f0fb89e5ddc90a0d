package search

import (
	"context"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/topomap/topomap/internal/rows"
)

// duplicates searches units of which some are equal. Equal units tie for every row,
// and ties are slow, so it searches one of each and then adds the copies.
type duplicates struct {
	distinct *Index
	first    []int   // the lowest unit that equals each distinct one
	next     []int32 // the next higher copy of each unit, or 0
}

// findDuplicates returns nil if all the units differ.
func findDuplicates(ctx context.Context, units *rows.Block) *duplicates {
	d := &duplicates{next: make([]int32, units.Len), first: make([]int, 0, units.Len)}
	hashes := hashRows(ctx, units)
	latest := make([]int32, 2<<bits.Len(uint(units.Len))) // an open hash table of units, plus 1
	for u := range units.Len {
		if stopped(ctx, u) {
			return nil
		}
		var slot *int32
		for at := hashes[u]; ; at++ {
			slot = &latest[at&uint64(len(latest)-1)]
			if v := int(*slot - 1); v < 0 || hashes[v] == hashes[u] && slices.Equal(units.Row(u), units.Row(v)) {
				break
			}
		}
		if *slot == 0 {
			d.first = append(d.first, u)
		} else {
			d.next[*slot-1] = int32(u)
		}
		*slot = int32(u + 1)
	}
	if len(d.first) == units.Len {
		return nil
	}
	distinct, _ := units.Source().Pick(d.first).All() // A block has no bad values.
	d.distinct = newDistinct(distinct)
	return d
}

func hashRows(ctx context.Context, b *rows.Block) []uint64 {
	hashes, seed := make([]uint64, b.Len), maphash.MakeSeed() // It shows in no result.
	b.EachRow(ctx, func(i int) {
		hashes[i] = maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&b.Row(i)[0])), 8*b.Stride))
	})
	return hashes
}

func (d *duplicates) search(ctx context.Context, s *scratch, all *ranker, dst []Match, b *rows.Block, k int) error {
	few := min(k, len(d.first))
	s.distinct = rows.Resize(s.distinct, b.Len*few)
	if err := d.distinct.search(ctx, s, s.distinct, b, few); err != nil {
		return err
	}
	for r := range b.Len {
		list := dst[r*k : r*k : r*k+k]
		for _, m := range s.distinct[r*few:][:few] {
			u := d.first[m.Unit]
			for copies := 0; copies < k && m.SqDist <= all.limit(list); copies++ {
				list = all.insert(list, b.Row(r), Match{u, m.SqDist})
				if u = int(d.next[u]); u == 0 {
					break
				}
			}
		}
	}
	return nil
}
