package main

import (
	"context"
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/export"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/mapio"
)

func assignCommand() *cobra.Command {
	var (
		in input
		by grouping
	)
	cmd := &cobra.Command{
		Use:   "assign MAP FILE...",
		Short: "Print the nearest unit of every row, as CSV",
		Long: `Assign prints row,unit,distance for every data row of the files, in order.

--clusters adds the column group, and --names the column name.
Rows and units count from 0. The map's columns are found by name, in any order.
A row with a missing value keeps its line, with empty fields. The files are
read a piece at a time, so they may have any size; - is standard input.`,
		Example: `  topomap assign cells.map cells.csv > labels.csv
  topomap assign cells.map day2.csv --clusters 12 > groups.csv`,
		Args: arguments("MAP", "FILE..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := by.check(cmd, args); err != nil {
				return err
			}
			g, err := mapio.Load(args[0])
			if err != nil {
				return err
			}
			if err := by.form(cmd.Context(), g); err != nil {
				return err
			}
			a := &assigner{codebook: g.Codebook(), endings: by.lineEndings(), header: "row,unit,distance"}
			if by.groups != nil {
				a.header += ",group"
			}
			if by.names != nil {
				a.header += ",name"
			}
			in.For = a.codebook
			if err := a.run(cmd.Context(), &in.Options, args[1:]); err != nil {
				return err
			}
			return warnIfFar(cmd.Context(), g, a.distance/float64(a.rows-a.unused))
		},
	}
	cmd.Flags().SortFlags = false
	by.addFlags(cmd, "")
	in.addFlags(cmd)
	return cmd
}

// An assigner prints a line for each data row.
type assigner struct {
	codebook *topomap.Codebook
	endings  []string // of the lines of each unit; nil for none

	header       string
	rows, unused int
	distance     float64         // of all the rows
	lines        []topomap.Match // of one batch
	texts        [][]byte        // one for each worker
}

func (a *assigner) run(ctx context.Context, opts *mapio.Options, paths []string) error {
	quiet := topomap.WithProgress(ctx, nil)
	if isTerminal(os.Stdout) {
		ctx = quiet // the bar would get between the lines
	}
	a.texts = make([][]byte, rows.Workers(ctx))
	err := mapio.Scan(ctx, opts, func(batch *mapio.Data) error {
		for _, note := range batch.Notes {
			message("%s", note)
		}
		matches, err := a.search(quiet, batch.X)
		if err != nil {
			return batch.Locate(err)
		}
		return a.print(ctx, batch, matches)
	}, paths...)
	if err == nil && a.unused > 0 {
		cause := "a missing value"
		if a.codebook.Space().Cosine {
			cause += " or only zeros"
		}
		message("left %d of %d rows empty, for having %s", a.unused, a.rows, cause)
	}
	return err
}

// search returns a match for each row of x. Under cosine a row of zeros has no
// nearest unit, and gets the unit -1.
func (a *assigner) search(ctx context.Context, x mat.Matrix) ([]topomap.Match, error) {
	if x == nil {
		return nil, nil
	}
	var zero []int
	if a.codebook.Space().Cosine {
		x, zero = fillZeroRows(x)
	}
	matches, err := a.codebook.Search(ctx, x, 1)
	if err != nil {
		return nil, err
	}
	for _, row := range zero {
		matches[row].Unit = -1
	}
	return matches, nil
}

// fillZeroRows lists the rows of zeros, and gives them a direction in a copy of x.
func fillZeroRows(x mat.Matrix) (_ mat.Matrix, zero []int) {
	n, cols := x.Dims()
	for row := range n {
		c := 0
		for c < cols && x.At(row, c) == 0 {
			c++
		}
		if c == cols {
			zero = append(zero, row)
		}
	}
	if zero == nil {
		return x, nil
	}
	filled := mat.DenseCopyOf(x)
	for _, row := range zero {
		filled.Set(row, 0, 1)
	}
	return filled, zero
}

// print writes the lines of a batch. For narrow rows that is more work than the
// search, so each worker spells a share of them.
func (a *assigner) print(ctx context.Context, batch *mapio.Data, matches []topomap.Match) error {
	a.lines = a.lines[:0]
	missing := batch.Missing
	for row := range batch.Len() {
		match := topomap.Match{Unit: -1}
		if len(missing) > 0 && missing[0] == row {
			missing = missing[1:]
		} else {
			match, matches = matches[0], matches[1:]
		}
		if a.lines = append(a.lines, match); match.Unit < 0 {
			a.unused++
		} else {
			a.distance += math.Sqrt(match.SqDist)
		}
	}
	share := len(a.lines)/len(a.texts) + 1
	err := rows.Each(ctx, len(a.texts), func(_, i int) {
		text := a.texts[i][:0]
		for row := i * share; row < min((i+1)*share, len(a.lines)); row++ {
			text = a.appendLine(text, a.rows+row, a.lines[row])
		}
		a.texts[i] = text
	})
	a.rows += len(a.lines)
	for _, text := range a.texts {
		if err == nil {
			_, err = os.Stdout.Write(text)
		}
	}
	return err
}

// appendLine puts the header before the first row, so that a file which is
// refused at once gives no output.
func (a *assigner) appendLine(text []byte, row int, match topomap.Match) []byte {
	if row == 0 {
		text = append(append(text, a.header...), '\n')
	}
	text = strconv.AppendInt(text, int64(row), 10)
	if match.Unit < 0 {
		return append(append(text, ",,,,"[:strings.Count(a.header, ",")]...), '\n')
	}
	text = append(strconv.AppendInt(append(text, ','), int64(match.Unit), 10), ',')
	text = strconv.AppendFloat(text, math.Sqrt(match.SqDist), 'g', -1, 64)
	if a.endings == nil {
		return append(text, '\n')
	}
	return append(text, a.endings[match.Unit]...)
}

// lineEndings returns, for each unit, what follows the distance on a line of assign.
func (g *grouping) lineEndings() (endings []string) {
	var line strings.Builder
	w := csv.NewWriter(&line)
	for _, group := range g.groups {
		cells := []string{"", strconv.Itoa(group)}
		if g.names != nil {
			cells = append(cells, export.Inert(g.names[group]))
		}
		line.Reset()
		_ = w.WriteAll([][]string{cells}) // a Builder never fails
		endings = append(endings, line.String())
	}
	return endings
}
