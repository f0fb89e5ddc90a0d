package mesh

import (
	"context"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A finder searches a set of points.
type finder struct {
	points []vec
	index  *search.Index
}

func newFinder(points []vec) *finder { return &finder{points, search.New(blockOf(points))} }

func blockOf(points []vec) *rows.Block {
	b := rows.NewBlock(len(points), 3)
	for i, p := range points {
		b.Data[3*i], b.Data[3*i+1], b.Data[3*i+2] = p.x, p.y, p.z
	}
	return b
}

// each calls visit, concurrently, with the k points nearest to each query, or
// with all of them if they are fewer.
func (f *finder) each(ctx context.Context, queries []vec, k int, visit func(query int, nearest []search.Match)) error {
	k = min(k, len(f.points))
	pass := rows.Pass[[]search.Match]{BlockRows: max(16, 4096/k)}
	pass.Work = func(found *[]search.Match, b *rows.Block) error {
		*found = rows.Resize(*found, b.Len*k)
		if err := f.index.Block(ctx, *found, b, k); err != nil {
			return err
		}
		for i := range b.Len {
			visit(b.Start+i, (*found)[i*k:][:k])
		}
		return nil
	}
	return pass.Run(ctx, blockOf(queries).Source())
}

// spread returns that of some matches.
func (f *finder) spread(matches []search.Match) spread {
	points := make([]vec, 0, 16)
	for _, m := range matches {
		points = append(points, f.points[m.Unit])
	}
	return spreadOf(points)
}

// inParallel calls f for every i below n. The caller looks at the context.
func inParallel(ctx context.Context, n int, f func(i int)) {
	const run = 256
	_ = rows.Each(ctx, (n+run-1)/run, func(_, r int) {
		for i := r * run; i < min(n, (r+1)*run); i++ {
			f(i)
		}
	})
}

// upTo returns the numbers below n.
func upTo(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

// groupBy sorts items into n groups by their keys, and leaves out those with a
// negative key. The groups share the storage of all.
func groupBy[T any](items []T, keys []int32, n int) (all []T, groups [][]T) {
	sizes, total := make([]int, n), 0
	for _, key := range keys {
		if key >= 0 {
			sizes[key]++
			total++
		}
	}
	all, groups = make([]T, total), make([][]T, n)
	start := 0
	for g, size := range sizes {
		groups[g] = all[start : start : start+size]
		start += size
	}
	for i, key := range keys {
		if key >= 0 {
			groups[key] = append(groups[key], items[i])
		}
	}
	return all, groups
}
