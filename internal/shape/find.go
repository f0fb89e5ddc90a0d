package shape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
	"github.com/topomap/topomap/internal/shape/homology"
)

const (
	finestRefit = 8192            // units, unless the codebook has over a quarter as many
	fewRows     = 32 * neighbours // distinct rows, under which one gap spans much of any shape
)

// A refusal is the reason why some rows support no statement.
type refusal string

func (r refusal) Error() string { return string(r) }

const tooWide refusal = "the rows, or their noise, fill too many dimensions for gaps between them to stand out; reduce them to a few first"

// A Statement says what features a shape has, and at what scale.
type Statement struct {
	Features   []Feature
	Resolution float64
	Units      int    // of the refit
	Reason     string // if there is no statement, why
}

// Find returns the statement that the rows support. ownUnits is the size of the caller's codebook.
func Find(ctx context.Context, src *rows.Source, ownUnits int, seed uint64) (*Statement, error) {
	f := finder{src: src, units: max(finestRefit, 4*ownUnits), seed: seed}
	if f.most = 16 * f.units; src.Cols >= rows.Wide { // Neighbours cost much more to find.
		f.most = 4 * f.units
	}
	rows.Report(ctx, "confirming", 0, 1)
	found, err := f.find(rows.WithProgress(ctx, nil))
	if errors.Is(err, homology.ErrTooLarge) {
		err = tooWide
	}
	if reason := refusal(""); errors.As(err, &reason) {
		found, err = &Statement{Reason: string(reason)}, nil
	}
	if err = cmp.Or(err, ctx.Err()); err == nil {
		rows.Report(ctx, "confirming", 1, 1)
	}
	return found, err
}

type finder struct {
	src         *rows.Source
	units, most int // the limits of the refit, and of a sample's rows
	seed        uint64
}

func (f finder) find(ctx context.Context) (*Statement, error) {
	picks, err := f.src.Distinct(ctx, f.most, f.seed)
	if err != nil {
		return nil, err
	}
	var b blur
	r, err := f.refit(ctx, picks, &b)
	if err == nil && len(picks) == f.most {
		var sparse []int
		if sparse, err = f.sparseRows(ctx, r, b.strays); len(sparse) > neighbours {
			picks = append(picks, sparse...)
			slices.Sort(picks)
			r, err = f.refit(ctx, slices.Compact(picks), &b)
		}
	}
	if err != nil {
		return nil, err
	}
	return read(ctx, r, b)
}

// refit covers those of some rows that are no strays, and has b bound how far they can differ from their shape.
func (f finder) refit(ctx context.Context, picks []int, b *blur) (*refit, error) {
	points, err := f.src.Pick(picks).Copy(ctx)
	if err != nil {
		return nil, err
	}
	s, err := usable(ctx, pick(points, rand.New(rand.NewPCG(f.seed, 0)).Perm(points.Len)))
	if err != nil {
		return nil, err
	}
	if single := s.withoutTwins(); single.Len < s.Len {
		s, err = usable(ctx, single)
	}
	if err == nil {
		s, err = s.withoutStrays(ctx, b)
	}
	if err != nil {
		return nil, err
	}
	r, err := newRefit(ctx, s, f.units)
	if err == nil {
		b.measure(s, r.kept)
	}
	return r, err
}

// usable returns the sample of some rows in random order, unless it is too small or fills too many dimensions.
func usable(ctx context.Context, points *rows.Block) (*sample, error) {
	if points.Len < fewRows {
		return nil, refusal(fmt.Sprintf("the distinct rows (%d) are too few to tell holes from the gaps between them; use at least %d", points.Len, fewRows))
	}
	if wide, err := fillsTooMuch(ctx, points); err != nil || wide {
		return nil, cmp.Or[error](err, tooWide)
	}
	return newSample(ctx, points)
}

// sparseRows reads all the rows, and returns a sample of those that a refit leaves out or maps coarsely.
// If there is a background, most of those are strays, and it returns only the ones that are far denser.
func (f finder) sparseRows(ctx context.Context, r *refit, background bool) (sparse []int, err error) {
	err = r.index.Sweep(ctx, "", f.src, 1, func(b *rows.Block, found []search.Match) {
		for i, m := range found {
			if reach := r.cells[m.Unit].reach; m.SqDist > 4*reach*reach || reach > 5*r.floor && !background {
				sparse = append(sparse, b.Start+i)
			}
		}
	})
	if err != nil || sparse == nil {
		return nil, err
	}
	chosen, err := f.src.Pick(sparse).Distinct(ctx, f.most, f.seed)
	if sparse = at(sparse, chosen); err != nil || !background || len(sparse) <= neighbours {
		return sparse, err
	}
	points, err := f.src.Pick(sparse).Copy(ctx)
	if err != nil {
		return nil, err
	}
	s, err := newSample(ctx, points)
	if err != nil {
		return nil, err
	}
	return at(sparse, s.where(func(row int) bool { return s.gaps[row] < s.usual()/3 })), nil
}

// at replaces some places in a list by what the list has there.
func at(list, places []int) []int {
	for i, place := range places {
		places[i] = list[place]
	}
	return places
}

// fillsTooMuch reports whether links across the gaps between some of the rows would span the whole data.
func fillsTooMuch(ctx context.Context, points *rows.Block) (bool, error) {
	some := head(upTo(points.Len))
	pilot, err := newSample(ctx, pick(points, some))
	if err != nil {
		return false, err
	}
	spread := 0.0
	for row := range some[1:] {
		spread += kernel.SqDist(points.Row(row), points.Row(row+1)) / float64(len(some)-1)
	}
	return 2*pilot.usual() > math.Sqrt(spread), nil
}
