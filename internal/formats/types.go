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

// At returns the value at the start of src.
func (t Type) At(src []byte) float64 {
	var value [1]float64
	loader[float64](t)(value[:], 1, src, t.Size, 1, t.BigEndian)
	return value[0]
}

// single reports whether float32 holds every value exactly.
func (t Type) single() bool { return t.Size < 4 || t.Size == 4 && t.Class == 'f' }

// native reports whether it is the machine's own float32 or float64.
func (t Type) native() bool { return t.Class == 'f' && t.Size >= 4 && t.BigEndian == cpu.IsBigEndian }

type float interface{ float32 | float64 }

// A load converts n > 0 values, which lie srcStep bytes apart, into every dstStep-th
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
		odd := loadOdd[To](t.Size)
		bySize[1], bySize[2], bySize[4], bySize[8] = loadAs[To, uint8], loadAs[To, uint16], loadAs[To, uint32], loadAs[To, uint64]
		bySize[3], bySize[5], bySize[6], bySize[7] = odd, odd, odd, odd
	}
	if uint(t.Size) > 8 {
		return nil
	}
	return bySize[t.Size]
}

func loadAs[To float, From float | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](dst []To, dstStep int, src []byte, srcStep, n int, bigEndian bool) {
	var value From
	_, _ = dst[(n-1)*dstStep], src[(n-1)*srcStep+int(unsafe.Sizeof(value))-1] // the loops check no bounds
	to, from := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0])
	dstStep *= int(unsafe.Sizeof(dst[0]))
	if bigEndian && unsafe.Sizeof(value) > 1 {
		for i := range n {
			switch v, p := unsafe.Pointer(&value), unsafe.Add(from, i*srcStep); unsafe.Sizeof(value) { // the compiler keeps one case
			case 2:
				*(*uint16)(v) = binary.BigEndian.Uint16((*[2]byte)(p)[:])
			case 4:
				*(*uint32)(v) = binary.BigEndian.Uint32((*[4]byte)(p)[:])
			case 8:
				*(*uint64)(v) = binary.BigEndian.Uint64((*[8]byte)(p)[:])
			}
			*(*To)(unsafe.Add(to, i*dstStep)) = To(value)
		}
		return
	}
	for i := range n {
		switch v, p := unsafe.Pointer(&value), unsafe.Add(from, i*srcStep); unsafe.Sizeof(value) {
		case 1:
			value = *(*From)(p)
		case 2:
			*(*uint16)(v) = binary.LittleEndian.Uint16((*[2]byte)(p)[:])
		case 4:
			*(*uint32)(v) = binary.LittleEndian.Uint32((*[4]byte)(p)[:])
		case 8:
			*(*uint64)(v) = binary.LittleEndian.Uint64((*[8]byte)(p)[:])
		}
		*(*To)(unsafe.Add(to, i*dstStep)) = To(value)
	}
}

// loadOdd returns the load for unsigned integers of any size.
func loadOdd[To float](size int) load[To] {
	return func(dst []To, dstStep int, src []byte, srcStep, n int, bigEndian bool) {
		for i := range n {
			var value uint64
			for k, b := range src[i*srcStep:][:size] {
				if bigEndian {
					k = size - 1 - k
				}
				value |= uint64(b) << (8 * k)
			}
			dst[i*dstStep] = To(value)
		}
	}
}

// loadHalf widens IEEE 754 binary16. Moved to their places in a float32, the
// exponent and the fraction give the value times 2^-112, for subnormals too.
func loadHalf[To float](dst []To, dstStep int, src []byte, srcStep, n int, bigEndian bool) {
	const exponent16, exponent32 = 0x7c00, 0x7f80_0000
	for i := range n {
		half := uint32(binary.LittleEndian.Uint16(src[i*srcStep:]))
		if bigEndian {
			half = uint32(bits.ReverseBytes16(uint16(half)))
		}
		moved := half&0x8000<<16 | half&0x7fff<<13
		if half&exponent16 == exponent16 {
			moved |= exponent32
		}
		dst[i*dstStep] = To(math.Float32frombits(moved) * 0x1p112)
	}
}
