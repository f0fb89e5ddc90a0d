// Package las reads lidar points in versions 1.0 to 1.4 of ASPRS's LAS format.
package las

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/topomap/topomap/internal/formats"
)

// Where the public header block has its entries.
const (
	versionAt      = 24
	headerSizeAt   = 94
	pointsStartAt  = 96
	recordsAt      = 100 // the number of variable-length records
	formatAt       = 104
	pointSizeAt    = 105
	pointsAt       = 107
	scalesAt       = 131
	offsetsAt      = 155
	shortestHeader = 227
	waveformsAt    = 227 // since 1.3
	extendedAt     = 235 // since 1.4: where the extended records start
	longPointsAt   = 247
)

var order = binary.LittleEndian

func float(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) }

// Open gives a point's coordinates, with their scale and offset, and its other
// fields under the names that laspy has for them.
func Open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	h, err := f.Take(shortestHeader)
	if err != nil {
		return nil, err
	}
	format, size, start := int(h[formatAt]), int(order.Uint16(h[pointSizeAt:])), int64(order.Uint32(h[pointsStartAt:]))
	headerSize := int(order.Uint16(h[headerSizeAt:]))
	switch {
	case format&0xc0 != 0:
		return nil, errors.New("this is a compressed LAZ file; convert it with: laszip -i FILE -o OUT.las")
	case h[versionAt] != 1 || format >= len(pointFormats):
		return nil, fmt.Errorf("point format %d of LAS %d.%d is not known; formats 0 to 10 of versions 1.0 to 1.4 are", format, h[versionAt], h[versionAt+1])
	case headerSize < shortestHeader || int64(headerSize) > start:
		return nil, errors.New("the LAS header is damaged: the points would start inside it")
	}
	rest, err := f.Take(start - shortestHeader)
	if err != nil {
		return nil, err
	}
	h = append(h, rest...)

	p := newPoint(pointFormats[format])
	if p.size > size {
		return nil, fmt.Errorf("the LAS header is damaged: points of format %d do not fit in %d bytes", format, size)
	}
	for axis := range 3 {
		scale, offset := float(h[scalesAt+8*axis:]), float(h[offsetsAt+8*axis:])
		if scale == 0 || math.IsNaN(scale+offset) || math.IsInf(scale+offset, 0) {
			return nil, fmt.Errorf("the LAS header is damaged: %s has the scale %g and the offset %g", p.names[axis], scale, offset)
		}
		p.fields[axis].Convert = formats.Linear(scale, offset)
	}
	p.addExtraBytes(findRecord(h[headerSize:], order.Uint32(h[recordsAt:]), "LASF_Spec", 4), size)

	// long returns an entry of a later version, or 0.
	long := func(at int, minor byte) uint64 {
		if h[versionAt+1] < minor || at+8 > headerSize {
			return 0
		}
		return order.Uint64(h[at:])
	}
	points := cmp.Or(long(longPointsAt, 4), uint64(order.Uint32(h[pointsAt:])))
	records := formats.Records{
		Columns: formats.PointColumns(p.names), Field: func(c int) formats.Field { return p.fields[c] },
		Rows: int(min(points, math.MaxInt)), Size: size, What: fmt.Sprint(points, " points"), Padding: int64(size) - 1,
	}
	if long(waveformsAt, 3) > 0 || long(extendedAt, 4) > 0 {
		records.Padding = math.MaxInt64
	}
	return records.Open(f, req)
}

// findRecord returns the content of one of n variable-length records, or nil.
func findRecord(records []byte, n uint32, user string, id uint16) []byte {
	const userAt, idAt, lengthAt, headerSize = 2, 18, 20, 54
	for ; n > 0 && len(records) >= headerSize; n-- {
		end := min(headerSize+int(order.Uint16(records[lengthAt:])), len(records))
		if text(records[userAt:idAt]) == user && order.Uint16(records[idAt:]) == id {
			return records[headerSize:end]
		}
		records = records[end:]
	}
	return nil
}

// text returns a string that is padded with NUL.
func text(padded []byte) string {
	s, _, _ := strings.Cut(string(padded), "\x00")
	return s
}
