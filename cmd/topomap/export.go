package main

import (
	"bytes"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap/mapio"
)

func exportCommand() *cobra.Command {
	var (
		o      overlay
		output string
		format mapio.Format
	)
	cmd := &cobra.Command{
		Use:   "export MAP -o OUT",
		Short: "Write a map for other tools",
		Long: `Export writes a map in the format that the name of OUT ends in:

  .json       units and edges, as node-link data for NetworkX
  .dot        units and edges, for Graphviz
  .graphml    units and edges, for NetworkX, igraph, Gephi and Cytoscape
  .ply        units and edges, for mesh viewers
  .npy        the units × columns array
  .csv        a row for each unit
  .edges.csv  a row for each edge`,
		Example: `  topomap export scan.map -o scan.ply
  topomap export cells.map --clusters 12 --data cells.csv -o units.csv
  topomap export cells.map --format dot | neato -Tsvg > cells.svg`,
		Args: arguments("MAP"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, format, err := exportTarget(output, format)
			if err != nil {
				return err
			}
			if (format == mapio.NPY || format == mapio.EdgesCSV) && (o.clusters != 0 || o.files != nil) {
				return usagef("the format %s has no place for the values that --clusters and --data add; use .csv", format)
			}
			defer o.close()
			if err := o.load(cmd, args[0], file); err != nil {
				return err
			}
			values, err := o.unitValues(cmd.Context())
			if err != nil {
				return err
			}
			if terminal.clear(); file == nil {
				return mapio.Write(os.Stdout, format, o.graph, values...)
			}
			var text bytes.Buffer
			if err := mapio.Write(&text, format, o.graph, values...); err != nil {
				return err
			}
			return save(output, text.Bytes())
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the file `OUT`")
	formats := map[string]mapio.Format{}
	for _, f := range mapio.Formats() {
		formats[string(f)] = f
	}
	addChoice(cmd, "format", "write to standard output instead", &format, formats)
	o.addFlags(cmd, "add each unit's count and medians of the rows in `FILE`")
	return cmd
}

// exportTarget returns the file to write, or nil for standard output, and its format.
func exportTarget(output string, format mapio.Format) (*string, mapio.Format, error) {
	switch toStdout := output == "" || output == "-"; {
	case toStdout && format == "":
		return nil, "", usagef("give -o and a file, or --format to write to standard output")
	case toStdout:
		return nil, format, nil
	case format != "":
		return nil, "", usagef("--format is for standard output; a file's format is that of its name")
	}
	format, err := mapio.FormatOf(output)
	if err != nil {
		return nil, "", usageError{err}
	}
	return &output, format, nil
}

// unitValues returns each unit's group, count of rows and medians, as far as they were asked for.
func (o *overlay) unitValues(ctx context.Context) ([]mapio.Values, error) {
	var values []mapio.Values
	if o.groups != nil {
		values = append(values, mapio.IntValues("group", o.groups))
	}
	if o.data == nil {
		return values, nil
	}
	cells, err := o.cells(ctx)
	if err != nil {
		return nil, err
	}
	values = append(values, mapio.IntValues("rows", cells.Counts))
	medians, err := cells.Medians(ctx, o.data.X)
	if err != nil {
		return nil, o.data.Locate(err)
	}
	return append(values, mapio.ColumnValues("median_", o.columnNames(), medians)...), nil
}
