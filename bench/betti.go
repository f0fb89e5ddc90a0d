package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"

	"github.com/topomap/topomap"
)

var bettiSeeds = flag.Int("betti-seeds", 5, "run each trial of betti with `N` seeds")

func init() {
	register("betti", "how often Topology is conclusive and right, on shapes with known answers", raceBetti)
}

// A knownShape has a known answer, which so many units are enough to show.
type knownShape struct {
	name  string
	betti [3]int
	units int
	rows  func(rng *rand.Rand) (*table, error)
}

// raceBetti tries each shape with fewer and fewer rows. It prints a mark for each seed.
func raceBetti(ctx context.Context, a *arena) error {
	fmt.Println("+ is conclusive and complete, - conclusive at a scale that hides some features, X has too many, and . is not conclusive")
	totals := map[rune]int{}
	for _, shape := range append(publishedShapes(), drawnShapes()...) {
		if !a.wants(shape.name) {
			continue
		}
		x, err := shape.rows(rand.New(rand.NewPCG(1, 0)))
		if errors.Is(err, errSkipped) {
			continue
		} else if err != nil {
			return err
		}
		trials := []int{x.rows}
		for _, rows := range []int{30_000, 10_000, 3000, 1000} {
			if rows < x.rows {
				trials = append(trials, rows)
			}
		}
		fmt.Printf("%-17s", shape.name)
		for _, trial := range trials {
			fmt.Printf("  %d ", trial)
			for seed := range uint64(*bettiSeeds) {
				mark, err := shape.try(ctx, x, trial, seed)
				if err != nil {
					return err
				}
				totals[mark]++
				fmt.Printf("%c", mark)
			}
		}
		fmt.Println()
	}
	fmt.Printf("%d complete, %d coarse, %d with too many, %d not conclusive\n", totals['+'], totals['-'], totals['X'], totals['.'])
	return nil
}

// try runs Topology on a sample of the rows.
func (s knownShape) try(ctx context.Context, x *table, rows int, seed uint64) (mark rune, err error) {
	order := rand.New(rand.NewPCG(seed, 1)).Perm(x.rows)
	sample := newTable(rows, x.cols, func(i int, row []float32) { copy(row, x.row(order[i])) }).float32()
	codebook, err := topomap.NeuralGas{Units: min(s.units, rows/6), Seed: seed}.Fit(ctx, sample, nil)
	if err != nil {
		return 0, err
	}
	found, err := codebook.Topology(ctx, sample, &topomap.TopologyOptions{Seed: seed})
	switch {
	case err != nil || !found.Conclusive:
		return '.', err
	case found.Betti == s.betti:
		return '+', nil
	case found.Betti[0] <= s.betti[0] && found.Betti[1] <= s.betti[1] && found.Betti[2] <= s.betti[2]:
		return '-', nil
	}
	return 'X', nil
}
