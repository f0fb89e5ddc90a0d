package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// powersOfTen are those that a float64 holds exactly.
var powersOfTen = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// scanNumber reads the decimal number at the start of text, and returns it,
// correctly rounded, with its length. The length is 0 if there is none.
//
// With strconv alone a table is read at a half to a third of the speed, so this
// finds the end of a field and its value in one pass. If the digits and the
// power of ten are both exact in a float64, one division or product rounds
// correctly (Clinger, 1990). Up to 19 digits, as pandas and NumPy write, are
// divided as integers. All else goes to strconv.
func scanNumber(text []byte, mark byte) (value float64, n int) {
	if len(text) == 0 {
		return 0, 0
	}
	var sign uint64
	switch text[0] {
	case '-':
		sign, n = 1<<63, 1
	case '+':
		n = 1
	}
	mantissa, end := scanDigits(text, n, 0)
	digits, power := end-n, 0
	if end < len(text) && text[end] == mark {
		n = end + 1
		for end = n; len(text)-end >= 8; end += 8 {
			eight, ok := eightDigits(binary.LittleEndian.Uint64(text[end:]))
			if !ok {
				break
			}
			mantissa = mantissa*1e8 + eight
		}
		mantissa, end = scanDigits(text, end, mantissa)
		digits, power = digits+end-n, n-end
	}
	if digits == 0 {
		return 0, 0
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		var exponent int
		exponent, end = scanExponent(text, end)
		power += exponent
	}
	switch {
	case digits > 19 || power < -22 || power > 22 || mantissa > 1<<53 && power > 0:
		return parseLong(text[:end], mark), end
	case mantissa > 1<<53:
		value = divide(mantissa, -power)
	case power < 0:
		value = float64(int64(mantissa)) / powersOfTen[-power]
	default:
		value = float64(int64(mantissa)) * powersOfTen[power]
	}
	return math.Float64frombits(math.Float64bits(value) | sign), end
}

// powersOfFive matches powersOfTen.
var powersOfFive = func() (powers [len(powersOfTen)]uint64) {
	for k, ten := range powersOfTen {
		powers[k] = uint64(math.Ldexp(ten, -k))
	}
	return powers
}()

// divide returns mantissa / 10^k, correctly rounded. It takes at least 62 bits
// of the quotient by 5^k, and sets the lowest if anything is left over, so that
// the conversion to 53 bits sees a tie only where there is one.
func divide(mantissa uint64, k int) float64 {
	divisor := powersOfFive[k]
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa, divisor = mantissa<<up, divisor<<down
	quotient, rest := bits.Div64(mantissa>>2, mantissa<<62, divisor)
	scale := math.Float64frombits(uint64(1023+down-up-62-k) << 52)
	return float64(int64(quotient|min(rest, 1))) * scale
}

// scanDigits appends the digits from text[at] on to sum, which may overflow.
func scanDigits(text []byte, at int, sum uint64) (uint64, int) {
	for ; uint(at) < uint(len(text)) && text[at]-'0' <= 9; at++ {
		sum = sum*10 + uint64(text[at]-'0')
	}
	return sum, at
}

// eightDigits converts eight characters at once, the first in the lowest byte,
// by joining neighbours into numbers of two, four and eight digits.
func eightDigits(word uint64) (uint64, bool) {
	word ^= 0x3030_3030_3030_3030
	if (word|(word+0x7676_7676_7676_7676))&0x8080_8080_8080_8080 != 0 {
		return 0, false
	}
	word = (word*10 + word>>8) & 0x00ff_00ff_00ff_00ff
	word = (word*100 + word>>16) & 0x0000_ffff_0000_ffff
	return (word*10000 + word>>32) & 0xffff_ffff, true
}

// scanExponent reads what follows the letter e at text[at]. If that is no
// exponent, the number ends at the letter.
func scanExponent(text []byte, at int) (exponent, end int) {
	start, sign := at+1, 1
	if start < len(text) && (text[start] == '-' || text[start] == '+') {
		if text[start] == '-' {
			sign = -1
		}
		start++
	}
	size, end := scanDigits(text, start, 0)
	switch {
	case end == start:
		return 0, at
	case end-start > 4:
		return math.MaxInt16, end // left to parseLong
	}
	return sign * int(size), end
}

// parseLong converts a well-formed number. One that is too large gives ±Inf.
func parseLong(number []byte, mark byte) float64 {
	if mark != '.' {
		if i := bytes.IndexByte(number, mark); i >= 0 {
			var room [32]byte
			number = append(room[:0], number...)
			number[i] = '.'
		}
	}
	value, _ := strconv.ParseFloat(string(number), 64) // the only error is one of range
	return value
}

// parseNumber converts a whole cell.
func parseNumber(cell []byte, mark byte) (float64, bool) {
	value, n := scanNumber(cell, mark)
	return value, n > 0 && n == len(cell)
}
