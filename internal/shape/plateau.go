// Package shape finds the features of the shape that rows lie on, for
// topomap's Codebook.Topology, which explains the method and its terms.
//
// [Bars] links a codebook's units by the relaxed Hebb rule and takes the persistent
// homology of the links. [Plateaus] finds where the bars' sums hold still.
//
// [Find] makes the statement at a scale. It measures the gaps between rows (sample.go), leaves out
// strays (strays.go, layer.go), and bounds how far the other rows can differ from their shape (blur.go).
// It covers them evenly with units (refit.go), thickens those until every hole is filled (thicken.go),
// and locates the holes (hole.go, ball.go, loops.go). It lists those that stand out of the blur, and
// covers all others by the resolution (features.go, components.go).
//
// The bounds are statistical. Their factors were set on known.Tuned and the trials in docs/topology.md.
package shape

import (
	"cmp"
	"maps"
	"slices"

	"github.com/topomap/topomap/internal/shape/homology"
)

// A Bar is a component, loop or cavity, with the range of slack in which it exists.
type Bar = homology.Bar

// A Plateau is a range of slack over which a codebook's Betti numbers do not change.
type Plateau struct {
	Units    int
	Betti    [3]int
	From, To float64
}

func (p Plateau) length() float64 { return p.To - p.From }

// Plateaus divides the whole range of slack into plateaus, and lists the longest first.
func Plateaus(bars []Bar, units int) []Plateau {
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
