package homology

import (
	"context"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

func bettiAt(bars []Bar, time float64) (betti [3]int) {
	for _, b := range bars {
		if b.Birth <= time && time < b.Death {
			betti[b.Dim]++
		}
	}
	return betti
}

// graph returns the edges that linked reports, at time 0.
func graph(vertices int, linked func(a, b int) bool) (edges []Edge) {
	for b := range vertices {
		for a := range b {
			if linked(a, b) || linked(b, a) {
				edges = append(edges, Edge{A: int32(a), B: int32(b)})
			}
		}
	}
	return edges
}

// gluedSquare triangulates a 6 by 6 square and glues its sides, one pair of them with a twist if asked.
func gluedSquare(twist bool) []Edge {
	const n = 6
	vertex := func(x, y int) int {
		if twist && x == n {
			y = 2*n - y
		}
		return x%n*n + y%n
	}
	return graph(n*n, func(a, b int) bool {
		x, y := a/n, a%n
		return b == vertex(x+1, y) || b == vertex(x, y+1) || b == vertex(x+1, y+1)
	})
}

// projectivePlane is the barycentric subdivision of the six-vertex triangulation.
func projectivePlane() (int, []Edge) {
	var faces []int
	for _, t := range []int{0b000111, 0b001101, 0b011001, 0b110001, 0b100011, 0b010110, 0b101100, 0b011010, 0b110100, 0b101010} {
		for f := t; f > 0; f = (f - 1) & t {
			if !slices.Contains(faces, f) {
				faces = append(faces, f)
			}
		}
	}
	return len(faces), graph(len(faces), func(a, b int) bool { return faces[a]&faces[b] == faces[a] })
}

func TestKnownComplexes(t *testing.T) {
	notOpposite := func(a, b int) bool { return a/2 != b/2 }
	planeVertices, plane := projectivePlane()
	for _, c := range []struct {
		name     string
		vertices int
		edges    []Edge
		want     [3]int
	}{
		{"nothing", 0, nil, [3]int{}},
		{"points", 3, nil, [3]int{3, 0, 0}},
		{"square", 4, graph(4, notOpposite), [3]int{1, 1, 0}},
		{"octahedron", 6, graph(6, notOpposite), [3]int{1, 0, 1}},
		{"3-sphere", 8, graph(8, notOpposite), [3]int{1, 0, 0}},
		{"simplex", 7, graph(7, func(_, _ int) bool { return true }), [3]int{1, 0, 0}},
		{"torus", 36, gluedSquare(false), [3]int{1, 2, 1}},
		{"Klein bottle", 36, gluedSquare(true), [3]int{1, 2, 1}},
		{"projective plane", planeVertices, plane, [3]int{1, 1, 1}},
	} {
		bars, err := Bars(t.Context(), c.vertices, c.edges)
		if got := bettiAt(bars, 0); err != nil || got != c.want {
			t.Errorf("%s: got %v, %v; want %v", c.name, got, err, c.want)
		}
	}
}

// textbookBars lists every clique of up to four vertices and reduces the whole boundary matrix.
func textbookBars(vertices int, edges []Edge) (bars []Bar) {
	type clique struct {
		set uint
		at  float64
	}
	var all []clique
	for set := uint(1); set < 1<<vertices; set++ {
		size, inside, at := bits.OnesCount(set), 0, 0.0
		if size > 4 {
			continue
		}
		for _, e := range edges {
			if set>>e.A&1 == 1 && set>>e.B&1 == 1 {
				inside, at = inside+1, max(at, e.At)
			}
		}
		if inside == size*(size-1)/2 {
			all = append(all, clique{set, at})
		}
	}
	slices.SortStableFunc(all, func(a, b clique) int { return int(a.at - b.at) }) // times are whole numbers
	ender, columns := map[int]int{}, make([]big.Int, len(all))
	for j, c := range all {
		column := &columns[j]
		for i, face := range all[:j] {
			if face.set&^c.set == 0 && bits.OnesCount(c.set^face.set) == 1 {
				column.SetBit(column, i, 1)
			}
		}
		for column.BitLen() > 0 {
			other, taken := ender[column.BitLen()-1]
			if !taken {
				ender[column.BitLen()-1] = j
				break
			}
			column.Xor(column, &columns[other])
		}
	}
	for i, c := range all {
		bar := Bar{bits.OnesCount(c.set) - 1, c.at, math.Inf(1)}
		if j, ok := ender[i]; ok {
			bar.Death = all[j].at
		}
		if columns[i].BitLen() == 0 && bar.Dim < 3 && bar.Death > bar.Birth {
			bars = append(bars, bar)
		}
	}
	return bars
}

func TestBarsEqualTheTextbookReduction(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var seen [3]int
	for trial := range 200 {
		vertices, share, times := 6+rng.IntN(9), rng.Float64()*0.7, 1+rng.IntN(60)
		edges := graph(vertices, func(_, _ int) bool { return rng.Float64() < share })
		for i := range edges {
			edges[i].At = float64(rng.IntN(times))
		}
		got, err := Bars(t.Context(), vertices, edges)
		if err != nil {
			t.Fatal(err)
		}
		surplus := map[Bar]int{}
		for _, b := range got {
			surplus[b]++
			seen[b.Dim]++
		}
		for _, b := range textbookBars(vertices, edges) {
			surplus[b]--
		}
		for b, n := range surplus {
			if n != 0 {
				t.Fatalf("trial %d: %v is found %+d times too often", trial, b, n)
			}
		}
	}
	if slices.Min(seen[:]) < 100 {
		t.Errorf("the trials hold only %v bars", seen)
	}
}

func TestLimitsAndCancelling(t *testing.T) {
	if _, err := Bars(t.Context(), maxVertices+1, nil); !errors.Is(err, ErrTooLarge) {
		t.Errorf("too many vertices: got %v", err)
	}
	if _, err := Bars(t.Context(), 700, graph(700, func(_, _ int) bool { return true })); !errors.Is(err, ErrTooLarge) {
		t.Errorf("too many wedges: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Bars(ctx, 36, gluedSquare(false)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}
