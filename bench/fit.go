package main

import (
	"context"
	"flag"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

var withSklearn = flag.Bool("sklearn", false, "in the fit race, find the error of scikit-learn's best of four starts, which takes minutes but is cached")

// mostForBestOfFour is the number of units up to which several starts are cheap.
const mostForBestOfFour = 128

func init() {
	register("fit", "placing units with default settings, against faiss's time and error", raceFit)
}

func raceFit(ctx context.Context, a *arena) error {
	return a.eachCase(mainWorkloads, usualUnits, func(name string, x *table, units int) error {
		ours, err := timeFit(ctx, topomap.NeuralGas{Units: units}, x.as(*inputKind))
		if err != nil {
			return err
		}
		var theirs answer
		peer := ""
		if *solo {
			theirs.result, err = a.placedBy("with_faiss", name, x, units)
		} else {
			peer = "faiss"
			theirs, err = a.call("kmeans.with_faiss", args{"x": x, "units": units})
		}
		if err != nil {
			return err
		}
		result, err := ours.versus(ctx, caseName(name, units), peer, theirs, x)
		if err != nil {
			return err
		}
		if units <= mostForBestOfFour && (*withSklearn || isCached(placedName("best_of_four", name, units))) {
			best, err := a.placedBy("best_of_four", name, x, units)
			if err != nil {
				return err
			}
			cells, err := assign(ctx, best, x)
			if err != nil {
				return err
			}
			result.note += fmt.Sprintf(", %.4f of the best of four (%.5g)", ours.distortion/cells.Distortion, cells.Distortion)
		}
		fmt.Println(result)
		return nil
	})
}

// A fit is the time that Fit took, and the mean squared distance that it left.
type fit struct{ seconds, distortion float64 }

func timeFit(ctx context.Context, gas topomap.NeuralGas, x mat.Matrix) (fit, error) {
	var codebook *topomap.Codebook
	seconds, err := fastest(func() (err error) {
		codebook, err = gas.Fit(ctx, x, nil)
		return err
	})
	if err != nil {
		return fit{}, err
	}
	cells, err := codebook.Assign(ctx, x)
	if err != nil {
		return fit{}, err
	}
	return fit{seconds, cells.Distortion}, nil
}

// versus compares the fit with the units that faiss placed on x.
func (f fit) versus(ctx context.Context, name, peer string, theirs answer, x *table) (outcome, error) {
	cells, err := assign(ctx, theirs.result, x)
	if err != nil {
		return outcome{}, err
	}
	note := fmt.Sprintf("error %.5g: %.4f of faiss's (%.5g)", f.distortion, f.distortion/cells.Distortion, cells.Distortion)
	return outcome{name, f.seconds, theirs.seconds, peer, note}, nil
}
