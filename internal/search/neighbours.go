package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// This file finds the lists of a Nearby.

const regionUnits = 256

// probes returns the number of regions in which an anchor looks.
func (n *Nearby) probes() int { return max(4, n.size/3) }

// listByRegions divides the units into regions. The anchors in each look only in those nearest to it.
func (n *Nearby) listByRegions(ctx context.Context) error {
	picks, probes := make([]int, n.units.Len/regionUnits), n.probes()
	for i := range picks {
		picks[i] = i*regionUnits + regionUnits/2
	}
	centres, err := n.units.Source().Pick(picks).Copy(ctx)
	if err != nil {
		return err
	}
	var regions [][]int32
	for range 2 { // steps of k-means
		if regions, err = divide(ctx, n.units, centres); err != nil {
			return err
		}
		for r, members := range regions {
			for i, u := range members {
				kernel.Pull(centres.Row(r), n.units.Row(int(u)), centres.Row(r), 1/float64(i+1))
			}
		}
	}
	near, err := New(centres).Search(ctx, "", centres.Source(), probes)
	if err != nil {
		return err
	}
	errs, alone := make([]error, centres.Len), rows.WithWorkers(ctx, 1)
	err = rows.Each(ctx, centres.Len, func(_, r int) {
		candidates := slices.Clone(regions[r])
		for _, other := range near[r*probes:][:probes] {
			if other.Unit != r {
				candidates = append(candidates, regions[other.Unit]...)
			}
		}
		if len(candidates) < n.size {
			candidates = nil
		}
		if len(regions[r]) > 0 {
			errs[r] = n.list(alone, regions[r], candidates) // The anchors are still on their units.
		}
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// divide returns the points that are nearest to each centre.
func divide(ctx context.Context, points, centres *rows.Block) ([][]int32, error) {
	regions := make([][]int32, centres.Len)
	return regions, New(centres).Sweep(ctx, "", points.Source(), 1, func(b *rows.Block, found []Match) {
		for r, m := range found {
			regions[m.Unit] = append(regions[m.Unit], int32(b.Start+r))
		}
	})
}

// list fills the next lists of some anchors from the candidates, or from all units if those are nil.
func (n *Nearby) list(ctx context.Context, some, candidates []int32) (err error) {
	among := n.units
	if candidates != nil {
		if among, err = n.units.Pick32(candidates).Copy(ctx); err != nil {
			return err
		}
	}
	return New(among).Sweep(ctx, "", n.anchors.Pick32(some), n.size, func(b *rows.Block, found []Match) {
		for r := range b.Len {
			list := n.next[int(some[b.Start+r])*n.size:][:n.size]
			for i := range list {
				if list[i] = int32(found[r*n.size+i].Unit); candidates != nil {
					list[i] = candidates[list[i]]
				}
			}
		}
	})
}

// descend has each anchor look among its neighbours and some of their neighbours,
// as NN-descent does (Dong, Charikar and Li, 2011).
func (n *Nearby) descend(ctx context.Context) error {
	const run = 64 // anchors for a worker
	workers := make([]explorer, rows.Workers(ctx))
	return rows.Each(ctx, (n.anchors.Len+run-1)/run, func(worker, i int) {
		e := workers[worker]
		if e.metBy == nil {
			e.metBy = make([]int32, n.units.Len)
		}
		for a := i * run; a < min((i+1)*run, n.anchors.Len); a++ {
			e.explore(n, a)
		}
		workers[worker] = e
	})
}

// An explorer is one worker's storage for descend.
type explorer struct {
	metBy []int32 // for each unit, the last anchor that met it, plus 1
	met   []int32
	dists []float64
}

func (e *explorer) meet(anchor int, units []int32) {
	count, met, metBy := len(e.met), slices.Grow(e.met, len(units))[:len(e.met)+len(units)], e.metBy
	for _, u := range units {
		met[count] = u
		count += oneIf(metBy[u] != int32(anchor+1))
		metBy[u] = int32(anchor + 1)
	}
	e.met = met[:count]
}

func (e *explorer) explore(n *Nearby, a int) {
	list, hops := n.of(a), n.size/5
	e.met = e.met[:0]
	e.meet(a, list)
	for _, u := range list {
		if n.guests[u] != u {
			e.meet(a, n.guests[u:u+1])
		}
	}
	for hop := range hops { // through others of the nearer half each time
		e.meet(a, n.of(int(n.homes[list[(hop+n.updates*hops)%(n.size/2)]])))
	}
	e.dists = rows.Resize(e.dists, len(e.met))
	kernel.SqDists(e.dists, n.anchors.Row(a), n.units.Data, e.met)

	// An insertion sort suits a list that is almost in order, and few newcomers.
	var room [MaxNearby + 1]uint64
	keys := room[:0]
	for j, u := range e.met {
		key, at := math.Float64bits(e.dists[j])&^(MaxUnits-1)|uint64(u), len(keys)
		for keys = room[:at+1]; at > 0 && keys[at-1] > key; at-- {
			keys[at] = keys[at-1]
		}
		keys[at] = key
		keys = keys[:min(len(keys), n.size)]
	}
	for j, key := range keys {
		n.next[a*n.size+j] = int32(key & (MaxUnits - 1))
	}
}
