package topomap_test

import (
	"bytes"
	"context"
	"encoding"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// intensities returns rows with long tails, cofactors for them, and the rows transformed by a plain loop.
func intensities(rows, cols int) (raw *mat.Dense, cofactors []float64, transformed *mat.Dense) {
	raw, transformed = gaussianCloud(rows, cols, uint64(cols)), mat.NewDense(rows, cols, nil)
	cofactors = slices.Repeat([]float64{5, 0, 150}, cols)[:cols]
	raw.Apply(func(r, c int, v float64) float64 {
		if cofactors[c] == 0 {
			transformed.Set(r, c, v)
			return v
		}
		v = 100 * math.Sinh(2*v)
		transformed.Set(r, c, math.Asinh(v/cofactors[c]))
		return v
	}, raw)
	return raw, cofactors, transformed
}

func TestAsinhActsAsTransformedRows(t *testing.T) {
	for _, cols := range []int{1, 3, 8, 13, 70} {
		raw, cofactors, transformed := intensities(200, cols)
		scale := orFail(topomap.StandardScaleIn(topomap.Space{Asinh: cofactors}, raw))(t)
		if want := orFail(topomap.StandardScale(transformed))(t); !floats.EqualApprox(scale, want, 1e-12) {
			t.Errorf("the scale is %v, want %v", scale, want)
		}
		for _, plain := range []topomap.Space{{}, {Scale: scale}, {Cosine: cols > 1}, {Scale: slices.Repeat([]float64{1e4}, cols), Cosine: cols > 1}} {
			space := plain
			space.Asinh = cofactors
			start := orFail(topomap.NewCodebookIn(space, raw.Slice(0, 9, 0, cols)))(t)
			twin := orFail(topomap.NewCodebookIn(plain, transformed.Slice(0, 9, 0, cols)))(t)
			got, want := learnedInEachWay(t, start, raw), learnedInEachWay(t, twin, transformed)
			for way, c := range got {
				found, theirs := orFail(c.Search(t.Context(), raw, 1))(t), orFail(want[way].Search(t.Context(), transformed, 1))(t)
				for r, m := range found {
					if m.Unit != theirs[r].Unit || math.Abs(m.SqDist-theirs[r].SqDist) > 1e-9 {
						t.Fatalf("%d columns, %s: row %d has %v, want %v", cols, way, r, m, theirs[r])
					}
					if alone := orFail(c.Nearest(raw.RowView(r)))(t); alone != m {
						t.Fatalf("%d columns, %s: row %d has %v alone, and %v in a batch", cols, way, r, alone, m)
					}
				}
			}
		}
	}
}

// learnedInEachWay returns what each learner makes of the rows, in the space of start.
func learnedInEachWay(t *testing.T, start *topomap.Codebook, x *mat.Dense) map[string]*topomap.Codebook {
	sums := orFail(topomap.NewGasSums(start, 0.5))(t)
	noError(t, sums.Add(t.Context(), x, nil))
	online := newOnline(t, start.Space(), start.Units(), topomap.OnlineOptions{Steps: 200})
	growing := newGrowing(t, start.Dim(), topomap.GrowingOptions{MaxUnits: 4, InsertEvery: 50, Space: start.Space()})
	learnFrame(t, online, x)
	learnFrame(t, growing, x)
	var loaded topomap.Codebook
	noError(t, loaded.UnmarshalBinary(savedBytes(t, start)))
	gas := topomap.NeuralGas{Start: start.Units(), Space: start.Space(), Schedule: []float64{1, 0}}
	return map[string]*topomap.Codebook{
		"loaded": &loaded, "Fit": orFail(gas.Fit(t.Context(), x, nil))(t), "Refine": orFail(start.Refine(t.Context(), x, nil, nil))(t),
		"GasSums": orFail(sums.Step())(t), "OnlineGas": online.Graph().Codebook(), "GrowingGas": growing.Graph().Codebook(),
	}
}

func TestDefaultFitHonoursAsinh(t *testing.T) {
	raw, cofactors, transformed := intensities(3000, 9)
	distortion := func(space topomap.Space, x mat.Matrix) float64 {
		return orFail(orFail(topomap.NeuralGas{Units: 10, Space: space}.Fit(t.Context(), x, nil))(t).Assign(t.Context(), x))(t).Distortion
	}
	if got, want := distortion(topomap.Space{Asinh: cofactors}, raw), distortion(topomap.Space{}, transformed); math.Abs(got/want-1) > 0.03 {
		t.Errorf("the distortion is %v, and %v on transformed rows", got, want)
	}
}

func TestAsinhRefusals(t *testing.T) {
	units := topomap.Rows([][]float64{{1, 2}, {3, 4}})
	_, err := topomap.NewCodebookIn(topomap.Space{Asinh: []float64{5}}, units)
	wantRefusal(t, err, topomap.ErrDimension, "Space.Asinh")
	for _, bad := range []float64{-5, 1e-31, math.Inf(1), math.NaN()} {
		_, err = topomap.NewCodebookIn(topomap.Space{Asinh: []float64{5, bad}}, units)
		wantRefusal(t, err, topomap.ErrSetting, "Space.Asinh[1]")
	}
	hebbIn := func(cofactor float64) *topomap.CompetitiveHebb {
		c := orFail(topomap.NewCodebookIn(topomap.Space{Asinh: []float64{5, cofactor}}, units))(t)
		return orFail(topomap.NewCompetitiveHebb(c, &topomap.HebbOptions{Sigma: 1}))(t)
	}
	wantRefusal(t, hebbIn(5).Merge(hebbIn(150)), topomap.ErrSetting, "different codebooks")
	for _, bad := range []float64{math.NaN(), math.Inf(-1), 1e200} {
		wantRefusal(t, hebbIn(5).Learn(t.Context(), topomap.Rows([][]float64{{1, bad}}), nil), topomap.ErrValue, "column 1")
	}
}

func TestKeptFilesOfVersion2Open(t *testing.T) {
	c, g, sums, online, growing := new(topomap.Codebook), new(topomap.Graph), new(topomap.GasSums), new(topomap.OnlineGas), new(topomap.GrowingGas)
	for kind, model := range map[string]interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}{"codebook": c, "graph": g, "gassums": sums, "onlinegas": online, "growinggas": growing} {
		data := keptFile(t, kind+"-v2.topomap")
		if noError(t, model.UnmarshalBinary(data)); !bytes.Equal(savedBytes(t, model), data) {
			t.Errorf("the saved form of %s has changed, and its version has not", kind)
		}
	}
	for _, c := range []*topomap.Codebook{c, g.Codebook(), online.Graph().Codebook(), growing.Graph().Codebook()} {
		if space := c.Space(); !slices.Equal(space.Asinh, []float64{5, 0}) || !slices.Equal(space.Scale, []float64{1, 2}) {
			t.Errorf("the space is %v", space)
		}
	}
	// The unit at 1 has a mass of 4 and a pull of 6, in a column of scale 2.
	if got, want := orFail(sums.Step())(t).Units().At(0, 0), 5*math.Sinh(math.Asinh(1.0/5)+2*6.0/4); math.Abs(got-want) > 1e-12 {
		t.Errorf("the unit moved to %v, want %v", got, want)
	}
}

// With a cofactor, distances between bright values are ratios.
func ExampleStandardScaleIn() {
	x := topomap.Rows([][]float64{{0, 1}, {1000, 2}, {10_000, 3}, {100_000, 4}})
	space := topomap.Space{Asinh: []float64{150, 0}}
	var err error
	if space.Scale, err = topomap.StandardScaleIn(space, x); err != nil {
		panic(err)
	}
	c, err := topomap.NeuralGas{Units: 2, Space: space}.Fit(context.Background(), x, nil)
	if err != nil {
		panic(err)
	}
	cells, err := c.Assign(context.Background(), x) // raw rows, as always
	if err != nil {
		panic(err)
	}
	fmt.Printf("scale %.2f, rows in each cell %v\n", space.Scale, cells.Counts)
	// Output: scale [2.67 1.12], rows in each cell [2 2]
}
