package kd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

func TestSelectMatchesSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		values, distinct := make([]float64, 2+rng.IntN(200)), 1<<rng.IntN(10)
		items := make([]int, len(values))
		for i := range values {
			values[i], items[i] = 1/float64(rng.IntN(distinct)), i // Some are infinite.
		}
		if rng.IntN(4) == 0 {
			slices.Sort(values[:rng.IntN(len(values))])
		}
		keys, sorted, n := slices.Clone(values), slices.Sorted(slices.Values(values)), 1+rng.IntN(len(values)-1)
		from := Select(keys, items, n)
		if keys[n] != sorted[n] || slices.Min(keys[n:]) < keys[n] || slices.Max(keys[from:n]) != sorted[n-1] {
			t.Fatalf("rank %d of %v: got %v from %d", n, sorted, keys, from)
		}
		if !slices.EqualFunc(keys, items, func(key float64, i int) bool { return key == values[i] }) {
			t.Fatal("the items did not follow their keys")
		}
	}
}

func TestWideFindsTheNearest(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	var tree Tree // Both are reused.
	var wide Wide
	for _, n := range []int{0, 3000, 1, 32, 33, 1025} {
		for _, leafSize := range []int{3, 8, 28, 32} {
			const added = 70
			points, items := rows.NewBlock(n+added, 3), make([]int32, n)
			for i := range points.Data {
				points.Data[i] = rng.NormFloat64()
			}
			for i := range items {
				items[i] = int32(i)
			}
			first := points.Slice(0, n)
			tree.Build(t.Context(), &first, items, leafSize)
			wide.Reset(&tree)
			for i := n; i < points.Len; i++ {
				wide.Add(points.Row(i))
				x, want, least := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}, 0, math.Inf(1)
				for j := range i + 1 {
					if d := kernel.Reference(x, points.Row(j)); d < least {
						want, least = j, d
					}
				}
				var q Query
				if wide.Search(&q, x, 1, nil); int(Item(q.Least[0])) != want || q.Leaves > 12 {
					t.Fatalf("%d points in leaves of %d: found %d in %d leaves, want %d", i+1, leafSize, Item(q.Least[0]), q.Leaves, want)
				}
			}
		}
	}
}
