// Package mapplot draws learned maps, on gonum/plot.
//
// [Save] writes a picture of a graph as PNG, SVG or PDF in one call. One or two
// columns are drawn as they are, and three from a viewing angle. More get a
// seeded layout of the links. [Options] adds the rows beneath, and sizes and
// colours the units by values or groups. The colours stay distinct for readers
// who are colour-blind.
//
// [New] returns the [Figure] itself, to add other plotters to, to set beside
// other panels, or to use as a plotter. [SaveSurface] draws a shaded mesh.
package mapplot
