package mesh

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// patchRows is the number of rows in a patch: those nearest to a point, which
// tell the density and the shape there.
const patchRows = 12

// lineRows is the most rows that a patch may need, to reach from one of a
// scanner's lines to the next.
const lineRows = 16 * patchRows

// A survey describes the rows as a whole.
type survey struct {
	noise    float64 // the standard deviation of the rows across the surface
	sqRadius float64 // of the median patch
}

// newSurvey looks at the rows around a few probes, more at each try, until most
// probes see a sheet. It fails if they never do.
func newSurvey(ctx context.Context, sampled *finder) (survey, error) {
	const (
		probeCount = 128
		mostRows   = 4096
		patches    = 16   // the fewest that the rows must have room for
		thin       = 0.15 // the ratio of variances under which a direction does not count
	)
	if len(sampled.points) < patchRows {
		return survey{}, fmt.Errorf("%w: a mesh needs %d rows that differ, and there are %d", fault.ErrTooFewRows, patchRows, len(sampled.points))
	}
	probes := make([]vec, min(probeCount, len(sampled.points)))
	for i := range probes {
		probes[i] = sampled.points[int64(len(sampled.points))*int64(i)/int64(len(probes))]
	}
	var s survey
	var seen [4]int // how many probes see each number of dimensions
	dims, sqRadii, variances := make([]int, len(probes)), make([]float64, len(probes)), make([]float64, len(probes))
	for k := patchRows; k == patchRows || k <= min(mostRows, len(sampled.points)/patches); k *= 2 {
		err := sampled.each(ctx, probes, k, func(i int, nearest []search.Match) {
			around := sampled.spread(nearest)
			least, middle, most := around.eigenvalues()
			dims[i], sqRadii[i], variances[i] = 3, nearest[len(nearest)-1].SqDist, least
			if middle <= thin*most {
				dims[i] = 1
			} else if least <= thin*middle {
				dims[i] = 2
			}
		})
		if err != nil {
			return s, err
		}
		if k == patchRows {
			s.sqRadius = quantile(sqRadii, 0.5)
		}
		seen = [4]int{}
		for _, dim := range dims {
			seen[dim]++
		}
		if 2*seen[2] >= len(probes) {
			s.noise = math.Sqrt(quantile(variances, 0.3)) // The others have more of the bends in them.
			return s, nil
		}
		if 2*seen[1] > len(probes) && k >= lineRows {
			break
		}
	}
	cause := "they fill a volume"
	if seen[1] > seen[3] {
		cause = "they lie along a curve"
	}
	if n := len(sampled.points); n/patches < 2*patchRows { // There was only one try.
		cause += fmt.Sprintf(", or %d are too few to show one", n)
	}
	return s, fmt.Errorf("%w: %s", ErrNotSurface, cause)
}

// Screen surveys some of many rows, so that no units are placed in vain on those
// that are no surface. It leaves faults in values for others to report.
func Screen(ctx context.Context, src *rows.Source, units int) error {
	n := max(sampleRows, 8*min(units, src.Rows/8))
	if err := checkColumns(src.Cols); err != nil || src.Rows <= 2*n {
		return err
	}
	picks, rng := make([]int, n), rand.New(rand.NewPCG(0, 0))
	for i := range picks {
		picks[i] = rng.IntN(src.Rows)
	}
	some, err := src.Pick(picks).Copy(ctx)
	if err != nil {
		return ctx.Err()
	}
	first := some.Slice(0, 1000)
	f, distinct := frameOf(&first), reservoir{}
	for r := range some.Len {
		distinct.add(f.enter(some.Row(r)), n)
	}
	distinct.trim(n)
	if _, err = newSurvey(ctx, newFinder(distinct.appendTo(nil))); errors.Is(err, ErrNotSurface) {
		return err
	}
	return ctx.Err()
}

// quantile sorts the values.
func quantile(values []float64, p float64) float64 {
	slices.Sort(values)
	return stat.Quantile(p, stat.Empirical, values, nil)
}

// withoutStrays returns the cells without the rows that are sparse and lie on no
// sheet: those that stand off their neighbours' plane, and those of a background
// that fills a volume. Some of those look flat by chance, so it looks again as
// long as many of the sparse rows go. It also returns a finder of the rest.
func (s survey) withoutStrays(ctx context.Context, c *cells, sampled *finder) (*cells, *finder, error) {
	const (
		sparse   = 1.5  // times the median patch's radius
		bulky    = 0.17 // a patch's least variance over its greatest
		standOff = 0.35 // of a patch's radius
	)
	var owners, suspects []int32
	var places []vec
	for i, cell := range c.rows {
		least, _, most := c.spreads[i].eigenvalues()
		trusted := len(cell) >= patchRows/2 && least < s.sqRadius/32 && most < 4*s.sqRadius
		for _, p := range cell {
			if !trusted {
				suspects, places = append(suspects, int32(len(owners))), append(places, p)
			}
			owners = append(owners, int32(i))
		}
	}
	patches, inVolume := make([][]search.Match, len(suspects)), make([]bool, len(owners))
	err := sampled.each(ctx, places, patchRows+1, func(i int, nearest []search.Match) {
		if nearest[len(nearest)-1].SqDist > sparse*sparse*s.sqRadius {
			patch := sampled.spread(nearest)
			least, _, most := patch.eigenvalues()
			patches[i], inVolume[suspects[i]] = slices.Clone(nearest[1:]), least > bulky*most
		}
	})
	if err != nil {
		return nil, nil, err
	}
	inParallel(ctx, len(suspects), func(i int) {
		if patches[i] == nil {
			return
		}
		sqRadius := patches[i][len(patches[i])-1].SqDist
		sheet := slices.DeleteFunc(patches[i], func(m search.Match) bool { return inVolume[m.Unit] })
		plane := sampled.spread(sheet)
		least, _, _ := plane.eigenvalues()
		height := places[i].sub(plane.mean).dot(plane.eigenvector(least))
		if len(sheet) < patchRows/2 || height*height > max(standOff*standOff*sqRadius, 9*least) {
			owners[suspects[i]] = none
		}
	})
	if !slices.Contains(owners, none) {
		return c, sampled, ctx.Err()
	}
	kept, err := newCells(ctx, c.all, owners, len(c.rows))
	if err != nil {
		return nil, nil, err
	} else if len(kept.all) < patchRows {
		return nil, nil, fmt.Errorf("%w: they are scattered", ErrNotSurface)
	}
	sparseRows := len(slices.DeleteFunc(patches, func(patch []search.Match) bool { return patch == nil }))
	if len(c.all)-len(kept.all) > max(patchRows, sparseRows/3) {
		return s.withoutStrays(ctx, kept, newFinder(kept.all))
	}
	return kept, newFinder(kept.all), nil
}
