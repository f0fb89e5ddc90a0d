// Package container frames everything that the library saves, as
// docs/format.md describes: a header that names the kind and version of the
// contents, the contents as a sequence of plain fields, and a checksum.
//
// The frame is the same for every kind and version, so any release can tell
// damaged data from data that is merely newer.
package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// The reasons for which data is refused.
var (
	ErrFormat  = errors.New("topomap: invalid saved data")
	ErrVersion = errors.New("topomap: saved by a newer release")
)

// Kind tells what a container holds.
type Kind uint32

// The kinds. Their numbers are saved, and so never change.
const (
	Codebook   Kind = 1
	Graph      Kind = 2
	Coder      Kind = 3
	OnlineGas  Kind = 4
	GrowingGas Kind = 5
	GasSums    Kind = 6
)

var kindNames = map[Kind]string{
	Codebook:   "Codebook",
	Graph:      "Graph",
	Coder:      "WinningCoder",
	OnlineGas:  "OnlineGas",
	GrowingGas: "GrowingGas",
	GasSums:    "GasSums",
}

// Magic starts all saved data.
const Magic = "\x89TOPOMAP"

// Start returns the first bytes of all saved data of this kind, in any version.
func (k Kind) Start() string { return string(order.AppendUint32([]byte(Magic), uint32(k))) }

// Where the other parts of the frame are.
const (
	kindAt       = 8
	versionAt    = 12
	sizeAt       = 16
	headerSize   = 24
	checksumSize = 4
)

// Word is the size in bytes of a saved number.
const Word = 8

var order = binary.LittleEndian

// Open checks the frame of data, which must hold the given kind in a version
// from 1 to newest, and returns a decoder of its fields.
func Open(data []byte, want Kind, newest int) (*Decoder, error) {
	if err := checkFrame(data); err != nil {
		return nil, err
	}
	kind, version := Kind(order.Uint32(data[kindAt:])), order.Uint32(data[versionAt:])
	name, known := kindNames[kind]
	switch {
	case !known:
		return nil, fmt.Errorf("%w: it holds an unknown kind of model (%d)", ErrVersion, kind)
	case kind != want:
		return nil, fmt.Errorf("%w: its kind is %s, not %s", ErrFormat, name, kindNames[want])
	case version == 0:
		return nil, fmt.Errorf("%w: there is no version 0", ErrFormat)
	case version > uint32(newest):
		return nil, fmt.Errorf("%w: %s version %d, and this release reads up to %d", ErrVersion, name, version, newest)
	}
	return &Decoder{Version: int(version), rest: data[headerSize : len(data)-checksumSize]}, nil
}

// Load opens data, and sets dst to what decode makes of all its fields. If
// either fails, dst is as it was.
func Load[T any](dst *T, data []byte, want Kind, newest int, decode func(*Decoder) (*T, error)) error {
	d, err := Open(data, want, newest)
	if err != nil {
		return err
	}
	loaded, err := decode(d)
	if err != nil {
		d.Fail(err)
	}
	if d.Close() == nil {
		*dst = *loaded
	}
	return d.err
}

// checkFrame checks the magic number, the size and the checksum.
func checkFrame(data []byte) error {
	if !bytes.HasPrefix([]byte(Magic), data[:min(len(data), len(Magic))]) {
		return fmt.Errorf("%w: it does not start with topomap's magic number", ErrFormat)
	}
	if len(data) < headerSize+checksumSize {
		return fmt.Errorf("%w: cut short at %d bytes", ErrFormat, len(data))
	}
	end := len(data) - checksumSize
	switch size := order.Uint64(data[sizeAt:]); {
	case size > uint64(len(data)):
		return fmt.Errorf("%w: cut short at %d of %d bytes", ErrFormat, len(data), size)
	case size < uint64(len(data)):
		return fmt.Errorf("%w: %d bytes, where its header gives %d", ErrFormat, len(data), size)
	case crc32.ChecksumIEEE(data[:end]) != order.Uint32(data[end:]):
		return fmt.Errorf("%w: damaged (the checksum does not match)", ErrFormat)
	}
	return nil
}
