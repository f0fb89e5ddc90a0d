package mapplot

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// The colours of a mesh that has none of its own.
var frontColor, backColor = color.RGBA{0xF0, 0xD2, 0xA4, 0xFF}, color.RGBA{0x86, 0xA8, 0xD0, 0xFF}

// light points at the lamp, which is over the viewer's left shoulder.
var light = r3.Unit(r3.Vec{X: -0.45, Y: 0.6, Z: 0.66})

// shade returns the mesh as an image: the mean of four that are shifted by
// parts of a pixel.
func (f *SurfaceFigure) shade(width, height int) image.Image {
	bounds := image.Rect(0, 0, width, height)
	mean, r := image.NewRGBA(bounds), raster{image.NewRGBA(bounds), make([]float32, width*height)}
	scale := min(float64(width)/f.size.X, float64(height)/f.size.Y)
	contrast := 1.0
	if f.colors != nil {
		contrast = 0.5 // A scan's colours have their own shadows.
	}
	for n, shift := range [4][2]float64{{-0.375, -0.125}, {0.125, -0.375}, {0.375, 0.125}, {-0.125, 0.375}} {
		r.clear()
		for _, face := range f.faces {
			var t r3.Triangle
			colors := [3]color.RGBA{frontColor, frontColor, frontColor}
			for k, v := range face {
				t[k] = r3.Add(r3.Scale(scale, f.vertices[v]), r3.Vec{X: float64(width-1)/2 + shift[0], Y: float64(height-1)/2 + shift[1]})
				if f.colors != nil {
					colors[k] = f.colors[v]
				}
			}
			if f.colors == nil && t.Normal().Z < 0 {
				colors = [3]color.RGBA{backColor, backColor, backColor}
			}
			r.fill(t, colors, contrast)
		}
		for i, value := range r.Pix {
			mean.Pix[i] = uint8((int(mean.Pix[i])*n + int(value) + n/2) / (n + 1))
		}
	}
	return mean
}

// A raster is an image, and how near the viewer each of its pixels is.
type raster struct {
	*image.RGBA
	near []float32
}

func (r raster) clear() {
	for i := range r.near {
		r.near[i] = -math.MaxFloat32
		copy(r.Pix[4*i:], "\xff\xff\xff\xff")
	}
}

// fill draws what is in front of a triangle, whose corners are in pixels from the bottom left.
func (r raster) fill(t r3.Triangle, colors [3]color.RGBA, contrast float64) {
	normal := t.Normal()
	if normal.Z == 0 {
		return
	}
	facing := r3.Scale(math.Copysign(1, normal.Z), r3.Unit(normal))
	lit := 1 - contrast*max(0, 0.6-0.2*facing.Z-0.43*max(0, r3.Dot(facing, light)))
	ink := 0.25 * max(0, min(math.Sqrt(r3.Norm(normal))/6-1, 1)) // none on faces under 6 pixels across
	var heights [3]float64                                       // of each corner over the opposite edge
	for k := range t {
		heights[k] = math.Abs(normal.Z) / math.Hypot(t[(k+1)%3].X-t[(k+2)%3].X, t[(k+1)%3].Y-t[(k+2)%3].Y)
	}
	box := image.Rect(
		int(min(t[0].X, t[1].X, t[2].X)), int(min(t[0].Y, t[1].Y, t[2].Y)),
		int(max(t[0].X, t[1].X, t[2].X))+1, int(max(t[0].Y, t[1].Y, t[2].Y))+1,
	).Intersect(r.Rect)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			var mixed r3.Vec
			near, toEdge := 0.0, math.Inf(1)
			for k, c := range colors {
				a, b := t[(k+1)%3], t[(k+2)%3]
				weight := ((a.X-float64(x))*(b.Y-float64(y)) - (a.Y-float64(y))*(b.X-float64(x))) / normal.Z
				if toEdge = min(toEdge, weight*heights[k]); toEdge < 0 {
					break
				}
				near, mixed = near+weight*t[k].Z, r3.Add(mixed, r3.Scale(weight, r3.Vec{X: float64(c.R), Y: float64(c.G), Z: float64(c.B)}))
			}
			if i := (r.Rect.Dy()-1-y)*r.Rect.Dx() + x; toEdge >= 0 && float32(near) > r.near[i] {
				mixed = r3.Scale(lit*(1-ink*max(0, 1-toEdge)), mixed)
				r.near[i], r.Pix[4*i], r.Pix[4*i+1], r.Pix[4*i+2] = float32(near), uint8(mixed.X), uint8(mixed.Y), uint8(mixed.Z)
			}
		}
	}
}

// directions returns the viewer's own axes.
func (v View) directions() (right, up, toward r3.Vec) {
	sinA, cosA := math.Sincos(math.Mod(v.Azimuth, 360) * math.Pi / 180)
	sinE, cosE := math.Sincos(v.Elevation * math.Pi / 180)
	return r3.Vec{X: -sinA, Y: cosA}, r3.Vec{X: -sinE * cosA, Y: -sinE * sinA, Z: cosE}, r3.Vec{X: cosE * cosA, Y: cosE * sinA, Z: sinE}
}
