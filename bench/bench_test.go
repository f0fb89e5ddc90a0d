package main

import (
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func TestSpreadStaysInItsRanges(t *testing.T) {
	widest, mostUnits := 0, 0
	for index := range 2000 {
		s := drawShape(index, 0.15, rand.New(rand.NewPCG(1, uint64(index))))
		if s.cols < 2 || s.cols > 1536 || s.units < 8 || s.units > 100_000 || s.rows < 1000 || s.rows > 10_000_000 ||
			s.k < 1 || s.k > min(100, s.units) || s.job == "Fit" && s.rows < s.units {
			t.Fatal(s)
		}
		widest, mostUnits = max(widest, s.cols), max(mostUnits, s.units)
	}
	if widest < 1400 || mostUnits < 90_000 {
		t.Errorf("the spread reaches only %d columns and %d units", widest, mostUnits)
	}
}

func TestCacheRebuildsOnlyACutTable(t *testing.T) {
	*cacheDir = t.TempDir()
	want, builds := gaussian(5, 3, rand.New(rand.NewPCG(1, 0))), 0
	for round, wantBuilds := range []int{1, 1, 2} {
		got, err := cached("test", func() (*table, error) { builds++; return want, nil })
		if err != nil || got.cols != 3 || !slices.Equal(got.data, want.data) || builds != wantBuilds {
			t.Fatalf("round %d: %v after %d builds (%v)", round, got, builds, err)
		}
		if round == 1 {
			if err := os.Truncate(got.path, 20); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestPeersGetNoHandicap(t *testing.T) {
	t.Setenv("OPENBLAS_CORETYPE", "Nehalem")
	t.Setenv("OMP_NUM_THREADS", "1")
	env := map[string]string{}
	for _, setting := range peerEnvironment() {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	if env["OPENBLAS_CORETYPE"] == "Nehalem" || env["OMP_NUM_THREADS"] != "2" {
		t.Errorf("the peers get the core type %q and %s threads", env["OPENBLAS_CORETYPE"], env["OMP_NUM_THREADS"])
	}
}

func TestSpreadFillsEachBandEqually(t *testing.T) {
	cases := map[string]int{}
	for index := range 120 {
		cases[drawShape(index, 0.15, rand.New(rand.NewPCG(1, uint64(index)))).group()]++
	}
	if counts := slices.Sorted(maps.Values(cases)); !slices.Equal(counts, []int{10, 10, 10, 30, 30, 30}) {
		t.Error(cases)
	}
}

func TestListsAreMeasuredAsCountedByHand(t *testing.T) {
	units := mat.NewDense(2, 2, []float64{1, 0, 0, 1})
	x := mat.NewDense(4, 2, []float64{9, 1, 9, 2, 9, 3, 1, 9}) // lists of three rows and of one
	// One neighbour is in the query's nearest list. A recall of 0.9 takes 0.8 of the other.
	truth := []topomap.Match{{Unit: 2}, {Unit: 3}}
	imbalance, scanned, err := measureLists(t.Context(), units, x, mat.NewDense(1, 2, []float64{3, 2}), truth)
	if err != nil || imbalance != 1.25 || math.Abs(scanned-3.8) > 1e-12 {
		t.Errorf("the imbalance is %v, and %v rows are scanned (%v)", imbalance, scanned, err)
	}
}
