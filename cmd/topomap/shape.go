package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
	"github.com/topomap/topomap/mapplot"
)

func shapeCommand() *cobra.Command {
	var (
		in     input
		place  placing
		output string
	)
	cmd := &cobra.Command{
		Use:   "shape FILE... --units N",
		Short: "Count the components, loops and cavities of the data",
		Long: `Shape places units on the rows of the files, and counts the components, loops and
cavities of what they cover. It then checks the answer with as many units as the
rows allow. If that does not confirm it, the answer is called not conclusive, with
the reason; the exit status is still 0.

A few hundred units suit most shapes. Thin parts need a few thousand.`,
		Example: `  topomap shape scan.xyz --units 1000
  topomap shape poses.npy --units 300 -o bars.png`,
		Args: arguments("FILE..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			err := place.check(cmd)
			if err == nil && cmd.Flags().Changed("output") {
				if err = checkPicture(output); err == nil {
					err = checkOutput(output, paths...)
				}
			}
			if err != nil {
				return err
			}
			data, err := in.open(cmd.Context(), paths)
			if err != nil {
				return err
			}
			defer release(data)
			return shape(cmd.Context(), data, &place, output)
		},
	}
	cmd.Flags().SortFlags = false
	place.addFlags(cmd, "required")
	require(cmd, "units")
	cmd.Flags().StringVarP(&output, "output", "o", "", "draw the evidence, as bars, in the picture `OUT` (.png, .svg or .pdf)")
	in.addFlags(cmd)
	return cmd
}

func shape(ctx context.Context, data *mapio.Data, place *placing, output string) error {
	g, err := learn(ctx, data, place)
	if err != nil {
		return err
	}
	found, err := g.Codebook().Topology(ctx, data.X, &topomap.TopologyOptions{Seed: place.Seed})
	if err != nil {
		return data.Locate(err)
	}
	var s summary
	s.addData(data, g.Codebook().Space())
	s.addTopology(found)
	if output != "" {
		var picture bytes.Buffer
		if err := mapplot.NewBarcode(found).Encode(&picture, filepath.Ext(output)); err != nil {
			return err
		}
		if err := save(output, picture.Bytes()); err != nil {
			return err
		}
		s.add("saved", "%s", output)
	}
	return s.print()
}

// familiar names a shape for the Betti numbers of some.
var familiar = map[[3]int]string{
	{1, 0, 0}: "a disc or a ball", {1, 1, 0}: "a ring", {1, 0, 1}: "a sphere", {1, 2, 1}: "a torus",
}

func (s *summary) addTopology(t *topomap.Topology) {
	s.add("units", "%d", t.Plateau.Units)
	words := fmt.Sprintf("%s, %s and %s",
		counted(t.Betti[0], "component", "components"), counted(t.Betti[1], "loop", "loops"), counted(t.Betti[2], "cavity", "cavities"))
	if !t.Conclusive {
		s.add("shape", "not conclusive; perhaps %s", words)
		s.add("reason", "%s", t.Reason)
		return
	}
	if name, ok := familiar[t.Betti]; ok {
		words += ", like " + name
	}
	s.add("shape", "%s", words)
	s.add("evidence", "conclusive: this holds from slack %.2f to %.2f, and refits with up to %d units confirm it",
		t.Plateau.From, t.Plateau.To, t.Refits[len(t.Refits)-1].Units)
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
