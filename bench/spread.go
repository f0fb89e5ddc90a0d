package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap"
)

var (
	spreadSeed   = flag.Uint64("seed", 1, "the seed of the spread")
	spreadCases  = flag.Int("cases", 96, "the number of cases in the spread")
	spreadBudget = flag.Duration("budget", 150e6, "cap the rows of a spread case so that a peer takes about this long")
)

func init() {
	register("spread", "Search, Assign, the Hebb pass and Fit on random shapes, worst ratio first", raceSpread)
}

// A shape is one case of the spread.
type shape struct {
	index                   int
	job, input, space, data string
	rows, cols, units, k    int
}

func (s shape) String() string {
	return fmt.Sprintf("#%-3d %-6s rows=%-8d cols=%-4d units=%-6d k=%-3d %-7s %-6s %-13s",
		s.index, s.job, s.rows, s.cols, s.units, s.k, s.input, s.space, s.data)
}

// bands are the ranges of units. The spread has as many cases in each.
var bands = [][2]int{{8, 128}, {129, 2048}, {2049, 100_000}}

// group names the line of the summary that the shape counts in.
func (s shape) group() string {
	band := slices.IndexFunc(bands, func(band [2]int) bool { return s.units <= band[1] })
	job := "search"
	if s.job == "Fit" {
		job = "Fit"
	}
	return fmt.Sprintf("%-6s %5d to %6d units", job, bands[band][0], bands[band][1])
}

func raceSpread(ctx context.Context, a *arena) error {
	var results []outcome
	groups := map[string][]float64{} // the ratios of the searches and of the fits in each band
	for index := range *spreadCases {
		rng := rand.New(rand.NewPCG(*spreadSeed, uint64(index)))
		if s := drawShape(index, spreadBudget.Seconds(), rng); a.wants(s.String()) {
			result, err := s.race(ctx, a, rng)
			if err != nil {
				return fmt.Errorf("%v: %w", s, err)
			}
			results = append(results, result)
			groups[s.group()] = append(groups[s.group()], result.ratio())
		}
	}
	slices.SortStableFunc(results, func(a, b outcome) int { return cmp.Compare(a.ratio(), b.ratio()) })
	for _, result := range results {
		fmt.Println(result)
	}
	if *solo {
		return nil
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		ratios := groups[group]
		fmt.Printf("%s: %3d cases, worst %.2f×, geometric mean %.2f×\n", group, len(ratios), slices.Min(ratios), stat.GeometricMean(ratios, nil))
	}
	return nil
}

// drawShape draws sizes in one band until a peer can do the fewest rows in
// budget seconds, and then as many rows as still fit.
func drawShape(index int, budget float64, rng *rand.Rand) shape {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	s := shape{
		index: index,
		job:   []string{"Search", "Assign", "Hebb", "Fit"}[index%4],
		input: pick("Float32", "Dense", "Rows"),
		space: pick("plain", "scaled", "cosine"),
		data:  pick(dataKinds...),
		k:     1,
	}
	const fewestRows = 1000
	band := bands[index/4%len(bands)]
	for tries := 1; ; tries++ {
		s.cols, s.units = logUniform(rng, 2, 1536), logUniform(rng, band[0], band[1])
		least := fewestRows
		switch s.job {
		case "Search":
			s.k = logUniform(rng, 1, min(100, s.units))
		case "Hebb":
			s.k = 2
		case "Fit":
			least = max(least, 4*s.units)
		}
		most := int(min(budget/s.peerSecondsPerRow(), 10_000_000))
		if tries%100 == 0 {
			budget *= 2 // Nothing in this band fits.
		}
		if most >= least {
			s.rows = logUniform(rng, least, max(least, most))
			return s
		}
	}
}

// peerSecondsPerRow is a rough guess, which serves only to bound the cases.
func (s shape) peerSecondsPerRow() float64 {
	cols, units, k := float64(s.cols), float64(s.units), float64(s.k)
	nanoseconds := 20 + 5*cols + 50*k + units*(0.5+0.005*cols)
	switch {
	case s.job == "Fit":
		nanoseconds *= 25 // faiss's iterations
	case s.cols <= treeColumns:
		nanoseconds = min(nanoseconds, 50*cols*(cols+k))
	}
	return nanoseconds / 1e9
}

func (s shape) race(ctx context.Context, a *arena, rng *rand.Rand) (outcome, error) {
	x, units := generate(s.data, s.rows, s.cols, s.units, rng)
	space := topomap.Space{Cosine: s.space == "cosine"}
	if s.space == "scaled" {
		for range s.cols {
			space.Scale = append(space.Scale, math.Exp(rng.NormFloat64()))
		}
	}
	if s.job == "Fit" {
		return s.raceFit(ctx, a, x, space)
	}
	result, err := a.fastestSearch(ctx, inSpace(x, space), inSpace(units, space), s.k)
	if err != nil {
		return result, err
	}
	rows := x.as(s.input)
	result.name = s.String()
	result.ours, err = fastest(func() error { return search(ctx, s.job, s.k, units.float32(), rows, space) })
	return result, err
}

func (s shape) raceFit(ctx context.Context, a *arena, x *table, space topomap.Space) (outcome, error) {
	ours, err := timeFit(ctx, topomap.NeuralGas{Units: s.units, Space: space}, x.as(s.input))
	if err != nil || *solo {
		return outcome{name: s.String(), ours: ours.seconds, note: fmt.Sprintf("error %.5g", ours.distortion)}, err
	}
	x = inSpace(x, space)
	theirs, err := a.call("kmeans.with_faiss", args{"x": x, "units": s.units, "spherical": space.Cosine})
	if err != nil {
		return outcome{}, err
	}
	return ours.versus(ctx, s.String(), "faiss", theirs, x)
}

// inSpace applies a Space to a table. The peers have no such thing, and are
// not charged for it.
func inSpace(t *table, space topomap.Space) *table {
	wide := t.dense()
	for _, row := range pointsOf(wide) {
		if space.Scale != nil {
			floats.Div(row, space.Scale)
		}
		if space.Cosine {
			floats.Scale(1/floats.Norm(row, 2), row)
		}
	}
	return tableOf(wide)
}
