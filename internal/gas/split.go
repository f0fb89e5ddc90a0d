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
	outlier bool // the far row is one
	sides   []int
	buffer  []float64
	err     error
}

// split tries two units in each of the cells, and returns the best first.
func (f *Fit) split(ctx context.Context, b batch, cells []int) ([]split, error) {
	stride, seed := f.Units.Stride, f.rng.Uint64()
	if len(cells)*(stride+32) < 1<<11 { // Starting a second worker would take longer.
		ctx = rows.WithWorkers(ctx, 1)
	}
	splits, workers := make([]split, len(cells)), make([]splitter, rows.Workers(ctx))
	f.halves = rows.Resize(f.halves, 2*len(cells)*stride)
	err := rows.Each(ctx, len(cells), func(worker, i int) {
		w, u, halves := &workers[worker], cells[i], f.halves[2*i*stride:]
		splits[i] = split{unit: u, halves: [2][]float64{halves[:stride], halves[stride:][:stride]}}
		w.pick(f, b, u, float64(seed*uint64(2*u+1)>>11)*0x1p-53)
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

// pick chooses and weighs a few rows of a cell, half by their weight and half by
// their share of its error, so that outliers are not missed. The first is a far
// row, drawn by that share alone with a chance in [0, 1). It only starts a half,
// and has no weight.
func (w *splitter) pick(f *Fit, b batch, unit int, chance float64) {
	const most = 48
	members, cellError := f.cellStats.cell(unit), f.cellStats.errors[unit]
	var mass float64
	for _, r := range members {
		mass += b.weight(r)
	}
	w.picks, w.weights = append(w.picks[:0], members[0]), append(w.weights[:0], 0)
	toFar, toNext := chance, chance
	for _, r := range members {
		weight := b.weight(r)
		share := weight * f.pairs[r].near / cellError
		if toFar >= 0 && share > 0 {
			w.picks[0], toFar = r, toFar-share
		}
		likelihood := 1.0
		if len(members) > most {
			likelihood = min(1, most*(weight/mass+share)/2)
		}
		if toNext -= likelihood; toNext < 0 {
			w.picks, w.weights, toNext = append(w.picks, r), append(w.weights, weight/likelihood), toNext+1
		}
	}
	w.outlier = f.pairs[w.picks[0]].near*mass > 16*cellError
}

// twoMeans fills in a split by a few rounds of k-means on the picked rows. The first
// cut is perpendicular to the line to the far row: through the unit or, for an outlier, half way.
func (w *splitter) twoMeans(s *split, unit []float64, picked *rows.Block, sphere bool) {
	const rounds = 3
	far, x, weights := picked.Row(0), picked.Slice(1, picked.Len), w.weights[1:]
	copy(s.halves[0], unit)
	copy(s.halves[1], far)
	if !w.outlier {
		kernel.Pull(s.halves[0], unit, far, 1)
	}
	w.sides = rows.Resize(w.sides, x.Len)
	var mass [2]float64
	for round := range rounds {
		converged := round > 0
		for r, was := range w.sides {
			side := 0
			if kernel.SqDist(x.Row(r), s.halves[1]) < kernel.SqDist(x.Row(r), s.halves[0]) {
				side = 1
			}
			w.sides[r], converged = side, converged && side == was
		}
		if converged {
			break
		}
		mass = [2]float64{}
		for r, side := range w.sides {
			if mass[side] == 0 {
				copy(s.halves[side], x.Row(r))
			}
			mass[side] += weights[r]
			kernel.Pull(s.halves[side], x.Row(r), s.halves[side], weights[r]/mass[side])
		}
	}
	s.gain = mass[0] / (mass[0] + mass[1]) * mass[1] * kernel.SqDist(s.halves[0], s.halves[1])
	if sphere && (!rows.Normalize(s.halves[0]) || !rows.Normalize(s.halves[1])) {
		s.gain = 0
	}
}
