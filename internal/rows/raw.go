package rows

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
)

// A Reader reads blocks raw where it can: as the matrix stores them, neither
// widened nor checked. That costs more than a search of a few units, which
// checks them anyway. The zero value is ready, and a block lasts until the next.
type Reader struct {
	src    *Source
	stored kernel.Stored
	buffers
}

type buffers struct {
	single []float32 // picked rows, side by side
	double []float64 // likewise
	loaded []float64 // the rows of a block that is not raw
	spare  kernel.Spare
}

// Read returns n rows from start on. Only the rows of a plain space can be raw.
func (r *Reader) Read(src *Source, start, n int) (Block, error) {
	base, picks := start, []int(nil)
	if src.picks != nil {
		base, picks = 0, src.picks[start:][:n]
	}
	r.src, r.stored = src, kernel.Stored{Len: n, Cols: src.Cols, Stride: src.Cols}
	if !src.Space.Plain() && !src.loadsQuickly() || !src.layout.store(r, base, picks) {
		return src.Read(&r.loaded, start, n)
	}
	b := Block{Start: start, Len: n, Cols: src.Cols, Stride: Stride(src.Cols), raw: r}
	if src.Space.Plain() {
		return b, nil
	}
	err := b.Load()
	return b, err
}

func (s *Source) loadsQuickly() bool {
	return s.Space.Asinh == nil && Wide <= s.Cols && s.Cols <= kernel.MaxLoadCols
}

// load gives what Source.Read would, with one kernel for most of it. It reports
// false if it meets a fault, or only very large or small values.
func (r *Reader) load(b *Block) bool {
	space, limit := &r.src.tiled, safeSquare
	if space.Scale != nil { // The values must be in range before they are divided, too.
		largest := max(1, slices.Max(space.Scale[:b.Stride]))
		limit = limit / largest / largest
	}
	r.loaded = Resize(r.loaded, b.Len*b.Stride)
	var room [64]float64
	for first, size := 0, min(len(room), max(1, 2048/b.Stride)); first < b.Len; first += size {
		squares := room[:min(size, b.Len-first)]
		part := r.loaded[first*b.Stride:][:len(squares)*b.Stride]
		kernel.LoadRows(part, squares, r.stored.Slice(first, first+len(squares)), space.Scale, &r.spare)
		for i, square := range squares {
			if !(square <= limit) || limit < tinySquare || space.Cosine && square < tinySquare {
				return false
			}
			if space.Cosine {
				squares[i] = 1 / math.Sqrt(square)
			}
		}
		if space.Cosine {
			kernel.ScaleRows(part, squares)
		}
	}
	b.Data, b.raw = r.loaded, nil
	return true
}

// Raw reports whether the block is raw. Its Data is then nil, until Load.
func (b *Block) Raw() bool { return b.raw != nil }

// Stored returns the rows for the kernels, whether they are raw or not.
func (b *Block) Stored() kernel.Stored {
	if b.Raw() {
		return b.raw.stored
	}
	return kernel.Stored{F64: b.Data, Len: b.Len, Cols: b.Cols, Stride: b.Stride}
}

// Load widens and checks the rows of a raw block.
func (b *Block) Load() (err error) {
	if r := b.raw; r != nil {
		inPlace := r.stored.F64 != nil && r.stored.Stride == b.Stride && r.src.Space.Plain() && r.src.picks == nil
		if inPlace || !r.src.loadsQuickly() || !r.load(b) {
			*b, err = r.src.Read(&r.loaded, b.Start, b.Len)
		}
	}
	return err
}

// Pick returns a checked copy of some rows, in *buffer.
func (b *Block) Pick(buffer *[]float64, picks []int32) (Block, error) {
	src, start := b.Source(), 0
	if b.Raw() {
		src, start = b.raw.src, b.Start
	}
	own := make([]int, len(picks))
	for i, r := range picks {
		own[i] = start + int(r)
	}
	return src.Pick(own).Read(buffer, 0, len(own))
}

// keep makes data the stored rows.
func keep[T float32 | float64](r *Reader, data []T) {
	switch data := any(data).(type) {
	case []float32:
		r.stored.F32 = data
	case []float64:
		r.stored.F64 = data
	}
}

// room returns storage for the rows, and keeps it. It has zeros after them, so
// that kernels can read whole vectors of rows and columns.
func room[T float32 | float64](r *Reader) []T {
	buffer, ok := any(&r.single).(*[]T)
	if !ok {
		buffer = any(&r.double).(*[]T)
	}
	n := r.stored.Len * r.stored.Cols
	*buffer = Resize(*buffer, n+Wide)
	clear((*buffer)[n:])
	keep(r, *buffer)
	return *buffer
}

func (m strided[T]) store(r *Reader, base int, picks []int) bool {
	switch {
	case m.across != 1 || m.down < r.stored.Cols:
		return false
	case picks == nil:
		r.stored.Stride = m.down
		keep(r, m.data[base*m.down:])
	default:
		kernel.Gather(room[T](r), m.data[base*m.down:], m.down, r.stored.Cols, picks)
	}
	return true
}

func (m Slices[T]) store(r *Reader, base int, picks []int) bool {
	dst := room[T](r)
	for i := range r.stored.Len {
		copy(dst[i*r.stored.Cols:], m[pick(base, picks, i)])
	}
	return true
}

// store serves consecutive rows of one part.
func (m stacked) store(r *Reader, base int, picks []int) bool {
	if picks != nil {
		return false
	}
	part, start := m.find(base)
	return base+r.stored.Len <= m.ends[part] && m.layouts[part].store(r, base-start, nil)
}

func (opaque) store(*Reader, int, []int) bool { return false }

// Widen returns row i with its padding, in *buffer if the block is raw. It does not check it.
func (b *Block) Widen(buffer *[]float64, i int) []float64 {
	if !b.Raw() {
		return b.Row(i)
	}
	*buffer = Resize(*buffer, b.Stride)
	clear((*buffer)[b.Cols:])
	if x := b.raw.stored.Slice(i, i+1); x.F32 != nil {
		kernel.Widen(*buffer, x.F32[:b.Cols])
	} else {
		copy(*buffer, x.F64[:b.Cols])
	}
	return *buffer
}

// Pick32 returns some rows of a block that is not raw.
func (b *Block) Pick32(picks []int32) *Source {
	wide := make([]int, len(picks))
	for i, r := range picks {
		wide[i] = int(r)
	}
	return b.Source().Pick(wide)
}
