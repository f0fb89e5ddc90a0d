package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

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
	s.addTransform(space.Asinh, data.Columns)
	s.addAdvice(data, space)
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
