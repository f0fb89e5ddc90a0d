package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

var (
	inputKind = flag.String("input", "Float32", "in assign, hebb and fit, give topomap this `kind` of matrix: Float32, Dense or Rows")
	everyPeer = flag.Bool("every", false, "in a search, list the time of every peer that is within about four times the fastest")
)

// usualUnits are the numbers of units in the races of Assign, the Hebb pass and Fit.
var usualUnits = []int{8, 16, 100, 128, 1024}

func init() {
	register("assign", "Assign, against the fastest search for the nearest unit", func(ctx context.Context, a *arena) error {
		return a.raceSearch(ctx, "Assign", 1)
	})
	register("hebb", "the Hebb pass, against the fastest search for two nearest units", func(ctx context.Context, a *arena) error {
		return a.raceSearch(ctx, "Hebb", 2)
	})
}

func (a *arena) raceSearch(ctx context.Context, job string, k int) error {
	return a.eachCase(mainWorkloads, usualUnits, func(name string, x *table, count int) error {
		// The units are faiss's, so that a change to Fit does not change these races.
		units, err := a.placedBy("with_faiss", name, x, count)
		if err != nil {
			return err
		}
		result, err := a.fastestSearch(ctx, x, units, k)
		if err != nil {
			return err
		}
		rows := x.as(*inputKind)
		result.name = caseName(name, count)
		result.ours, err = fastest(func() error { return search(ctx, job, k, units.float32(), rows, topomap.Space{}) })
		if err == nil {
			fmt.Println(result)
		}
		return err
	})
}

// search makes a codebook, and does the job "Search", "Assign" or "Hebb" with it.
func search(ctx context.Context, job string, k int, units, x mat.Matrix, space topomap.Space) error {
	codebook, err := topomap.NewCodebookIn(space, units)
	if err != nil {
		return err
	}
	switch job {
	case "Search":
		_, err = codebook.Search(ctx, x, k)
	case "Assign":
		_, err = codebook.Assign(ctx, x)
	default:
		err = hebbPass(ctx, codebook, x)
	}
	return err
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
	order, err := a.offered("search")
	if err != nil {
		return best, err
	}
	// The better the first time, the sooner the other peers can give up.
	likely := "faiss"
	if x.cols <= treeColumns && (k > 1 || units.rows > 1000) {
		likely = "tree"
	}
	rank := func(peer string) int { return -strings.Count(peer, likely) }
	slices.SortStableFunc(order, func(a, b string) int { return rank(a) - rank(b) })
	var nearest *table
	var notes []string
	for _, peer := range order {
		toBeat := best.theirs
		if *everyPeer {
			toBeat *= 2
		}
		found, err := a.call("search.with_"+peer, args{"x": x, "units": units, "k": k, "to_beat": toBeat})
		if err != nil {
			return best, err
		}
		if found.seconds > 0 && (best.peer == "" || found.seconds < best.theirs) {
			best.peer, best.theirs, nearest = peer, found.seconds, found.result
		}
		if found.seconds > 0 && *everyPeer {
			notes = append(notes, peer+" "+duration(found.seconds))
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
		notes = append(notes, fmt.Sprintf("peer inexact on %.3g%% of rows", 100*float64(differing)/float64(x.rows)))
	}
	best.note = strings.Join(notes, ", ")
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
