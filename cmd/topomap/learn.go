package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/mapio"
)

func learnCommand() *cobra.Command {
	var (
		in     input
		place  placing
		output string
	)
	cmd := &cobra.Command{
		Use:   "learn FILE... -o MAP",
		Short: "Place units on the rows of files, and link them into a map",
		Long: `Learn places units on the rows of the files, links them, and saves the map.

A FILE is a table (CSV, TSV, .xyz), an array (.npy, .npz, .fvecs), Parquet, FCS,
a point cloud or mesh (PLY, PCD, LAS, OBJ, OFF, PTS), word vectors or ARFF, plain
or gzipped; - is standard input. Several files are one data set. Text columns,
row numbers, and rows with a missing value are left out, and the summary says so.`,
		Example: `  topomap learn scan.ply --units 2000 -o scan.map
  topomap learn samples/*.fcs --exclude CD45 -o cells.map
  topomap learn shard*.npy --units 4096 --cosine -o topics.map`,
		Args: arguments("FILE..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := place.check(cmd); err != nil {
				return err
			}
			if err := checkOutput(output, paths...); err != nil {
				return err
			}
			if err := checkKind(output, "a map", container.Graph.Start()); err != nil {
				return err
			}
			data, err := in.open(cmd.Context(), paths)
			if err != nil {
				return err
			}
			defer release(data)
			g, err := learn(cmd.Context(), data, &place)
			if err != nil {
				return err
			}
			saved, err := g.MarshalBinary()
			if err != nil {
				return err
			}
			var s summary
			s.addData(data, g.Codebook().Space())
			s.addGraph(g)
			if err := save(output, saved); err != nil {
				return err
			}
			s.add("saved", "%s", output)
			return s.print()
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&output, "output", "o", "", "save the map as the file `MAP` (required)")
	require(cmd, "output")
	place.addFlags(cmd, "by default up to 300, as suits groups")
	in.addFlags(cmd)
	return cmd
}

// learn returns the map of the data, with the names of its columns.
func learn(ctx context.Context, data *mapio.Data, place *placing) (*topomap.Graph, error) {
	gas, err := place.gas(data)
	if err != nil {
		return nil, err
	}
	g, err := topomap.Learn(ctx, data.X, nil, gas)
	if errors.Is(err, topomap.ErrTooFewRows) && len(data.Missing) > 0 {
		return nil, fmt.Errorf("%w, after leaving out %d with a missing value", err, len(data.Missing))
	}
	if err != nil || data.Columns == nil {
		return g, data.Locate(err)
	}
	return g.WithColumns(data.Columns)
}
