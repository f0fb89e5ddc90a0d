package topomap_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func zeroLike(g onlineLearner) onlineLearner {
	if _, ok := g.(*topomap.OnlineGas); ok {
		return new(topomap.OnlineGas)
	}
	return new(topomap.GrowingGas)
}

func reloaded(tb testing.TB, g onlineLearner) onlineLearner {
	tb.Helper()
	loaded := zeroLike(g)
	if err := loaded.UnmarshalBinary(stateBytes(tb, g)); err != nil {
		tb.Fatal(err)
	}
	return loaded
}

func TestLoadedLearnerGoesOnExactly(t *testing.T) {
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		steady, restarted := build(true), build(true)
		for seed := range uint64(6) {
			restarted = reloaded(t, restarted)
			for _, g := range []onlineLearner{steady, restarted} {
				learnFrame(t, g, manifold.Torus(400, seed))
				observeRows(t, g, manifold.Sphere(100, seed))
			}
			if !bytes.Equal(stateBytes(t, restarted), stateBytes(t, steady)) {
				t.Fatalf("the states differ after %d steps", steady.Steps())
			}
		}
		if err := steady.UnmarshalBinary(stateBytes(t, build(true))); err == nil || steady.Steps() != 3000 {
			t.Error("a learner in use was overwritten")
		}
	})
}

// firstVersions returns the learners that were saved in testdata, by file.
func firstVersions(tb testing.TB) map[string]onlineLearner {
	space := topomap.Space{Scale: []float64{1, 2}}
	x := mat.NewDense(6, 2, []float64{0, 0, 8, 0, 8, 16, 1, 2, 7, 12, 2, 14})
	learners := map[string]onlineLearner{
		"testdata/saved/onlinegas-v1.topomap": newOnline(tb, space, x.Slice(0, 4, 0, 2), topomap.OnlineOptions{Steps: 20, MaxAge: 3, Seed: 7}),
		"testdata/saved/growinggas-v1.topomap": newGrowing(tb, 2, topomap.GrowingOptions{
			MaxUnits: 4, InsertEvery: 3, Forget: true, MaxAge: 3, Space: space, Seed: 7, SkipNaN: true,
		}),
	}
	for _, g := range learners {
		learnFrame(tb, g, x)
		learnFrame(tb, g, x)
	}
	return learners
}

func TestFirstSavedLearnersStillOpen(t *testing.T) {
	for file, want := range firstVersions(t) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		got := zeroLike(want)
		if err := got.UnmarshalBinary(data); err != nil {
			t.Fatal(err)
		}
		learnFrame(t, got, cubeRows(30, 2, 3, 1))
		learnFrame(t, want, cubeRows(30, 2, 3, 1))
		a, b := got.Graph(), want.Graph()
		if !mat.EqualApprox(a.Codebook().Units(), b.Codebook().Units(), 1e-12) || !slices.Equal(a.Links(), b.Links()) || !slices.Equal(unitIDs(a), unitIDs(b)) {
			t.Errorf("%s goes on differently", file)
		}
	}
}

// checkSavedLearner gives data the size and checksum that it should have. Each
// kind of learner must then refuse it, or save it unchanged and be able to learn.
func checkSavedLearner(t *testing.T, data []byte) {
	t.Helper()
	if data = slices.Clone(data); len(data) >= 28 {
		end := len(data) - 4
		binary.LittleEndian.PutUint64(data[16:], uint64(len(data)))
		binary.LittleEndian.PutUint32(data[end:], crc32.ChecksumIEEE(data[:end]))
	}
	for _, g := range []onlineLearner{new(topomap.OnlineGas), new(topomap.GrowingGas)} {
		if err := g.UnmarshalBinary(data); err != nil {
			if !errors.Is(err, topomap.ErrFormat) && !errors.Is(err, topomap.ErrVersion) || g.Len() != 0 {
				t.Fatalf("refused with %v, leaving %d units", err, g.Len())
			}
			continue
		}
		if !bytes.Equal(stateBytes(t, g), data) {
			t.Fatal("the learner saves other bytes than it loaded")
		}
		if cols := g.Graph().Codebook().Dim(); cols < 100 {
			// A tiny scale can put these rows out of range.
			if err := g.Learn(t.Context(), cubeRows(20, cols, 1, 1)); err != nil && !errors.Is(err, topomap.ErrValue) {
				t.Fatal(err)
			}
		}
		checkSnapshot(t, g.Graph())
	}
}

func TestEveryFieldOfASavedLearnerIsChecked(t *testing.T) {
	words := []uint64{0, 1, 2, 3, 1 << 31, 1 << 62, math.MaxInt64, math.MaxUint64}
	for _, v := range []float64{math.NaN(), math.Inf(1), -1, 1, 1e-300, 1e120, 1e300} {
		words = append(words, math.Float64bits(v))
	}
	for _, g := range firstVersions(t) {
		data := stateBytes(t, g)
		for at := 8; at+8 <= len(data); at += 4 {
			checkSavedLearner(t, data[:at])
			for _, word := range words {
				changed := slices.Clone(data)
				binary.LittleEndian.PutUint64(changed[at:], word)
				checkSavedLearner(t, changed)
			}
		}
	}
}

func FuzzSavedLearner(f *testing.F) {
	for _, g := range firstVersions(f) {
		f.Add(stateBytes(f, g))
	}
	f.Add(stateBytes(f, newGrowing(f, 3, topomap.GrowingOptions{Resolution: 0.1, Space: topomap.Space{Cosine: true}})))
	f.Fuzz(checkSavedLearner)
}
