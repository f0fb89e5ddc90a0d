package shape

import (
	"fmt"
	"math"
	"slices"
)

// This file holds the rule that makes a topology conclusive. Coarse maps are
// steady, but blur small features away. Fine maps see them, but also see the
// gaps between rows, and need more slack to close the false holes. So the refits
// span the finest scales that the rows support. The numbers here were chosen by
// trial; docs/topology.md has the results.

const (
	fewRows   = 1000 // distinct rows, under which few shapes are confirmed
	ampleRows = 12   // rows for each unit, from which gaps between them seldom break a loop

	// Lengths of plateaus, in slack.
	aloneLength   = 0.95 // needs no other refit to agree
	rivalLength   = 0.3  // counts against other numbers, unless those explain it
	supportLength = 0.2  // counts for the same numbers in another refit
	hintLength    = 0.1  // hints at a small hole or gap

	lateBirth = 0.25 // the slack past which a new loop may be a bridge between near parts
)

// Refits is what finer maps of the same rows show.
type Refits struct {
	rows     int     // the distinct rows that were used
	maps     []refit // by rising units
	tooDense bool    // whether crowded rows, or the size of a complex, stopped them
}

type refit struct {
	plateaus []Plateau // longest first
	credible []Plateau // those that are not short, and have no loop that may be a bridge
}

func (r *Refits) add(bars []Bar, units int) {
	m := refit{plateaus: Plateaus(bars, units)}
	for _, p := range m.plateaus {
		bridge := func(b Bar) bool { return b.Dim == 1 && b.Birth > lateBirth && b.Birth <= p.From && b.Death >= p.To }
		if p.length() >= supportLength && (r.rows/units < ampleRows || !slices.ContainsFunc(bars, bridge)) {
			m.credible = append(m.credible, p)
		}
	}
	r.maps = append(r.maps, m)
}

// Longest returns the longest plateau of each refit.
func (r *Refits) Longest() (longest []Plateau) {
	for _, m := range r.maps {
		longest = append(longest, m.plateaus[0])
	}
	return longest
}

// Judge returns the plateau of own that the refits confirm. If there is none, it
// returns the longest, and the reason.
func (r *Refits) Judge(own []Plateau) (Plateau, string) {
	found, reason := r.verdict(own)
	if reason != "" {
		return own[0], reason
	}
	if at := slices.IndexFunc(own, func(p Plateau) bool { return p.Betti == found.Betti }); at >= 0 {
		return own[at], ""
	}
	advice := "more"
	if own[0].Units > found.Units {
		advice = "fewer"
	}
	return own[0], fmt.Sprintf("a refit finds %s, which %d units never show; use %s units", found.describe(), own[0].Units, advice)
}

// verdict returns a convincing plateau that has no rival, or the reason why there is none.
func (r *Refits) verdict(own []Plateau) (found Plateau, reason string) {
	switch {
	case r.tooDense:
		reason = "the rows, or their noise, fill too many dimensions for a fine refit; reduce them to a few first"
	case r.rows < fewRows:
		reason = fmt.Sprintf("the distinct rows (%d) are too few to rule out hidden features; most shapes need several thousand", r.rows)
	default:
		reason = "no numbers hold for long in the finest refits, so the shape may have parts too fine for these rows; use more rows"
	}
	for i, m := range r.maps {
		for _, p := range m.credible {
			if !r.convincing(i, p, own) {
				continue
			}
			rival, contradicted := r.rival(p)
			if !contradicted {
				return p, ""
			}
			reason = fmt.Sprintf("refits disagree, with %s and %s; use more rows", p.describe(), rival.describe())
		}
	}
	return Plateau{}, reason
}

// convincing reports whether a plateau of refit i is long and fine enough. The
// fewer its units, the more they could hide, so the longer it must be.
func (r *Refits) convincing(i int, p Plateau, own []Plateau) bool {
	units := float64(p.Units)
	long, fine := p.length() >= max(0.4, 11.5/math.Sqrt(units)), units >= 32*float64(r.rows)/units
	if p.length() >= aloneLength {
		return long && (fine || r.rows/p.Units <= ampleRows)
	}
	// The next finer refit must show the same numbers. For the finest, a coarser map must.
	others := own
	if i+1 < len(r.maps) {
		others = r.maps[i+1].credible
	} else if i > 0 {
		others = slices.Concat(own, r.maps[i-1].credible)
	}
	return long && fine && slices.ContainsFunc(others, func(q Plateau) bool { return q.Betti == p.Betti && q.length() >= supportLength })
}

// rival returns a plateau that contradicts p.
func (r *Refits) rival(p Plateau) (Plateau, bool) {
	for _, m := range r.maps {
		if at := slices.IndexFunc(m.plateaus, func(other Plateau) bool { return r.contradicts(other, p) }); at >= 0 {
			return m.plateaus[at], true
		}
	}
	return Plateau{}, false
}

// contradicts reports whether other is evidence against p.
func (r *Refits) contradicts(other, p Plateau) bool {
	ample := r.rows/other.Units >= ampleRows
	switch {
	case other.Betti == p.Betti:
		return false
	case ample && other.Betti[0] > p.Betti[0] && other.To > hintLength:
		return true // Parts that only slack joins may well be apart.
	case p.To < maxSlack && other.Units >= p.Units && other.Betti[1] > p.Betti[1]:
		return other.length() >= hintLength // A shape with small features may have smaller ones.
	}
	return other.length() >= rivalLength && (ample && other.Units > p.Units || !p.explains(other))
}

// explains reports whether the numbers of p could turn into those of other by
// blur, which loses loops and cavities, or by gaps, which also split components.
func (p Plateau) explains(other Plateau) bool {
	if slices.Equal(p.Betti[1:], other.Betti[1:]) {
		return other.Betti[0] >= p.Betti[0]
	}
	return other.Betti[1] <= p.Betti[1] && other.Betti[2] <= p.Betti[2]
}

func (p Plateau) describe() string {
	return fmt.Sprintf("the Betti numbers %d, %d, %d at %d units", p.Betti[0], p.Betti[1], p.Betti[2], p.Units)
}
