package delaunay

import (
	"math"
	"math/bits"
	"slices"
)

const (
	// maxFenceDim is the most dimensions in which a fence has few enough facets to pay.
	maxFenceDim = 4
	// maxFacets is well above the corners of an ordinary cell, and bounds the time that any other takes.
	maxFacets = 512
	// rounding is far above the relative error of a facet's determinant, and tiny above its underflow.
	rounding, tiny = 1e-13, 1e-290
)

// An image is a site after inversion about the cell's own: its offset over its squared length. That of infinity is 0.
type image = [maxFenceDim]float64

// A fence is a closed surface of simplices between images. It rules out, in bulk, sites that cannot bound the cell.
//
// The cell's neighbours are the corners of the images' convex hull. A point that is behind every facet of a closed
// surface is enclosed by it, and so is no such corner. That holds even if rounding has bent the surface out of shape,
// so long as it is closed, and facets are only ever exchanged for others with the same rim.
type fence struct {
	dim    int
	images []image
	facets []facet // none until the images span the space
	basis  []image // of their span, until then
	rim    []simplex
}

// A simplex lists corners in rising order, and has an orientation of ±1.
type simplex struct {
	corners [maxFenceDim + 1]int32
	sign    float64
}

// without returns the side that lacks corner a.
func (s simplex) without(a int) simplex {
	copy(s.corners[a:], s.corners[a+1:])
	s.corners[maxFenceDim], s.sign = 0, s.sign*float64(1-a%2*2)
	return s
}

// A facet has the point y behind it if offset + normal·y is positive.
type facet struct {
	simplex
	offset, offsetError       float64 // The errors are bounds on rounding.
	normal, normalError, size image   // size is |normal| + normalError
}

// depth returns how far y is behind the facet.
func (f *facet) depth(y *image) float64 { return f.offset + product(&f.normal, y) }

// doubt bounds the error of a depth, given the absolute values of y.
func (f *facet) doubt(size *image) float64 { return f.offsetError + product(&f.normalError, size) }

func product(a, b *image) float64 { return (a[0]*b[0] + a[1]*b[1]) + (a[2]*b[2] + a[3]*b[3]) }

func abs(y *image) image {
	return image{math.Abs(y[0]), math.Abs(y[1]), math.Abs(y[2]), math.Abs(y[3])}
}

func (f *fence) reset() {
	f.images, f.facets, f.basis = append(f.images[:0], image{}), f.facets[:0], f.basis[:0]
}

// encloses reports whether the fence surely encloses a box.
func (f *fence) encloses(middle, half *image) bool {
	size := abs(middle)
	for i := range f.facets {
		if side := &f.facets[i]; !(side.depth(middle) > product(&side.size, half)+side.doubt(&size)) {
			return false
		}
	}
	return len(f.facets) > 0
}

// extend moves the fence out to y.
func (f *fence) extend(y image) {
	if len(f.basis) < f.dim {
		f.span(y)
		return
	}
	size := abs(&y)
	f.rim = f.rim[:0]
	for i := len(f.facets) - 1; i >= 0; i-- {
		side := &f.facets[i]
		if depth := side.depth(&y); depth < 0 && depth < -side.doubt(&size) {
			f.addToRim(side.simplex)
			f.facets[i] = f.facets[len(f.facets)-1]
			f.facets = f.facets[:len(f.facets)-1]
		}
	}
	f.images = append(f.images, y)
	for _, s := range f.rim {
		s.corners[f.dim-1], s.sign = int32(len(f.images)-1), s.sign*float64(f.dim%2*2-1)
		f.facets = append(f.facets, f.newFacet(s))
	}
	if len(f.facets) > maxFacets { // It is tangled, or too costly. Without facets it encloses nothing.
		f.facets = f.facets[:0]
	}
}

// addToRim adds the sides of s. A side cancels the same one of the opposite orientation.
func (f *fence) addToRim(s simplex) {
	for a := range f.dim {
		side := s.without(a)
		if at := slices.Index(f.rim, simplex{side.corners, -side.sign}); at >= 0 {
			f.rim[at] = f.rim[len(f.rim)-1]
			f.rim = f.rim[:len(f.rim)-1]
		} else {
			f.rim = append(f.rim, side)
		}
	}
}

// span takes y if it adds a direction. Once there are enough, the fence is their simplex.
func (f *fence) span(y image) {
	rest := y
	for _, b := range f.basis {
		part := dot(rest[:], b[:])
		for c := range rest {
			rest[c] -= part * b[c]
		}
	}
	length := math.Sqrt(dot(rest[:], rest[:]))
	if !(length > 1e-6*math.Sqrt(dot(y[:], y[:]))) {
		return
	}
	scale(rest[:], 1/length)
	if f.basis, f.images = append(f.basis, rest), append(f.images, y); len(f.basis) < f.dim {
		return
	}
	whole := simplex{sign: 1}
	for a := range f.images {
		whole.corners[a] = int32(a)
	}
	if f.newFacet(whole.without(0)).offset < 0 { // Corner 0, the origin, must be behind it.
		whole.sign = -1
	}
	for a := range f.images {
		f.facets = append(f.facets, f.newFacet(whole.without(a)))
	}
}

// newFacet finds the normal as the cofactors of the rows (corner, 1), and its error from their permanents. Both are
// built up a row at a time, for every set of as many columns.
func (f *fence) newFacet(s simplex) facet {
	var minors, sizes [2 << maxFenceDim]float64
	minors[0], sizes[0] = s.sign, rounding
	all := uint(2)<<f.dim - 1
	for set := uint(1); set < all; set++ {
		corner, sign := &f.images[s.corners[bits.OnesCount(set)-1]], 1.0
		sizes[set] = tiny
		for left := set; left != 0; left &= left - 1 {
			c, v := bits.TrailingZeros(left), 1.0
			if c < f.dim {
				v = corner[c]
			}
			minors[set] += sign * v * minors[set&^(1<<c)]
			sizes[set] += math.Abs(v) * sizes[set&^(1<<c)]
			sign = -sign
		}
	}
	cofactor := func(c int) (value, bound float64) {
		return float64(1-c%2*2) * minors[all&^(1<<c)], sizes[all&^(1<<c)]
	}
	side := facet{simplex: s}
	side.offset, side.offsetError = cofactor(f.dim)
	for c := range f.dim {
		side.normal[c], side.normalError[c] = cofactor(c)
		side.size[c] = math.Abs(side.normal[c]) + side.normalError[c]
	}
	return side
}
