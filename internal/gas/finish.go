package gas

import (
	"cmp"
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// finish ends a fit with winner-only steps on the whole sample, and ensures
// that no cell is empty.
func (f *Fit) finish(ctx context.Context) error {
	var b batch
	steps, rounds := f.budget.finishing()
	for range steps {
		var ends []int
		b, ends = f.sample.draw(math.MaxInt)
		if err := f.add(ctx, b, ends, []float64{1}, 1+min(1, rounds)); err != nil {
			return err
		}
		f.sums.Move(f.Units, f.sphere)
		if err := f.moveSingleRows(ctx, b, rounds); err != nil {
			return err
		}
	}
	err := f.fillEmptyCells(ctx, b)
	if err == nil {
		rows.Report(ctx, "placing", f.budget.steps+1, f.budget.steps+1)
	}
	return err
}

// moveSingleRows hands a row to its second unit where that lowers the error
// once both units have followed (Hartigan's rule). Batch steps miss these moves in
// a small cell, whose mean lies near each of its rows.
func (f *Fit) moveSingleRows(ctx context.Context, b batch, rounds int) error {
	var (
		reader rows.Reader
		buffer []float64
		picks  []int
	)
	mass, most := f.sums.Mass, rows.BlockRows(b.Cols)
	// factors returns what a row's squared distances to its two units count for.
	factors := func(r int) (leave, join float64) {
		from, to, weight := mass[f.pairs[r].first], mass[f.pairs[r].second], b.weight(r)
		if weight == 0 || from-weight <= 1e-3*from {
			return 0, 1
		}
		return from / (from - weight), to / (to + weight)
	}
	for next := 0; next < rounds*b.Rows; {
		for picks = picks[:0]; len(picks) < most && next < rounds*b.Rows; {
			r := next % b.Rows
			// The distances are out of date, but by less than this margin.
			if leave, join := factors(r); join*f.pairs[r].next < 1.1*leave*f.pairs[r].near {
				picks = append(picks, r)
			}
			if next++; r == b.Rows-1 {
				break
			}
		}
		if len(picks) == 0 {
			continue
		}
		picked, err := reader.Read(b.Pick(picks), 0, len(picks))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, r := range picks {
			x, v, weight := picked.Widen(&buffer, i), &f.pairs[r], b.weight(r)
			from, to := f.Units.Row(int(v.first)), f.Units.Row(int(v.second))
			leave, join := factors(r)
			if v.near, v.next = kernel.SqDist(x, from), kernel.SqDist(x, to); join*v.next < leave*v.near {
				mass[v.first], mass[v.second] = mass[v.first]-weight, mass[v.second]+weight
				kernel.Pull(from, x, from, -weight/mass[v.first])
				kernel.Pull(to, x, to, weight/mass[v.second])
				*v = pair{v.second, v.first, v.next * join * join, v.near * leave * leave}
			}
		}
	}
	for u := 0; f.sphere && rounds > 0 && u < f.Units.Len; u++ {
		if unit := f.Units.Row(u); !rows.Normalize(unit) {
			unit[0] = 1 // Its rows cancel, so any direction is as good.
		}
	}
	return nil
}
