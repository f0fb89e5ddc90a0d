package shape

import (
	"strings"
	"testing"
)

// barsOf returns bars that add up to the numbers of p on its range, and to noise elsewhere.
func barsOf(p Plateau) (bars []Bar) {
	for dim, count := range p.Betti {
		for range count {
			bars = append(bars, Bar{Dim: dim, Birth: p.From, Death: p.To})
		}
	}
	for step := 0.0; step < 1; step += 1.0 / 32 {
		bars = append(bars, Bar{Dim: 2, Death: step * p.From}, Bar{Dim: 2, Birth: p.To + step*(1-p.To), Death: 1})
	}
	return bars
}

func TestVerdict(t *testing.T) {
	disc, ring, torus, apart := [3]int{1, 0, 0}, [3]int{1, 1, 0}, [3]int{1, 2, 1}, [3]int{2, 0, 0}
	for _, c := range []struct {
		name   string
		rows   int
		refits []Plateau
		want   [3]int
		reason string
	}{
		{"agreement", 6000, []Plateau{{1000, torus, 0.4, 1}, {1500, torus, 0.7, 1}}, torus, ""},
		{"blur is explained", 1300, []Plateau{{216, ring, 0.1, 1}, {325, torus, 0.3, 0.6}, {433, torus, 0.3, 1}}, torus, ""},
		{"a gap is explained", 6000, []Plateau{{1000, ring, 0.2, 1}, {1200, ring, 0.5, 1}, {1500, apart, 0.5, 1}}, ring, ""},
		{"too short", 6000, []Plateau{{1000, torus, 0.65, 1}, {1500, torus, 0.7, 1}}, [3]int{}, "use more rows"},
		{"too coarse", 6000, []Plateau{{250, disc, 0.1, 1}, {500, disc, 0.7, 1}}, [3]int{}, "use more rows"},
		{"no second refit agrees", 6000, []Plateau{{1000, ring, 0.3, 1}, {1500, ring, 0.9, 1}}, [3]int{}, "use more rows"},
		{"a finer rival", 6000, []Plateau{{1000, ring, 0, 1}, {1500, torus, 0.65, 1}}, [3]int{}, "disagree"},
		{"a split that may be a gap", 6000, []Plateau{{500, disc, 0.6, 1}, {1000, apart, 0, 1}}, [3]int{}, "disagree"},
		{"a sharper split", 150_000, []Plateau{{6250, disc, 0, 1}, {8192, apart, 0.6, 1}}, [3]int{}, "disagree"},
		{"a hint of a smaller hole", 6000, []Plateau{{1000, ring, 0.2, 0.8}, {1200, ring, 0.5, 1}, {1500, torus, 0.5, 0.65}}, [3]int{}, "disagree"},
		{"parts that slack joins", 6000, []Plateau{{250, apart, 0, 0.15}, {500, disc, 0.2, 1}, {1000, disc, 0.2, 1}}, [3]int{}, "disagree"},
		{"late loops", 24_000, []Plateau{{1000, torus, 0.3, 1}, {2000, torus, 0.5, 1}}, [3]int{}, "use more rows"},
		{"few rows", 300, []Plateau{{75, ring, 0, 1}, {100, ring, 0, 1}}, [3]int{}, "too few"},
	} {
		r := Refits{rows: c.rows}
		for _, p := range c.refits {
			r.add(barsOf(p), p.Units)
		}
		got, reason := r.verdict(nil)
		if got.Betti != c.want || !strings.Contains(reason, c.reason) || (reason == "") != (c.reason == "") {
			t.Errorf("%s: got %v (%s), want %v (%s)", c.name, got.Betti, reason, c.want, c.reason)
		}
	}
}
