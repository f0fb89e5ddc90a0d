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
	sound  bool // the neighbours are known to miss little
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

// repair regroups the sample by an exact search, if the neighbours miss enough to
// repay that. They do where all units are about equally far apart, as in embeddings
// of many small topics. It is tried before every third step, until it is not needed.
func (f *Fit) repair(ctx context.Context, step int) error {
	// An exact search costs more the more units there are, so it must gain more.
	worth := 0.02 * max(1, float64(f.Units.Len)/8192)
	if f.local == nil || f.local.sound || step%3 != 2 || worth > 0.5 {
		return nil
	}
	if step > 2 { // Such data goes on gaining from it.
		worth /= 8
	}
	excess, err := f.missedByNeighbours(ctx)
	if f.local.sound = !(excess > worth); err != nil || f.local.sound {
		return err
	}
	s := f.sample
	if s.ends, _, err = s.sortByNearest(ctx, f.Units); err != nil {
		return err
	}
	start := 0
	for _, end := range s.ends { // Any part of a group must represent it, but it is in the order of the old groups.
		picks, weights := s.rows[start:end], s.weights[start:end]
		f.rng.Shuffle(end-start, func(i, j int) {
			picks[i], picks[j], weights[i], weights[j] = picks[j], picks[i], weights[j], weights[i]
		})
		start = end
	}
	f.local.nearby.MoveAnchors()
	f.local.masses, f.local.steps = nil, 0
	return nil
}

// missedByNeighbours returns the share by which they raise the error of a few rows.
func (f *Fit) missedByNeighbours(ctx context.Context) (excess float64, err error) {
	const trialRows = 512
	s, ends := f.sample, make([]int, f.Units.Len)
	var picks []int
	var weights []float64
	step := max(1, len(s.rows)/trialRows)
	next := f.rng.IntN(step)
	for g, end := range s.ends {
		for ; next < end; next += step {
			picks, weights = append(picks, s.rows[next]), append(weights, s.weights[next])
		}
		ends[g] = len(picks)
	}
	nearby, err := f.local.searcher(ctx, ends)
	f.local.steps = 1 // The lists serve the next step too.
	var errors [2]float64
	for i, by := range []search.Searcher{nearby, search.New(f.Units)} {
		pass := search.Pass(ctx, "", by, len(picks), 1)
		pass.Commit = func(found *[]search.Match, b *rows.Block, _ int) {
			for r, m := range *found {
				errors[i] += weights[b.Start+r] * m.SqDist
			}
		}
		if err == nil {
			err = pass.Run(ctx, s.all.Pick(picks))
		}
	}
	return errors[0]/errors[1] - 1, err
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
