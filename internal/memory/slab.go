package memory

import (
	"cmp"
	"math"
	"unsafe"
)

// A Slab hands out memory for rows that are kept. Its zero value is ready.
//
// Reading a binary file into fresh memory is mostly page faults, so a Slab takes
// large pieces and asks for huge pages.
type Slab struct {
	free  []float64
	taken int
}

// Take returns n bytes that can hold floats. No more than most will be asked
// for, these included, or most is 0 if that is not known.
func (s *Slab) Take(n, most int) []byte {
	words := (n + 7) / 8
	if words > len(s.free) {
		size := min(4*s.taken, 4<<20, cmp.Or((most+7)/8, math.MaxInt)) // it grows with what has been read
		s.free = make([]float64, max(size/words, 1)*words)
		adviseHugePages(bytesOf(s.free))
	}
	piece := s.free[:words]
	s.free, s.taken = s.free[words:], min(s.taken+words, 4<<20)
	return bytesOf(piece)[:n:n]
}

func bytesOf(words []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}
