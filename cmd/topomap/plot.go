package main

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapplot"
)

// drawing holds the flags of plot.
type drawing struct {
	overlay
	opts          mapplot.Options
	color, size   string
	log           bool
	axes          []string
	view          []float64
	width, height float64 // inches
}

func plotCommand() *cobra.Command {
	var (
		d      drawing
		output string
	)
	cmd := &cobra.Command{
		Use:   "plot MAP -o OUT",
		Short: "Draw a map as PNG, SVG or PDF",
		Long: `Plot draws a map, in the format that the name of OUT ends in: .png, .svg or .pdf.

Two columns are drawn as they are, three from a viewing angle, and more as a
layout of the edges. A VALUE is the name or number of one of the map's columns,
or "rows" for each unit's count of the rows that --data gives. Those rows take
the colours of their groups, or of their own values in a column.`,
		Example: `  topomap plot scan.map -o scan.png --view 30,20
  topomap plot cells.map -o groups.pdf --clusters 12 --data cells.csv --size rows
  topomap plot cells.map -o cd4.svg --axes CD3,CD8 --color CD4`,
		Args: arguments("MAP"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := d.checkFlags(output); err != nil {
				return err
			}
			defer d.close()
			if err := d.load(cmd, args[0], &output); err != nil {
				return err
			}
			if err := d.resolve(cmd.Context()); err != nil {
				return err
			}
			err := savePicture(cmd.Context(), output, d.graph, &d.opts)
			if d.data != nil {
				err = d.data.Locate(err)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&output, "output", "o", "", "write the picture `OUT` (required)")
	require(cmd, "output")
	flags.StringVar(&d.color, "color", "", "colour the units, and the rows of --data, by a `VALUE`")
	flags.BoolVar(&d.log, "log", false, "use a logarithmic scale of colour")
	flags.StringVar(&d.size, "size", "", "size the units by a `VALUE`")
	flags.StringSliceVar(&d.axes, "axes", nil, "draw only the one to three columns `a,b,c`")
	flags.Float64SliceVar(&d.view, "view", nil, "see three columns from the `AZIMUTH,ELEVATION`, in degrees")
	flags.Lookup("view").DefValue = "-60,40"
	flags.Uint64Var(&d.opts.Seed, "seed", 0, "the random seed `N` of the layout of more than three columns")
	flags.StringVar(&d.opts.Title, "title", "", "the `TEXT` above the map")
	flags.Float64Var(&d.width, "width", 0, "the page's width in `INCHES` (default up to 6)")
	flags.Float64Var(&d.height, "height", 0, "the page's height in `INCHES` (default up to 5)")
	flags.IntVar(&d.opts.DPI, "dpi", 0, "`N` pixels to an inch (default 200)")
	d.addFlags(cmd, "draw the rows of `FILE` beneath the map")
	return cmd
}

func (d *drawing) checkFlags(output string) error {
	switch {
	case d.view != nil && len(d.view) != 2:
		return usagef("--view takes two angles, such as 30,20")
	case len(d.axes) > 3:
		return usagef("--axes takes at most three columns")
	case d.log && d.color == "":
		return usagef("--log needs --color")
	}
	for flag, inches := range map[string]float64{"width": d.width, "height": d.height} {
		if inches != 0 && !(2 <= inches && inches <= 100) {
			return usagef("--%s is %g, but must be 2 to 100 inches", flag, inches)
		}
	}
	return checkPicture(output)
}

// resolve turns the flags into options, once the map is loaded.
func (d *drawing) resolve(ctx context.Context) (err error) {
	d.opts.Groups, d.opts.GroupNames = d.groups, d.names
	d.opts.Width, d.opts.Height = vg.Length(d.width)*vg.Inch, vg.Length(d.height)*vg.Inch
	if d.view != nil {
		d.opts.View = &mapplot.View{Azimuth: d.view[0], Elevation: d.view[1]}
	}
	if d.data != nil {
		d.opts.Rows = d.data.X
	}
	for _, name := range d.axes {
		c, err := findColumn(d.columnNames(), name)
		if err != nil {
			return err
		}
		d.opts.Columns = append(d.opts.Columns, c)
	}
	if d.opts.Size, err = d.values(ctx, d.size, false); err != nil {
		return err
	}
	d.opts.Color, err = d.values(ctx, d.color, true)
	d.opts.Color.Log = d.log
	return err
}

// values returns a VALUE of the command line. A column called rows comes first.
func (d *drawing) values(ctx context.Context, name string, color bool) (mapplot.Values, error) {
	if name == "" {
		return mapplot.Values{}, nil
	}
	c, err := findColumn(d.columnNames(), name)
	switch {
	case err == nil && color:
		return mapplot.Column(d.graph.Codebook(), c, d.opts.Rows), nil
	case err == nil:
		return mapplot.Values{Name: d.columnNames()[c], Data: mat.Col(nil, c, d.graph.Codebook().Units())}, nil
	case name != "rows":
		return mapplot.Values{}, err
	case d.data == nil:
		return mapplot.Values{}, usagef("counting rows needs --data")
	}
	cells, err := d.cells(ctx)
	if err != nil {
		return mapplot.Values{}, err
	}
	return mapplot.Counts(cells), nil
}

func checkPicture(path string) error {
	if !slices.Contains([]string{".png", ".svg", ".pdf"}, strings.ToLower(filepath.Ext(path))) {
		return usagef("%s does not end in .png, .svg or .pdf", path)
	}
	return nil
}

// savePicture draws in memory first, so that Ctrl-C need not wait for it.
func savePicture(ctx context.Context, path string, g *topomap.Graph, opts *mapplot.Options) error {
	figure, err := mapplot.New(ctx, g, opts)
	if err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := figure.Encode(&picture, filepath.Ext(path)); err != nil {
		return err
	}
	return save(path, picture.Bytes())
}
