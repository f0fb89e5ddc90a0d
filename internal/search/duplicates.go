package search

import (
	"context"
	"slices"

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
	originals := units.Originals(ctx)
	d := &duplicates{next: make([]int32, units.Len), first: make([]int, 0, units.Len)}
	for u, original := range originals {
		if int(original) == u {
			d.first = append(d.first, u)
		}
	}
	if len(d.first) == len(originals) {
		return nil
	}
	for u, original := range slices.Backward(originals) {
		if int(original) != u {
			d.next[u], d.next[original] = d.next[original], int32(u)
		}
	}
	distinct, _ := units.Source().Pick(d.first).All() // A block has no bad values.
	d.distinct = newDistinct(distinct)
	return d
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
				list = all.insert(s, list, Match{Unit: u, SqDist: m.SqDist})
				if u = int(d.next[u]); u == 0 {
					break
				}
			}
		}
		all.breakTies(s, list, b.Row(r))
	}
	return nil
}
