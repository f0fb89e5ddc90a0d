package main

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap/internal/export"
	"github.com/topomap/topomap/mapio"
	"github.com/topomap/topomap/mapplot"
)

func exportCommand() *cobra.Command {
	var (
		o      overlay
		output string
		format mapio.Format
		layout bool
		seed   uint64
	)
	cmd := &cobra.Command{
		Use:   "export MAP -o OUT",
		Short: "Write a map for other tools",
		Long:  exportHelp(),
		Example: `  topomap export scan.map -o graph.ply
  topomap export cells.map --clusters 12 --data cells.csv -o units.csv
  topomap export cells.map --format dot | neato -Tsvg > cells.svg`,
		Args: arguments("MAP"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, format, err := exportTarget(output, format)
			if err != nil {
				return err
			}
			if !export.Find(string(format)).HasValues && (o.clusters != "" || o.files != nil || layout) {
				return usagef("the format %s has no place for the values that --clusters, --data and --layout add; use .csv", format)
			}
			defer o.close()
			if err := o.load(cmd, args[0], file); err != nil {
				return err
			}
			if file != nil {
				start := export.Find(string(format)).Start(o.graph)
				if err := checkKind(output, "an earlier export", start); err != nil {
					return err
				}
			}
			values, err := o.unitValues(cmd.Context())
			if err != nil {
				return err
			}
			if layout {
				places, err := mapplot.Layout(cmd.Context(), o.graph, seed)
				if err != nil {
					return err
				}
				values = append(values, mapio.ColumnValues("layout_", []string{"x", "y"}, places)...)
			}
			if terminal.clear(); file == nil {
				if err := checkInputs(); err != nil {
					return err
				}
				return mapio.WriteGroups(os.Stdout, format, o.graph, o.groups, o.names, values...)
			}
			var text bytes.Buffer
			if err := mapio.WriteGroups(&text, format, o.graph, o.groups, o.names, values...); err != nil {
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
	cmd.Flags().BoolVar(&layout, "layout", false, "add the place of each unit in plot's layout of the edges")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "the random seed `N` of that layout")
	o.addFlags(cmd, "add each unit's count and medians of the rows in `FILE`")
	return cmd
}

func exportHelp() string {
	help := "Export writes a map in the format that the name of OUT ends in:\n\n"
	for _, f := range export.Formats {
		help += fmt.Sprintf("  .%-10s %s\n", f.Ending, f.About)
	}
	return help + "\nIt replaces an earlier export, but no other file."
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

// unitValues returns each unit's count of rows and medians, if there is data.
func (o *overlay) unitValues(ctx context.Context) ([]mapio.Values, error) {
	if o.data == nil {
		return nil, nil
	}
	cells, err := o.cells(ctx)
	if err != nil {
		return nil, err
	}
	values := []mapio.Values{mapio.IntValues("rows", cells.Counts)}
	medians, err := cells.Medians(ctx, o.data.X)
	if err != nil {
		return nil, o.data.Locate(err)
	}
	return append(values, mapio.ColumnValues("median_", o.columnNames(), medians)...), nil
}
