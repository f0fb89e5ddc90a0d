package topobeam_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/memfs"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/vet"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	topobeam "github.com/topomap/topomap/beam"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapio"
)

// learn runs a pipeline that ends in a graph, and loads what it wrote.
func learn(tb testing.TB, build func(s beam.Scope) beam.PCollection) (*topomap.Graph, error) {
	tb.Helper()
	tb.Setenv("TMPDIR", tb.TempDir()) // Beam leaves files there.
	path := filepath.Join(tb.TempDir(), "map")
	p, s := beam.NewPipelineWithRoot()
	topobeam.Write(s, path, build(s))
	if _, err := prism.Execute(tb.Context(), p); err != nil {
		if _, statErr := os.Stat(path); statErr == nil {
			tb.Error("a failed job wrote a map")
		}
		return nil, err
	}
	return mapio.Load(path)
}

func fitAndLink(tb testing.TB, s beam.Scope, rows beam.PCollection, gas topomap.NeuralGas, opts *topobeam.FitOptions) beam.PCollection {
	tb.Helper()
	codebook, err := topobeam.Fit(s, rows, gas, opts)
	must(tb, err)
	return topobeam.Hebb(s, rows, codebook, nil)
}

// A split brings rows into a pipeline.
type split func(s beam.Scope, x *mat.Dense, weights []float64) beam.PCollection

// inBlocksOf cuts the rows into blocks of up to most rows, and shuffles those.
func inBlocksOf(most int) split {
	return func(s beam.Scope, x *mat.Dense, weights []float64) beam.PCollection {
		rng := rand.New(rand.NewPCG(uint64(most), 0))
		n, cols := x.Dims()
		var blocks []topobeam.Block
		for end := 0; end < n; {
			start := end
			end = min(n, start+most-rng.IntN(most/2+1))
			b := topobeam.Block{Source: "x", First: int64(start), Cols: cols, Float64: x.RawMatrix().Data[start*cols : end*cols]}
			if weights != nil {
				b.Weights = weights[start:end]
			}
			blocks = append(blocks, b)
		}
		rng.Shuffle(len(blocks), func(i, j int) { blocks[i], blocks[j] = blocks[j], blocks[i] })
		return beam.Reshuffle(s, beam.CreateList(s, blocks))
	}
}

func rowByRow(s beam.Scope, x *mat.Dense, weights []float64) beam.PCollection {
	rows := make([]topobeam.Row, x.RawMatrix().Rows)
	for i := range rows {
		rows[i] = topobeam.Row{Source: "x", Number: int64(i), Values: x.RawRowView(i)}
		if weights != nil && weights[i] != 1 {
			rows[i].Weight = &weights[i]
		}
	}
	return beam.Reshuffle(s, beam.CreateList(s, rows))
}

// checkLinks compares a graph with the library's own pass over its codebook.
func checkLinks(t *testing.T, got *topomap.Graph, x mat.Matrix, weights []float64, opts *topomap.HebbOptions) {
	t.Helper()
	hebb, err := topomap.NewCompetitiveHebb(got.Codebook(), opts)
	must(t, err)
	must(t, hebb.Learn(t.Context(), x, weights))
	if want := hebb.Graph().Links(); !slices.EqualFunc(got.Links(), want, func(a, b topomap.Link) bool {
		return a.I == b.I && a.J == b.J && a.Count == b.Count && math.Abs(a.Strength-b.Strength) <= 1e-12*b.Strength
	}) {
		t.Errorf("the %d links differ from the library's %d", len(got.Links()), len(want))
	}
}

func TestHebbEqualsTheLibraryHoweverRowsAreSplit(t *testing.T) {
	const n = 6000
	x, weights := manifold.Torus(n, 1), make([]float64, n)
	for i := 500; i < n; i++ { // Whole blocks at the start have no weight.
		weights[i] = float64(i % 4)
	}
	codebook, err := topomap.NewCodebookIn(topomap.Space{Scale: []float64{1, 2, 3}}, manifold.Torus(80, 2))
	must(t, err)
	opts := &topomap.HebbOptions{Sigma: 0.7}
	for name, split := range map[string]split{"whole": inBlocksOf(2 * n), "blocks": inBlocksOf(100), "tiny": inBlocksOf(6), "rows": rowByRow} {
		for _, weights := range [][]float64{nil, weights} {
			t.Run(name, func(t *testing.T) {
				g, err := learn(t, func(s beam.Scope) beam.PCollection {
					return topobeam.Hebb(s, split(s, x, weights), beam.Create(s, codebook), opts)
				})
				must(t, err)
				if !mat.Equal(g.Codebook().Units(), codebook.Units()) {
					t.Error("the units have changed")
				}
				checkLinks(t, g, x, weights, opts)
			})
		}
	}
}

func TestSumsOfManyBundlesMerge(t *testing.T) {
	const n = 5000
	x := manifold.Torus(n, 1)
	start, err := topomap.NewCodebook(manifold.Torus(50, 2))
	must(t, err)
	g, err := learn(t, func(s beam.Scope) beam.PCollection {
		var shards []beam.PCollection
		for _, rows := range [][2]int{{0, 1}, {1, 900}, {900, 1000}, {1000, 4000}, {4000, n}} {
			shards = append(shards, inBlocksOf(300)(s, x.Slice(rows[0], rows[1], 0, 3).(*mat.Dense), nil))
		}
		return topobeam.Link(s, shards, 0, topobeam.Step(s, shards, beam.Create(s, start)))
	})
	must(t, err)
	checkLinks(t, g, x, nil, nil)
	sums, err := topomap.NewGasSums(start, 0)
	must(t, err)
	must(t, sums.Add(t.Context(), x, nil))
	want, err := sums.Step()
	must(t, err)
	if !mat.EqualApprox(g.Codebook().Units(), want.Units(), 1e-12) {
		t.Error("the shards' step is not that of all the rows")
	}
}

func TestAssignNamesEachRowsNearestUnit(t *testing.T) {
	x, units := manifold.Sphere(500, 1), manifold.Sphere(9, 2)
	var want []string
	for row := range 500 {
		distances := make([]float64, 9)
		for unit := range distances {
			distances[unit] = math.Pow(floats.Distance(x.RawRowView(row), units.RawRowView(unit), 2), 2)
		}
		want = append(want, describe(topobeam.Assignment{Source: "x", Number: int64(row), Unit: floats.MinIdx(distances), SqDist: floats.Min(distances)}))
	}
	codebook, err := topomap.NewCodebook(units)
	must(t, err)
	t.Setenv("TMPDIR", t.TempDir())
	for _, split := range []split{inBlocksOf(70), rowByRow} {
		p, s := beam.NewPipelineWithRoot()
		passert.EqualsList(s, beam.ParDo(s, describe, topobeam.Assign(s, split(s, x, make([]float64, 500)), beam.Create(s, codebook))), want)
		_, err := prism.Execute(t.Context(), p)
		must(t, err)
	}
}

func init() { register.Function1x1(describe) }

func describe(a topobeam.Assignment) string {
	return fmt.Sprintf("%s %d %d %.6f", a.Source, a.Number, a.Unit, a.SqDist)
}

// loss is the weighted sum of squared distances to the nearest unit.
func loss(t *testing.T, c *topomap.Codebook, x mat.Matrix, weights []float64) (sum float64) {
	t.Helper()
	nearest, err := c.Search(t.Context(), x, 1)
	must(t, err)
	for row, match := range nearest {
		if weights != nil {
			match.SqDist *= weights[row]
		}
		sum += match.SqDist
	}
	return sum
}

func randomRows(n, cols int, value func(rng *rand.Rand, row, col int) float64) *mat.Dense {
	rng, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(n, cols, nil)
	x.Apply(func(row, col int, _ float64) float64 { return value(rng, row, col) }, x)
	return x
}

func TestFitChoosesUnitsAndStandardizesAfterAsinh(t *testing.T) {
	x, space := manifold.Torus(150, 1), topomap.Space{Asinh: []float64{0.05, 0, 1}}
	g, err := learn(t, func(s beam.Scope) beam.PCollection {
		return fitAndLink(t, s, inBlocksOf(70)(s, x, nil), topomap.NeuralGas{Space: space}, &topobeam.FitOptions{Standardize: true, Steps: -1})
	})
	must(t, err)
	want, err := topomap.StandardScaleIn(space, x)
	must(t, err)
	if got := g.Codebook().Space(); g.Codebook().Len() != 50 || !slices.Equal(got.Asinh, space.Asinh) || math.Abs(got.Scale[0]/want[0]-1) > 1e-9 {
		t.Errorf("%d units in %v, want 50 with the scale %v", g.Codebook().Len(), got, want)
	}
}

func TestFitFromASampleIsNearTheLibrarys(t *testing.T) {
	const n, units = 100_000, 40
	uneven := make([]float64, n)
	for i := range uneven {
		if uneven[i] = 1; i%5000 == 0 {
			uneven[i] = 1e4
		}
	}
	for name, test := range map[string]struct {
		x       *mat.Dense
		weights []float64
		space   topomap.Space
	}{
		"torus":    {x: manifold.Torus(n, 1)},
		"weighted": {x: manifold.Torus(n, 1), weights: uneven},
		"cosine":   {x: manifold.Torus(n, 1), space: topomap.Space{Scale: []float64{1, 3, 0.5}, Cosine: true}},
		"asinh":    {x: manifold.Torus(n, 1), space: topomap.Space{Asinh: []float64{0.05, 0, 1}}},
		"sorted and far": {x: randomRows(n, 10, func(rng *rand.Rand, row, col int) float64 {
			return 1e9 + 4*math.Sin(float64(row/4000*(col+1))) + rng.NormFloat64()
		})},
		"rare groups": {x: randomRows(n, 4, func(rng *rand.Rand, row, col int) float64 {
			if row < 16 && row%4 == col { // four groups of four rows
				return 500 + rng.NormFloat64()
			}
			return rng.NormFloat64()
		})},
	} {
		t.Run(name, func(t *testing.T) {
			gas := topomap.NeuralGas{Units: units, Space: test.space}
			g, err := learn(t, func(s beam.Scope) beam.PCollection {
				return fitAndLink(t, s, inBlocksOf(7000)(s, test.x, test.weights), gas, &topobeam.FitOptions{SampleRows: 256 * units})
			})
			must(t, err)
			whole, err := gas.Fit(t.Context(), test.x, test.weights)
			must(t, err)
			ratio := loss(t, g.Codebook(), test.x, test.weights) / loss(t, whole, test.x, test.weights)
			if t.Logf("%.4f of Fit's error", ratio); ratio > 1.02 {
				t.Fail()
			}
			checkLinks(t, g, test.x, test.weights, nil)
		})
	}
}

func TestFitDoesNotDependOnTheSplit(t *testing.T) {
	x := manifold.Torus(8000, 1)
	fit := func(split split, seed uint64) *mat.Dense {
		g, err := learn(t, func(s beam.Scope) beam.PCollection {
			return fitAndLink(t, s, split(s, x, nil), topomap.NeuralGas{Units: 20, Seed: seed}, &topobeam.FitOptions{SampleRows: 1000})
		})
		must(t, err)
		return g.Codebook().Units()
	}
	want := fit(inBlocksOf(20_000), 1)
	if !mat.EqualApprox(fit(inBlocksOf(50), 1), want, 1e-9) || !mat.EqualApprox(fit(rowByRow, 1), want, 1e-9) {
		t.Error("another split gives other units")
	}
	if mat.EqualApprox(fit(inBlocksOf(20_000), 2), want, 1e-9) {
		t.Error("another seed gives the same units")
	}
}

func TestStepsUseEveryRow(t *testing.T) {
	x := randomRows(5000, 1, func(rng *rand.Rand, row, _ int) float64 { return float64(100*(row/2500)) + rng.NormFloat64() })
	gas := topomap.NeuralGas{Start: mat.NewDense(2, 1, []float64{90, 10})}
	g, err := learn(t, func(s beam.Scope) beam.PCollection {
		return fitAndLink(t, s, inBlocksOf(300)(s, x, nil), gas, &topobeam.FitOptions{SampleRows: 64, Steps: 1})
	})
	must(t, err)
	values := x.RawMatrix().Data
	want := []float64{floats.Sum(values[2500:]) / 2500, floats.Sum(values[:2500]) / 2500}
	if got := g.Codebook().Units().RawMatrix().Data; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("the units are at %v, and the groups' means at %v", got, want)
	}
}

func TestBadRowsFailTheJob(t *testing.T) {
	spoilt := func(value float64, cols ...int) *mat.Dense {
		x := manifold.Torus(3000, 1)
		for _, col := range cols {
			x.Set(2345, col, value)
		}
		return x
	}
	good, ones := spoilt(0), slices.Repeat([]float64{1}, 3000)
	ones[1234] = -1
	given := func(elements ...any) func(beam.Scope) beam.PCollection {
		return func(s beam.Scope) beam.PCollection { return beam.Create(s, elements...) }
	}
	cut := func(split split, x *mat.Dense, weights []float64) func(beam.Scope) beam.PCollection {
		return func(s beam.Scope) beam.PCollection { return split(s, x, weights) }
	}
	codebook, err := topomap.NewCodebookIn(topomap.Space{Cosine: true}, manifold.Sphere(2, 1))
	must(t, err)
	for _, test := range []struct {
		rows      func(beam.Scope) beam.PCollection
		fit, hebb string
	}{
		{cut(inBlocksOf(200), spoilt(math.NaN(), 1), nil), "x: topomap: row 2345, column 1 is NaN", "same"},
		{cut(rowByRow, spoilt(math.Inf(1), 2), nil), "x: topomap: row 2345, column 2 is +Inf", "same"},
		{cut(inBlocksOf(200), spoilt(0, 0, 1, 2), nil), "x: topomap: row 2345 is zero", "same"},
		{cut(inBlocksOf(200), good, ones), "x: topomap: the weight of row 1234 is -1", "same"},
		{cut(inBlocksOf(200), good, make([]float64, 3000)), "none of positive weight", "same"},
		{func(s beam.Scope) beam.PCollection { return beam.CreateList(s, []topobeam.Row{}) }, "no rows", "same"},
		{given(topobeam.Block{Source: "b", First: 7, Cols: 3, Float32: []float32{1, 2}}), "b: row 7: topomap: wrong dimension", "same"},
		{given(topobeam.Block{}), "a block has 0 columns", "same"},
		{given(topobeam.Block{Cols: 3, Float32: []float32{1, 2, 3}, Weights: []float64{0, 0}}), "and 2 weights", "same"},
		{
			given(topobeam.Row{Source: "a", Values: []float64{1, 2, 3}}, topobeam.Row{Source: "a", Number: 5, Values: []float64{1, 2}}),
			"row 5 of a has 2 columns, and row 0 of a has 3", "a: row 5: topomap: got 2 columns, want 3",
		},
		{given(topobeam.Row{Values: []float64{1, 2, 3}}, topobeam.Row{Values: []float64{3, 2, 1}}), `two rows have the source "" and the number 0`, ""},
		{given(topobeam.Row{Values: []float64{1, 2, 3}}), "1 row", ""},
	} {
		_, err := learn(t, func(s beam.Scope) beam.PCollection {
			return fitAndLink(t, s, test.rows(s), topomap.NeuralGas{Units: 2, Space: codebook.Space()}, &topobeam.FitOptions{SampleRows: 64})
		})
		checkError(t, err, test.fit)
		_, err = learn(t, func(s beam.Scope) beam.PCollection {
			return topobeam.Hebb(s, test.rows(s), beam.Create(s, codebook), nil)
		})
		checkError(t, err, strings.Replace(test.hebb, "same", test.fit, 1))
	}
}

func TestOneFailedBundleAmongGoodOnesWritesNothing(t *testing.T) {
	codebook, err := topomap.NewCodebook(manifold.Sphere(4, 1))
	must(t, err)
	_, err = learn(t, func(s beam.Scope) beam.PCollection {
		good := inBlocksOf(100)(s, manifold.Sphere(100, 2), nil)
		bad := beam.Create(s, topobeam.Block{Source: "bad", Cols: 3, Float64: []float64{0, math.NaN(), 0}})
		return topobeam.Link(s, []beam.PCollection{good, bad}, 0, beam.Create(s, codebook))
	})
	checkError(t, err, "bad: topomap: row 0, column 1 is NaN")
}

// After a bundle has failed, Prism runs the later stages on the other bundles'
// results until it notices. Here it never does.
func TestAGraphOfSomeRowsIsNotSaved(t *testing.T) {
	codebook, err := topomap.NewCodebook(manifold.Sphere(4, 1))
	must(t, err)
	shard := func(s beam.Scope) beam.PCollection { return inBlocksOf(30)(s, manifold.Sphere(100, 2), nil) }
	for name, build := range map[string]func(s beam.Scope, lost int) beam.PCollection{
		"a bundle of the Hebb pass": func(s beam.Scope, lost int) beam.PCollection {
			return topobeam.Link(s, []beam.PCollection{shard(s), shard(s)}, lost, beam.Create(s, codebook))
		},
		"a file": func(s beam.Scope, lost int) beam.PCollection {
			return topobeam.Hebb(s, topobeam.ReadOneOf(s, shard(s), 1+lost), beam.Create(s, codebook), nil)
		},
	} {
		for lost := range 2 {
			if _, err := learn(t, func(s beam.Scope) beam.PCollection { return build(s, lost) }); lost == 0 {
				must(t, err)
			} else if !errors.Is(err, os.ErrNotExist) {
				t.Errorf("%s was lost, and loading the map gave %v", name, err)
			}
		}
	}
}

// Prism's error lists the functions of the stage that failed.
func TestAFailedPassDoesNotTakeTheCountWithIt(t *testing.T) {
	codebook, err := topomap.NewCodebook(manifold.Sphere(4, 1))
	must(t, err)
	_, err = learn(t, func(s beam.Scope) beam.PCollection {
		return topobeam.Hebb(s, beam.Create(s, topobeam.Block{Cols: 1, Float64: []float64{1}}), beam.Create(s, codebook), nil)
	})
	if checkError(t, err, "ParDo[beam.hebbFn]"); err != nil && strings.Contains(err.Error(), "countBlock") {
		t.Errorf("the blocks are counted in the stage that failed: %v", err)
	}
}

func TestWriteTakesOneGraph(t *testing.T) {
	g, err := topomap.Learn(t.Context(), manifold.Sphere(50, 1), nil, topomap.NeuralGas{Units: 4})
	must(t, err)
	_, err = learn(t, func(s beam.Scope) beam.PCollection { return beam.Create(s, g, g) })
	checkError(t, err, "2 *topomap.Graph, want 1")
}

func TestEveryTransformPassesStrictMode(t *testing.T) {
	p, s := beam.NewPipelineWithRoot()
	rows, _, err := topobeam.Read(t.Context(), s, filepath.Join(writeShards(t, manifold.Sphere(9, 1)), "*"), nil)
	must(t, err)
	codebook, err := topobeam.Fit(s, rows, topomap.NeuralGas{Units: 2}, nil)
	must(t, err)
	topobeam.Write(s, "map", topobeam.Hebb(s, rows, codebook, nil))
	topobeam.Assign(s, rowByRow(s, manifold.Sphere(9, 1), nil), codebook)
	_, err = vet.Execute(t.Context(), p)
	must(t, err)
}

func TestZeroValuesAreErrors(t *testing.T) {
	glob, gas := filepath.Join(writeShards(t, manifold.Sphere(9, 1)), "*"), topomap.NeuralGas{Units: 2}
	_, s := beam.NewPipelineWithRoot()
	_, _, errReadScope := topobeam.Read(t.Context(), beam.Scope{}, glob, nil)
	_, _, errFor := topobeam.Read(t.Context(), s, glob, &topobeam.ReadOptions{Options: mapio.Options{For: new(topomap.Codebook)}})
	_, errFitScope := topobeam.Fit(beam.Scope{}, rowByRow(s, manifold.Sphere(9, 1), nil), gas, nil)
	_, errRows := topobeam.Fit(s, beam.PCollection{}, gas, nil)
	_, errType := topobeam.Fit(s, beam.Create(s, "text"), gas, nil)
	for i, err := range []error{errReadScope, errFor, errFitScope, errRows, errType} {
		if !errors.Is(err, topomap.ErrSetting) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
	for _, model := range []any{(*topomap.Codebook)(nil), new(topomap.Codebook), (*topomap.Graph)(nil), new(topomap.Graph)} {
		if _, err := beam.TryCreate(s, model); err == nil {
			t.Errorf("an empty %T entered a pipeline", model)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := topobeam.Read(cancelled, s, glob, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("under a cancelled context, Read gave %v", err)
	}
}

// checkError wants no error if says is empty.
func checkError(t *testing.T, err error, says string) {
	t.Helper()
	if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want %q", err, says)
	}
}

func TestBadSettingsFailBeforeTheJob(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	rows := rowByRow(s, manifold.Sphere(1, 1), nil)
	for says, test := range map[string]struct {
		gas  topomap.NeuralGas
		opts topobeam.FitOptions
	}{
		"NeuralGas.Units":        {gas: topomap.NeuralGas{Units: -1}},
		"FitOptions.SampleRows":  {topomap.NeuralGas{Units: 10}, topobeam.FitOptions{SampleRows: 100}},
		"FitOptions.Standardize": {topomap.NeuralGas{Units: 2, Space: topomap.Space{Scale: []float64{1}}}, topobeam.FitOptions{Standardize: true}},
		"not finite":             {gas: topomap.NeuralGas{Units: 2, Effort: math.NaN()}},
	} {
		_, err := topobeam.Fit(s, rows, test.gas, &test.opts)
		if checkError(t, err, says); !errors.Is(err, topomap.ErrSetting) {
			t.Errorf("%v is not a bad setting", err)
		}
	}
}

// writeShards writes the rows as three tables, the later ones with their columns in other orders.
func writeShards(t *testing.T, x *mat.Dense) (dir string) {
	dir = t.TempDir()
	for shard, order := range [][3]int{{0, 1, 2}, {2, 0, 1}, {1, 2, 0}} {
		text := fmt.Appendf(nil, "%c,%c,%c\n", 'x'+order[0], 'x'+order[1], 'x'+order[2])
		for row := shard; row < x.RawMatrix().Rows; row += 3 {
			text = fmt.Appendf(text, "%v,%v,%v\n", x.At(row, order[0]), x.At(row, order[1]), x.At(row, order[2]))
		}
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(shard, ".csv")), text, 0o600))
	}
	return dir
}

func learnFiles(t *testing.T, glob string, read *topobeam.ReadOptions) (*topomap.Graph, error) {
	return learn(t, func(s beam.Scope) beam.PCollection {
		rows, columns, err := topobeam.Read(t.Context(), s, glob, read)
		must(t, err)
		return fitAndLink(t, s, rows, topomap.NeuralGas{Units: 30}, &topobeam.FitOptions{SampleRows: 5000, Standardize: true, Columns: columns})
	})
}

func TestFilesToMapInOtherProcesses(t *testing.T) {
	useOtherProcesses(t)
	x := manifold.Torus(30_000, 1)
	g, err := learnFiles(t, filepath.Join(writeShards(t, x), "*.csv"), nil)
	must(t, err)
	checkLinks(t, g, x, nil, nil)
	scale, err := topomap.StandardScale(x)
	must(t, err)
	if c := g.Codebook(); !slices.Equal(c.Columns(), []string{"x", "y", "z"}) || !floats.EqualApprox(c.Space().Scale, scale, 0.03) {
		t.Errorf("the columns are %q with the scales %v, want %v", c.Columns(), c.Space().Scale, scale)
	}
	t.Run("Assign", TestAssignNamesEachRowsNearestUnit)
	t.Run("merging", TestSumsOfManyBundlesMerge)
}

func TestFaultsInFilesAreLocated(t *testing.T) {
	x := manifold.Torus(90_000, 1) // Each file is several batches.
	x.Set(3*25_000+1, 0, math.NaN())
	dir := writeShards(t, x)
	glob, skip := filepath.Join(dir, "*.csv"), &topobeam.ReadOptions{SkipMissing: true}
	_, err := learnFiles(t, glob, nil)
	checkError(t, err, "1.csv: topomap: bad value: row 25000 has a missing value")

	g, err := learnFiles(t, glob, skip)
	must(t, err)
	checkLinks(t, g, topomap.Stack(x.Slice(0, 75_001, 0, 3), x.Slice(75_002, 90_000, 0, 3)), nil, nil)

	for text, says := range map[string]string{
		"x,y,z\n1,2,3\n4,,6\n7,1e200,9\n": "3.csv: topomap: row 2, column 1 is 1e+200",
		"x,y,z\n1,2,3\n4,5,6\n7,8,9o\n":   "line 4",
		"x,y\n1,2\n":                      "z",
	} {
		must(t, os.WriteFile(filepath.Join(dir, "3.csv"), []byte(text), 0o600))
		_, err = learnFiles(t, filepath.Join(dir, "[03].csv"), skip)
		checkError(t, err, "3.csv")
		checkError(t, err, says)
	}

	_, s := beam.NewPipelineWithRoot()
	_, _, err = topobeam.Read(t.Context(), s, filepath.Join(dir, "*.npy"), nil)
	checkError(t, err, "no file matches")
}

func TestArraysInAnotherFileSystem(t *testing.T) {
	x := manifold.Torus(2000, 1)
	x.Apply(func(_, _ int, v float64) float64 { return float64(float32(v)) }, x)
	memfs.Write("memfs://torus.npy", npyOf(x))
	_, err := learn(t, func(s beam.Scope) beam.PCollection {
		rows, _, err := topobeam.Read(t.Context(), s, "memfs://*.npy", nil)
		must(t, err)
		graph := fitAndLink(t, s, rows, topomap.NeuralGas{Units: 10}, nil)
		topobeam.Write(s, "memfs://torus.map", graph)
		return graph
	})
	must(t, err)
	saved, err := filesystem.Read(t.Context(), memfs.New(t.Context()), "memfs://torus.map")
	var g topomap.Graph
	must(t, err, g.UnmarshalBinary(saved))
	checkLinks(t, &g, x, nil, nil)
}

// npyOf returns the rows as a float32 array.
func npyOf(x *mat.Dense) []byte {
	n, cols := x.Dims()
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d)}", n, cols)
	data := fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n", header)
	for _, v := range x.RawMatrix().Data {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
	}
	return data
}
