package mapio

import (
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/formats"
)

// A store gathers rows in the pieces in which they were decoded, so that it
// needs little more memory than they fill.
type store struct {
	parts  []formats.Floats
	mapped bool // the last part lies in a mapped file

	copied, copiedRows int64 // the bytes and the rows that are not in a mapped file
}

// partCost is about the memory that one more part of a stack takes. Where missing
// values cut a mapped file into shorter runs, a copy is smaller and quicker.
const partCost = 512

// add keeps the rows of b that have no missing value.
func (s *store) add(b *formats.Block) {
	part := b.Floats
	switch complete := (b.Len() - len(b.Missing)) * b.Stride(); {
	case b.InPlace && len(b.Missing)*partCost < complete:
		for run := range b.Runs {
			s.refer(run)
		}
		return
	case complete == 0:
		return
	case len(b.Missing) == 0 && len(b.Own) == complete && cap(b.Own)-complete <= complete/16:
		b.Own = nil // it is the store's now
	default:
		part.Data = formats.Aligned(nil, complete)[:0]
		for run := range b.Runs {
			part.Data = append(part.Data, run.Data...)
		}
	}
	s.parts, s.mapped = append(s.parts, part), false
	s.copied, s.copiedRows = s.copied+int64(cap(part.Data)), s.copiedRows+int64(part.Len())
}

// refer keeps rows of a mapped file where they are.
func (s *store) refer(run formats.Floats) {
	if s.mapped {
		last := &s.parts[len(s.parts)-1]
		if n := len(last.Data); n < cap(last.Data) && &last.Data[:n+1][n] == &run.Data[0] {
			last.Data = last.Data[:n+len(run.Data)]
			return
		}
	}
	s.parts, s.mapped = append(s.parts, run), true
}

// matrix returns all the rows, or nil if there are none.
func (s *store) matrix() mat.Matrix {
	parts := make([]mat.Matrix, len(s.parts))
	for i, part := range s.parts {
		parts[i] = matrixOf(part)
	}
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return topomap.Stack(parts...)
}

func matrixOf(f formats.Floats) mat.Matrix {
	if f.Single {
		return topomap.Float32(f.Len(), f.Width, formats.View[float32](f.Data))
	}
	return mat.NewDense(f.Len(), f.Width, formats.View[float64](f.Data))
}
