package gas

import (
	"cmp"
	"context"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A split is two places for a cell that has one unit.
type split struct {
	unit   int
	halves [2][]float64
	gain   float64 // the fall in the cell's error
}

// A splitter is one worker's storage.
type splitter struct {
	picks   []int
	weights []float64
	sides   []int
	buffer  []float64
	err     error
}

// split tries two units in each of the cells, and returns the best first.
func (f *Fit) split(ctx context.Context, b batch, cells []int) ([]split, error) {
	stride, seed := f.Units.Stride, f.rng.Uint64()
	if len(cells)*(stride+32) < 1<<11 { // It is over before a second worker wakes.
		ctx = rows.WithWorkers(ctx, 1)
	}
	splits, workers := make([]split, len(cells)), make([]splitter, rows.Workers(ctx))
	f.halves = rows.Resize(f.halves, 2*len(cells)*stride)
	err := rows.Each(ctx, len(cells), func(worker, i int) {
		w, u, halves := &workers[worker], cells[i], f.halves[2*i*stride:]
		splits[i] = split{unit: u, halves: [2][]float64{halves[:stride], halves[stride:][:stride]}}
		w.sample(f, b, u, float64(seed*uint64(2*u+1)>>11)*0x1p-53)
		x, err := b.Pick(w.picks).Read(&w.buffer, 0, len(w.picks))
		if w.err = cmp.Or(w.err, err); err == nil {
			w.twoMeans(&splits[i], f.Units.Row(u), &x, f.sphere)
		}
	})
	for _, w := range workers {
		err = cmp.Or(err, w.err)
	}
	slices.SortStableFunc(splits, func(a, b split) int { return cmp.Compare(b.gain, a.gain) })
	return splits, err
}

// sample picks and weighs a few rows of a cell. The first is drawn by its share
// of the cell's error, with a chance in [0, 1), so that an outlier is not missed.
func (w *splitter) sample(f *Fit, b batch, unit int, chance float64) {
	const most = 48
	members := f.census.cell(unit)
	far, target := members[0], chance*f.census.errors[unit]
	for _, r := range members {
		if cost := b.weight(r) * f.votes[r].near; cost > 0 {
			if far, target = r, target-cost; target < 0 {
				break
			}
		}
	}
	w.picks, w.weights = append(w.picks[:0], far), append(w.weights[:0], b.weight(far))
	for i, step := 0, (len(members)+most-1)/most; i < len(members); i += step {
		if r := members[i]; r != far {
			w.picks, w.weights = append(w.picks, r), append(w.weights, b.weight(r)*float64(min(step, len(members)-i)))
		}
	}
}

// twoMeans fills in a split by a few rounds of k-means on the sample x. The
// first cut goes through the unit, square to the far row.
func (w *splitter) twoMeans(s *split, unit []float64, x *rows.Block, sphere bool) {
	const rounds = 3
	copy(s.halves[0], unit)
	kernel.Pull(s.halves[0], unit, x.Row(0), 1)
	copy(s.halves[1], x.Row(0))
	w.sides = rows.Resize(w.sides, x.Len)
	var mass [2]float64
	for round := range rounds {
		settled := round > 0
		for r, was := range w.sides {
			side := 0
			if kernel.SqDist(x.Row(r), s.halves[1]) < kernel.SqDist(x.Row(r), s.halves[0]) {
				side = 1
			}
			w.sides[r], settled = side, settled && side == was
		}
		if settled {
			break
		}
		mass = [2]float64{}
		for r, side := range w.sides {
			if mass[side] == 0 {
				copy(s.halves[side], x.Row(r))
			}
			mass[side] += w.weights[r]
			kernel.Pull(s.halves[side], x.Row(r), s.halves[side], w.weights[r]/mass[side])
		}
	}
	s.gain = mass[0] / (mass[0] + mass[1]) * mass[1] * kernel.SqDist(s.halves[0], s.halves[1])
	if sphere && (!rows.Normalize(s.halves[0]) || !rows.Normalize(s.halves[1])) {
		s.gain = 0
	}
}
