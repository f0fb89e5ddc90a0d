package topomap_test

import (
	"bytes"
	"encoding/binary"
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
