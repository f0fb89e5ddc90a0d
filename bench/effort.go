package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/topomap/topomap"
)

var efforts = listFlag("efforts", []float64{0.05, 0.1, 0.25, 0.5, 1}, "the `values` of Effort in the effort race (default 0.05,0.1,0.25,0.5,1)",
	func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })

func init() {
	register("many", "placing 16,384 units with default settings, against each quick k-means of -peer", raceMany)
	register("effort", "the time in which some Effort reaches the error of each quick k-means of -peer", raceEffort)
}

func raceMany(ctx context.Context, a *arena) error {
	return a.eachCase([]string{"patches"}, []int{16_384}, func(name string, x *table, units int) error {
		ours, err := timeFit(ctx, topomap.NeuralGas{Units: units}, x.float32())
		if err != nil {
			return err
		}
		theirs, err := a.quickFits(ctx, x, units)
		if len(theirs) == 0 {
			fmt.Println(outcome{name: caseName(name, units), ours: ours.seconds, note: fmt.Sprintf("error %.5g", ours.distortion)})
		}
		for _, peer := range theirs {
			fmt.Println(peer.versus(caseName(name, units), ours, ""))
		}
		return err
	})
}

func raceEffort(ctx context.Context, a *arena) error {
	return a.eachCase(mainWorkloads, []int{1024}, func(name string, x *table, units int) error {
		theirs, err := a.quickFits(ctx, x, units)
		if err != nil {
			return err
		}
		var ours fit
		name, raced := caseName(name, units), len(theirs) > 0
		for _, effort := range slices.Sorted(slices.Values(*efforts)) {
			if raced && len(theirs) == 0 {
				break
			}
			if ours, err = timeFit(ctx, topomap.NeuralGas{Units: units, Effort: effort}, x.float32()); err != nil {
				return err
			}
			fmt.Println(outcome{name: name, ours: ours.seconds, note: fmt.Sprintf("Effort %v: error %.5g", effort, ours.distortion)})
			theirs = slices.DeleteFunc(theirs, func(peer peerFit) bool {
				reached := ours.distortion <= peer.distortion
				if reached {
					fmt.Println(peer.versus(name, ours, fmt.Sprintf("at Effort %v, ", effort)))
				}
				return reached
			})
		}
		for _, peer := range theirs {
			fmt.Println(peer.versus(name, ours, "NOT REACHED: "))
		}
		return nil
	})
}

// A peerFit is a peer's time and error.
type peerFit struct {
	name string
	fit
}

func (p peerFit) versus(name string, ours fit, note string) outcome {
	note += fmt.Sprintf("error %.5g: %.4f of the peer's (%.5g)", ours.distortion, ours.distortion/p.distortion, p.distortion)
	return outcome{name, ours.seconds, p.seconds, p.name, note}
}

// quickFits runs the k-means that trade error for time. None of them installs
// as a package, so they all come from the outside program.
func (a *arena) quickFits(ctx context.Context, x *table, units int) (fits []peerFit, err error) {
	if *solo || *outsideProgram == "" {
		return nil, nil
	}
	peers, err := a.offered("quick")
	if err != nil {
		return nil, err
	}
	for _, peer := range peers {
		placed, err := a.call("quick.with_"+peer, args{"x": x, "units": units})
		if err != nil {
			return nil, err
		}
		if placed.result == nil {
			continue
		}
		cells, err := assign(ctx, placed.result, x)
		if err != nil {
			return nil, err
		}
		fits = append(fits, peerFit{peer, fit{placed.seconds, cells.Distortion}})
	}
	return fits, nil
}
