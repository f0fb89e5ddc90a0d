package topomap_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func TestEncodeRowsEqualsEncode(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, _ *mat.Dense) {
		const n = 139
		c := coderOf(t, units, 1, topomap.SecondCorrection)
		wider, narrow := mat.NewDense(n, c.Dim()+3, nil), make([]float32, n*c.Dim())
		x := wider.Slice(0, n, 1, 1+c.Dim()).(*mat.Dense)
		for i, v := range gaussianCloud(n-1, c.Dim(), 5).RawMatrix().Data { // The last row stays zero.
			narrow[i] = float32(v)
			x.Set(i/c.Dim(), i%c.Dim(), float64(narrow[i]))
		}
		columns := mat.DenseCopyOf(x.T())
		want := make([]topomap.Code, n)
		for r := range want {
			if err := c.Encode(&want[r], columns.ColView(r)); err != nil {
				t.Fatal(err)
			}
		}
		for i, layout := range []mat.Matrix{x, mat.DenseCopyOf(x), columns.T(), topomap.Float32(n, c.Dim(), narrow)} {
			codes := orFail(c.EncodeRows(topomap.WithWorkers(t.Context(), 1+i), layout))(t)
			for r := range want {
				wantCode(t, codes.Code(r), want[r], 0)
			}
		}
	})
}

func TestCodesIsAMatrix(t *testing.T) {
	c := coderOf(t, gaussianCloud(30, 10, 1), 1, topomap.SecondCorrection)
	codes := orFail(c.EncodeRows(t.Context(), gaussianCloud(70, 10, 2)))(t)
	clear(codes.Code(0).Outputs) // A copy, so this changes nothing.

	listed, count := mat.NewDense(70, 30, nil), 0
	codes.DoNonZero(func(row, unit int, y float64) {
		listed.Set(row, unit, y)
		if y != 0 {
			count++
		}
	})
	if !mat.Equal(codes, listed) || !mat.Equal(codes.T(), listed.T()) || count != codes.NNZ() {
		t.Errorf("At, T and NNZ (%d) disagree with the %d entries listed", codes.NNZ(), count)
	}

	var product mat.Dense
	product.Mul(codes, c.Units())
	decoded := mat.NewDense(10, 70, nil)
	for r := range 70 {
		if err := c.Decode(decoded.ColView(r).(*mat.VecDense), codes.Code(r)); err != nil {
			t.Fatal(err)
		}
	}
	if !mat.EqualApprox(&product, decoded.T(), 1e-13) {
		t.Error("Decode differs from the codes times the units")
	}

	for _, at := range [][2]int{{-1, 0}, {70, 0}, {0, -1}, {0, 30}} {
		if err := mat.Maybe(func() { codes.At(at[0], at[1]) }); err == nil {
			t.Errorf("At%v did not panic", at)
		}
	}
}

func TestEncodeAndDecodeRefuse(t *testing.T) {
	c := coderOf(t, gaussianCloud(5, 3, 1), 1, topomap.SecondCorrection)
	code := topomap.Code{Units: []int{4}, Outputs: []float64{2}}
	wantRefusal(t, c.Encode(&code, mat.NewVecDense(2, nil)), topomap.ErrDimension, "columns")
	wantRefusal(t, c.Encode(&code, nil), topomap.ErrDimension, "columns")
	wantRefusal(t, c.Encode(&code, mat.NewVecDense(3, []float64{0, 0, math.NaN()})), topomap.ErrValue, "column 2")
	wantRefusal(t, new(topomap.WinningCoder).Encode(&code, mat.NewVecDense(3, nil)), topomap.ErrTooFewUnits, "empty")
	wantCode(t, code, topomap.Code{Units: []int{4}, Outputs: []float64{2}}, 0)

	x := gaussianCloud(500, 3, 2)
	x.Set(321, 1, math.Inf(1))
	_, err := c.EncodeRows(t.Context(), x)
	wantRefusal(t, err, topomap.ErrValue, "row 321, column 1")
	_, err = c.EncodeRows(t.Context(), gaussianCloud(5, 4, 2))
	wantRefusal(t, err, topomap.ErrDimension, "columns")
	_, err = c.EncodeRows(t.Context(), nil)
	wantRefusal(t, err, topomap.ErrNoRows, "")

	dst := mat.NewVecDense(3, []float64{1, 2, 3})
	wantRefusal(t, c.Decode(mat.NewVecDense(4, nil), code), topomap.ErrDimension, "dst")
	wantRefusal(t, c.Decode(dst, topomap.Code{Units: []int{1}}), topomap.ErrDimension, "outputs")
	wantRefusal(t, c.Decode(dst, topomap.Code{Units: []int{5}, Outputs: []float64{1}}), topomap.ErrDimension, "unit 5")
	wantRefusal(t, c.Decode(dst, topomap.Code{Units: []int{1}, Outputs: []float64{math.NaN()}}), topomap.ErrValue, "NaN")
	wantRefusal(t, c.Decode(dst, topomap.Code{Units: []int{1, 1}, Outputs: []float64{1.7e308, 1.7e308}}), topomap.ErrValue, "limit")
	if !slices.Equal(dst.RawVector().Data, []float64{1, 2, 3}) {
		t.Errorf("a failed Decode left %v", dst.RawVector().Data)
	}
	if err := c.Decode(dst, topomap.Code{}); err != nil || dst.Norm(1) != 0 {
		t.Errorf("the empty code gave %v, %v", dst.RawVector().Data, err)
	}
}

func TestLargestPatternIsDecoded(t *testing.T) {
	x := slices.Repeat([]float64{1e120}, 100)
	c := coderOf(t, mat.NewDense(1, len(x), x), 1, topomap.SecondCorrection)
	var decoded mat.VecDense
	if err := c.Decode(&decoded, codeOf(t, c, x)); err != nil || !floats.EqualApprox(decoded.RawVector().Data, x, 1e-12) {
		t.Errorf("got %v, %v", decoded.RawVector().Data, err)
	}
}

func TestNilDestinationIsRefused(t *testing.T) {
	c := coderOf(t, gaussianCloud(5, 3, 1), 1, topomap.SecondCorrection)
	wantRefusal(t, c.Encode(nil, mat.NewVecDense(3, nil)), topomap.ErrSetting, "dst")
	wantRefusal(t, c.Decode(nil, topomap.Code{}), topomap.ErrSetting, "dst")
}

func TestZeroCoderHasNoUnits(t *testing.T) {
	for _, c := range []*topomap.WinningCoder{nil, {}} {
		if c.Len() != 0 || c.Dim() != 0 || !c.Units().IsEmpty() {
			t.Errorf("%d units of %d columns", c.Len(), c.Dim())
		}
	}
}

func TestZeroCodesAreEmpty(t *testing.T) {
	for _, codes := range []*topomap.Codes{nil, {}} {
		if rows, units := codes.Dims(); rows != 0 || units != 0 || codes.NNZ() != 0 {
			t.Errorf("%d × %d, with %d winners", rows, units, codes.NNZ())
		}
		codes.DoNonZero(func(int, int, float64) { t.Error("it has a winner") })
	}
}

func TestEncodeRowsReportsAndStops(t *testing.T) {
	c, x := coderOf(t, gaussianCloud(30, 10, 1), 1, topomap.SecondCorrection), gaussianCloud(5000, 10, 2)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last topomap.Progress
	_, err := c.EncodeRows(topomap.WithProgress(ctx, func(p topomap.Progress) { last = p; cancel() }), x)
	if !errors.Is(err, context.Canceled) || last.Stage != "encoding" || last.Total != 5000 || last.Done >= 5000 {
		t.Errorf("got %v after %+v", err, last)
	}
}

func TestEncodeDoesNotAllocate(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, x *mat.Dense) {
		c, v := coderOf(t, units, 1, topomap.SecondCorrection), x.RowView(0)
		var code topomap.Code
		var decoded mat.VecDense
		// The race detector empties pools at random, so the best run counts.
		least := math.Inf(1)
		for range 40 {
			least = min(least, testing.AllocsPerRun(1, func() {
				if c.Encode(&code, v) != nil || c.Decode(&decoded, code) != nil {
					t.Fatal("a call failed")
				}
			}))
		}
		if least > 0 {
			t.Errorf("%v allocations", least)
		}
	})
}

func TestLargeDictionaryStaysSmall(t *testing.T) {
	units, x := gaussianCloud(50_000, 8, 1), gaussianCloud(1, 8, 2).RawRowView(0)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c := coderOf(t, units, 1, topomap.SecondCorrection)
	code := codeOf(t, c, x)
	runtime.ReadMemStats(&after)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > 64 {
		t.Errorf("allocated %d MB for 3 MB of units", used)
	}
	wantCode(t, code, plainCodes(c.Units(), 1, x)[2], 1e-8*floats.Norm(x, 2))
}

func benchmarkEncodeRows(b *testing.B, c *topomap.WinningCoder, x mat.Matrix) {
	n, _ := x.Dims()
	var codes *topomap.Codes
	b.ReportAllocs()
	for b.Loop() {
		codes = orFail(c.EncodeRows(b.Context(), x))(b)
	}
	b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "rows/s")
	b.ReportMetric(float64(codes.NNZ())/float64(n), "winners")
}

func BenchmarkCoder(b *testing.B) {
	const n = 10_000
	x, narrow := imagePatches(b, "camera.png", n, 1), make([]float32, n*64)
	for i, v := range x.RawMatrix().Data {
		narrow[i] = float32(v)
	}
	c := startingCoder(b, x, 256)
	units := c.Units()
	code, row, r := codeOf(b, c, x.RawRowView(0)), new(mat.VecDense), 0

	b.Run("EncodeRows/float64", func(b *testing.B) { benchmarkEncodeRows(b, c, x) })
	b.Run("EncodeRows/float32", func(b *testing.B) { benchmarkEncodeRows(b, c, topomap.Float32(n, 64, narrow)) })
	b.Run("Encode", func(b *testing.B) {
		benchmarkPerRow(b, 1, func() (any, error) {
			r = (r + 1) % n
			row.RowViewOf(x, r)
			return nil, c.Encode(&code, row)
		})
	})
	b.Run("Decode", func(b *testing.B) {
		var decoded mat.VecDense
		benchmarkPerRow(b, 1, func() (any, error) { return nil, c.Decode(&decoded, code) })
	})
	b.Run("LearnCoder", func(b *testing.B) {
		benchmarkPerRow(b, n, func() (any, error) { return topomap.LearnCoder(b.Context(), x, 256, nil) })
	})
	b.Run("MarshalBinary", func(b *testing.B) {
		benchmarkPerRow(b, 256, func() (any, error) { return c.MarshalBinary() })
	})
	b.Run("UnmarshalBinary", func(b *testing.B) {
		data := savedBytes(b, c)
		benchmarkPerRow(b, 256, func() (any, error) { return nil, new(topomap.WinningCoder).UnmarshalBinary(data) })
	})
	b.Run("NewWinningCoder", func(b *testing.B) {
		benchmarkPerRow(b, 256, func() (any, error) { return topomap.NewWinningCoder(units, nil) })
	})
}
