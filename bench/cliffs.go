package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap"
)

func init() {
	register("cliffs", "awkward inputs, against the same job on easy ones or against a plain loop", raceCliffs)
}

func raceCliffs(ctx context.Context, a *arena) error {
	for _, cliff := range []struct {
		name string
		race func(ctx context.Context, name string) error
	}{
		{"huge", func(ctx context.Context, name string) error {
			return raceSpoilt(ctx, name, func(x *table, _ *rand.Rand) { x.row(x.rows / 3)[7] = 1e9 })
		}},
		{"tail", func(ctx context.Context, name string) error {
			return raceSpoilt(ctx, name, func(x *table, rng *rand.Rand) {
				for i := range x.rows {
					x.row(i)[7] = float32(math.Exp(4 * rng.NormFloat64()))
				}
			})
		}},
		{"ties", raceTies},
		{"schedule", raceSchedule},
	} {
		if a.wants(cliff.name) {
			if err := cliff.race(ctx, cliff.name); err != nil {
				return fmt.Errorf("%s: %w", cliff.name, err)
			}
		}
	}
	return nil
}

// raceSpoilt times Fit and Assign on noise, before and after spoil has changed it.
func raceSpoilt(ctx context.Context, name string, spoil func(*table, *rand.Rand)) error {
	rng := rand.New(rand.NewPCG(1, 0))
	x := gaussian(20_000, 256, rng)
	var fits, assigns [2]float64
	for i := range 2 {
		var codebook *topomap.Codebook
		var err error
		if fits[i], err = fastest(func() (err error) {
			codebook, err = topomap.NeuralGas{Units: 1000}.Fit(ctx, x.float32(), nil)
			return err
		}); err != nil {
			return err
		}
		units := codebook.Units()
		if assigns[i], err = fastest(func() error { return search(ctx, "Assign", 1, units, x.float32(), topomap.Space{}) }); err != nil {
			return err
		}
		spoil(x, rng)
	}
	fmt.Println(slowdown(name+"/Fit", fits[1], fits[0], "unspoilt"))
	fmt.Println(slowdown(name+"/Assign", assigns[1], assigns[0], "unspoilt"))
	return nil
}

func slowdown(name string, hard, easy float64, what string) outcome {
	return outcome{name, hard, easy, what, fmt.Sprintf("%.3g times as long", hard/easy)}
}

// raceTies finds the 100 nearest of 500 units with three ones in 1,000 columns,
// where nearly all distances are equal. Both sides have one thread.
func raceTies(ctx context.Context, name string) error {
	const k = 100
	rng := rand.New(rand.NewPCG(1, 0))
	binary := func(rows int) *table {
		return newTable(rows, 1000, func(_ int, row []float32) {
			for _, col := range rng.Perm(len(row))[:3] {
				row[col] = 1
			}
		})
	}
	units, x := binary(500).dense(), binary(100).dense()
	codebook, err := topomap.NewCodebook(units)
	if err != nil {
		return err
	}
	var got, want []topomap.Match
	ours, err := fastest(func() (err error) {
		got, err = codebook.Search(topomap.WithWorkers(ctx, 1), x, k)
		return err
	})
	if err != nil {
		return err
	}
	points := pointsOf(units)
	loop, _ := fastest(func() error {
		want = nil
		all := make([]topomap.Match, len(points))
		for _, row := range pointsOf(x) {
			for unit, point := range points {
				all[unit] = topomap.Match{Unit: unit, SqDist: row.Distance(point)} // which is squared
			}
			slices.SortStableFunc(all, func(a, b topomap.Match) int { return cmp.Compare(a.SqDist, b.SqDist) })
			want = append(want, all[:k]...)
		}
		return nil
	})
	if !slices.Equal(got, want) {
		return errors.New("the search and the loop found different units")
	}
	fmt.Println(slowdown(name, ours, loop, "loop"))
	return nil
}

// annealing is the Schedule that NeuralGas advises: λ falls from 5 to 0.01.
func annealing() []float64 { return floats.LogSpan(make([]float64, 30), 5, 0.01) }

// raceSchedule times the published method beside the default.
func raceSchedule(ctx context.Context, name string) error {
	all, err := workload("patches")
	if err != nil {
		return err
	}
	x := topomap.Float32(20_000, all.cols, all.data[:20_000*all.cols])
	usual, err := timeFit(ctx, topomap.NeuralGas{Units: 500}, x)
	if err != nil {
		return err
	}
	published, err := timeFit(ctx, topomap.NeuralGas{Units: 500, Schedule: annealing()}, x)
	if err != nil {
		return err
	}
	result := slowdown(name, published.seconds, usual.seconds, "default")
	result.note += fmt.Sprintf(", error %.8g for %.5g", published.distortion, usual.distortion)
	fmt.Println(result)
	return nil
}
