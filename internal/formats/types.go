package formats

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// A Type is the way in which a binary file stores a number.
type Type struct {
	Class     byte // 'f' for IEEE 754, 'i' for signed and 'u' for unsigned integers
	Size      int  // in bytes
	BigEndian bool
}

// Valid reports whether values of the type can be read.
func (t Type) Valid() bool { return loader[float64](t) != nil }

// single reports whether float32 holds every value exactly.
func (t Type) single() bool { return t.Size < 4 || t.Size == 4 && t.Class == 'f' }

// native reports whether it is the machine's own float32 or float64.
func (t Type) native() bool { return t.Class == 'f' && t.Size >= 4 && t.BigEndian == cpu.IsBigEndian }

type float interface{ float32 | float64 }

// A load converts n values, which lie srcStep bytes apart, into every dstStep-th
// element of dst.
type load[To float] func(dst []To, dstStep int, src []byte, srcStep, n int, bigEndian bool)

// loader returns the load for a type, or nil.
func loader[To float](t Type) load[To] {
	var bySize [9]load[To]
	switch t.Class {
	case 'f':
		bySize[2], bySize[4], bySize[8] = loadHalf[To], loadAs[To, float32], loadAs[To, float64]
	case 'i':
		bySize[1], bySize[2], bySize[4], bySize[8] = loadAs[To, int8], loadAs[To, int16], loadAs[To, int32], loadAs[To, int64]
	case 'u':
		bySize[1], bySize[2], bySize[4], bySize[8] = loadAs[To, uint8], loadAs[To, uint16], loadAs[To, uint32], loadAs[To, uint64]
	}
	if uint(t.Size) > 8 {
		return nil
	}
	return bySize[t.Size]
}

func loadAs[To float, From float | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](dst []To, dstStep int, src []byte, srcStep, n int, bigEndian bool) {
	for to, from := 0, 0; n > 0; to, from, n = to+dstStep, from+srcStep, n-1 {
		var value From
		switch p := unsafe.Pointer(&value); unsafe.Sizeof(value) { // the compiler keeps one case
		case 1:
			*(*uint8)(p) = src[from]
		case 2:
			*(*uint16)(p) = ordered(binary.LittleEndian.Uint16(src[from:from+2]), bigEndian, bits.ReverseBytes16)
		case 4:
			*(*uint32)(p) = ordered(binary.LittleEndian.Uint32(src[from:from+4]), bigEndian, bits.ReverseBytes32)
		case 8:
			*(*uint64)(p) = ordered(binary.LittleEndian.Uint64(src[from:from+8]), bigEndian, bits.ReverseBytes64)
		}
		dst[to] = To(value)
	}
}

func ordered[T any](value T, bigEndian bool, reverse func(T) T) T {
	if bigEndian {
		return reverse(value)
	}
	return value
}

// loadHalf widens IEEE 754 binary16. Moved to their places in a float32, the
// exponent and the fraction give the value times 2^-112, for subnormals too.
func loadHalf[To float](dst []To, dstStep int, src []byte, srcStep, n int, bigEndian bool) {
	const exponent16, exponent32 = 0x7c00, 0x7f80_0000
	for i := range n {
		half := uint32(ordered(binary.LittleEndian.Uint16(src[i*srcStep:]), bigEndian, bits.ReverseBytes16))
		moved := half&0x8000<<16 | half&0x7fff<<13
		if half&exponent16 == exponent16 {
			moved |= exponent32
		}
		dst[i*dstStep] = To(math.Float32frombits(moved) * 0x1p112)
	}
}
