package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
	"github.com/topomap/topomap/mapplot"
)

// shaping holds the flags of shape.
type shaping struct {
	in            input
	place         placing
	output        string
	loops, asJSON bool
}

func shapeCommand() *cobra.Command {
	var s shaping
	cmd := &cobra.Command{
		Use:   "shape FILE...",
		Short: "Find the components, loops and cavities of the data",
		Long: `Shape finds the components, loops and cavities of what the rows of the files lie
on, each with its centre and radius. It also states its resolution: the radius
under which one could be missed, and an opening, neck or gap may count as closed.
If the rows allow no such statement, the answer is called not conclusive, with the
reason; the exit status is still 0.

The units are those of the pictures. The features come from a finer map, of up to
10,240 units or five times --units.`,
		Example: `  topomap shape scan.xyz --loops -o loops.png
  topomap shape poses.npy --format json`,
		Args: arguments("FILE..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			err := s.place.check(cmd)
			if err == nil && cmd.Flags().Changed("output") {
				if err = checkPicture(s.output); err == nil {
					err = checkOutput(s.output, paths...)
				}
			} else if err == nil && s.loops {
				err = usagef("--loops needs -o, to name the picture")
			}
			if err != nil {
				return err
			}
			data, err := s.in.open(cmd.Context(), paths)
			if err != nil {
				return err
			}
			defer release(data)
			return s.run(cmd.Context(), data)
		},
	}
	cmd.Flags().SortFlags = false
	s.place.addFlags(cmd, "by default up to 300, or 100 for over 8 columns")
	addChoice(cmd, "format", "how to print the answer", &s.asJSON, map[string]bool{"text": false, "json": true})
	cmd.Flags().StringVarP(&s.output, "output", "o", "", "draw the map's bars in the picture `OUT` (.png, .svg or .pdf)")
	cmd.Flags().BoolVar(&s.loops, "loops", false, "draw the loops on the map instead")
	s.in.addFlags(cmd)
	return cmd
}

func (s *shaping) run(ctx context.Context, data *mapio.Data) error {
	if rows, cols := data.X.Dims(); s.place.Units == 0 && cols > 8 {
		s.place.Units = min(rows, 100) // Wide rows may link every pair, and the bars then take cubic time.
	}
	g, err := learn(ctx, data, &s.place)
	if err != nil {
		return err
	}
	found, err := g.Codebook().Topology(ctx, data.X, &topomap.TopologyOptions{Seed: s.place.Seed})
	if err != nil {
		return data.Locate(err)
	}
	var out summary
	out.addData(data, g.Codebook().Space())
	out.addTopology(found)
	if s.output != "" {
		if err := s.draw(ctx, g, found, data); err != nil {
			return err
		}
		out.add("saved", "%s", s.output)
	}
	if s.asJSON {
		out.text.Reset()
		err = writeTopology(&out.text, found)
	}
	return cmp.Or(err, out.print())
}

func (s *shaping) draw(ctx context.Context, g *topomap.Graph, t *topomap.Topology, data *mapio.Data) (err error) {
	var figure interface {
		Encode(w io.Writer, format string) error
	} = mapplot.NewBarcode(t)
	if s.loops {
		if figure, err = mapplot.NewLoops(ctx, g, t, &mapplot.Options{Title: inWords(t.Betti), Rows: data.X, Seed: s.place.Seed}); err != nil {
			return err
		}
	}
	var picture bytes.Buffer
	if err := figure.Encode(&picture, filepath.Ext(s.output)); err != nil {
		return err
	}
	return save(s.output, picture.Bytes())
}

// writeTopology writes a line of JSON. The resolution is null unless the answer is conclusive.
func writeTopology(w io.Writer, t *topomap.Topology) error {
	type feature struct {
		Dim    int         `json:"dim"`
		Centre []float64   `json:"centre"`
		Radius float64     `json:"radius"`
		Cycle  [][]float64 `json:"cycle,omitempty"`
	}
	answer := struct {
		Betti      [3]int    `json:"betti"`
		Conclusive bool      `json:"conclusive"`
		Reason     string    `json:"reason"`
		Resolution *float64  `json:"resolution"`
		Features   []feature `json:"features"`
	}{t.Betti, t.Conclusive, t.Reason, nil, []feature{}}
	if t.Conclusive {
		answer.Resolution = &t.Resolution
	}
	for _, f := range t.Features {
		answer.Features = append(answer.Features, feature(f))
	}
	return json.NewEncoder(w).Encode(answer)
}

// familiar names a shape for the Betti numbers of some.
var familiar = map[[3]int]string{
	{1, 0, 0}: ", like a disc or a ball", {1, 1, 0}: ", like a ring", {1, 0, 1}: ", like a sphere", {1, 2, 1}: ", like a torus",
}

// featureNames has the singular and the plural for each dimension.
var featureNames = [3][2]string{{"component", "components"}, {"loop", "loops"}, {"cavity", "cavities"}}

func inWords(betti [3]int) string {
	var words []any
	for dim, n := range betti {
		words = append(words, counted(n, featureNames[dim][0], featureNames[dim][1]))
	}
	return fmt.Sprintf("%s, %s and %s", words...)
}

func (s *summary) addTopology(t *topomap.Topology) {
	s.add("units", "%d", t.Plateau.Units)
	if !t.Conclusive {
		s.add("shape", "not conclusive; perhaps %s", inWords(t.Betti))
		s.add("reason", "%s", t.Reason)
		return
	}
	s.add("shape", "%s%s", inWords(t.Betti), familiar[t.Betti])
	s.add("evidence", "conclusive at a resolution of %s: a feature with a smaller radius could be missed", rounded(t.Resolution, t.Resolution))
	s.add("limit", "an opening, neck or gap with a smaller radius may count as closed")
	const listed = 5
	features := t.Features
	for dim, n := range t.Betti {
		for i, f := range features[:min(n, listed)] {
			if dim > 0 || n > 1 { // An only component is the data.
				s.add(fmt.Sprint([]string{"part", "loop", "cavity"}[dim], " ", i+1), "%s %s, at %s", []string{"half gap", "radius", "radius"}[dim], rounded(f.Radius, f.Radius), position(f))
			}
		}
		if features = features[n:]; n > listed {
			s.add("more", "%s; --format json lists all", counted(n-listed, featureNames[dim][0], featureNames[dim][1]))
		}
	}
}

// position gives the first few coordinates of a feature's centre.
func position(f topomap.Feature) string {
	var values []string
	for _, v := range f.Centre[:min(len(f.Centre), 4)] {
		values = append(values, rounded(v, f.Radius))
	}
	if len(values) < len(f.Centre) {
		values = append(values, "…")
	}
	return "(" + strings.Join(values, ", ") + ")"
}

// rounded gives v to the second digit of scale.
func rounded(v, scale float64) string {
	step := math.Pow(10, math.Floor(math.Log10(cmp.Or(scale, 1)))-1)
	return strconv.FormatFloat(math.Round(v/step)*step+0, 'g', 12, 64)
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
