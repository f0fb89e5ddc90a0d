package topobeam

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/topomap/topomap"
)

// Beam finds a coder's functions by name, so each type needs named ones.
func init() {
	beam.RegisterCoder(reflect.TypeFor[Block](), encodeBlock, decodeBlock)
	beam.RegisterCoder(reflect.TypeFor[*topomap.Codebook](), encodeCodebook, decodeCodebook)
	beam.RegisterCoder(reflect.TypeFor[*topomap.Graph](), encodeGraph, decodeGraph)
	beam.RegisterCoder(reflect.TypeFor[*topomap.GasSums](), encodeSums, decodeSums)
}

func encodeCodebook(c *topomap.Codebook) ([]byte, error) { return save(c) }
func encodeGraph(g *topomap.Graph) ([]byte, error)       { return save(g) }
func encodeSums(s *topomap.GasSums) ([]byte, error)      { return save(s) }

func decodeCodebook(data []byte) (*topomap.Codebook, error) { return load(new(topomap.Codebook), data) }
func decodeGraph(data []byte) (*topomap.Graph, error)       { return load(new(topomap.Graph), data) }
func decodeSums(data []byte) (*topomap.GasSums, error)      { return load(new(topomap.GasSums), data) }

func save[T interface {
	comparable
	encoding.BinaryMarshaler
}](model T) ([]byte, error) {
	if model == *new(T) {
		return nil, fmt.Errorf("%w: a %T is nil", topomap.ErrSetting, model)
	}
	return model.MarshalBinary()
}

func load[T encoding.BinaryUnmarshaler](model T, data []byte) (T, error) {
	return model, model.UnmarshalBinary(data)
}

// A blockHeader is a block without its values, which follow it as raw bytes.
// Beam's own coder and gob would each take far longer over them than a search.
type blockHeader struct {
	Block            Block
	Float32, Float64 int
	Lost             bool
}

func encodeBlock(b Block) ([]byte, error) {
	header := blockHeader{b, len(b.Float32), len(b.Float64), b.lost}
	header.Block.Float32, header.Block.Float64 = nil, nil
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(header); err != nil {
		return nil, err
	}
	data, err := binary.Append(buffer.Bytes(), binary.LittleEndian, b.Float32)
	if err != nil {
		return nil, err
	}
	return binary.Append(data, binary.LittleEndian, b.Float64)
}

func decodeBlock(data []byte) (Block, error) {
	var header blockHeader
	buffer := bytes.NewBuffer(data)
	if err := gob.NewDecoder(buffer).Decode(&header); err != nil {
		return Block{}, err
	}
	b := header.Block
	b.lost = header.Lost
	b.Float32, b.Float64 = make([]float32, header.Float32), make([]float64, header.Float64)
	n, err32 := binary.Decode(buffer.Bytes(), binary.LittleEndian, b.Float32)
	_, err64 := binary.Decode(buffer.Bytes()[n:], binary.LittleEndian, b.Float64)
	return b, errors.Join(err32, err64)
}
