package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/mapio"
	"github.com/topomap/topomap/mapplot"
)

func groupsCommand() *cobra.Command {
	var (
		in     input
		by     grouping
		output string
		heat   mapplot.HeatmapOptions
	)
	cmd := &cobra.Command{
		Use:   "groups MAP FILE...",
		Short: "Count and describe the groups of rows, as CSV or a heat map",
		Long: `Groups prints a line for each group: its rows, its rows in each file, and the
median of each column, also of those that the map was not learned on.

With -o it writes that table to a .csv file, or draws the medians as a heat map
in .png, .svg or .pdf. To name and merge groups, add a column "name" to a copy of
the table, and give that to --names here, or in assign, export or plot, with the
same --clusters.`,
		Example: `  topomap groups cells.map samples/*.fcs --clusters 12 > groups.csv
  topomap groups cells.map samples/*.fcs --clusters 12 --names names.csv -o heat.png`,
		Args: arguments("MAP", "FILE..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			drawn := cmd.Flags().Changed("output") && !strings.EqualFold(filepath.Ext(output), ".csv")
			if err := by.check(cmd, args); err != nil {
				return err
			}
			if !drawn && (heat.Title != "" || heat.DPI != 0) {
				return usagef("--title and --dpi are for a heat map; give -o and a .png, .svg or .pdf")
			}
			if cmd.Flags().Changed("output") {
				if err := checkGroupsOutput(output, drawn, append(args, by.namesFile)); err != nil {
					return err
				}
			}
			g, table, err := tabulate(cmd.Context(), &by, &in.Options, args[0], args[1:])
			if err != nil {
				return err
			}
			var result bytes.Buffer
			if drawn {
				err = drawHeatmap(&result, filepath.Ext(output), table, by.names, g.Codebook().Space().Asinh, heat)
			} else {
				err = table.WriteCSV(&result, by.names)
			}
			if err != nil {
				return err
			}
			if terminal.clear(); output != "" {
				return save(output, result.Bytes())
			}
			_, err = result.WriteTo(os.Stdout)
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	by.addFlags(cmd, "auto")
	flags.StringVarP(&output, "output", "o", "", "write the table or the heat map to the file `OUT`")
	flags.StringVar(&heat.Title, "title", "", "the `TEXT` above the heat map")
	flags.IntVar(&heat.DPI, "dpi", 0, "`N` pixels to an inch (default 200)")
	in.addFlags(cmd)
	return cmd
}

func checkGroupsOutput(path string, drawn bool, inputs []string) error {
	if err := checkOutput(path, inputs...); err != nil {
		return err
	}
	if !drawn {
		if column := addedColumn(path); column != "" {
			return usagef("-o %s would overwrite a table with your column %.40q; give another name, or remove the file", path, column)
		}
		return checkKind(path, "an earlier table of groups", "group,rows,rows_")
	}
	if checkPicture(path) != nil {
		return usagef("%s does not end in .csv, .png, .svg or .pdf", path)
	}
	return nil
}

// addedColumn returns the first column, if any, that a user has added to a table of groups.
func addedColumn(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	r := csv.NewReader(io.LimitReader(file, 1<<24))
	r.LazyQuotes = true
	header, _ := r.Read() // What is no such table is left to checkKind.
	for c := 1; c < len(header) && header[0] == "group"; c++ {
		if name := header[c]; name != "rows" && !strings.HasPrefix(name, "rows_") && !strings.HasPrefix(name, "median_") {
			return cmp.Or(name, strconv.Itoa(c+1))
		}
	}
	return ""
}

func tabulate(ctx context.Context, by *grouping, opts *mapio.Options, path string, files []string) (*topomap.Graph, *mapio.GroupTable, error) {
	g, err := mapio.Load(path)
	if err != nil {
		return nil, nil, err
	}
	if err := by.form(ctx, g); err != nil {
		return nil, nil, err
	}
	table, err := mapio.Tabulate(ctx, g.Codebook(), by.groups, opts, files...)
	if err != nil {
		return nil, nil, err
	}
	for _, note := range table.Notes {
		message("%s", note)
	}
	return g, table, warnIfFar(ctx, g, table.Distance)
}

// drawHeatmap leaves out time and scatter, unless the map has them. Markers that
// it does not have get its median cofactor.
func drawHeatmap(w *bytes.Buffer, format string, table *mapio.GroupTable, names []string, cofactors []float64, opts mapplot.HeatmapOptions) error {
	var columns [][]float64
	usual := median.Of(slices.Clone(cofactors))
	for c, name := range table.Columns {
		if c >= table.MapColumns && table.Cytometry != nil && !table.Cytometry.Markers[c] {
			continue
		}
		columns, opts.Columns = append(columns, mat.Col(nil, c, table.Medians)), append(opts.Columns, name)
		if c < len(cofactors) {
			opts.Asinh = append(opts.Asinh, cofactors[c])
		} else if cofactors != nil {
			opts.Asinh = append(opts.Asinh, usual)
		}
	}
	for i := 0; i < len(table.Groups) && names != nil; i++ {
		opts.GroupNames = append(opts.GroupNames, names[table.Groups[i]])
	}
	opts.Counts = table.Counts
	heat, err := mapplot.NewHeatmap(topomap.Rows(columns).T(), &opts)
	if err != nil {
		return err
	}
	return heat.Encode(w, format)
}

// warnIfFar says so if rows at this mean distance from their units are unlike those that g was learned on.
func warnIfFar(ctx context.Context, g *topomap.Graph, distance float64) error {
	typical, err := g.TypicalDistance(ctx)
	if typical > 0 && distance > 4*typical {
		message("the rows lie far from the map, at a mean distance of %.4g where its own lay within about %.2g; are they transformed and scaled as those were?", distance, typical)
	}
	return err
}

// grouping holds the flags that form groups of units, and then the groups.
type grouping struct {
	clusters, namesFile string
	k                   int // 0 to choose it

	groups []int    // nil without --clusters
	names  []string // nil without --names
}

func (g *grouping) addFlags(cmd *cobra.Command, clusters string) {
	cmd.Flags().StringVar(&g.clusters, "clusters", clusters, "form `K` groups of units; auto chooses how many")
	cmd.Flags().StringVar(&g.namesFile, "names", "", "name the groups by the columns group and name of `FILE`; those of one name are merged")
}

// check is to be called before anything is read.
func (g *grouping) check(cmd *cobra.Command, inputs []string) error {
	k, err := strconv.ParseInt(g.clusters, 0, 32)
	switch g.k = int(k); {
	case !cmd.Flags().Changed("clusters") && g.namesFile != "":
		return usagef("--names needs --clusters, as it was when the groups were named")
	case g.clusters == "" && !cmd.Flags().Changed("clusters"), strings.EqualFold(g.clusters, "auto"):
	case err != nil || k < 1:
		return usagef("--clusters is %s, but must be auto or a number from 1", cmp.Or(g.clusters, "empty"))
	}
	return stdinOnce(append(inputs, g.namesFile))
}

// form fills in the groups and their names, as far as they were asked for.
func (g *grouping) form(ctx context.Context, graph *topomap.Graph) error {
	if g.clusters == "" {
		return nil
	}
	if units := graph.Codebook().Len(); g.k > units {
		return fmt.Errorf("--clusters is %d, but the map has only %d units; learn it with more --units", g.k, units)
	}
	tree, err := graph.MergeTree(ctx)
	if err != nil {
		return err
	}
	if g.groups, err = tree.Clusters(cmp.Or(g.k, tree.Auto())); err == nil && g.namesFile != "" {
		g.groups, g.names, err = mapio.NameGroups(g.namesFile, g.groups)
	}
	return err
}
