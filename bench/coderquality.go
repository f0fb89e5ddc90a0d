package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

var coderPicture = flag.String("coderpicture", "", "have codes draw the learned dictionary and a reconstruction in a PNG `file`")

func init() {
	register("codes", "error and sparsity of codes for 8×8 patches, beside orthogonal matching pursuit", raceCodes)
}

// A codeTable prints lines of error and sparsity on two images.
type codeTable struct {
	*arena
	sets [2]*table
}

func raceCodes(ctx context.Context, a *arena) error {
	camera, err := readImage("camera.png")
	if err != nil {
		return err
	}
	chelsea, err := readImage("chelsea.png")
	if err != nil {
		return err
	}
	t := codeTable{a, [2]*table{imagePatches(camera, 8, 4000, 2), imagePatches(chelsea, 8, 4000, 2)}}
	fmt.Printf("%-44s %14s %14s\n", "mean ‖x − x̂‖²/‖x‖² and units used", "camera", "chelsea")
	var coder *topomap.WinningCoder
	for _, kind := range []string{"placed", "learned"} {
		if coder, err = cameraCoder(ctx, camera, kind, nil); err != nil {
			return err
		}
		if err := t.stages(ctx, kind, coder.Units()); err != nil {
			return err
		}
		if err := t.pursuits(kind, coder.Units()); err != nil {
			return err
		}
	}
	if err := t.tradeOff(ctx, camera); err != nil || *coderPicture == "" {
		return err
	}
	return drawCoder(coder, chelsea)
}

func (t codeTable) stages(ctx context.Context, kind string, units *mat.Dense) error {
	for _, line := range []struct {
		name string
		opts topomap.CoderOptions
	}{
		{"preliminary", topomap.CoderOptions{Stage: topomap.Preliminary}},
		{"first correction", topomap.CoderOptions{Stage: topomap.FirstCorrection}},
		{"second correction", topomap.CoderOptions{}},
		{"second correction, α = 0.01", topomap.CoderOptions{Alpha: 0.01}},
		{"second correction, α = 100", topomap.CoderOptions{Alpha: 100}},
	} {
		coder, err := topomap.NewWinningCoder(units, &line.opts)
		if err != nil {
			return err
		}
		if err := t.coderLine(ctx, kind+", "+line.name, coder); err != nil {
			return err
		}
	}
	return nil
}

func (t codeTable) pursuits(kind string, units *mat.Dense) error {
	if *solo {
		return nil
	}
	for _, nonzero := range []int{1, 4, 20} {
		err := t.line(fmt.Sprintf("%s, pursuit with %d", kind, nonzero), units, func(x *table) (mat.Matrix, error) {
			found, err := t.call("coder.with_sklearn", args{"x": x, "units": tableOf(units), "nonzero": nonzero})
			if err != nil {
				return nil, err
			}
			return found.result.dense(), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// tradeOff compares the pull with the other way to stay sparse: stopping early.
func (t codeTable) tradeOff(ctx context.Context, camera image.Image) error {
	noPull := math.Inf(1)
	for _, opts := range []topomap.CoderOptions{
		{Winners: 41}, {Winners: noPull, Steps: 4}, {Winners: 50}, {Winners: noPull, Steps: 14}, {Winners: noPull},
	} {
		coder, err := cameraCoder(ctx, camera, "learned", &opts)
		if err != nil {
			return err
		}
		if err := t.coderLine(ctx, fmt.Sprintf("learned, Winners: %g, Steps: %d", opts.Winners, opts.Steps), coder); err != nil {
			return err
		}
	}
	return nil
}

func (t codeTable) coderLine(ctx context.Context, name string, coder *topomap.WinningCoder) error {
	return t.line(name, coder.Units(), func(x *table) (mat.Matrix, error) { return coder.EncodeRows(ctx, x.float32()) })
}

func (t codeTable) line(name string, units *mat.Dense, encode func(*table) (mat.Matrix, error)) error {
	if !t.wants(name) {
		return nil
	}
	text := fmt.Sprintf("%-44s", name)
	for _, set := range t.sets {
		codes, err := encode(set)
		if err != nil {
			return err
		}
		x, outputs := set.dense(), mat.DenseCopyOf(codes)
		var decoded mat.Dense
		decoded.Mul(outputs, units)
		var sqError float64
		for r := range set.rows {
			relative := floats.Distance(x.RawRowView(r), decoded.RawRowView(r), 2) / floats.Norm(x.RawRowView(r), 2)
			sqError += relative * relative
		}
		used := floats.Count(func(y float64) bool { return y != 0 }, outputs.RawMatrix().Data)
		text += fmt.Sprintf(" %8.3f %5.1f", sqError/float64(set.rows), float64(used)/float64(set.rows))
	}
	fmt.Println(text)
	return nil
}

// drawCoder draws the 256 weight vectors, and then a part of the image three
// times: as it is, as the means of its patches, and with their codes added.
func drawCoder(coder *topomap.WinningCoder, img image.Image) error {
	const side, across, panel = 8, 18, 8*18 + 4
	const zoom = 2 // so that viewers do not blur it
	picture := image.NewGray(image.Rect(0, 0, zoom*(4*panel-4), zoom*side*across))
	for i := range picture.Pix {
		picture.Pix[i] = 255
	}
	paint := func(left, top int, offset, gain float64, patch []float64) {
		for i := range zoom * zoom * len(patch) {
			x, y := i%(zoom*side), i/(zoom*side)
			level := offset + gain*patch[y/zoom*side+x/zoom]
			picture.SetGray(zoom*left+x, zoom*top+y, color.Gray{Y: uint8(math.Round(255 * min(max(level, 0), 1)))})
		}
	}
	units := coder.Units()
	for unit := range coder.Len() {
		w := units.RawRowView(unit)
		paint(unit%16*(side+1), unit/16*(side+1), 0.5, 0.5/floats.Norm(w, math.Inf(1)), w)
	}
	patch, code, decoded := make([]float64, side*side), new(topomap.Code), new(mat.VecDense)
	for i := range across * across {
		at := image.Pt(i%across, i/across).Mul(side)
		mean, _ := cutPatch(patch, img, at.Add(image.Pt(110, 50)), side)
		if err := coder.Encode(code, mat.NewVecDense(len(patch), patch)); err != nil {
			return err
		}
		if err := coder.Decode(decoded, *code); err != nil {
			return err
		}
		paint(panel+at.X, at.Y, mean, 1, patch)
		paint(2*panel+at.X, at.Y, mean, 0, patch)
		paint(3*panel+at.X, at.Y, mean, 1, decoded.RawVector().Data)
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return err
	}
	return os.WriteFile(*coderPicture, file.Bytes(), 0o644)
}
