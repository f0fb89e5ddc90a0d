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

// raceBetti tries each shape with enough units, with a tenth of them, and with
// fewer and fewer rows. It prints a mark for each seed.
func raceBetti(ctx context.Context, a *arena) error {
	fmt.Println("+ is conclusive and right, X conclusive and wrong, and . not conclusive")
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
		trials := [][2]int{{x.rows, shape.units}, {x.rows, max(3, shape.units/10)}}
		for _, rows := range []int{30_000, 10_000, 3000, 1000, 300} {
			if rows < x.rows {
				trials = append(trials, [2]int{rows, min(shape.units, rows/6)})
			}
		}
		fmt.Printf("%-17s", shape.name)
		for _, trial := range trials {
			fmt.Printf("  %d/%d ", trial[0], trial[1])
			for seed := range uint64(*bettiSeeds) {
				mark, err := shape.try(ctx, x, trial[0], trial[1], seed)
				if err != nil {
					return err
				}
				totals[mark]++
				fmt.Printf("%c", mark)
			}
		}
		fmt.Println()
	}
	fmt.Printf("%d right, %d wrong, %d not conclusive\n", totals['+'], totals['X'], totals['.'])
	return nil
}

// try runs Topology with its default options on a sample of the rows.
func (s knownShape) try(ctx context.Context, x *table, rows, units int, seed uint64) (mark rune, err error) {
	order := rand.New(rand.NewPCG(seed, 1)).Perm(x.rows)
	sample := newTable(rows, x.cols, func(i int, row []float32) { copy(row, x.row(order[i])) }).float32()
	codebook, err := topomap.NeuralGas{Units: units, Seed: seed}.Fit(ctx, sample, nil)
	if err != nil {
		return 0, err
	}
	found, err := codebook.Topology(ctx, sample, nil)
	switch {
	case err != nil || !found.Conclusive:
		return '.', err
	case found.Betti == s.betti:
		return '+', nil
	}
	return 'X', nil
}
