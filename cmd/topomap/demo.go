package main

import (
	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

const demoRows, demoUnits = 100_000, 400

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Learn a torus; no input is needed",
		Args:  arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			g, err := topomap.Learn(cmd.Context(), manifold.Torus(demoRows, 0), nil, topomap.NeuralGas{Units: demoUnits})
			if err != nil {
				return err
			}
			var s summary
			s.add("rows", "%d points on a torus", demoRows)
			s.addGraph(g)
			return s.print()
		},
	}
}
