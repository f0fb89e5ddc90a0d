package mapio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/npy"
)

// npyFile returns a file of version 1 whose header is not padded, so that its
// values are aligned only by chance.
func npyFile(descr string, fortran bool, shape string, values any) []byte {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s)}\n", descr, map[bool]string{true: "True", false: "False"}[fortran], shape)
	file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	var order binary.ByteOrder = binary.LittleEndian
	if strings.Contains(descr, ">") {
		order = binary.BigEndian
	}
	file, _ = binary.Append(file, order, values)
	return file
}

// alignedNpy returns a float32 array that can be mapped.
func alignedNpy(cols int, values []float32) []byte {
	return npyFile("'<f4'", false, fmt.Sprintf("%19d, %3d", len(values)/cols, cols), values)
}

func tempFile[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type float32Matrix interface{ RawFloat32() ([]float32, int) }

func TestArraysOfNumPy(t *testing.T) {
	paths, _ := filepath.Glob("testdata/arrays/*")
	if len(paths) < 17 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		code := filepath.Base(path)[:2]
		want := [][]float64{{1, 0, -100}, {7, 25, -3}}
		if code[0] == 'u' {
			want = [][]float64{{1, 0, 100}, {7, 25, 3}}
		}
		d, err := Open(t.Context(), nil, path)
		if err != nil {
			t.Fatal(err)
		}
		_, single := d.X.(float32Matrix)
		if !reflect.DeepEqual(rowsOf(d.X), want) || d.Columns != nil || single != (code == "f4" || code[1] <= '2') {
			t.Errorf("%s: %T %v", path, d.X, rowsOf(d.X))
		}
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestNativeFloatsAreReadInPlace(t *testing.T) {
	values := make([]float32, 3*formats.ChunkSize/4)
	values[len(values)-1] = 7
	d, err := Open(t.Context(), nil, tempFile(t, "a.npy", alignedNpy(3, values)))
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	got, _ := d.X.(float32Matrix).RawFloat32()
	if file := d.mappings[0].Bytes; !slices.Equal(got, values) || &formats.View[byte](got)[0] != &file[len(file)-4*len(values)] {
		t.Error("the matrix is not the mapped file")
	}
}

func TestMissingRowsOfAMappedFile(t *testing.T) {
	const rows = 2 * formats.ChunkSize / 4
	for _, every := range []int{3, 50_000} { // copied, and left in place
		values := make([]float32, rows)
		var want []float32
		for i := range values {
			if values[i] = float32(math.NaN()); i%every != 1 {
				values[i], want = float32(i), append(want, float32(i))
			}
		}
		d, err := Open(t.Context(), nil, tempFile(t, "a.npy", alignedNpy(1, values)))
		if err != nil {
			t.Fatal(err)
		}
		if !mat.Equal(d.X, topomap.Float32(len(want), 1, want)) || len(d.Missing) != rows-len(want) || d.Close() != nil {
			t.Errorf("misread with a NaN in every %d rows", every)
		}
	}
}

func TestRandomArrays(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows, cols, fortran := 2+random.IntN(60), 1+random.IntN(6), random.IntN(2) == 0
		opts, used := &Options{}, random.Perm(cols)[:1+random.IntN(cols)]
		for _, c := range used {
			opts.Columns = append(opts.Columns, fmt.Sprint(c+1))
		}
		if random.IntN(2) == 0 {
			opts, used = nil, slices.Sorted(slices.Values(random.Perm(cols)))
		}
		wide, narrow := make([]float64, rows*cols), make([]float32, rows*cols)
		var want [][]float64
		var missing []int
		for r := range rows {
			row := make([]float64, cols)
			for c := range row {
				if row[c] = float64(float32(random.NormFloat64())); r > 0 && random.IntN(30) == 0 {
					row[c] = math.NaN()
				}
				at := r*cols + c
				if fortran {
					at = c*rows + r
				}
				wide[at], narrow[at] = row[c], float32(row[c])
			}
			var chosen []float64
			for _, c := range used {
				chosen = append(chosen, row[c])
			}
			if slices.ContainsFunc(chosen, math.IsNaN) {
				missing = append(missing, r)
			} else {
				want = append(want, chosen)
			}
		}
		order, shape := "<>"[random.IntN(2)], fmt.Sprintf("%*d, %d", random.IntN(10), rows, cols)
		content := npyFile(fmt.Sprintf("'%cf8'", order), fortran, shape, wide)
		if random.IntN(2) == 0 {
			content = npyFile(fmt.Sprintf("'%cf4'", order), fortran, shape, narrow)
		}
		disk, err := formats.OpenFile(tempFile(t, "a", content))
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range []*formats.File{disk, formats.NewFile("stream", bytes.NewReader(content))} {
			f.Chunk = 1 + random.IntN(400)
			d, err := gather(opts, func(r *reader) error { return r.readFile(t.Context(), f) })
			if f.Close(); err != nil || !reflect.DeepEqual(rowsOf(d.X), want) || !slices.Equal(d.Missing, missing) || d.Close() != nil {
				t.Fatalf("seed %d: %s was misread (%v)", seed, f.Name, err)
			}
		}
	}
}

func TestBadArrays(t *testing.T) {
	six := make([]float64, 6)
	good := npyFile("'<f8'", false, "2, 3", six)
	for want, content := range map[string][]byte{
		"promises 2 × 3 values in 48 bytes, but 47 follow":   good[:len(good)-1],
		"promises 1000000 × 100 values":                      npyFile("'<f8'", false, "1000000, 100", six),
		"promises 1000000 × 99 values":                       npyFile("'<f8'", true, "1000000, 99", six),
		"promises 99999999999999999999 × 3 values, more":     npyFile("'<f8'", false, "99999999999999999999, 3", six),
		"promises 4611686018427387904 × 4 values, more than": npyFile("'<f8'", false, "4611686018427387904, 4", six),
		"more than 1048576 columns":                          npyFile("'<f8'", false, "1, 2000000", six),
		"more data follows":                                  append(slices.Clone(good), good...),
		"header is damaged or cut short":                     good[:30],
		"header is damaged":                                  []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"),
		"version 4":                                          []byte("\x93NUMPY\x04\x00\x00\x00"),
		"the shape (1, 2, 3); reshape it":                    npyFile("'<f8'", false, "1, 2, 3", six),
		"the shape ()":                                       npyFile("'<f8'", false, "", six[:1]),
		"no columns":                                         npyFile("'<f8'", false, "2, 0", six[:0]),
		"no data rows":                                       npyFile("'<f8'", false, "0, 3", six[:0]),
		`type "<c16" is not a float or an integer`:           npyFile("'<c16'", false, "3,", six),
		`type "|O"`:                                          npyFile("'|O'", false, "6,", six),
		"holds records":                                      npyFile("[('x', '<f8', (2,))]", false, "6,", six),
	} {
		_, fromDisk := Open(t.Context(), nil, tempFile(t, "a.npy", content))
		_, fromStream := Read(t.Context(), nil, "a.npy", bytes.NewReader(content))
		for _, err := range []error{fromDisk, fromStream} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "a.npy: ") {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func FuzzArray(f *testing.F) {
	f.Add(npyFile("'>i2'", true, "2, 3", make([]int16, 6))[len(npy.Magic):])
	f.Add(npyFile("'<f4'", false, "2,", []float32{1, float32(math.NaN())})[len(npy.Magic):])
	f.Fuzz(func(t *testing.T, rest []byte) {
		d, err := readChunks(npy.Magic+string(rest), 16, nil)
		if err != nil {
			return
		}
		rows := rowsOf(d.X)
		if len(rows)+len(d.Missing) != d.Len() || d.Len()*len(rows[0]) > len(rest) || slices.ContainsFunc(slices.Concat(rows...), math.IsNaN) {
			t.Fatalf("rows %v, missing %v, of %d", rows, d.Missing, d.Len())
		}
	})
}
