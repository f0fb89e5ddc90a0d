package mapplot

import (
	"errors"
	"image/color"
	"io"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func TestHeatmapScales(t *testing.T) {
	medians := mat.NewDense(3, 2, []float64{0, 0, 5 * math.Sinh(4), 5 * math.Sinh(1), 5 * math.Sinh(1), math.NaN()})
	for _, c := range []struct{ cofactors, want []float64 }{
		{[]float64{5, 5}, []float64{0, 0, 1, 0.25, 0.25}},
		{[]float64{5, 0}, []float64{0, 0, 1, 1, 0.25}},
		{nil, []float64{0, 0, 1, 1, math.Sinh(1) / math.Sinh(4)}},
	} {
		h := must(NewHeatmap(medians, &HeatmapOptions{Asinh: c.cofactors, Counts: []int{0, 1, 9999}}))
		got := h.shares.RawMatrix().Data
		if !mat.EqualApprox(mat.NewVecDense(5, got[:5]), mat.NewVecDense(5, c.want), 1e-12) || !math.IsNaN(got[5]) {
			t.Errorf("with cofactors %v the shares are %v, want %v", c.cofactors, got, c.want)
		}
		if got := labels(nil, 3, h.countLabel); !slices.Equal(got, []string{"0.0% (0)", "0.010% (1)", "100.0% (9,999)"}) {
			t.Errorf("the counts are %q", got)
		}
		if err := errors.Join(h.Encode(io.Discard, "pdf"), h.Encode(io.Discard, "png")); err != nil {
			t.Error(err)
		}
	}
}

func TestSimilarGroupsAreNeighbours(t *testing.T) {
	if got := similarTogether(mat.NewDense(5, 1, []float64{0, 9, 4, 1, 12})); !slices.Equal(got, []int{0, 3, 2, 1, 4}) {
		t.Errorf("the order is %v", got)
	}
}

func TestHeatmapRefusals(t *testing.T) {
	small := mat.NewDense(2, 3, nil)
	for i, c := range []struct {
		medians mat.Matrix
		opts    *HeatmapOptions
		want    error
	}{
		{nil, nil, topomap.ErrNoRows},
		{new(mat.Dense), nil, topomap.ErrNoRows},
		{mat.NewDense(2, 501, nil), nil, topomap.ErrTooLarge},
		{small, &HeatmapOptions{DPI: 1e5}, topomap.ErrTooLarge},
		{small, &HeatmapOptions{Columns: []string{"a"}}, topomap.ErrDimension},
		{small, &HeatmapOptions{Counts: []int{1, -1}}, topomap.ErrSetting},
	} {
		if h, err := NewHeatmap(c.medians, c.opts); !errors.Is(err, c.want) || h.Encode(io.Discard, "png") == nil {
			t.Errorf("case %d: got %v, want %v", i, err, c.want)
		}
	}
}

func TestRowsTakeColours(t *testing.T) {
	for _, cols := range []int{2, 3, 6} {
		x := blobs(90, cols, 2)
		g := hebb(x, 2) // Row r belongs to unit r%2.
		byGroup := must(New(t.Context(), g, &Options{Rows: x, Groups: []int{1, 0}})).cloud.colors
		byValue := must(New(t.Context(), g, &Options{Rows: x, Color: Column(g.Codebook(), 0, x)})).cloud.colors
		bright := func(c color.RGBA) bool { return c.G > 150 }
		for r := range 90 {
			if byGroup[r] != groupMark(1-r%2).color || bright(byValue[r]) != (r%2 == 0) {
				t.Fatalf("%d columns: row %d has the colours %v and %v", cols, r, byGroup[r], byValue[r])
			}
		}
	}
}

func TestLayoutIsThatOfTheFigure(t *testing.T) {
	g := hebb(blobs(300, 6, 3), 20)
	places := must(Layout(t.Context(), g, 7))
	for u, at := range must(New(t.Context(), g, &Options{Seed: 7})).units {
		if places.At(u, 0) != at.x || places.At(u, 1) != at.y {
			t.Errorf("unit %d is at %v, and is drawn at %v", u, places.RawRowView(u), at)
		}
	}
}
