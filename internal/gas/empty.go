package gas

import (
	"cmp"
	"context"
	"slices"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// witnesses are a few rows whose nearest units are known exactly, and so prove
// that those have a cell. An exact search of all rows could take longer than the fit.
type witnesses struct {
	units   *rows.Block
	all     batch
	rows    []int // of all
	nearest []search.Match
}

// An extent is the nearest and the farthest of some rows of a cell, or -1 for both.
type extent struct {
	unit              int
	nearest, farthest int
	least, most       float64 // their squared distances
}

func newExtents(units int) []extent {
	extents := make([]extent, units)
	for u := range extents {
		extents[u] = extent{u, -1, -1, -1, -1}
	}
	return extents
}

func (e *extent) add(row int, sqDist float64) {
	if sqDist < e.least || e.nearest < 0 {
		e.nearest, e.least = row, sqDist
	}
	if sqDist > e.most {
		e.farthest, e.most = row, sqDist
	}
}

// widestFirst sorts the extents, and returns those of empty cells apart.
func widestFirst(extents []extent) (filled, empty []extent) {
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Or(cmp.Compare(b.most, a.most), a.unit-b.unit) })
	n := len(extents)
	for n > 0 && extents[n-1].nearest < 0 {
		n--
	}
	return extents[:n], extents[n:]
}

// fillEmptyCells puts each unit that has no row on the farthest row of another
// cell. It ends because a unit on a row keeps it. If too few rows differ, the
// spare units become copies of one that has a cell. The pairs are those of b.
func (f *Fit) fillEmptyCells(ctx context.Context, b batch) error {
	w, cells := witnesses{units: f.Units, all: f.sample.all}, newExtents(f.Units.Len)
	for r, p := range f.pairs {
		if b.weight(r) > 0 {
			cells[p.first].add(b.row(r), p.near)
		}
	}
	cells, _ = widestFirst(cells)
	var more []int
	for _, c := range cells {
		more = append(more, c.nearest)
	}
	const unseen, due, seen = 0, 1, 2 // whether all of a unit's rows in b are witnesses
	state := make([]int8, f.Units.Len)
	for {
		if err := w.add(ctx, more); err != nil {
			return err
		}
		filled, empty := w.extents()
		if len(empty) == 0 {
			return nil
		}
		// Before a unit is moved, its other rows may show that it has a cell.
		more = more[:0]
		for _, e := range empty {
			if state[e.unit] == unseen {
				state[e.unit] = due
			}
			if len(cells) > 0 && state[e.unit] == due {
				more, cells = append(more, cells[0].farthest), cells[1:]
			}
		}
		for r, p := range f.pairs {
			if state[p.first] == due && b.weight(r) > 0 {
				more = append(more, b.row(r))
			}
		}
		for _, e := range empty {
			state[e.unit] = seen
		}
		var err error
		switch {
		case len(more) > 0:
		case filled[0].most > 0:
			err = w.move(ctx, empty, filled)
		default:
			if more, err = w.farthestOfAll(ctx); err == nil && len(more) == 0 {
				for _, spare := range empty {
					copy(f.Units.Row(spare.unit), f.Units.Row(filled[0].unit))
				}
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
}

func (w *witnesses) add(ctx context.Context, more []int) error {
	if len(more) == 0 {
		return nil
	}
	found, err := search.New(w.units).Search(ctx, "", w.all.Pick(more), 1)
	w.rows, w.nearest = append(w.rows, more...), append(w.nearest, found...)
	return err
}

func (w *witnesses) extents() (filled, empty []extent) {
	extents := newExtents(w.units.Len)
	for i, m := range w.nearest {
		extents[m.Unit].add(w.rows[i], m.SqDist)
	}
	return widestFirst(extents)
}

// move puts empty units on the farthest rows of cells. Only the witnesses that
// may then be nearer to a moved unit are searched again.
func (w *witnesses) move(ctx context.Context, empty, filled []extent) error {
	var moved, again []int
	for i := 0; i < min(len(empty), len(filled)) && filled[i].most > 0; i++ {
		row, err := w.all.Read(new([]float64), filled[i].farthest, 1)
		if err != nil {
			return err
		}
		copy(w.units.Row(empty[i].unit), row.Data)
		moved = append(moved, empty[i].unit)
	}
	units, err := w.units.Source().Pick(moved).Copy(ctx)
	if err != nil {
		return err
	}
	rivals, err := search.New(units).Search(ctx, "", w.all.Pick(w.rows), 1)
	if err != nil {
		return err
	}
	kept := 0
	for i, rival := range rivals {
		if rival.SqDist <= w.nearest[i].SqDist*(1+1e-9) {
			again = append(again, w.rows[i])
		} else {
			w.rows[kept], w.nearest[kept] = w.rows[i], w.nearest[i]
			kept++
		}
	}
	w.rows, w.nearest = w.rows[:kept], w.nearest[:kept]
	return w.add(ctx, again)
}

// farthestOfAll reads all the data for the farthest row of each cell. It leaves
// out the rows that lie on a unit with a witness.
func (w *witnesses) farthestOfAll(ctx context.Context) (farthest []int, err error) {
	extents, known := newExtents(w.units.Len), make([]bool, w.units.Len)
	for _, m := range w.nearest {
		known[m.Unit] = true
	}
	err = search.New(w.units).Sweep(ctx, "", w.all.Source, 1, func(b *rows.Block, found []search.Match) {
		for r, m := range found {
			if w.all.weight(b.Start+r) > 0 {
				extents[m.Unit].add(b.Start+r, m.SqDist)
			}
		}
	})
	for u, e := range extents {
		if e.most > 0 || e.most == 0 && !known[u] {
			farthest = append(farthest, e.farthest)
		}
	}
	return farthest, err
}
