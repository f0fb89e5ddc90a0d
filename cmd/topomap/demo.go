package main

import (
	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapplot"
)

const demoRows, demoUnits = 100_000, 400

func demoCommand() *cobra.Command {
	var (
		output string
		seed   uint64
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Learn a torus and draw it; no input is needed",
		Long: `Demo samples points on a torus, places units on them with Neural Gas, links the
units by the competitive Hebb rule, and draws the map.`,
		Example: `  topomap demo
  topomap demo -o torus.svg`,
		Args: arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkPicture(output); err != nil {
				return err
			}
			if err := checkOutput(output); err != nil {
				return err
			}
			x := manifold.Torus(demoRows, seed)
			g, err := topomap.Learn(cmd.Context(), x, nil, topomap.NeuralGas{Units: demoUnits, Seed: seed})
			if err != nil {
				return err
			}
			if err := savePicture(cmd.Context(), output, g, &mapplot.Options{View: &mapplot.View{Azimuth: -60, Elevation: 52}}); err != nil {
				return err
			}
			var s summary
			s.add("rows", "%d points on a torus", demoRows)
			s.addGraph(g)
			s.add("picture", "%s", output)
			return s.print()
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "topomap-demo.png", "write the picture `OUT`: .png, .svg or .pdf")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "the random seed `N`")
	return cmd
}
