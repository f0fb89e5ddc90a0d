package median

import (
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

// runs calls use with each run of a group's values in a column.
func (c *Columns[T]) runs(group, column int, use func([]T)) {
	g := &c.groups[group]
	for i, chunk := range g.all {
		n := len(chunk) / c.cols
		if chunk = chunk[column*n:][:n]; i == len(g.all)-1 {
			chunk = chunk[:g.used]
		}
		use(chunk)
	}
}

// OfColumns returns the median of each column in each group, over the rows of both.
func OfColumns(ctx context.Context, singles *Columns[float32], doubles *Columns[float64]) (*mat.Dense, error) {
	cols := singles.cols
	medians, finders := mat.NewDense(len(singles.groups), cols, nil), make([]finder, rows.Workers(ctx))
	return medians, rows.Each(ctx, len(singles.groups)*cols, func(worker, i int) {
		f := &finders[worker]
		medians.RawMatrix().Data[i] = f.median(func(stride int) {
			singles.runs(i/cols, i%cols, func(run []float32) { take(f, run, stride) })
			doubles.runs(i/cols, i%cols, func(run []float64) { take(f, run, stride) })
		})
	})
}

// A finder counts the values below and above a range, and keeps those within it.
type finder struct {
	lo, hi       float64
	below, above int
	kept         []float64
}

// take looks at every strideth value. It has no branch that the values could make hard to predict.
func take[T float32 | float64](f *finder, run []T, stride int) {
	start := len(f.kept)
	f.kept = slices.Grow(f.kept, len(run))
	kept, n, below, above, lo, hi := f.kept[start:start+len(run)], 0, 0, 0, f.lo, f.hi
	for i := 0; i < len(run); i += stride {
		v := float64(run[i])
		kept[n] = v
		n += one(v >= lo) & one(v <= hi)
		below += one(v < lo)
		above += one(v > hi)
	}
	f.kept, f.below, f.above = f.kept[:start+n], f.below+below, f.above+above
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// median is Floyd and Rivest's method: a sample gives a narrow range that is all
// but sure to hold the middle. If it does not, all the values are kept.
// scan calls take for all the values.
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
