package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

var withSchedule = flag.Bool("schedule", false, "in the lists race, also fit with a Schedule")

func init() {
	register("lists", "cells as the lists of a vector index under cosine: their balance, and the rows scanned for a recall of 0.9", raceLists)
}

func raceLists(ctx context.Context, a *arena) error {
	cosine := topomap.Space{Cosine: true}
	return a.eachCase([]string{"words"}, []int{1024}, func(name string, all *table, units int) error {
		const queries, neighbours = 1000, 10
		if all.rows < 10*queries {
			return fmt.Errorf("it needs %d rows", 10*queries)
		}
		all = inSpace(all, cosine)
		split := (all.rows - queries) * all.cols
		x := &table{rows: all.rows - queries, cols: all.cols, data: all.data[:split]}
		asked := topomap.Float32(queries, all.cols, all.data[split:])
		rows, err := topomap.NewCodebook(x.float32())
		if err != nil {
			return err
		}
		truth, err := rows.Search(ctx, asked, neighbours)
		if err != nil {
			return err
		}
		report := func(who string, seconds float64, placed mat.Matrix) error {
			imbalance, scanned, err := measureLists(ctx, placed, x.float32(), asked, truth)
			if err == nil {
				note := fmt.Sprintf("%-8s imbalance %.3f, %.0f rows scanned", who, imbalance, scanned)
				fmt.Println(outcome{name: caseName(name, units), ours: seconds, note: note})
			}
			return err
		}
		if !*solo {
			theirs, err := a.call("kmeans.with_faiss", args{"x": x, "units": units, "spherical": true})
			if err == nil {
				err = report("faiss", theirs.seconds, theirs.result.float32())
			}
			if err != nil {
				return err
			}
		}
		place := func(who string, effort float64, schedule []float64) error {
			var codebook *topomap.Codebook
			seconds, err := fastest(func() (err error) {
				codebook, err = topomap.NeuralGas{Units: units, Space: cosine, Effort: effort, Schedule: schedule}.Fit(ctx, x.float32(), nil)
				return err
			})
			if err != nil {
				return err
			}
			return report(who, seconds, codebook.Units())
		}
		if err := cmp.Or(place("default", 1, nil), place("Effort 4", 4, nil)); err != nil || !*withSchedule {
			return err
		}
		return place("Schedule", 1, annealing())
	})
}

// measureLists returns faiss's imbalance factor, which is 1 for lists of equal
// length, and the mean number of rows that a query scans when it reads as many
// lists as it takes to find nine in ten of the true neighbours. That number of
// lists may be a fraction.
func measureLists(ctx context.Context, units, x, queries mat.Matrix, truth []topomap.Match) (imbalance, scanned float64, err error) {
	codebook, err := topomap.NewCodebookIn(topomap.Space{Cosine: true}, units)
	if err != nil {
		return 0, 0, err
	}
	lists, err := codebook.Assign(ctx, x)
	if err != nil {
		return 0, 0, err
	}
	k := codebook.Len()
	for _, count := range lists.Counts {
		imbalance += float64(k) * math.Pow(float64(count)/float64(len(lists.Labels)), 2)
	}
	order, err := codebook.Search(ctx, queries, k)
	if err != nil {
		return 0, 0, err
	}
	n := len(order) / k
	found, rows := make([]float64, k), make([]float64, k) // in a query's nearest list, its second, and so on
	for query := range n {
		probes := order[query*k:][:k]
		for rank, probe := range probes {
			rows[rank] += float64(lists.Counts[probe.Unit]) / float64(n)
		}
		for _, neighbour := range truth[query*len(truth)/n:][:len(truth)/n] {
			found[slices.IndexFunc(probes, func(m topomap.Match) bool { return m.Unit == lists.Labels[neighbour.Unit] })]++
		}
	}
	missing := 0.9 * float64(len(truth))
	for rank := 0; missing > 0; rank++ {
		scanned += rows[rank] * min(1, missing/found[rank])
		missing -= found[rank]
	}
	return imbalance, scanned, nil
}

// words stands for word vectors: 2,000 topics of Zipf's sizes and unequal spread,
// in 100 columns of falling variance, with a direction that all rows share.
func words() (*table, error) {
	const rows, cols, topics = 200_000, 100, 2000
	rng := rand.New(rand.NewPCG(1, 0))
	centres, zipf := gaussian(topics, cols, rng), rand.NewZipf(rng, 1.1, 20, topics-1)
	spreads := gaussian(topics, 1, rng)
	return newTable(rows, cols, func(_ int, row []float32) {
		topic := int(zipf.Uint64())
		spread := math.Exp(0.4 * float64(spreads.data[topic]))
		for j, centre := range centres.row(topic) {
			row[j] = float32(0.3 + (float64(centre)+spread*rng.NormFloat64())/math.Sqrt(1+float64(j)/10))
		}
	}), nil
}
