package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/topomap/topomap"
)

func init() {
	register("within", "SearchWithin, against faiss's range_search and SciPy's count of the matches", raceWithin)
}

func raceWithin(ctx context.Context, a *arena) error {
	for _, kind := range []string{"clustered", "structureless"} {
		for _, shape := range [][3]int{{100_000, 100, 3}, {100_000, 10_000, 3}, {20_000, 5000, 16}, {10_000, 5000, 128}, {5000, 1000, 784}} {
			name := fmt.Sprintf("%s/%dx%d", kind, shape[1], shape[2])
			if !a.wants(name) {
				continue
			}
			x, units := generate(kind, shape[0], shape[2], shape[1], rand.New(rand.NewPCG(1, 0)))
			result, err := raceWithinOn(ctx, a, x, units)
			if err != nil {
				return err
			}
			result.name = name
			fmt.Println(result)
		}
	}
	return nil
}

// raceWithinOn takes for its radius the median distance from a row to its tenth unit.
func raceWithinOn(ctx context.Context, a *arena, x, units *table) (result outcome, err error) {
	const k, sample = 10, 201
	codebook, err := topomap.NewCodebook(units.float32())
	if err != nil {
		return result, err
	}
	nearest, err := codebook.Search(ctx, topomap.Float32(sample, x.cols, x.data[:sample*x.cols]), k)
	if err != nil {
		return result, err
	}
	var tenths []float64
	for list := range slices.Chunk(nearest, k) {
		tenths = append(tenths, math.Sqrt(list[k-1].SqDist))
	}
	slices.Sort(tenths)
	radius := tenths[sample/2]

	var found [][]topomap.Match
	result.ours, err = fastest(func() (err error) {
		if codebook, err = topomap.NewCodebook(units.float32()); err == nil {
			found, err = codebook.SearchWithin(ctx, x.float32(), radius)
		}
		return err
	})
	if err != nil {
		return result, err
	}
	var list []topomap.Match
	dense := x.dense()
	alone, _, err := timeQueries(1000, func(i int) (_ float64, err error) {
		list, err = codebook.Within(list[:0], dense.RowView(i), radius)
		return 0, err
	})
	result.note = fmt.Sprintf("%d matches a row; one Within %s", len(slices.Concat(found...))/x.rows, duration(alone))
	if err != nil || *solo {
		return result, err
	}
	peers := []string{"faiss", "scipy"}
	if x.cols > 16 { // A k-d tree is hopeless.
		peers = peers[:1]
	}
	for _, peer := range peers {
		theirs, err := a.call("within.with_"+peer, args{"x": x, "units": units, "radius": radius})
		if err != nil {
			return result, err
		}
		differ := 0
		for r, count := range theirs.result.data {
			if int(count) != len(found[r]) {
				differ++
			}
		}
		if differ > 0 {
			result.note += fmt.Sprintf("; %s differs on %d rows", peer, differ)
		}
		if result.peer == "" || theirs.seconds < result.theirs {
			result.peer, result.theirs = peer, theirs.seconds
		}
	}
	return result, nil
}
