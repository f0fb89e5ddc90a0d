package main

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap"
)

var fritzkeDir = flag.String("fritzke", "", "the `folder` with Fritzke's data sets, as jain.npy and so on")

func init() {
	register("fritzke", "small problems, against the published errors of breathing k-means; means of five seeds", raceFritzke)
}

// A problem is a data set with the mean sum of squared distances that Fritzke
// reports for it in "Breathing K-Means" (arXiv 2006.15666).
type problem struct {
	set       string
	units     int
	published float64
}

var problems = []problem{
	{"jain", 30, 5.835e2},
	{"d31", 100, 1.324e3},
	{"flame", 80, 4.392e1},
	{"s2", 100, 2.604e12},
	{"birch1", 100, 9.278e13},
	{"gmd8x8", 128, 5.231},
	{"noise", 100, 1.061e1},
	{"uniform", 100, 1.206},
	{"stains", 100, 5.399e5},
	{"rice", 120, 2.568e5},
	{"spam", 25, 1.540e7},
	{"spam", 50, 5.770e6},
	{"spam", 100, 2.011e6},
	{"spam", 150, 1.014e6},
	{"spam", 200, 6.470e5},
}

func raceFritzke(ctx context.Context, a *arena) error {
	if *fritzkeDir == "" {
		return fmt.Errorf("%w: it needs -fritzke", errSkipped)
	}
	var ratios []float64
	total := outcome{name: "all"}
	for _, p := range problems {
		if name := fmt.Sprintf("%s/%d", p.set, p.units); a.wants(name) {
			result, ratio, err := p.race(ctx, a, name)
			if err != nil {
				return err
			}
			fmt.Println(result)
			ratios = append(ratios, ratio)
			total.ours, total.theirs, total.peer = total.ours+result.ours, total.theirs+result.theirs, result.peer
		}
	}
	if len(ratios) > 1 {
		total.note = fmt.Sprintf("geometric mean %.4f, worst %.4f", stat.GeometricMean(ratios, nil), floats.Max(ratios))
		fmt.Println(total)
	}
	return nil
}

// race also returns our error as a multiple of the published one.
func (p problem) race(ctx context.Context, a *arena, name string) (result outcome, ratio float64, err error) {
	const seeds = 5
	x, err := cached("fritzke-"+p.set, func() (*table, error) {
		loaded, err := a.call("kmeans.load", args{"path": filepath.Join(*fritzkeDir, p.set+".npy")})
		return loaded.result, err
	})
	if err != nil {
		return result, 0, err
	}
	published := p.published / float64(x.rows)
	peerRatio := 0.0
	for seed := range uint64(seeds) {
		ours, err := timeFit(ctx, topomap.NeuralGas{Units: p.units, Seed: seed}, x.float32())
		if err != nil {
			return result, 0, err
		}
		result.ours += ours.seconds / seeds
		ratio += ours.distortion / published / seeds
		if *solo {
			continue
		}
		theirs, err := a.call("kmeans.with_sklearn", args{"x": x, "units": p.units, "seed": seed})
		if err != nil {
			return result, 0, err
		}
		cells, err := assign(ctx, theirs.result, x)
		if err != nil {
			return result, 0, err
		}
		result.theirs += theirs.seconds / seeds
		peerRatio += cells.Distortion / published / seeds
	}
	result.name, result.note = name, fmt.Sprintf("error %.4f of Fritzke's", ratio)
	if !*solo {
		result.peer, result.note = "sklearn", fmt.Sprintf("%s (peer %.4f)", result.note, peerRatio)
	}
	return result, ratio, nil
}
