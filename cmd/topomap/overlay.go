package main

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/label"
	"github.com/topomap/topomap/mapio"
)

// An overlay is a saved map with what export and plot can lay over it: groups
// of units, and the rows of data files.
type overlay struct {
	in    input
	files []string
	grouping

	graph *topomap.Graph
	data  *mapio.Data // nil without --data
}

func (o *overlay) addFlags(cmd *cobra.Command, dataUsage string) {
	o.grouping.addFlags(cmd, "")
	cmd.Flags().StringArrayVar(&o.files, "data", nil, dataUsage+"; repeat it for several files")
	o.in.addFlags(cmd)
}

// load reads the map and the data, once it is clear that output, unless that
// is nil, can be written. The caller calls close.
func (o *overlay) load(cmd *cobra.Command, path string, output *string) (err error) {
	inputs := append([]string{path}, o.files...)
	if err := o.check(cmd, inputs); err != nil {
		return err
	}
	if output != nil {
		if err := checkOutput(*output, append(inputs, o.namesFile)...); err != nil {
			return err
		}
	}
	if o.graph, err = mapio.Load(path); err != nil {
		return err
	}
	if err = o.form(cmd.Context(), o.graph); err != nil || o.files == nil {
		return err
	}
	o.in.For = o.graph.Codebook()
	if o.data, err = o.in.open(cmd.Context(), o.files); err != nil {
		return err
	}
	for _, note := range o.data.Notes {
		message("%s", note)
	}
	return nil
}

func (o *overlay) check(cmd *cobra.Command, inputs []string) error {
	if o.files == nil && !reflect.ValueOf(o.in.Options).IsZero() {
		return usagef("--columns and the other flags for reading a table need --data")
	}
	return o.grouping.check(cmd, inputs)
}

func (o *overlay) close() {
	if o.data != nil {
		release(o.data)
	}
}

// cells divides the data's rows by their nearest unit.
func (o *overlay) cells(ctx context.Context) (*topomap.Cells, error) {
	cells, err := o.graph.Codebook().Assign(ctx, o.data.X)
	return cells, o.data.Locate(err)
}

// columnNames returns the map's names, or V1, V2 and so on as in its exports.
func (o *overlay) columnNames() []string {
	return namesOf(o.graph.Codebook().Columns(), o.graph.Codebook().Dim())
}

// namesOf returns the names of n columns, which are V1, V2 and so on if they have none.
func namesOf(names []string, n int) []string {
	for len(names) < n {
		names = append(names, label.Placeholder(len(names)))
	}
	return names
}

// findColumn finds one of a map's columns by its name, or its number from 1.
func findColumn(names []string, name string) (int, error) {
	c := slices.Index(names, name)
	if c < 0 {
		c = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	if n, err := strconv.Atoi(name); c < 0 && err == nil && n <= len(names) {
		c = n - 1
	}
	if c < 0 {
		return 0, fmt.Errorf("the map has no column %q; its columns are %s", name, listNames(names))
	}
	return c, nil
}
