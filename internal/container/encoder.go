package container

import (
	"hash/crc32"
	"math"
	"slices"
)

// Encoder writes fields one after another. Each of its methods has a namesake
// in [Decoder] that reads the field back.
type Encoder struct {
	Version int // of the contents

	data []byte
}

// NewEncoder starts a container of the given kind. Versions count from 1,
// separately for each kind.
func NewEncoder(kind Kind, version int) *Encoder {
	header := make([]byte, headerSize)
	copy(header, Magic)
	order.PutUint32(header[kindAt:], uint32(kind))
	order.PutUint32(header[versionAt:], uint32(version))
	return &Encoder{Version: version, data: header}
}

// Seal completes the container and returns it. The encoder is then spent.
func (e *Encoder) Seal() []byte {
	order.PutUint64(e.data[sizeAt:], uint64(len(e.data)+checksumSize))
	return order.AppendUint32(e.data, crc32.ChecksumIEEE(e.data))
}

// Uint64 writes one word.
func (e *Encoder) Uint64(v uint64) { e.data = order.AppendUint64(e.data, v) }

// Int writes a signed word. It also writes what [Decoder.Index] reads.
func (e *Encoder) Int(v int) { e.Uint64(uint64(v)) }

// Float writes a word with the bits of v.
func (e *Encoder) Float(v float64) { e.Uint64(math.Float64bits(v)) }

// Bool writes a word that is 0 or 1.
func (e *Encoder) Bool(v bool) {
	if v {
		e.Uint64(1)
	} else {
		e.Uint64(0)
	}
}

// Bytes writes a length and that many bytes.
func (e *Encoder) Bytes(v []byte) {
	e.Int(len(v))
	e.data = append(e.data, v...)
}

// Text writes a length and that many bytes.
func (e *Encoder) Text(v string) { e.Bytes([]byte(v)) }

// Floats writes a list of floats.
func (e *Encoder) Floats(v []float64) { WriteList(e, v, e.Float) }

// WriteList writes a length, and then each item by calling write.
func WriteList[T any](e *Encoder, items []T, write func(T)) {
	e.Int(len(items))
	e.data = slices.Grow(e.data, Word*len(items))
	for _, item := range items {
		write(item)
	}
}
