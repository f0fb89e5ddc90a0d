package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

var labelledDir = flag.String("labelled", "", "the `folder` of sets with known groups: NAME.npy, and NAME.labels.npy with 1 to k, or 0 for a row that is not scored")

func init() {
	register("groups", "the adjusted Rand index and F1 of groups, against Leiden, HDBSCAN and k-means; ours are means of five seeds", raceGroups)
	register("groupunits", "the median and the worst groups of five seeds, with a third to three times the default units", raceGroupUnits)
}

// groupMethods are the columns of the race. The first two are ours, and the others are in peers/groups.py.
var groupMethods = []string{"Clusters", "AutoClusters", "kmeans_for_k", "leiden_for_k", "leiden", "hdbscan"}

// A grouping is how well, and in how many seconds, a method found the known groups.
type grouping struct{ rand, f1, seconds float64 }

func (g *grouping) add(other grouping, share float64) {
	g.rand, g.f1, g.seconds = g.rand+share*other.rand, g.f1+share*other.f1, g.seconds+share*other.seconds
}

// A labelled set is rows with their true groups.
type labelled struct {
	name  string
	x     *table
	truth []int
}

func labelledSets(ctx context.Context, a *arena) (sets []labelled, err error) {
	if *labelledDir == "" {
		return nil, fmt.Errorf("%w: it needs -labelled", errSkipped)
	}
	read := func(path string) *table {
		data, failure := mapio.Open(ctx, nil, path)
		defer func() { err = errors.Join(err, failure, data.Close()) }()
		if failure != nil {
			return new(table)
		}
		return tableOf(data.X)
	}
	paths, _ := filepath.Glob(filepath.Join(*labelledDir, "*.labels.npy"))
	for _, path := range paths {
		if set := strings.TrimSuffix(path, ".labels.npy"); a.wants(filepath.Base(set)) {
			sets = append(sets, labelled{filepath.Base(set), read(set + ".npy"), wholeNumbers(read(path))})
		}
	}
	return sets, err
}

func raceGroupUnits(ctx context.Context, a *arena) error {
	sets, err := labelledSets(ctx, a)
	if err != nil {
		return err
	}
	for _, set := range sets {
		c, err := topomap.NeuralGas{}.Fit(ctx, set.x.float32(), nil)
		if err != nil {
			return err
		}
		var rands, f1s []float64
		for run := range 25 {
			sixths := []int{2, 3, 6, 12, 18}[run%5]
			gas := topomap.NeuralGas{Units: min(c.Len()*sixths/6, set.x.rows), Seed: uint64(run / 5)}
			found, err := groupRows(ctx, set.x.float32(), slices.Max(set.truth), gas)
			if err != nil {
				return err
			}
			result := scoreGroups(set.truth, found, 0)
			rands, f1s = append(rands, result.rand), append(f1s, result.f1)
		}
		slices.Sort(rands)
		slices.Sort(f1s)
		fmt.Printf("%-24s index %.3f, at worst %.3f; F1 %.3f, at worst %.3f\n", set.name, rands[12], rands[0], f1s[12], f1s[0])
	}
	return nil
}

func raceGroups(ctx context.Context, a *arena) error {
	sets, err := labelledSets(ctx, a)
	if err != nil {
		return err
	}
	methods := groupMethods
	if *solo {
		methods = methods[:2]
	}
	fmt.Printf("%-24s", "")
	for _, method := range methods {
		fmt.Printf("  %-20s", method)
	}
	fmt.Println()
	means := make([]grouping, len(methods))
	for _, set := range sets {
		results, err := groupInEachWay(ctx, a, set, methods)
		if err != nil {
			return err
		}
		printGroupings(set.name, results)
		for i, result := range results {
			means[i].add(result, 1/float64(len(sets)))
		}
	}
	printGroupings(fmt.Sprintf("mean of %d", len(sets)), means)
	return nil
}

func printGroupings(name string, results []grouping) {
	fmt.Printf("%-24s", name)
	for _, r := range results {
		fmt.Printf("  %5.3f %5.3f %6.3f s", r.rand, r.f1, r.seconds)
	}
	fmt.Println()
}

func groupInEachWay(ctx context.Context, a *arena, set labelled, methods []string) ([]grouping, error) {
	const seeds = 5
	x, truth := set.x, set.truth
	k, results := slices.Max(truth), make([]grouping, len(methods))
	for i, method := range methods {
		if i >= 2 {
			found, err := a.call("groups."+method, args{"x": x, "k": k})
			if err != nil {
				return nil, err
			}
			results[i] = scoreGroups(truth, wholeNumbers(found.result), found.seconds)
			continue
		}
		for seed := range uint64(seeds) {
			var found []int
			seconds, err := fastest(func() (err error) {
				found, err = groupRows(ctx, x.float32(), k*(1-i), topomap.NeuralGas{Seed: seed})
				return err
			})
			if err != nil {
				return nil, err
			}
			results[i].add(scoreGroups(truth, found, seconds), 1.0/seeds)
		}
	}
	return results, nil
}

// groupRows returns the group of each row. A k of 0 is chosen.
func groupRows(ctx context.Context, x mat.Matrix, k int, gas topomap.NeuralGas) ([]int, error) {
	g, err := topomap.Learn(ctx, x, nil, gas)
	if err != nil {
		return nil, err
	}
	tree, err := g.MergeTree(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := tree.Clusters(cmp.Or(k, tree.Auto()))
	if err != nil {
		return nil, err
	}
	cells, err := g.Codebook().Assign(ctx, x)
	if err == nil {
		cells, err = cells.Group(groups)
	}
	if err != nil {
		return nil, err
	}
	return cells.Labels, nil
}

func wholeNumbers(column *table) (numbers []int) {
	for _, v := range column.data {
		numbers = append(numbers, int(v))
	}
	return numbers
}

// scoreGroups gives Hubert and Arabie's adjusted Rand index, and the mean F1 of the
// true groups under the best matching. Rows whose truth is 0 are not scored.
func scoreGroups(truth, found []int, seconds float64) grouping {
	k := slices.Max(truth)
	table := mat.NewDense(k, max(k, slices.Max(found)+1), nil)
	theirs, ours := make([]float64, k), make([]float64, table.RawMatrix().Cols)
	for r, want := range truth {
		if want > 0 {
			table.RawRowView(want - 1)[found[r]]++
			theirs[want-1]++
			ours[found[r]]++
		}
	}
	pairs := func(sizes ...float64) float64 { return (floats.Dot(sizes, sizes) - floats.Sum(sizes)) / 2 }
	chance := pairs(theirs...) * pairs(ours...) / pairs(floats.Sum(ours))
	index := (pairs(table.RawMatrix().Data...) - chance) / ((pairs(theirs...)+pairs(ours...))/2 - chance)
	table.Apply(func(i, j int, shared float64) float64 { return 2 * shared / max(1, theirs[i]+ours[j]) }, table)
	return grouping{index, bestMatching(table) / float64(k), seconds}
}

// bestMatching returns the greatest sum of one gain from each row, all in different
// columns. It adds each row along the best augmenting path, which Bellman and Ford's method finds.
func bestMatching(gains *mat.Dense) (sum float64) {
	rows, cols := gains.Dims()
	owner := slices.Repeat([]int{-1}, cols)
	for row := range rows {
		best, from := mat.Row(nil, row, gains), slices.Repeat([]int{-1}, cols)
		for changed := true; changed; {
			changed = false
			for taken, other := range owner {
				for c := 0; c < cols && other >= 0; c++ {
					if gain := best[taken] - gains.At(other, taken) + gains.At(other, c); gain > best[c]+1e-12 {
						best[c], from[c], changed = gain, taken, true
					}
				}
			}
		}
		for c, other := range owner {
			if other >= 0 {
				best[c] = math.Inf(-1)
			}
		}
		c := floats.MaxIdx(best)
		for sum += best[c]; from[c] >= 0; c = from[c] {
			owner[c] = owner[from[c]]
		}
		owner[c] = row
	}
	return sum
}
