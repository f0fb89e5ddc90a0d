package topomap_test

import (
	"context"
	"fmt"
	"image/color"
	"image/png"
	"log"
	"math/rand/v2"
	"os"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap"
)

// A dictionary learned from one photograph codes the patches of another.
func ExampleLearnCoder() {
	ctx := context.Background()
	camera, err := readPatches("testdata/camera.png", 50_000, 1)
	if err != nil {
		log.Fatal(err)
	}
	coder, err := topomap.LearnCoder(ctx, camera, 256, nil)
	if err != nil {
		log.Fatal(err)
	}

	cat, err := readPatches("testdata/chelsea.png", 1000, 2)
	if err != nil {
		log.Fatal(err)
	}
	codes, err := coder.EncodeRows(ctx, cat)
	if err != nil {
		log.Fatal(err)
	}
	var lost mat.Dense
	lost.Mul(codes, coder.Units())
	lost.Sub(cat, &lost)
	ratio := lost.Norm(2) / cat.Norm(2)
	fmt.Printf("share of the units that win: %.1f\n", float64(codes.NNZ())/(1000*256))
	fmt.Printf("share of the energy kept: %.1f\n", 1-ratio*ratio)
	// Output:
	// share of the units that win: 0.1
	// share of the energy kept: 0.9
}

// readPatches returns n random 8×8 patches of an image's grey levels, from 0
// to 1, each less its mean. It passes over those that are nearly flat.
func readPatches(path string, n int, seed uint64) (*mat.Dense, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	img, err := png.Decode(file)
	if err != nil {
		return nil, err
	}
	patches, rng := mat.NewDense(n, 64, nil), rand.New(rand.NewPCG(seed, 0))
	for r := 0; r < n; {
		patch := patches.RawRowView(r)
		left, top := rng.IntN(img.Bounds().Dx()-7), rng.IntN(img.Bounds().Dy()-7)
		for i := range patch {
			patch[i] = float64(color.GrayModel.Convert(img.At(left+i%8, top+i/8)).(color.Gray).Y) / 255
		}
		if mean, deviation := stat.PopMeanStdDev(patch, nil); deviation > 0.02 {
			floats.AddConst(-mean, patch)
			r++
		}
	}
	return patches, nil
}
