package topomap_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

var coderStages = []topomap.Stage{topomap.Preliminary, topomap.FirstCorrection, topomap.SecondCorrection}

func coderOf(tb testing.TB, units mat.Matrix, alpha float64, stage topomap.Stage) *topomap.WinningCoder {
	tb.Helper()
	return orFail(topomap.NewWinningCoder(units, &topomap.CoderOptions{Alpha: alpha, Stage: stage}))(tb)
}

func codeOf(tb testing.TB, c *topomap.WinningCoder, x []float64) (code topomap.Code) {
	tb.Helper()
	if err := c.Encode(&code, mat.NewVecDense(len(x), x)); err != nil {
		tb.Fatal(err)
	}
	return code
}

// wantCode fails unless the winners are the same and no output is off by more than within.
func wantCode(tb testing.TB, got, want topomap.Code, within float64) {
	tb.Helper()
	if !slices.Equal(got.Units, want.Units) {
		tb.Fatalf("winners are %v, want %v", got.Units, want.Units)
	}
	for i, y := range want.Outputs {
		if !(math.Abs(got.Outputs[i]-y) <= within) {
			tb.Fatalf("unit %d outputs %v, want %v within %g", want.Units[i], got.Outputs[i], y, within)
		}
	}
}

// plainCodes transcribes the equations, and returns the code at each of coderStages.
func plainCodes(units *mat.Dense, alpha float64, x []float64) (codes [3]topomap.Code) {
	count, _ := units.Dims()
	p := func(i int) float64 { return floats.Dot(units.RawRowView(i), x) }
	c := func(i, j int) float64 { return floats.Dot(units.RawRowView(i), units.RawRowView(j)) }
	tau := 1e-12 * floats.Norm(x, 2)

	var order, winners []int
	for i := range count {
		if p(i) > tau {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(p(j), p(i)) })
	for _, i := range order {
		if !slices.ContainsFunc(winners, func(j int) bool { return p(i) <= c(i, j)*p(j)+tau }) {
			winners = append(winners, i)
		}
	}

	n := len(winners)
	hold, eta := make([][]float64, n), make([]float64, n)
	for a, i := range winners {
		hold[a], eta[a] = make([]float64, n), 1
		for b, j := range winners {
			if cij := c(i, j); i != j && cij > 0 {
				hold[a][b] = 1/min(1, (1-cij*p(j)/p(i))/(1-cij*cij)) - 1
			}
		}
	}
	for change := 1.0; change > 1e-14; {
		change = 0
		for a := range eta {
			next := math.Sqrt(eta[a] / (1 + alpha*floats.Dot(hold[a], eta)))
			change, eta[a] = max(change, math.Abs(next/eta[a]-1)), next
		}
	}

	for stage := range codes {
		codes[stage] = topomap.Code{Units: winners, Outputs: make([]float64, n)}
	}
	for a, i := range winners {
		codes[0].Outputs[a] = eta[a] * p(i)
		codes[1].Outputs[a] = alpha * eta[a] * eta[a] / (alpha*eta[a]*eta[a] + 1 - eta[a]) * p(i)
	}
	for a, i := range winners {
		reprojection, y := 0.0, codes[1].Outputs
		for b, j := range winners {
			reprojection += c(i, j) * y[b]
		}
		codes[2].Outputs[a] = y[a] / max(reprojection, y[a]) * p(i)
	}
	return codes
}

func TestCoderWorkedCases(t *testing.T) {
	var cases []struct {
		Name                                       string
		Alpha                                      float64
		Weights                                    [][]float64
		Winners                                    []int
		Input, Preliminary, First, Second, Outputs []float64
	}
	if err := json.Unmarshal(orFail(os.ReadFile("testdata/winning.json"))(t), &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			for stage, strengths := range [][]float64{c.Preliminary, c.First, c.Second} {
				code := codeOf(t, coderOf(t, topomap.Rows(c.Weights), c.Alpha, coderStages[stage]), c.Input)
				if coderStages[stage] == topomap.SecondCorrection {
					wantCode(t, code, topomap.Code{Units: c.Winners, Outputs: c.Outputs}, 1e-9)
				}
				for i, unit := range code.Units {
					code.Outputs[i] /= floats.Dot(c.Weights[unit], c.Input) / floats.Norm(c.Weights[unit], 2)
				}
				wantCode(t, code, topomap.Code{Units: c.Winners, Outputs: strengths}, 1e-9)
			}
		})
	}
}

func imagePatches(tb testing.TB, name string, n int, seed uint64) *mat.Dense {
	tb.Helper()
	return orFail(readPatches("testdata/"+name, n, seed))(tb)
}

// eachCodingJob runs test on dictionaries of several kinds, each with a few patterns.
func eachCodingJob(t *testing.T, test func(t *testing.T, units, x *mat.Dense)) {
	const patterns = 8
	groups := gaussianCloud(90, 40, 1)
	for i := range 90 {
		groups.Set(i, i%3, 25)
	}
	for name, job := range map[string][2]*mat.Dense{
		"one unit":     {gaussianCloud(1, 5, 1), gaussianCloud(patterns, 5, 2)},
		"one column":   {gaussianCloud(6, 1, 1), gaussianCloud(patterns, 1, 2)},
		"narrow":       {gaussianCloud(200, 3, 1), gaussianCloud(patterns, 3, 2)},
		"odd":          {gaussianCloud(75, 13, 1), gaussianCloud(patterns, 13, 2)},
		"wide":         {gaussianCloud(256, 64, 1), gaussianCloud(patterns, 64, 2)},
		"all alike":    {affine(1, 2, gaussianCloud(100, 30, 1)), affine(1, 2, gaussianCloud(patterns, 30, 2))},
		"three groups": {groups, affine(0.2, 1, gaussianCloud(patterns, 40, 2))},
		"many units":   {gaussianCloud(2500, 9, 1), gaussianCloud(patterns, 9, 2)},
		"image":        {imagePatches(t, "camera.png", 256, 1), imagePatches(t, "chelsea.png", patterns, 2)},
	} {
		t.Run(name, func(t *testing.T) { test(t, job[0], job[1]) })
	}
}

func TestCoderSolvesTheEquations(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, x *mat.Dense) {
		for _, alpha := range []float64{0.001, 1, 100} {
			var coders []*topomap.WinningCoder
			for _, stage := range coderStages {
				coders = append(coders, coderOf(t, units, alpha, stage))
			}
			for r := range x.RawMatrix().Rows {
				row := x.RawRowView(r)
				for stage, want := range plainCodes(coders[0].Units(), alpha, row) {
					wantCode(t, codeOf(t, coders[stage], row), want, 1e-8*floats.Norm(row, 2))
				}
			}
		}
	})
}

func TestWeightVectorHasOneWinner(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, _ *mat.Dense) {
		c := coderOf(t, units, 1, topomap.SecondCorrection)
		codes := orFail(c.EncodeRows(t.Context(), units))(t)
		for unit := range c.Len() {
			row, winner := units.RawRowView(unit), unit
			if c.Dim() == 1 { // There are only two directions.
				winner = slices.IndexFunc(units.RawMatrix().Data, func(v float64) bool { return v*row[0] > 0 })
			}
			wantCode(t, codes.Code(unit), topomap.Code{Units: []int{winner}, Outputs: []float64{floats.Norm(row, 2)}}, 1e-12)
		}
	})
}

func TestOutputsLieBetweenZeroAndProjection(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, x *mat.Dense) {
		for _, stage := range coderStages {
			c := coderOf(t, units, 0.1, stage)
			var p mat.Dense
			p.Mul(x, c.Units().T())
			orFail(c.EncodeRows(t.Context(), x))(t).DoNonZero(func(row, unit int, y float64) {
				if !(y > 0 && y <= p.At(row, unit)+1e-14) {
					t.Fatalf("row %d: unit %d outputs %v of a projection of %v", row, unit, y, p.At(row, unit))
				}
			})
		}
	})
}

func TestScalingThePatternScalesTheCode(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, x *mat.Dense) {
		c := coderOf(t, units, 1, topomap.SecondCorrection)
		for _, scale := range []float64{1e-290, 1e-160, 1e-100, 3, 1e118} {
			// A weight vector tells whether the margin has been scaled too.
			for _, row := range [][]float64{x.RawRowView(0), x.RawRowView(1), units.RawRowView(0)} {
				want := codeOf(t, c, row)
				floats.Scale(scale, want.Outputs)
				wantCode(t, codeOf(t, c, floats.ScaleTo(slices.Clone(row), scale, row)), want, 1e-8*scale)
			}
		}
	})
}

func TestRenumberingUnitsRenumbersTheCode(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, x *mat.Dense) {
		n, cols := units.Dims()
		if cols == 1 {
			t.Skip("units of one direction are told apart by number")
		}
		old := rand.New(rand.NewPCG(3, 0)).Perm(n)
		shuffled := mat.NewDense(n, cols, nil)
		for i, from := range old {
			shuffled.SetRow(i, units.RawRowView(from))
		}
		a, b := coderOf(t, units, 1, topomap.SecondCorrection), coderOf(t, shuffled, 1, topomap.SecondCorrection)
		for r := range x.RawMatrix().Rows {
			got := codeOf(t, b, x.RawRowView(r))
			for i, unit := range got.Units {
				got.Units[i] = old[unit]
			}
			wantCode(t, got, codeOf(t, a, x.RawRowView(r)), 0)
		}
	})
}

func TestFirstCorrectionKeepsTheOrderOfStrengths(t *testing.T) {
	eachCodingJob(t, func(t *testing.T, units, x *mat.Dense) {
		row, c := x.RawRowView(0), coderOf(t, units, 4, topomap.Preliminary)
		before, after := codeOf(t, c, row), codeOf(t, coderOf(t, units, 4, topomap.FirstCorrection), row)
		weights := c.Units()
		for i, unit := range before.Units {
			p := floats.Dot(weights.RawRowView(unit), row)
			before.Outputs[i], after.Outputs[i] = before.Outputs[i]/p, after.Outputs[i]/p
		}
		order := make([]int, len(before.Units))
		floats.Argsort(before.Outputs, order)
		for k := 1; k < len(order); k++ {
			if weaker, stronger := after.Outputs[order[k-1]], after.Outputs[order[k]]; weaker > stronger+1e-12 {
				t.Fatalf("the weaker of two winners now has %v, and the stronger %v", weaker, stronger)
			}
		}
	})
}

func TestOrthogonalUnitsWinAtFullStrength(t *testing.T) {
	const n = 70
	var qr mat.QR
	var basis mat.Dense
	qr.Factorize(gaussianCloud(n, n, 1))
	qr.QTo(&basis)
	x, want := make([]float64, n), topomap.Code{}
	for i := range n {
		floats.AddScaled(x, float64(n-i), basis.RawRowView(i))
		want.Units, want.Outputs = append(want.Units, i), append(want.Outputs, float64(n-i))
	}
	for _, stage := range coderStages {
		wantCode(t, codeOf(t, coderOf(t, &basis, 1, stage), x), want, 1e-9)
	}
}

func TestNearParallelUnitsShare(t *testing.T) {
	for _, n := range []int{2, 3, 10, 150} {
		units, x, want := mat.NewDense(n, n+1, nil), make([]float64, n+1), topomap.Code{}
		x[n] = 1
		for i := range n {
			units.Set(i, i, 0x1p-10)
			units.Set(i, n, 1)
			want.Units, want.Outputs = append(want.Units, i), append(want.Outputs, 1/float64(n))
		}
		for _, alpha := range []float64{0.001, 1, 100} {
			for _, stage := range coderStages[1:] {
				wantCode(t, codeOf(t, coderOf(t, units, alpha, stage), x), want, 1e-5/float64(n))
			}
		}
	}
}

func TestFirstOfOneDirectionWins(t *testing.T) {
	const n, cols = 40, 6
	distinct, x := gaussianCloud(n, cols, 1), gaussianCloud(50, cols, 2)
	var nudged mat.Dense // The copies are up to 1e-6 radians away, so half of them project further.
	nudged.Add(affine(3, 0, distinct), affine(3e-7, 0, gaussianCloud(n, cols, 3)))
	plain := coderOf(t, distinct, 1, topomap.SecondCorrection)
	repeated := coderOf(t, topomap.Stack(distinct, distinct, affine(7, 0, distinct), &nudged), 1, topomap.SecondCorrection)
	for r := range 50 {
		wantCode(t, codeOf(t, repeated, x.RawRowView(r)), codeOf(t, plain, x.RawRowView(r)), 0)
	}
	wantCode(t, codeOf(t, coderOf(t, topomap.Rows([][]float64{{1, 0}, {2, 0}, {0, 1}}), 1, 0), []float64{1, 2}),
		topomap.Code{Units: []int{2, 0}, Outputs: []float64{2, 1}}, 0)
}

// wantRefusal fails unless err is of the given kind and has the words in its message.
func wantRefusal(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("got %v, want %v with %q", err, kind, words)
	}
}

func TestNewWinningCoderRefuses(t *testing.T) {
	good := [][]float64{{1, 0}, {0, 1}}
	for _, c := range []struct {
		units [][]float64
		opts  topomap.CoderOptions
		kind  error
		words string
	}{
		{units: nil, kind: topomap.ErrNoRows},
		{units: [][]float64{{1, 0}, {0, 0}}, kind: topomap.ErrValue, words: "row 1 is zero"},
		{units: [][]float64{{1, 0}, {math.NaN(), 1}}, kind: topomap.ErrValue, words: "row 1, column 0"},
		{units: [][]float64{{1, math.Inf(-1)}}, kind: topomap.ErrValue, words: "row 0, column 1"},
		{units: [][]float64{{1, 0}, {1}}, kind: topomap.ErrDimension, words: "row 1"},
		{good, topomap.CoderOptions{Alpha: -1}, topomap.ErrSetting, "Alpha"},
		{good, topomap.CoderOptions{Alpha: 0.0009}, topomap.ErrSetting, "Alpha"},
		{good, topomap.CoderOptions{Alpha: 101}, topomap.ErrSetting, "Alpha"},
		{good, topomap.CoderOptions{Alpha: math.NaN()}, topomap.ErrSetting, "Alpha"},
		{good, topomap.CoderOptions{Winners: 0.5}, topomap.ErrSetting, "Winners"},
		{good, topomap.CoderOptions{Winners: math.NaN()}, topomap.ErrSetting, "Winners"},
		{good, topomap.CoderOptions{Steps: -1}, topomap.ErrSetting, "Steps"},
		{good, topomap.CoderOptions{Stage: 3}, topomap.ErrSetting, "Stage"},
		{good, topomap.CoderOptions{Stage: -1}, topomap.ErrSetting, "Stage"},
	} {
		_, err := topomap.NewWinningCoder(topomap.Rows(c.units), &c.opts)
		wantRefusal(t, err, c.kind, c.words)
	}
}

func TestCoderKeepsItsOwnUnits(t *testing.T) {
	units := mat.NewDense(2, 2, []float64{3e-200, 4e-200, 0, -2e100})
	c := orFail(topomap.NewWinningCoder(units, nil))(t)
	units.Zero()
	c.Units().Zero()
	if want := mat.NewDense(2, 2, []float64{0.6, 0.8, 0, -1}); !mat.EqualApprox(c.Units(), want, 1e-15) {
		t.Errorf("units are %v", mat.Formatted(c.Units()))
	}
}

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
