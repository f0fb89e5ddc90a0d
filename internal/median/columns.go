package median

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/rows"
)

// Columns keeps rows that arrive in any order, by group and then by column, in
// little more than the memory of their numbers. NaN is a missing value.
type Columns[T float32 | float64] struct {
	cols   int
	groups []chunks[T]
}

// chunks holds the rows of one group. Each chunk has one column after another.
type chunks[T float32 | float64] struct {
	all        [][]T
	rows, used int // that the last has room for, and that it holds
}

// NewColumns returns room for rows of some groups.
func NewColumns[T float32 | float64](groups, cols int) *Columns[T] {
	return &Columns[T]{cols, make([]chunks[T], groups)}
}

// Add keeps a copy of a row.
func (c *Columns[T]) Add(group int, row []T) {
	g := &c.groups[group]
	if g.used == g.rows {
		// The length is odd in cache lines, so that the columns fall in different sets of the cache.
		g.rows, g.used = min(2*g.rows+16, 2032), 0
		g.all = append(g.all, make([]T, g.rows*c.cols))
	}
	last, at := g.all[len(g.all)-1], g.used
	for _, v := range row {
		last[at] = v
		at += g.rows
	}
	g.used++
}

// feed gives f every strideth of a group's values in a column.
func (c *Columns[T]) feed(f *finder, group, column, stride int) {
	g := &c.groups[group]
	for i, chunk := range g.all {
		n := len(chunk) / c.cols
		if chunk = chunk[column*n:][:n]; i == len(g.all)-1 {
			chunk = chunk[:g.used]
		}
		if stride == 1 {
			take(f, chunk)
			continue
		}
		for at := 0; at < len(chunk); at += stride {
			take(f, chunk[at:at+1])
		}
	}
}

// A Store is a [Columns] of either type.
type Store interface {
	feed(f *finder, group, column, stride int)
}

// OfColumns returns the median of each column in each group, over the rows of all the stores.
func OfColumns(ctx context.Context, groups, cols int, stores ...Store) (*mat.Dense, error) {
	medians, finders := mat.NewDense(groups, cols, nil), make([]*finder, rows.Workers(ctx))
	return medians, rows.Each(ctx, groups*cols, func(worker, i int) {
		f := cmp.Or(finders[worker], new(finder))
		finders[worker], medians.RawMatrix().Data[i] = f, f.median(func(stride int) {
			for _, s := range stores {
				s.feed(f, i/cols, i%cols, stride)
			}
		})
	})
}

// A finder counts the values below and above a range, and keeps those within it.
type finder struct {
	lo, hi       float64
	below, above int
	kept         []float64
}

// take has no branch that the values could make hard to predict. NaN passes neither of its tests.
func take[T float32 | float64](f *finder, run []T) {
	start := len(f.kept)
	f.kept = slices.Grow(f.kept, len(run))
	kept, n, notBelow, notAbove, lo, hi := f.kept[start:start+len(run)], 0, 0, 0, f.lo, f.hi
	for _, v := range run {
		kept[n] = float64(v)
		a, b := one(float64(v) >= lo), one(float64(v) <= hi)
		n, notBelow, notAbove = n+a&b, notBelow+a, notAbove+b
	}
	f.kept, f.below, f.above = f.kept[:start+n], f.below+notAbove-n, f.above+notBelow-n
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// median is Floyd and Rivest's method: a sample gives a narrow range that is all
// but sure to hold the middle. If it does not, all the values are kept.
// scan feeds it the values.
func (f *finder) median(scan func(stride int)) float64 {
	within := func(lo, hi float64, stride int) {
		*f = finder{lo: lo, hi: hi, kept: f.kept[:0]}
		scan(stride)
	}
	const stride = 128
	within(math.Inf(-1), math.Inf(1), stride)
	if n := len(f.kept); n >= 100 {
		margin := 2 * int(math.Sqrt(float64(n))) // four standard deviations of the middle's rank
		within(nth(f.kept, n/2-margin), nth(f.kept, n/2+margin), 1)
		n = f.below + len(f.kept) + f.above
		if first, second := (n-1)/2-f.below, n/2-f.below; first >= 0 && second < len(f.kept) {
			if f.lo == f.hi { // as in a column that is mostly zeros
				return f.lo
			}
			return (nth(f.kept, first) + nth(f.kept, second)) / 2
		}
	}
	within(math.Inf(-1), math.Inf(1), 1)
	return Of(f.kept)
}

// nth returns the value that sorting would put at n. It reorders them.
func nth(values []float64, n int) float64 {
	kd.Select(values, make([]struct{}, len(values)), n)
	return values[n]
}
