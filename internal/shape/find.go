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
	tooWide     = "the rows, or their noise, fill too many dimensions for gaps between them to stand out; reduce them to a few first"
)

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
		found, err = &Statement{Reason: tooWide}, nil
	}
	if err == nil {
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
	if err != nil || len(picks) < fewRows {
		return &Statement{Reason: fmt.Sprintf("the distinct rows (%d) are too few to tell holes from the gaps between them; use at least %d", len(picks), fewRows)}, err
	}
	points, err := f.shuffled(ctx, picks)
	if err != nil {
		return nil, err
	}
	if wide, err := fillsTooMuch(ctx, points); err != nil || wide {
		return &Statement{Reason: tooWide}, err
	}
	s, err := newSample(ctx, points)
	if err != nil {
		return nil, err
	}
	back, err := s.background(ctx)
	if err == nil && back.cut > 0 {
		s, err = newSample(ctx, pick(s.Block, s.without(back)))
	}
	if err != nil {
		return nil, err
	}
	r, err := newRefit(ctx, s, f.units)
	if err == nil && len(picks) == f.most && back.cut == 0 {
		s, r, err = f.withSparseRows(ctx, s, r, picks)
	}
	if err != nil {
		return nil, err
	}
	return state(ctx, s, r, back)
}

// state keeps those of a refit's features that strays and noise cannot have made.
func state(ctx context.Context, s *sample, r *refit, back background) (*Statement, error) {
	noise, err := s.noise(ctx, back.cut > 0)
	if err != nil {
		return nil, err
	}
	features, hidden, err := r.features(ctx, noise)
	core, gap := s.core()
	unseen := 0.0
	if back.cut == 0 {
		unseen = s.unseenDepth()
	}
	strays := noise > 0 || unseen > 0 || back.cut > 0 || r.rows < s.Len
	found := &Statement{Units: r.units.Len}
	for _, f := range features {
		switch {
		case f.Dim == 0:
			found.Features = append(found.Features, f)
		case back.near && f.Radius < back.depth: // The background may have made it.
		case f.Radius < 0.7*noise, // The fringe of a steep slope has such holes.
			f.Dim == 2 && strays && f.Radius < narrow*gap: // Strays in so narrow a cavity pass for rows, and divide it.
			hidden = max(hidden, margin*f.Radius)
		default:
			f.Radius = s.widened(f, core, noise)
			found.Features = append(found.Features, f)
		}
	}
	slices.SortStableFunc(found.Features, func(a, b Feature) int { return cmp.Or(a.Dim-b.Dim, cmp.Compare(b.Radius, a.Radius)) })
	// Both depths are measured to the edge of the core, and the shape lies in its middle.
	depth := margin * max(back.depth, noise)
	found.Resolution = hidden + depth
	found.dropDividedCavities(depth)
	found.Resolution = max(found.Resolution, unseen)
	return found, err
}

// dropDividedCavities keeps no more cavities under the resolution than leave one for each
// component. The others may be parts of one cavity, beyond necks that the links closed.
// Noise or strays may have narrowed them by depth.
func (s *Statement) dropDividedCavities(depth float64) {
	var betti [3]int
	for i, f := range s.Features {
		if betti[f.Dim]++; f.Dim == 2 && betti[2] > betti[0] && f.Radius < s.Resolution {
			s.Features, s.Resolution = s.Features[:i], max(s.Resolution, margin*f.Radius+depth)
			return
		}
	}
}

// shuffled copies some rows, in a seeded order.
func (f finder) shuffled(ctx context.Context, picks []int) (*rows.Block, error) {
	points, err := f.src.Pick(picks).Copy(ctx)
	if err != nil {
		return nil, err
	}
	return pick(points, rand.New(rand.NewPCG(f.seed, 0)).Perm(points.Len)), nil
}

// withSparseRows reads all the rows, and adds to a sample of the picks those that its
// refit leaves out or maps coarsely. It returns a refit of both, unless they add little.
func (f finder) withSparseRows(ctx context.Context, s *sample, r *refit, picks []int) (*sample, *refit, error) {
	var sparse []int
	err := r.index.Sweep(ctx, "", f.src, 1, func(b *rows.Block, found []search.Match) {
		for i, m := range found {
			if reach := r.reach[m.Unit]; m.SqDist > reach*reach || reach > 10*r.floor {
				sparse = append(sparse, b.Start+i)
			}
		}
	})
	if err != nil || len(sparse) <= neighbours {
		return s, r, err
	}
	chosen, err := f.src.Pick(sparse).Distinct(ctx, f.most, f.seed)
	if err != nil {
		return nil, nil, err
	}
	for _, i := range chosen {
		picks = append(picks, sparse[i])
	}
	slices.Sort(picks)
	points, err := f.shuffled(ctx, slices.Compact(picks))
	if err == nil {
		s, err = newSample(ctx, points)
	}
	if err == nil {
		r, err = newRefit(ctx, s, f.units)
	}
	return s, r, err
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
	return 2*pilot.gap(some, 0.5) > math.Sqrt(spread), nil
}
