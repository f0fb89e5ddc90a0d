package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

// addAdvice names what will decide the map against the user's intent: a code for
// a missing value, or else one column that outweighs the others.
func (s *summary) addAdvice(data *mapio.Data, space topomap.Space) {
	name := func(c int) string {
		if data.Columns == nil {
			return strconv.Itoa(c + 1)
		}
		return listNames(data.Columns[c : c+1])
	}
	rows, cols := data.X.Dims()
	sample := sampleRows(rows, max(100, min(10_000, 500_000/cols)))
	values, variances := make([]float64, len(sample)), make([]float64, cols)
	for c := range variances {
		for i, row := range sample {
			values[i] = data.X.At(row, c)
		}
		if code, ok := farRepeat(values); ok {
			text := strconv.FormatFloat(code, 'g', -1, 64)
			if float64(float32(code)) == code && code != math.Trunc(code) {
				text = strconv.FormatFloat(code, 'g', -1, 32)
			}
			s.add("note", "in column %s, %s repeats far from all other values; if it marks a missing value, give --missing=%s", name(c), text, text)
			return
		}
		for i := 0; i < len(values) && space.Asinh != nil && space.Asinh[c] > 0; i++ {
			values[i] = math.Asinh(values[i] / space.Asinh[c])
		}
		variances[c] = stat.Variance(values, nil)
	}
	if strings.EqualFold(strings.Join(data.Columns, " "), "x y z") {
		return // A long scan is not to be squeezed.
	}
	c := floats.MaxIdx(variances)
	if share := variances[c] / floats.Sum(variances); share >= 0.9 && space.Scale == nil && cols > 1 {
		s.add("note", "column %s holds over %.0f%% of the variance, so the others hardly count; --standardize evens them out", name(c), min(math.Floor(100*share), 99))
	}
}

// sampleRows returns all the rows, or if there are more than n, one at random from
// each of n stretches. None comes twice, so a value repeats only if the data's does.
func sampleRows(rows, n int) []int {
	sample := make([]int, min(rows, n))
	random := rand.New(rand.NewPCG(0, 0))
	for i := range sample {
		start := func(i int) int { return int(int64(i) * int64(rows) / int64(len(sample))) }
		sample[i] = start(i) + random.IntN(start(i+1)-start(i))
	}
	return sample
}

// farRepeat returns the least or the greatest value, if it repeats and is further
// from the others than three times their range. Those must vary.
func farRepeat(values []float64) (float64, bool) {
	for _, end := range []float64{floats.Min(values), floats.Max(values)} {
		others := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v == end })
		if len(others) < 5 || len(values)-len(others) < 2 {
			continue
		}
		low, high := floats.Min(others), floats.Max(others)
		if high > low && max(low-end, end-high) > 3*(high-low) {
			return end, true
		}
	}
	return 0, false
}
