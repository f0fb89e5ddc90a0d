package main

import (
	"context"
	"fmt"
	"reflect"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

// An overlay is a saved map with what export and plot can lay over it: groups
// of units, and the rows of data files.
type overlay struct {
	in       input
	files    []string
	clusters int

	graph  *topomap.Graph
	groups []int       // nil without --clusters
	data   *mapio.Data // nil without --data
}

func (o *overlay) addFlags(cmd *cobra.Command, dataUsage string) {
	cmd.Flags().IntVar(&o.clusters, "clusters", 0, "form `K` groups of units")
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
		if err := checkOutput(*output, inputs...); err != nil {
			return err
		}
	}
	if o.graph, err = mapio.Load(path); err != nil {
		return err
	}
	if o.groups, err = groupsOf(o.graph, o.clusters); err != nil || o.files == nil {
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
	if err := stdinOnce(inputs); err != nil {
		return err
	}
	return atLeast(cmd, "clusters", 1)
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
	c := o.graph.Codebook()
	names := c.Columns()
	for len(names) < c.Dim() {
		names = append(names, "V"+strconv.Itoa(len(names)+1))
	}
	return names
}

// groupsOf returns each unit's group, or nil if k is 0.
func groupsOf(g *topomap.Graph, k int) ([]int, error) {
	if k == 0 {
		return nil, nil
	}
	if units := g.Codebook().Len(); k > units {
		return nil, fmt.Errorf("--clusters is %d, but the map has only %d units", k, units)
	}
	return g.Clusters(k)
}
