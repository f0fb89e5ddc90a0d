package main

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/topomap/topomap/manifold"
)

var fashionDir = flag.String("fashion", "/usr/share/datasets/fashion-mnist", "the `folder` with Fashion-MNIST's train-images-idx3-ubyte.gz")

// workloadUnits is the number of units for every workload.
const workloadUnits = 1024

var workloads = map[string]func() (*table, error){
	"torus":   func() (*table, error) { return tableOf(manifold.Torus(1_000_000, 1)), nil },
	"cells":   cells,
	"patches": patches,
	"noise":   noise,
	"fashion": fashion,
}

// workload returns the rows of torus, patches, noise or fashion.
func workload(name string) (*table, error) { return cached(name, workloads[name]) }

// placedUnits returns units for a workload. They come from faiss, so that a
// change to Fit does not change the search races.
func (a *arena) placedUnits(name string, x *table) (*table, error) {
	return cached(name+"-units", func() (*table, error) {
		placed, err := a.call("kmeans.with_faiss", args{"x": x, "units": workloadUnits})
		return placed.result, err
	})
}

// cells stands for a cytometry sample: 24 Gaussian populations in 30 columns,
// with log-normal sizes and a spread of 0.3 to 1.2 each.
func cells() (*table, error) {
	const rows, cols, populations = 1_000_000, 30, 24
	rng := rand.New(rand.NewPCG(1, 0))
	centres := gaussian(populations, cols, rng)
	sizes, spreads := make([]float64, populations), make([]float64, populations)
	for i := range populations {
		sizes[i], spreads[i] = math.Exp(rng.NormFloat64()), 0.3+0.9*rng.Float64()
	}
	population := distuv.NewCategorical(sizes, rng)
	return newTable(rows, cols, func(_ int, row []float32) {
		i := int(population.Rand())
		for j, centre := range centres.row(i) {
			row[j] = float32(2*float64(centre) + spreads[i]*rng.NormFloat64())
		}
	}), nil
}

// noise is standard normal rows, which leave a search nothing to prune.
func noise() (*table, error) { return gaussian(200_000, 128, rand.New(rand.NewPCG(1, 0))), nil }

func gaussian(rows, cols int, rng *rand.Rand) *table {
	return newTable(rows, cols, func(_ int, row []float32) {
		for j := range row {
			row[j] = float32(rng.NormFloat64())
		}
	})
}

const imageSide = 28

// fashion is Fashion-MNIST's training images, with pixels from 0 to 1.
func fashion() (*table, error) {
	const header, images, pixels = 16, 60_000, imageSide * imageSide
	file, err := os.Open(filepath.Join(*fashionDir, "train-images-idx3-ubyte.gz"))
	if err != nil {
		return nil, fmt.Errorf("%w (see -fashion)", err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	data := make([]byte, header+images*pixels)
	if _, err := io.ReadFull(unzipped, data); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return newTable(images, pixels, func(i int, row []float32) {
		for j := range row {
			row[j] = float32(data[header+i*pixels+j]) / 255
		}
	}), nil
}

// patches is random 8×8 squares of the fashion images.
func patches() (*table, error) {
	const side = 8
	images, err := cached("fashion", fashion)
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(1, 0))
	return newTable(500_000, side*side, func(_ int, row []float32) {
		image := images.row(rng.IntN(images.rows))
		top, left := rng.IntN(imageSide-side+1), rng.IntN(imageSide-side+1)
		for y := range side {
			copy(row[y*side:][:side], image[(top+y)*imageSide+left:])
		}
	}), nil
}
