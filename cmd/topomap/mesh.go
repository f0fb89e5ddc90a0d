package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/export"
	"github.com/topomap/topomap/mapio"
	"github.com/topomap/topomap/mapplot"
)

// meshing holds the flags of the mesh command.
type meshing struct {
	in              input
	place           placing
	output, picture string
	view            []float64
	opts            mapplot.SurfaceOptions
}

func meshCommand() *cobra.Command {
	var m meshing
	cmd := &cobra.Command{
		Use:   "mesh FILE... -o OUT",
		Short: "Turn a scan into a triangle mesh",
		Long: `Mesh makes a triangle mesh of points that lie on a surface, and writes it as .obj,
.ply or .stl. It needs no normals. Stray points are left out, and true rims and
holes stay open. A scan's colours go on to the vertices, except in .stl.

The mesh has up to one vertex for each unit. OUT replaces an earlier mesh from this
command, but no other file.`,
		Example: `  topomap mesh scan.ply -o mesh.obj
  topomap mesh survey.las --units 50000 -o ground.ply --picture ground.png`,
		Args: arguments("FILE..."),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := m.check(cmd, paths); err != nil {
				return err
			}
			return m.run(cmd.Context(), paths)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&m.output, "output", "o", "", "write the mesh to the file `OUT` (required)")
	require(cmd, "output")
	m.place.addFlags(cmd, "default 20·√rows, and at most a third of the rows")
	flags.StringVar(&m.picture, "picture", "", "also draw the mesh in `FILE` (.png, .svg or .pdf)")
	flags.Float64SliceVar(&m.view, "view", nil, "draw it from the `AZIMUTH,ELEVATION`, in degrees")
	flags.Lookup("view").DefValue = "-60,25"
	flags.BoolVar(&m.opts.YUp, "y-up", false, "draw it with the second column upright, and not the third")
	m.in.addFlags(cmd)
	return cmd
}

// check is to be called before the data is read.
func (m *meshing) check(cmd *cobra.Command, paths []string) error {
	if err := cmp.Or(atLeast(cmd, "units", 3), m.place.check(cmd)); err != nil {
		return err
	}
	if err := checkOutput(m.output, paths...); err != nil {
		return err
	}
	format, err := export.FindMesh(filepath.Ext(m.output))
	if err != nil {
		return usageError{err}
	}
	if !slices.ContainsFunc(format.Starts, func(start string) bool { return checkKind(m.output, "", start) == nil }) {
		return checkKind(m.output, "a mesh from this command", format.Starts[0])
	}
	switch {
	case m.picture == "" && (m.view != nil || m.opts.YUp):
		return usagef("--view and --y-up are for a --picture")
	case m.picture == "":
		return nil
	case len(m.view) == 2:
		m.opts.View = &mapplot.View{Azimuth: m.view[0], Elevation: m.view[1]}
	case m.view != nil:
		return usagef("--view takes two angles, such as 30,20")
	}
	if err := checkPicture(m.picture); err != nil {
		return err
	}
	return checkOutput(m.picture, paths...)
}

func (m *meshing) run(ctx context.Context, paths []string) error {
	data, err := m.open(ctx, paths)
	if err != nil {
		return err
	}
	defer release(data)
	gas, err := m.place.gas(data)
	if err != nil {
		return err
	}
	surface, err := topomap.LearnSurface(ctx, data.X, gas)
	if _, cols := data.X.Dims(); cols > 3 && err != nil {
		return fmt.Errorf("%w; choose them with --columns", err)
	} else if err != nil {
		return data.Locate(err)
	}
	var s summary
	s.addData(data, topomap.Space{Scale: []float64{}}) // A long scan needs no advice to standardize.
	if !canReread(paths) {
		s.add("note", "colours are read only from files, and not from a pipe")
	} else if m.in.Columns = data.Columns; data.Columns != nil {
		if err := mapio.PaintSurface(ctx, surface, &m.in.Options, paths...); err != nil {
			return err
		}
	}
	s.addSurface(surface)
	if err := m.write(surface, &s); err != nil {
		return err
	}
	return s.print()
}

// open reads the columns x, y and z, if there are such and no others were chosen.
func (m *meshing) open(ctx context.Context, paths []string) (*mapio.Data, error) {
	if points := m.in; points.Columns == nil && canReread(paths) {
		points.Columns = []string{"x", "y", "z"}
		if data, err := points.open(ctx, paths); err == nil {
			return data, nil
		}
	}
	return m.in.open(ctx, paths)
}

func canReread(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || err != nil || !info.Mode().IsRegular()
	})
}

// write saves the mesh and its picture, once both are made.
func (m *meshing) write(surface *topomap.Surface, s *summary) error {
	var mesh, picture bytes.Buffer
	if err := mapio.WriteSurface(&mesh, filepath.Ext(m.output), surface); err != nil {
		return err
	}
	if m.picture != "" {
		figure, err := mapplot.NewSurface(surface, &m.opts)
		if err == nil {
			err = figure.Encode(&picture, filepath.Ext(m.picture))
		}
		if err == nil {
			err = save(m.picture, picture.Bytes())
		}
		if err != nil {
			return err
		}
		s.add("picture", "%s", m.picture)
	}
	s.add("saved", "%s", m.output)
	return save(m.output, mesh.Bytes())
}

func (s *summary) addSurface(surface *topomap.Surface) {
	vertices, _ := surface.Vertices.Dims()
	if surface.Colors == nil {
		s.add("vertices", "%d", vertices)
	} else {
		s.add("vertices", "%d, with colours", vertices)
	}
	s.add("faces", "%d", len(surface.Faces))
	s.add("parts", "%d", surface.Parts)
	s.add("rims", "%d", surface.Rims)
	s.add("handles", "%d", surface.Handles)
}
