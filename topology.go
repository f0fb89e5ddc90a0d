package topomap

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"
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

func (p Plateau) length() float64 { return p.To - p.From }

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
// So the rule is relaxed: a row links all units that are within 1 + slack times
// the distance of its second nearest. As the slack grows from 0 to 1, false holes
// in the graph's cliques close early, and true ones last.
//
// Too few units can hide a hole at every slack. So new units are fitted, as many
// as the rows can support, up to 8,192 or twice the codebook's. The answer is
// conclusive if its numbers hold for long there, no refit speaks against them,
// and the codebook shows them too. Features no wider than a few gaps between
// rows, a few cells of the finest refit, or the noise, stay invisible.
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
	bars, _, err := c.bars(ctx, src)
	if err != nil {
		return nil, err
	}
	own := plateaus(bars, c.Len())
	t := &Topology{Bars: bars, Plateau: own[0], Reason: "no refit was made to confirm it"}
	if opts = cmp.Or(opts, new(TopologyOptions)); !opts.SkipRefit {
		r, err := c.refit(ctx, src, opts.Seed)
		if err != nil {
			return nil, err
		}
		t.Refits = r.longest()
		t.Plateau, t.Reason = r.judge(own)
	}
	t.Betti, t.Conclusive = t.Plateau.Betti, t.Reason == ""
	return t, nil
}

// plateaus divides the whole range of slack into plateaus, and lists the longest first.
func plateaus(bars []Bar, units int) []Plateau {
	changes := map[float64][3]int{maxSlack: {}}
	count := func(slack float64, dim, by int) {
		if change := changes[slack]; slack < maxSlack {
			change[dim] += by
			changes[slack] = change
		}
	}
	for _, b := range bars {
		count(b.Birth, b.Dim, 1)
		count(b.Death, b.Dim, -1)
	}
	var all []Plateau
	p := Plateau{Units: units}
	for _, slack := range slices.Sorted(maps.Keys(changes)) {
		if changes[slack] == [3]int{} && slack < maxSlack {
			continue
		}
		if p.To = slack; p.length() > 0 {
			all = append(all, p)
		}
		p.From = slack
		for dim, by := range changes[slack] {
			p.Betti[dim] += by
		}
	}
	slices.SortStableFunc(all, func(a, b Plateau) int { return cmp.Compare(b.length(), a.length()) })
	return all
}
