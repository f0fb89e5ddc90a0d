package topomap

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
	"github.com/topomap/topomap/internal/shape"
)

// Topology is the shape of a data set, with the evidence for it.
type Topology struct {
	// Betti holds the numbers of components, loops and cavities, over Z/2.
	// A circle has 1, 1, 0, a sphere 1, 0, 1 and a torus 1, 2, 1.
	Betti [3]int
	// Conclusive reports whether refits as fine as the rows allow confirm Betti.
	// If not, Betti is only what holds longest in Bars, and may well be wrong.
	Conclusive bool
	// Reason says why the answer is not conclusive and what to change, or is empty.
	Reason string

	// Bars is the persistent homology of the codebook, by dimension, longest first.
	Bars []Bar
	// Plateau is the range of slack over which the bars add up to Betti.
	Plateau Plateau
	// Refits holds the longest plateau of each refit, by rising number of units.
	Refits []Plateau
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
	// Seed fixes the random choices of the refits.
	Seed uint64
	// SkipRefit leaves out the refits, which take nearly all the time.
	// The answer is then never conclusive.
	SkipRefit bool
}

// Topology counts the components, loops and cavities of the shape that the rows
// of x lie on, in the codebook's [Space]. opts may be nil.
//
// The Hebb graph itself has false holes, wherever no row has yet made a link.
// So the rule is relaxed by a tolerance, the slack. A row v whose second nearest
// unit is at the distance d₂ links every pair of units w with
//
//	‖v − w‖ ≤ (1 + slack)·d₂.
//
// As the slack grows from 0 to 1, false holes in the graph's cliques close early,
// and true ones last.
//
// Too few units can hide a hole at every slack. So new units are fitted, as many
// as the rows can support, up to 8,192 or twice the codebook's. The answer is
// conclusive if its numbers hold for long in these refits, none contradicts them,
// and the codebook shows them too. Bars uses every row, and the refits a seeded
// sample of at most 48 distinct rows for each unit of that limit.
//
// Features no wider than a few gaps between rows, a few cells of the finest refit,
// or the noise, stay invisible. So does a component with fewer rows than one such cell.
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
	bars, _, err := shape.Bars(ctx, c.index, src)
	if err != nil {
		return nil, err
	}
	t := &Topology{Bars: make([]Bar, len(bars))}
	for i, b := range bars {
		t.Bars[i] = Bar(b)
	}
	own := shape.Plateaus(bars, c.Len())
	answer, reason := own[0], "no refit was made to confirm it"
	if opts = cmp.Or(opts, new(TopologyOptions)); !opts.SkipRefit {
		refits, err := shape.Refit(ctx, src, c.Len(), opts.Seed, func(ctx context.Context, src *rows.Source, units int) (*search.Index, error) {
			finer, err := NeuralGas{Units: units, Seed: opts.Seed, Space: c.Space()}.fit(ctx, src, nil)
			if err != nil {
				return nil, err
			}
			return finer.index, nil
		})
		if err != nil {
			return nil, err
		}
		for _, p := range refits.Longest() {
			t.Refits = append(t.Refits, Plateau(p))
		}
		answer, reason = refits.Judge(own)
	}
	t.Plateau, t.Betti, t.Reason, t.Conclusive = Plateau(answer), answer.Betti, reason, reason == ""
	return t, nil
}
