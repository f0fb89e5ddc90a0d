package table

import (
	"bytes"
	"math"
	"slices"
)

// enoughRows is the fewest rows from which a first row can be seen to differ.
const enoughRows = 8

// isNumberHeader judges a first row without words. pandas names columns 0, 1, 2
// by default, and people name them after years, doses or wavelengths. Such names
// rise or fall steadily, and are unlike the values below them.
func (t *top) isNumberHeader(cells [][]byte, below []record) (is, doubt bool) {
	below = slices.DeleteFunc(slices.Clone(below[:min(len(below), glance)]), func(r record) bool { return len(r.cells) != t.width })
	run := steadyNumbers(cells)
	if len(run) == 0 || len(below) == 0 {
		return false, false
	}
	n, enough := len(run), len(below) >= enoughRows
	whole := !slices.ContainsFunc(cells, hasDecimals)
	if len(cells[0]) == 0 && n == t.width-1 && !slices.ContainsFunc(below, func(r record) bool { return len(r.cells[0]) == 0 }) {
		if whole && (countsFrom(run, 0) || countsFrom(run, 1) || n >= 5) || enough && t.haveRowNames(below) {
			return true, false
		}
	}
	unlike, fractional := 0, 0
	for c, cell := range cells {
		odd, fractions := compareBelow(cell, below, c)
		if odd {
			unlike++
		}
		if fractions {
			fractional++
		}
	}
	if whole && n >= t.numeric && countsFrom(run, 0) {
		if t.separator == ' ' { // pandas does not write so, but a point may be 0 1 2
			return false, false
		}
		if n < 3 {
			return enough && fractional == n, enough && unlike > 0
		}
		next := steadyNumbers(below[0].cells)
		counting := len(next) == n && countsFrom(next, next[0]) // then the first row is nothing special
		return fractional > 0 || enough && unlike == n && !counting, !counting
	}
	alone := !slices.ContainsFunc(below, func(r record) bool { return len(steadyNumbers(r.cells)) == n })
	return false, enough && n >= 2 && (2*unlike > n || n >= 8 && alone)
}

// compareBelow holds a number against column c of the rows. It is odd if it lies
// well outside their range, or has fewer decimals than most of them. fractions
// says that they all have decimals. Decimals do not count where the number starts
// a steady course, as the 1 and 0 of a circle do.
func compareBelow(cell []byte, rows []record, c int) (odd, fractions bool) {
	value, ok := anyNumber(cell)
	if !ok {
		return false, false
	}
	low, high := math.Inf(1), math.Inf(-1)
	var numbers, longer, whole int
	for _, r := range rows {
		if v, ok := anyNumber(r.cells[c]); ok {
			low, high, numbers = min(low, v), max(high, v), numbers+1
			switch n := decimals(r.cells[c]); {
			case n == 0:
				whole++
			case decimals(cell) == 0 || n > decimals(cell)+2: // a lost zero or two is chance
				longer++
			}
		}
	}
	margin := 2 * (high - low) / float64(numbers)
	outside := numbers > 0 && (value < low-margin || value > high+margin)
	start := [][]byte{cell}
	for _, r := range rows[:min(len(rows), 5)] {
		start = append(start, r.cells[c])
	}
	if !outside && len(steadyNumbers(start)) == 6 {
		return false, false
	}
	return outside || 4*longer > 3*numbers, numbers > 0 && whole == 0
}

// anyNumber reads a cell with either decimal mark.
func anyNumber(cell []byte) (float64, bool) {
	if value, ok := parseNumber(cell, '.'); ok {
		return value, true
	}
	return parseNumber(cell, ',')
}

// decimals returns the length of a number from its decimal mark or exponent on,
// and 0 for a whole number or text.
func decimals(cell []byte) int {
	if _, ok := anyNumber(cell); ok {
		if i := bytes.IndexAny(cell, ".,eE"); i >= 0 {
			return len(cell) - i
		}
	}
	return 0
}

func hasDecimals(cell []byte) bool { return decimals(cell) > 0 }

// steadyNumbers returns the numbers among cells, or nil unless they rise all
// the way or fall all the way.
func steadyNumbers(cells [][]byte) []float64 {
	var run []float64
	for _, cell := range cells {
		if v, ok := anyNumber(cell); ok {
			if n := len(run); n > 0 && v == run[n-1] || n > 1 && v > run[n-1] != (run[1] > run[0]) {
				return nil
			}
			run = append(run, v)
		}
	}
	return run
}

// countsFrom reports whether run is first, first+1, and so on.
func countsFrom(run []float64, first float64) bool {
	for i, v := range run {
		if v != first+float64(i) {
			return false
		}
	}
	return true
}

// hasNames reports whether there are names, and cells spell them all.
func hasNames(cells [][]byte, names []string) bool {
	spelled := map[string]bool{}
	for _, cell := range cells {
		spelled[string(cell)] = true
	}
	return names != nil && !slices.ContainsFunc(names, func(name string) bool { return !spelled[name] })
}
