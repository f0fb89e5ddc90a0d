package mapio

import (
	"bytes"
	"math"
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
// It finds the end of a field and its value in one pass. If the digits and the
// power of ten are both exact in a float64, one division or product rounds
// correctly (Clinger, 1990). All else goes to strconv.
func scanNumber(text []byte, mark byte) (value float64, n int) {
	if len(text) == 0 {
		return 0, 0
	}
	var sign uint64
	if text[0] == '-' {
		sign, n = 1<<63, 1
	} else if text[0] == '+' {
		n = 1
	}
	mantissa, end := scanDigits(text, n, 0)
	digits, power := end-n, 0
	if end < len(text) && text[end] == mark {
		n = end + 1
		mantissa, end = scanDigits(text, n, mantissa)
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
	case digits > 19 || mantissa > 1<<53 || power < -22 || power > 22:
		return parseLong(text[:end], mark), end
	case power < 0:
		value = float64(int64(mantissa)) / powersOfTen[-power]
	default:
		value = float64(int64(mantissa)) * powersOfTen[power]
	}
	return math.Float64frombits(math.Float64bits(value) | sign), end
}

// scanDigits appends the digits from text[at] on to sum, which may overflow.
func scanDigits(text []byte, at int, sum uint64) (uint64, int) {
	for ; uint(at) < uint(len(text)) && text[at]-'0' <= 9; at++ {
		sum = sum*10 + uint64(text[at]-'0')
	}
	return sum, at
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
