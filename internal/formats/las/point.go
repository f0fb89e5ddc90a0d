package las

import (
	"slices"
	"strings"

	"github.com/topomap/topomap/internal/formats"
)

// The parts of a point record, as names and types. A type is NumPy's code, or b
// and a number of bits, which fill a byte from its lowest.
const (
	position = "x i4 y i4 z i4 intensity u2 "
	legacy   = position + "return_number b3 number_of_returns b3 scan_direction_flag b1 edge_of_flight_line b1 " +
		"classification b5 synthetic b1 key_point b1 withheld b1 scan_angle_rank i1 user_data u1 point_source_id u2 "
	modern = position + "return_number b4 number_of_returns b4 synthetic b1 key_point b1 withheld b1 overlap b1 " +
		"scanner_channel b2 scan_direction_flag b1 edge_of_flight_line b1 classification u1 user_data u1 scan_angle i2 point_source_id u2 " + gps
	gps      = "gps_time f8 "
	colour   = "red u2 green u2 blue u2 "
	infrared = "nir u2 "
	waveform = "wavepacket_index u1 wavepacket_offset u8 wavepacket_size u4 return_point_wave_location f4 x_t f4 y_t f4 z_t f4 "
)

var pointFormats = []string{
	legacy, legacy + gps, legacy + colour, legacy + gps + colour, legacy + gps + waveform, legacy + gps + colour + waveform,
	modern, modern + colour, modern + colour + infrared, modern + waveform, modern + colour + infrared + waveform,
}

// A point is the layout of a point record.
type point struct {
	names  []string
	fields []formats.Field
	size   int
}

func newPoint(parts string) *point {
	p, bit := new(point), 0
	for part := range slices.Chunk(strings.Fields(parts), 2) {
		class, size := part[1][0], int(part[1][1]-'0')
		if class != 'b' {
			p.add(part[0], class, size)
			continue
		}
		p.add(part[0], 'u', 1).Convert = formats.Bits(bit, size)
		if bit = (bit + size) % 8; bit > 0 {
			p.size-- // the next field shares the byte
		}
	}
	return p
}

func (p *point) add(name string, class byte, size int) *formats.Field {
	p.names = append(p.names, name)
	p.fields = append(p.fields, formats.Field{Type: formats.Type{Class: class, Size: size}, Offset: p.size})
	p.size += size
	return &p.fields[len(p.fields)-1]
}

// addExtraBytes adds the fields that an Extra Bytes record describes, as far as
// they lie within a point of the given size.
func (p *point) addExtraBytes(record []byte, pointSize int) {
	const typeAt, optionsAt, nameAt, scaleAt, offsetAt, descriptorSize = 2, 3, 4, 112, 136, 192
	const hasScale, hasOffset = 1 << 3, 1 << 4
	for ; len(record) >= descriptorSize && record[typeAt] <= 30; record = record[descriptorSize:] {
		code, options := int(record[typeAt])-1, record[optionsAt]
		if code < 0 { // bytes of no type
			p.size += int(options)
			continue
		}
		class, size, count := "uiuiuiuiff"[code%10], []int{1, 1, 2, 2, 4, 4, 8, 8, 4, 8}[code%10], code/10+1
		names := []string{text(record[nameAt : nameAt+32])}
		if count > 1 {
			names = formats.Spread(names[0], count)
		}
		for k, name := range names {
			if p.size+size > pointSize {
				return
			}
			field, scale, offset := p.add(name, class, size), 1.0, 0.0
			if options&hasScale != 0 {
				scale = float(record[scaleAt+8*k:])
			}
			if options&hasOffset != 0 {
				offset = float(record[offsetAt+8*k:])
			}
			if scale != 1 || offset != 0 {
				field.Convert, field.Wide = formats.Linear(scale, offset), true
			}
		}
	}
}
