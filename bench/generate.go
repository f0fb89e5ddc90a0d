package main

import (
	"math"
	"math/rand/v2"
)

// dataKinds are the kinds of data that generate makes.
var dataKinds = []string{"clustered", "structureless", "repeated", "sorted", "far"}

// generate returns rows of the given kind, and units from the same distribution.
func generate(kind string, rows, cols, units int, rng *rand.Rand) (x, placed *table) {
	if kind == "structureless" {
		return gaussian(rows, cols, rng), gaussian(units, cols, rng)
	}
	offset := 0.0
	if kind == "far" {
		offset = 1e4
	}
	centres := gaussian(logUniform(rng, 5, 200), cols, rng)
	width := 0.05 + 0.45*rng.Float64()
	draw := func(n int) *table {
		return newTable(n, cols, func(i int, row []float32) {
			cluster := rng.IntN(centres.rows)
			if kind == "sorted" {
				cluster = int(float64(i) / float64(n) * float64(centres.rows))
			}
			for j, centre := range centres.row(cluster) {
				row[j] = float32(offset + float64(centre) + width*rng.NormFloat64())
			}
		})
	}
	if kind != "repeated" {
		return draw(rows), draw(units)
	}
	distinct := draw(max(2*units, rows/20))
	x = newTable(rows, cols, func(_ int, row []float32) { copy(row, distinct.row(rng.IntN(distinct.rows))) })
	return x, &table{rows: units, cols: cols, data: distinct.data[:units*cols]}
}

// logUniform draws an integer from least to most, with an even logarithm.
func logUniform(rng *rand.Rand, least, most int) int {
	return int(math.Round(float64(least) * math.Pow(float64(most)/float64(least), rng.Float64())))
}
