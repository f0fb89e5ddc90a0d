package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

// A summary is the result of a command, as labelled lines.
type summary struct{ text strings.Builder }

func (s *summary) add(label, format string, args ...any) {
	fmt.Fprintf(&s.text, "%-11s %s\n", label+":", fmt.Sprintf(format, args...))
}

func (s *summary) print() error {
	if err := checkInputs(); err != nil {
		return err
	}
	terminal.clear()
	_, err := os.Stdout.WriteString(s.text.String())
	return err
}

// addData says what was read and what was left out.
func (s *summary) addData(data *mapio.Data, space topomap.Space) {
	rows, cols := data.X.Dims()
	s.add("rows", "%d", rows)
	if data.Columns == nil {
		s.add("columns", "%d (no header)", cols)
	} else {
		s.add("columns", "%d (%s)", cols, listNames(data.Columns))
	}
	for _, note := range data.Notes {
		s.add("note", "%s", note)
	}
	if space.Scale != nil || cols == 1 {
		return
	}
	if c, share := widestColumn(data); share >= 0.9 {
		name := strconv.Itoa(c + 1)
		if data.Columns != nil {
			name = listNames(data.Columns[c : c+1])
		}
		s.add("note", "column %s holds over %.0f%% of the variance, so the others hardly count; --standardize evens them out", name, min(math.Floor(100*share), 99))
	}
}

func (s *summary) addGraph(g *topomap.Graph) {
	s.add("units", "%d", g.Codebook().Len())
	if n := distinctUnits(g.Codebook()); n < g.Codebook().Len() {
		s.add("note", "%s, so the other units are copies without rows", rowsThatDiffer(n))
	}
	s.add("edges", "%d", len(g.Links()))
	s.add("components", "%d", len(topo.ConnectedComponents(g)))
}

// distinctUnits is less than c.Len() only if it is the number of distinct rows.
func distinctUnits(c *topomap.Codebook) int {
	units, seen := c.Units(), map[string]bool{}
	for u := range c.Len() {
		var key []byte
		for _, v := range mat.Row(nil, u, units) {
			key = strconv.AppendUint(append(key, ' '), math.Float64bits(v), 32)
		}
		seen[string(key)] = true
	}
	return len(seen)
}

func rowsThatDiffer(n int) string {
	if n == 1 {
		return "all rows are equal"
	}
	return fmt.Sprintf("only %d rows differ", n)
}

// listNames quotes the names that could break the line or steer a terminal.
func listNames(names []string) string {
	const most = 60
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		if strings.ContainsFunc(name, func(r rune) bool { return r == ',' || !unicode.IsPrint(r) }) {
			name = strconv.Quote(name)
		}
		shown = append(shown, name)
	}
	if len(names) > most {
		shown = append(shown, "…", listNames(names[len(names)-1:]))
	}
	return strings.Join(shown, ", ")
}

// widestColumn returns the column with the greatest variance, and its share of
// the total. Of large data it takes a sample.
func widestColumn(data *mapio.Data) (column int, share float64) {
	rows, cols := data.X.Dims()
	sample := make([]int, min(rows, max(100, min(10_000, 500_000/cols))))
	random := rand.New(rand.NewPCG(0, 0))
	for i := range sample {
		if sample[i] = i; len(sample) < rows {
			sample[i] = random.IntN(rows)
		}
	}
	values, variances := make([]float64, len(sample)), make([]float64, cols)
	for c := range variances {
		for i, row := range sample {
			values[i] = data.X.At(row, c)
		}
		variances[c] = stat.Variance(values, nil)
	}
	column = floats.MaxIdx(variances)
	return column, variances[column] / floats.Sum(variances)
}
