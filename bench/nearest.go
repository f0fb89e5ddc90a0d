package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/topomap/topomap"
)

func init() {
	register("nearest", "one Nearest call, against the better of gonum's k-d tree and a loop over floats.Distance", raceNearest)
}

func raceNearest(_ context.Context, a *arena) error {
	for _, kind := range []string{"clustered", "structureless"} {
		for _, cols := range []int{2, 3, 8, 32, 128, 784} {
			for _, units := range []int{10, 100, 1024, 20_000} {
				name := fmt.Sprintf("%s/%dx%d", kind, units, cols)
				if !a.wants(name) {
					continue
				}
				queries := min(max(20_000_000/(units*cols), 16), 10_000)
				x, placed := generate(kind, queries, cols, units, rand.New(rand.NewPCG(1, 0)))
				result, err := raceNearestOn(name, x.dense(), placed.dense())
				if err != nil {
					return err
				}
				fmt.Println(result)
			}
		}
	}
	return nil
}

func raceNearestOn(name string, x, units *mat.Dense) (outcome, error) {
	codebook, err := topomap.NewCodebook(units)
	if err != nil {
		return outcome{}, err
	}
	queries, points := pointsOf(x), pointsOf(units)
	// Neither side pays for putting its query into an interface.
	vectors, boxed := make([]mat.Vector, len(queries)), make([]kdtree.Comparable, len(queries))
	for i, query := range queries {
		vectors[i], boxed[i] = mat.NewVecDense(len(query), query), query
	}
	result := outcome{name: name}
	var want float64
	result.ours, want, err = timeQueries(len(queries), func(i int) (float64, error) {
		match, err := codebook.Nearest(vectors[i])
		return match.SqDist, err
	})
	if err != nil || *solo {
		return result, err
	}
	tree := kdtree.New(slices.Clone(points), false)
	for peer, sqDist := range map[string]func(int) (float64, error){
		"kdtree": func(i int) (float64, error) {
			_, sqDist := tree.Nearest(boxed[i])
			return sqDist, nil
		},
		"loop": func(i int) (float64, error) {
			least := math.Inf(1)
			for _, point := range points {
				least = min(least, floats.Distance(queries[i], point, 2))
			}
			return least * least, nil
		},
	} {
		seconds, got, _ := timeQueries(len(queries), sqDist)
		if math.Abs(got-want) > 1e-9*want {
			return result, fmt.Errorf("%s: our squared distances sum to %v, and the %s's to %v", name, want, peer, got)
		}
		if result.peer == "" || seconds < result.theirs {
			result.peer, result.theirs = peer, seconds
		}
	}
	return result, nil
}

// timeQueries returns the time of one query, and the sum of all their answers.
func timeQueries(n int, query func(i int) (float64, error)) (seconds, sum float64, err error) {
	seconds, err = fastest(func() error {
		sum = 0
		for i := range n {
			sqDist, err := query(i)
			if err != nil {
				return err
			}
			sum += sqDist
		}
		return nil
	})
	return seconds / float64(n), sum, err
}

func pointsOf(m *mat.Dense) kdtree.Points {
	points := make(kdtree.Points, m.RawMatrix().Rows)
	for i := range points {
		points[i] = m.RawRowView(i)
	}
	return points
}
