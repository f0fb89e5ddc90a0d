package gas

import (
	"context"
	"sort"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// local is the state of a fit of many units, in which each row searches only a
// few. The sample is sorted into groups, each around an anchor where a unit was.
type local struct {
	nearby *search.Nearby
	steps  int
	// masses holds those of the groups, while each group is exactly its unit's cell.
	masses []float64
}

// startLocal places the units, unless there are some, and groups the sample by them.
func (f *Fit) startLocal(ctx context.Context) (err error) {
	var ends []int
	f.sample.complete = false // Its order matters.
	if f.Units != nil {
		ends, _, err = f.sample.sortByNearest(ctx, f.Units)
	} else {
		f.Units, ends = rows.NewBlock(f.budget.units, f.sample.all.Cols), make([]int, f.budget.units)
		err = f.divide(ctx, f.sample, *f.Units, ends, f.rng)
	}
	f.sample.ends, f.local = ends, &local{nearby: search.NewNearby(f.Units, f.budget.neighbours)}
	return err
}

// searcher readies the lists of neighbours for a batch, at every other step and after a relocation.
func (l *local) searcher(ctx context.Context, ends []int) (search.Searcher, error) {
	l.nearby.Ends = ends
	if l.steps++; l.steps%2 == 0 && !l.nearby.Stale() {
		return l.nearby, nil
	}
	return l.nearby, l.nearby.Update(ctx)
}

// regroup sorts the sample by the winners of a step that has read all of it.
func (f *Fit) regroup() {
	labels := make([]int32, len(f.pairs))
	for r, p := range f.pairs {
		labels[r] = p.first
	}
	f.sample.ends = f.sample.sort(labels, f.Units.Len)
	f.local.masses = append(f.local.masses[:0], f.sums.Mass...)
}

// preferMoves swaps the two nearest units of the rows from start on, where
// moveSingleRows would hand the row over. All rows decide at once, so it is not
// sure to lower the error, but in small cells it does far more than a plain step.
func (l *local) preferMoves(b batch, start int, found []search.Match) {
	if l.masses == nil {
		return
	}
	ends := l.nearby.Ends
	const boost = 1.5 // Overrating a row's pull on its unit shakes more cells loose, and ends lower.
	own := sort.SearchInts(ends, start+1)
	for r := range len(found) / 2 {
		for ends[own] <= start+r {
			own++
		}
		first, second, weight := found[2*r], found[2*r+1], boost*b.weight(start+r)
		if from, to := l.masses[own], l.masses[second.Unit]; first.Unit == own && from > 2*weight && to > 0 &&
			to/(to+weight)*second.SqDist < from/(from-weight)*first.SqDist {
			found[2*r], found[2*r+1] = second, first
		}
	}
}
