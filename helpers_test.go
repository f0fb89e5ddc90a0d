package topomap_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// pointsIn reads a .npy file in testdata that has three float32 columns. Using
// mapio here would put its modules in the go.sum of all who import topomap.
func pointsIn(tb testing.TB, name string) mat.Matrix {
	tb.Helper()
	_, data, _ := bytes.Cut(orFail(os.ReadFile(filepath.Join("testdata", name)))(tb), []byte(" \n"))
	values := make([]float32, len(data)/4)
	orFail(binary.Decode(data, binary.LittleEndian, values))(tb)
	return topomap.Float32(len(values)/3, 3, values)
}

func noError(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func vector(values ...float64) *mat.VecDense { return mat.NewVecDense(len(values), values) }

func orFail[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func benchmarkPerRow(b *testing.B, rows int, call func() (any, error)) {
	b.Helper()
	b.ReportAllocs()
	for b.Loop() {
		orFail(call())(b)
	}
	b.ReportMetric(float64(rows)*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}
