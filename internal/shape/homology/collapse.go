package homology

import (
	"context"
	"slices"
)

// collapse returns fewer and later edges with the same bars (Glisse and Pritam, "Swap, Shift and Trim to Edge
// Collapse a Filtration", 2022). It leaves c unusable.
//
// An edge is dominated while one of its ends' common neighbours is linked to all the others. It then changes no
// homology, so it is put off until that ends, or dropped if it never does.
func (c *cliques) collapse(ctx context.Context) ([]Edge, error) {
	var kept []Edge
	var common, later []arc
	for i, e := range slices.Backward(c.edges) {
		if i%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		rank := int32(i)
		common, later = common[:0], later[:0]
		others := cursor(c.around[e.B])
		for _, a := range c.around[e.A] {
			if a.rank = max(a.rank, others.rankTo(a.to)); a.rank <= rank {
				common = append(common, a)
			} else if a.rank != absent {
				later = append(later, a)
			}
		}
		for rank != absent {
			dominator := slices.IndexFunc(common, func(a arc) bool { return c.dominates(a.to, common, rank) })
			if dominator < 0 {
				kept = append(kept, Edge{e.A, e.B, c.edges[rank].At})
				break
			}
			if rank = c.reign(common[dominator].to, later); rank != absent {
				common, later = admit(common, later, rank)
			}
		}
		c.setRank(e.A, e.B, rank)
		c.setRank(e.B, e.A, rank)
	}
	slices.Reverse(kept)
	return kept, nil
}

// dominates reports whether v is linked to all the others by the given rank.
func (c *cliques) dominates(v int32, others []arc, rank int32) bool {
	from := cursor(c.around[v])
	for _, a := range others {
		if a.to != v && from.rankTo(a.to) > rank {
			return false
		}
	}
	return true
}

// reign returns the first rank at which a vertex of later arrives that is not yet linked to v.
func (c *cliques) reign(v int32, later []arc) int32 {
	from, end := cursor(c.around[v]), int32(absent)
	for _, a := range later {
		if a.rank < end && from.rankTo(a.to) > a.rank {
			end = a.rank
		}
	}
	return end
}

// admit moves the arcs up to a rank from later to common, and keeps both in order.
func admit(common, later []arc, rank int32) (_, _ []arc) {
	rest := later[:0]
	for _, a := range later {
		if a.rank > rank {
			rest = append(rest, a)
		} else {
			common = slices.Insert(common, place(common, a.to), a)
		}
	}
	return common, rest
}

// setRank changes the rank of an arc, or removes it.
func (c *cliques) setRank(from, to, rank int32) {
	if at := place(c.around[from], to); rank == absent {
		c.around[from] = slices.Delete(c.around[from], at, at+1)
	} else {
		c.around[from][at].rank = rank
	}
}

// place returns where the arc to a vertex belongs.
func place(arcs []arc, to int32) int {
	at, _ := slices.BinarySearchFunc(arcs, to, func(a arc, to int32) int { return int(a.to - to) })
	return at
}
