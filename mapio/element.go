package mapio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
)

// An element is the type of the values in an array.
type element struct {
	size    int
	float   bool // it is float32 or float64
	single  bool // float32 holds every value exactly
	swapped bool // its byte order is not the machine's
	// convert sets every dstStep-th float of dst to every srcStep-th value of src.
	convert func(dst, src []byte, n, dstStep, srcStep int)
}

// elements is keyed by NumPy's type codes.
var elements = map[string]element{
	"f8": {size: 8, float: true, convert: convert[float64, float64]},
	"f4": {size: 4, float: true, single: true, convert: convert[float32, float32]},
	"f2": {size: 2, single: true, convert: convertHalf},
	"i8": {size: 8, convert: convert[float64, int64]},
	"u8": {size: 8, convert: convert[float64, uint64]},
	"i4": {size: 4, convert: convert[float64, int32]},
	"u4": {size: 4, convert: convert[float64, uint32]},
	"i2": {size: 2, single: true, convert: convert[float32, int16]},
	"u2": {size: 2, single: true, convert: convert[float32, uint16]},
	"i1": {size: 1, single: true, convert: convert[float32, int8]},
	"u1": {size: 1, single: true, convert: convert[float32, uint8]},
	"b1": {size: 1, single: true, convert: convert[float32, uint8]},
}

func findElement(descr string) (element, error) {
	if descr == "" {
		return element{}, errors.New("the array holds records; save a plain one, as numpy.lib.recfunctions.structured_to_unstructured makes")
	}
	e, ok := elements[strings.TrimLeft(descr, "<>|=")]
	if !ok {
		return e, fmt.Errorf("the array's type %.20q is not a float or an integer; convert it with astype(float)", descr)
	}
	foreign := byte('<')
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		foreign = '>'
	}
	e.swapped = descr[0] == foreign && e.size > 1
	return e, nil
}

type number interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func convert[To, From number](dst, src []byte, n, dstStep, srcStep int) {
	to, from := view[To](dst), view[From](src)
	for i := range n {
		to[i*dstStep] = To(from[i*srcStep])
	}
}

// convertHalf widens IEEE 754 binary16. Moved to their places in a float32, the
// exponent and the fraction give the value times 2^-112, for subnormals too.
func convertHalf(dst, src []byte, n, dstStep, srcStep int) {
	const exponent16, exponent32 = 0x7c00, 0x7f80_0000
	to, from := view[float32](dst), view[uint16](src)
	for i := range n {
		half := uint32(from[i*srcStep])
		moved := half&0x8000<<16 | half&0x7fff<<13
		if half&exponent16 == exponent16 {
			moved |= exponent32
		}
		to[i*dstStep] = math.Float32frombits(moved) * 0x1p112
	}
}

// swapBytes reverses each value of the given size.
func swapBytes(data []byte, size int) {
	switch size {
	case 2:
		reverseEach(view[uint16](data), bits.ReverseBytes16)
	case 4:
		reverseEach(view[uint32](data), bits.ReverseBytes32)
	case 8:
		reverseEach(view[uint64](data), bits.ReverseBytes64)
	}
}

func reverseEach[T any](values []T, reverse func(T) T) {
	for i, v := range values {
		values[i] = reverse(v)
	}
}
