package main

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func init() {
	register("hebb", "the Hebb pass, against the fastest search for two nearest units", raceHebb)
}

func raceHebb(ctx context.Context, a *arena) error {
	for _, name := range []string{"torus", "patches", "noise", "fashion"} {
		inputs := slices.DeleteFunc([]string{"Float32", "Dense"}, func(input string) bool { return !a.wants(name + "/" + input) })
		if len(inputs) > 0 {
			if err := raceHebbOn(ctx, a, name, inputs); err != nil {
				return err
			}
		}
	}
	return nil
}

func raceHebbOn(ctx context.Context, a *arena, name string, inputs []string) error {
	x, err := workload(name)
	if err != nil {
		return err
	}
	units, err := a.placedUnits(name, x)
	if err != nil {
		return err
	}
	result, err := a.fastestSearch(ctx, x, units, 2)
	if err != nil {
		return err
	}
	for _, input := range inputs {
		rows := x.as(input)
		result.name = name + "/" + input
		result.ours, err = fastest(func() error {
			codebook, err := topomap.NewCodebook(units.float32())
			if err != nil {
				return err
			}
			return hebbPass(ctx, codebook, rows)
		})
		if err != nil {
			return err
		}
		fmt.Println(result)
	}
	return nil
}

func hebbPass(ctx context.Context, codebook *topomap.Codebook, x mat.Matrix) error {
	hebb, err := topomap.NewCompetitiveHebb(codebook, nil)
	if err != nil {
		return err
	}
	err = hebb.Learn(ctx, x, nil)
	hebb.Graph()
	return err
}

// fastestSearch has each peer find the k nearest units of every row, and
// fills in the peer's half of an outcome.
func (a *arena) fastestSearch(ctx context.Context, x, units *table, k int) (outcome, error) {
	var best outcome
	if *solo {
		return best, nil
	}
	order := []string{"faiss", "sklearn", "scipy"}
	if x.cols <= treeColumns {
		slices.Reverse(order)
	}
	var nearest *table
	for _, peer := range order {
		found, err := a.call("search.with_"+peer, args{"x": x, "units": units, "k": k, "to_beat": best.theirs})
		if err != nil {
			return best, err
		}
		if found.seconds > 0 && (best.peer == "" || found.seconds < best.theirs) {
			best.peer, best.theirs, nearest = peer, found.seconds, found.result
		}
	}
	cells, err := assign(ctx, units, x)
	if err != nil {
		return best, err
	}
	differing := 0
	for row, label := range cells.Labels {
		if !slices.Equal(units.row(label), units.row(int(nearest.data[row]))) {
			differing++
		}
	}
	if differing > 0 {
		best.note = fmt.Sprintf("peer inexact on %.3g%% of rows", 100*float64(differing)/float64(x.rows))
	}
	return best, nil
}

// treeColumns is the width up to which a k-d tree is likely to be the fastest
// peer. It only decides which peer goes first.
const treeColumns = 6

func assign(ctx context.Context, units, x *table) (*topomap.Cells, error) {
	codebook, err := topomap.NewCodebook(units.float32())
	if err != nil {
		return nil, err
	}
	return codebook.Assign(ctx, x.float32())
}
