package rows

import "github.com/topomap/topomap/internal/kernel"

// A Reader reads blocks raw where it can: as the matrix stores them, neither
// widened nor checked. That costs more than a search of a few units, which
// checks them anyway. The zero value is ready, and a block lasts until the next.
type Reader struct {
	src    *Source
	stored kernel.Stored
	single []float32 // picked rows, side by side
	double []float64 // likewise, or those of a block that is not raw
}

// Read returns n rows from start on. Only the rows of a plain space can be raw.
func (r *Reader) Read(src *Source, start, n int) (Block, error) {
	base, picks := start, []int(nil)
	if src.picks != nil {
		base, picks = 0, src.picks[start:][:n]
	}
	r.src, r.stored = src, kernel.Stored{Len: n, Cols: src.Cols, Stride: src.Cols}
	if !src.Space.Plain() || !src.layout.store(r, base, picks) {
		return src.Read(&r.double, start, n)
	}
	return Block{Start: start, Len: n, Cols: src.Cols, Stride: Stride(src.Cols), raw: r}, nil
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
	if b.Raw() {
		*b, err = b.raw.src.Read(&b.raw.double, b.Start, b.Len)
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
