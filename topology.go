package topomap

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/shape"
)

// Topology is the shape of a data set, with the evidence for it.
type Topology struct {
	// Betti holds the numbers of components, loops and cavities, over Z/2.
	// A circle has 1, 1, 0, a sphere 1, 0, 1 and a torus 1, 2, 1.
	Betti [3]int
	// Conclusive reports that Betti holds at the scale of Resolution: each feature is
	// one of the shape, thickened by at most that much, and none with a greater radius is
	// missed. So a bowl with a narrower opening may have a cavity. If not, Betti is only what
	// holds longest in Bars and may well be wrong, and there are no Features or Resolution.
	Conclusive bool
	// Reason says why the answer is not conclusive and what to change, or is empty.
	Reason string
	// Resolution is the radius, in the codebook's Space, under which a feature could be
	// missed, and an opening, neck or gap may count as closed. It is taken where the rows
	// are sparsest or their noise is widest.
	Resolution float64
	// Features lists what Betti counts, by dimension, largest first.
	// Some may be smaller than Resolution, if they are plain.
	Features []Feature

	// Bars is the persistent homology of the codebook, by dimension, longest first.
	Bars []Bar
	// Plateau is the longest range of slack over which the bars add up to Betti.
	// It is empty if they never do, as when the codebook is too coarse for a feature.
	Plateau Plateau
	// Refits has one entry for a conclusive answer: the size and the numbers of
	// the refit. Those do not depend on slack, so its range is 0 to 1.
	Refits []Plateau
}

// A Feature is one component (Dim 0), loop (1) or cavity (2) of a shape.
type Feature struct {
	Dim int
	// Centre is the middle of the component or the hole, in the rows' own coordinates.
	Centre []float64
	// Radius is how far the shape must be thickened to fill the feature, in the
	// codebook's Space: a round hole's radius, or half the gap from a component to
	// the next. A shape's only component has no gap, and gives its own radius.
	// It is measured past the fringe of any noise.
	Radius float64
	// Cycle holds, for a loop, positions along a short way around it. The last leads back to the first.
	Cycle [][]float64
}

// A Bar is one component (Dim 0), loop (1) or cavity (2). It is there from the
// slack Birth until the slack Death, which is +Inf if it outlasts a slack of 1.
type Bar struct {
	Dim          int
	Birth, Death float64
}

// A Plateau is a range of slack over which a codebook's Betti numbers do not change.
type Plateau struct {
	Units    int
	Betti    [3]int
	From, To float64
}

// TopologyOptions are the settings of [Codebook.Topology].
type TopologyOptions struct {
	// Seed fixes the random choices of the refit.
	Seed uint64
	// SkipRefit leaves out the refit, which takes most of the time.
	// The answer is then never conclusive.
	SkipRefit bool
}

// Topology finds the components, loops and cavities of the shape that the rows
// of x lie on, in the codebook's [Space]. opts may be nil.
//
// Every sample hides what is finer than its gaps, so the answer names its scale:
// these Features are there, and one with a radius under Resolution could be missed.
//
// The features come from a refit, whatever the codebook's size. It leaves out
// strays, and covers the other rows evenly with up to 10,240 units, or five times
// the codebook's. Units are linked across the gaps that sampling explains, and
// then thickened until each hole is filled, which gives its place and radius. Large
// data is sampled, but every row is read, and sparse parts keep their rows.
//
// A stray is a row of a far sparser background that fills more dimensions than
// the shape, or one of under a dozen rows that lie apart.
//
// The Bars describe the codebook itself. Its Hebb graph has false holes, wherever
// no row has yet made a link. So the rule is relaxed by a tolerance, the slack. A
// row v whose second nearest unit is at the distance d₂ links every pair of units w with
//
//	‖v − w‖ ≤ (1 + slack)·d₂.
//
// As the slack grows from 0 to 1, false holes in the graph's cliques close early,
// and true ones last.
//
// Where the rows fill many dimensions, nearly all units are linked. Past 2
// million links, 134 million pairs of links that meet, or 67 million steps of
// reduction (16 million for one bar), the error is [ErrTooLarge], within seconds.
func (c *Codebook) Topology(ctx context.Context, x mat.Matrix, opts *TopologyOptions) (*Topology, error) {
	if err := c.checkK(2); err != nil {
		return nil, err
	}
	src, err := c.open(x)
	if err != nil {
		return nil, err
	}
	bars, err := shape.Bars(ctx, c.index, src)
	if err != nil {
		return nil, err
	}
	found := &shape.Statement{Reason: "no refit was made to confirm it"}
	if opts = cmp.Or(opts, new(TopologyOptions)); !opts.SkipRefit {
		if found, err = shape.Find(ctx, src, c.Len(), opts.Seed); err != nil {
			return nil, err
		}
	}
	plateaus := shape.Plateaus(bars, c.Len())
	t := &Topology{Conclusive: found.Reason == "", Reason: found.Reason, Resolution: found.Resolution, Plateau: Plateau(plateaus[0])}
	for _, b := range bars {
		t.Bars = append(t.Bars, Bar(b))
	}
	if !t.Conclusive {
		t.Betti = t.Plateau.Betti
		return t, nil
	}
	for _, f := range found.Features {
		t.Betti[f.Dim]++
		t.Features = append(t.Features, newFeature(f, src))
	}
	t.Refits = []Plateau{{Units: found.Units, Betti: t.Betti, To: 1}}
	t.Plateau = Plateau{Units: c.Len(), Betti: t.Betti}
	if at := slices.IndexFunc(plateaus, func(p shape.Plateau) bool { return p.Betti == t.Betti }); at >= 0 {
		t.Plateau = Plateau(plateaus[at])
	}
	return t, nil
}

// newFeature takes a feature from the space to the rows' own coordinates.
func newFeature(f shape.Feature, src *rows.Source) Feature {
	leave := func(point []float64) []float64 {
		point = slices.Clone(point[:src.Cols])
		src.Space.Leave(&rows.Block{Len: 1, Cols: len(point), Stride: len(point), Data: point})
		return point
	}
	feature := Feature{Dim: f.Dim, Centre: leave(f.Centre), Radius: f.Radius}
	for _, point := range f.Cycle {
		feature.Cycle = append(feature.Cycle, leave(point))
	}
	return feature
}
