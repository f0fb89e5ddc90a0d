package mapio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// npyMagic starts a .npy file, whose format numpy.lib.format describes.
const npyMagic = "\x93NUMPY"

// maxNpyHeader is far above the header of any array of plain numbers.
const maxNpyHeader = 1 << 20

// An npyHeader describes the array that follows it.
type npyHeader struct {
	element
	rows, cols int
	fortran    bool
	length     int // of the header, in bytes
}

// dataSize returns the size of the array in bytes.
func (h *npyHeader) dataSize() int64 { return int64(h.rows) * int64(h.cols) * int64(h.size) }

var (
	npyDescr = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|\[)`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)

	errNpyHeader = errors.New("the .npy header is damaged or cut short")
)

// readNpyHeader stands in for npyio, which knows no version 3, panics on some
// damaged headers, and allocates whatever length a header claims.
func readNpyHeader(r io.Reader) (*npyHeader, error) {
	var start [12]byte // magic, version, and a length of two or four bytes
	if _, err := io.ReadFull(r, start[:10]); err != nil {
		return nil, errNpyHeader
	}
	prefix := 10
	switch version := start[6]; version {
	case 1:
	case 2, 3:
		prefix = 12
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return nil, errNpyHeader
		}
	default:
		return nil, fmt.Errorf("version %d of the .npy format is not known; 1 to 3 are", version)
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxNpyHeader {
		return nil, errNpyHeader
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return nil, errNpyHeader
	}
	descr, order, shape := npyDescr.FindSubmatch(text), npyOrder.FindSubmatch(text), npyShape.FindSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return nil, errNpyHeader
	}
	h := &npyHeader{fortran: string(order[1]) == "True", length: prefix + len(text)}
	var err error
	if h.element, err = findElement(string(descr[1])); err != nil {
		return nil, err
	}
	return h, h.setShape(string(shape[1]))
}

// setShape takes a vector as one column.
func (h *npyHeader) setShape(shape string) error {
	sizes := strings.Fields(strings.NewReplacer(",", " ", "L", " ").Replace(shape))
	if len(sizes) == 1 {
		sizes = append(sizes, "1")
	}
	if len(sizes) != 2 {
		return fmt.Errorf("the array has the shape (%.80s); reshape it to rows × columns", strings.Join(sizes, ", "))
	}
	var rowErr, colErr error
	h.rows, rowErr = strconv.Atoi(sizes[0])
	h.cols, colErr = strconv.Atoi(sizes[1])
	switch {
	case colErr != nil || h.cols > MaxColumns:
		return errWide
	case h.cols == 0:
		return errors.New("the array has no columns")
	case rowErr != nil || h.rows > math.MaxInt/h.cols/h.size:
		return fmt.Errorf("the header promises %.40s × %d values, more than this machine can address", sizes[0], h.cols)
	}
	h.fortran = h.fortran && h.rows > 1 && h.cols > 1
	return nil
}

// checkSize compares the bytes that follow the header with what it promises.
func (h *npyHeader) checkSize(have int64) error {
	switch want := h.dataSize(); {
	case have < want:
		return fmt.Errorf("the file is cut short: its header promises %d × %d values in %d bytes, but %d follow", h.rows, h.cols, want, have)
	case have > want:
		return fmt.Errorf("more data follows the array of %d × %d values; save one array to a file", h.rows, h.cols)
	}
	return nil
}
