package gas

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Finish ends a fit with winner-only steps on the whole sample, and ensures
// that no cell is empty.
func (f *Fit) Finish(ctx context.Context) error {
	b := f.sample.draw(math.MaxInt)
	steps, rounds := f.budget.finishing()
	nearestRows, nearest := make([]int, f.Units.Len), make([]float64, f.Units.Len)
	for range steps {
		for u := range nearest {
			nearest[u] = math.Inf(1)
		}
		f.carry(0)
		err := f.add(ctx, b, []float64{1}, rounds > 0, func(row int, m search.Match) {
			if m.SqDist < nearest[m.Unit] && b.weight(row) > 0 {
				nearestRows[m.Unit], nearest[m.Unit] = row, m.SqDist
			}
		})
		if err != nil {
			return err
		}
		f.sums.Move(f.Units, f.sphere)
		if err := f.moveSingleRows(ctx, b, rounds); err != nil {
			return err
		}
	}

	// If each unit still has the row that was nearest to it, no other row need be read.
	found, err := f.index.Moved().Search(ctx, "", b.Pick(nearestRows), 1)
	for u, m := range found {
		if m.Unit != u || math.IsInf(nearest[u], 1) {
			err = f.fillEmptyCells(ctx)
			break
		}
	}
	if err == nil {
		rows.Report(ctx, "placing", f.budget.steps+1, f.budget.steps+1)
	}
	return err
}

// moveSingleRows hands a row to its second unit where that lowers the error
// once both units have followed (Hartigan's rule). Batch steps miss these moves in
// a small cell, whose mean lies near each of its rows.
func (f *Fit) moveSingleRows(ctx context.Context, b batch, rounds int) error {
	var buffer []float64
	mass := f.sums.Mass
	for range rounds {
		for r := range f.pairs {
			v, weight := &f.pairs[r], b.weight(r)
			rest, joined := mass[v.first]-weight, mass[v.second]+weight
			if weight == 0 || rest <= 1e-3*mass[v.first] {
				continue
			}
			leave, join := mass[v.first]/rest, mass[v.second]/joined
			if join*v.next > 1.1*leave*v.near { // The distances are out of date, but by less than this margin.
				continue
			}
			x, err := b.Read(&buffer, r, 1)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			from, to := f.Units.Row(int(v.first)), f.Units.Row(int(v.second))
			if v.near, v.next = kernel.SqDist(x.Data, from), kernel.SqDist(x.Data, to); join*v.next < leave*v.near {
				kernel.Pull(from, x.Data, from, -weight/rest)
				kernel.Pull(to, x.Data, to, weight/joined)
				mass[v.first], mass[v.second] = rest, joined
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

// fillEmptyCells puts each unit that has no row on the farthest row of another
// cell. It ends because a unit on a row keeps it. If too few rows differ, the
// spare units become copies of one that has a cell.
func (f *Fit) fillEmptyCells(ctx context.Context) error {
	type cell struct {
		unit, farthest int
		sqDist         float64 // the squared distance of that row; -1 if there is none
	}
	all, cells := f.sample.all, make([]cell, f.Units.Len)
	for {
		for u := range cells {
			cells[u] = cell{unit: u, sqDist: -1}
		}
		err := search.New(f.Units).Sweep(ctx, "", all.Source, 1, func(b *rows.Block, found []search.Match) {
			for r, m := range found {
				if m.SqDist > cells[m.Unit].sqDist && all.weight(b.Start+r) > 0 {
					cells[m.Unit] = cell{m.Unit, b.Start + r, m.SqDist}
				}
			}
		})
		if err != nil {
			return err
		}
		slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(b.sqDist, a.sqDist) })
		empty := slices.IndexFunc(cells, func(c cell) bool { return c.sqDist < 0 })
		if empty < 0 {
			return nil
		}
		if cells[0].sqDist == 0 {
			for _, spare := range cells[empty:] {
				copy(f.Units.Row(spare.unit), f.Units.Row(cells[0].unit))
			}
			return nil
		}
		for i := 0; empty+i < len(cells) && cells[i].sqDist > 0; i++ {
			row, err := all.Read(new([]float64), cells[i].farthest, 1)
			if err != nil {
				return err
			}
			copy(f.Units.Row(cells[empty+i].unit), row.Data)
		}
	}
}
