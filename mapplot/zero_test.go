package mapplot_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapplot"
)

type savable interface {
	Save(path string) error
	Encode(w io.Writer, format string) error
}

func TestEmptyPicturesAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "empty.png")
	for _, g := range []*topomap.Graph{nil, {}} {
		if err := mapplot.Save(t.Context(), path, g, nil); !errors.Is(err, topomap.ErrTooFewUnits) {
			t.Errorf("saving an empty graph: %v", err)
		}
	}
	for i, p := range []savable{(*mapplot.Figure)(nil), new(mapplot.Figure), (*mapplot.Barcode)(nil), new(mapplot.Barcode), mapplot.NewBarcode(nil)} {
		for _, err := range []error{p.Save(path), p.Encode(io.Discard, "svg")} {
			if !errors.Is(err, topomap.ErrSetting) {
				t.Errorf("picture %d: %v", i, err)
			}
		}
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a file was written")
	}
	if counts := mapplot.Counts(nil); counts.Data != nil {
		t.Errorf("no cells have the counts %v", counts.Data)
	}
}

func TestZeroFigureDrawsNothing(t *testing.T) {
	for _, f := range []*mapplot.Figure{nil, {}} {
		var record recorder.Canvas
		c, p := draw.NewCanvas(&record, 200, 200), plot.New()
		p.Add(f)
		f.Draw(c)
		f.Plot(c, p)
		if len(record.Actions) > 0 || f.GlyphBoxes(p) != nil || p.X.Min <= p.X.Max {
			t.Errorf("it drew %v over %v to %v", record.Actions, p.X.Min, p.X.Max)
		}
	}
}

func TestNilWriterIsRefused(t *testing.T) {
	g, err := topomap.Learn(t.Context(), mat.NewDense(2, 1, []float64{0, 1}), nil, topomap.NeuralGas{Units: 2})
	if err != nil {
		t.Fatal(err)
	}
	f, err := mapplot.New(t.Context(), g, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []savable{f, mapplot.NewBarcode(new(topomap.Topology))} {
		if err := p.Encode(nil, "png"); !errors.Is(err, topomap.ErrSetting) {
			t.Errorf("%T: %v", p, err)
		}
	}
}
