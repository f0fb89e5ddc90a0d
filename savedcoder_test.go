package topomap_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func TestKeptCoderOpens(t *testing.T) {
	file := keptFile(t, "coder-v1.topomap")
	var c topomap.WinningCoder
	if err := c.UnmarshalBinary(file); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(savedBytes(t, &c), file) {
		t.Error("the saved form has changed, and its version has not")
	}
	// It holds two units 60° apart, with an α of 4, and stops at the first correction.
	clear(file)
	x, units := []float64{0.9, 0.3}, mat.NewDense(2, 2, []float64{1, 0, 0.5, math.Sqrt(3) / 2})
	wantCode(t, codeOf(t, &c, x), plainCodes(units, 4, x)[1], 1e-9)
}

func TestLoadedCoderActsAsTheSavedOne(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, x *mat.Dense) {
		c := coderOf(t, units, 0.3, topomap.SecondCorrection)
		var loaded topomap.WinningCoder
		if err := loaded.UnmarshalBinary(savedBytes(t, c)); err != nil {
			t.Fatal(err)
		}
		if loaded.UnmarshalBinary(keptFile(t, "coder-v1.topomap")) == nil {
			t.Error("a coder in use was overwritten")
		}
		wantCode(t, codeOf(t, &loaded, x.RawRowView(0)), codeOf(t, c, x.RawRowView(0)), 0)
	})
}

func TestBadSavedCoderIsRefused(t *testing.T) {
	const colsAt, unitsAt, alphaAt, stageAt = 24, 40, 72, 80
	var c topomap.WinningCoder
	for _, test := range []struct {
		at    int
		value uint64
		words string
	}{
		{colsAt, 0, "units of 0 columns"},
		{colsAt, 3, "units of 3 columns"},
		{unitsAt, math.Float64bits(math.NaN()), "NaN"},
		{unitsAt, math.Float64bits(2), "unit 0 has length 2"},
		{alphaAt, math.Float64bits(-1), "Alpha"},
		{stageAt, 3, "Stage"},
	} {
		bad := keptFile(t, "coder-v1.topomap")
		binary.LittleEndian.PutUint64(bad[test.at:], test.value)
		wantRefusal(t, c.UnmarshalBinary(resealed(bad)), topomap.ErrFormat, test.words)
	}
	wantRefusal(t, c.UnmarshalBinary(keptFile(t, "graph-v1.topomap")), topomap.ErrFormat, "Graph")
	_, err := c.MarshalBinary() // The failures have left it empty.
	wantRefusal(t, err, topomap.ErrTooFewUnits, "empty")
}

func FuzzUnmarshalCoder(f *testing.F) {
	f.Add(keptFile(f, "coder-v1.topomap"))
	f.Add(savedBytes(f, coderOf(f, gaussianCloud(6, 3, 1), 1, topomap.SecondCorrection)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= 28 {
			data = resealed(data)
		}
		var c topomap.WinningCoder
		if err := c.UnmarshalBinary(data); err != nil {
			if !errors.Is(err, topomap.ErrFormat) && !errors.Is(err, topomap.ErrVersion) {
				t.Fatalf("an error of another kind: %v", err)
			}
			return
		}
		code := codeOf(t, &c, slices.Repeat([]float64{1}, c.Dim()))
		if slices.ContainsFunc(code.Outputs, func(y float64) bool { return !(y >= 0) }) {
			t.Errorf("the outputs are %v", code.Outputs)
		}
	})
}
