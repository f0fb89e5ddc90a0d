package main

import (
	"context"
	"flag"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

var withSklearn = flag.Bool("sklearn", false, "in the fit race, also run scikit-learn, which takes minutes")

func init() {
	register("fit", "placing 1,024 units with default settings, against k-means", raceFit)
}

func raceFit(ctx context.Context, a *arena) error {
	peers := []string{"faiss"}
	if *withSklearn {
		peers = append(peers, "sklearn")
	}
	for _, name := range []string{"torus", "patches", "fashion"} {
		if !a.wants(name) {
			continue
		}
		x, err := workload(name)
		if err != nil {
			return err
		}
		ours, err := timeFit(ctx, topomap.NeuralGas{Units: workloadUnits}, x.float32())
		if err != nil {
			return err
		}
		if *solo {
			// The cached units are faiss's, so its error needs no new run.
			units, err := a.placedUnits(name, x)
			if err != nil {
				return err
			}
			result, err := ours.versus(ctx, name, "", answer{result: units}, x)
			if err != nil {
				return err
			}
			fmt.Println(result)
			continue
		}
		for _, peer := range peers {
			theirs, err := a.call("kmeans.with_"+peer, args{"x": x, "units": workloadUnits})
			if err != nil {
				return err
			}
			result, err := ours.versus(ctx, name, peer, theirs, x)
			if err != nil {
				return err
			}
			fmt.Println(result)
		}
	}
	return nil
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

// versus compares the fit with the units that a peer placed on x.
func (f fit) versus(ctx context.Context, name, peer string, theirs answer, x *table) (outcome, error) {
	cells, err := assign(ctx, theirs.result, x)
	if err != nil {
		return outcome{}, err
	}
	note := fmt.Sprintf("error %.4f of the peer's (%.5g)", f.distortion/cells.Distortion, f.distortion)
	return outcome{name, f.seconds, theirs.seconds, peer, note}, nil
}
