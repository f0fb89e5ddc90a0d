package pcd

import (
	"errors"
	"io"
	"slices"
)

// An lzf unpacks Lehmann's LZF as it is read.
//
// A first byte below 32 is followed by that many bytes and one more, to be taken
// as they are. Otherwise its top three bits, with the next byte if they are 7, are
// a length less 2, and its low five bits with another byte are a distance less 1,
// from which earlier output is repeated.
type lzf struct {
	src    *io.SectionReader
	at     int64  // in src
	in     []byte // room for input
	out    []byte // the latest output
	served int    // bytes of out that have been read
}

const (
	lzfWindow     = 1 << 13
	lzfLongestIn  = 33
	lzfLongestOut = 264
	lzfBatch      = 1 << 16
)

var errDamaged = errors.New("the compressed points are damaged")

// clone returns a decoder that goes on from the same place.
func (z *lzf) clone() *lzf {
	return &lzf{src: z.src, at: z.at, out: slices.Clone(z.out), served: z.served}
}

func (z *lzf) Read(p []byte) (int, error) {
	if z.served == len(z.out) {
		if err := z.refill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, z.out[z.served:])
	z.served += n
	return n, nil
}

// refill unpacks another batch, after the output that it may refer to.
func (z *lzf) refill() error {
	z.in = slices.Grow(z.in[:0], lzfBatch+lzfLongestIn)[:lzfBatch+lzfLongestIn]
	n, err := z.src.ReadAt(z.in[:lzfBatch], z.at)
	if n == 0 || err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	end := n // of the items that are sure to be whole
	if z.at+int64(n) < z.src.Size() {
		end = max(n-lzfLongestIn, 1)
	}
	o := copy(z.out, z.out[max(len(z.out)-lzfWindow, 0):])
	const full = lzfWindow + 2*lzfBatch
	in, out, i := z.in, slices.Grow(z.out[:o], full+lzfLongestOut+8-o)[:full+lzfLongestOut+8], 0
	for z.served = o; i < end && o < full; {
		first := int(in[i])
		if i++; first < 32 {
			*(*[32]byte)(out[o:]) = *(*[32]byte)(in[i:]) // more than is needed, but quick
			i, o = i+first+1, o+first+1
			continue
		}
		length := first>>5 + 2
		if length == 9 {
			length, i = length+int(in[i]), i+1
		}
		from := o - (first&31<<8 | int(in[i])) - 1
		if i++; from < 0 {
			return errDamaged
		}
		if o-from >= 8 {
			for k := 0; k < length; k += 8 {
				*(*[8]byte)(out[o+k:]) = *(*[8]byte)(out[from+k:])
			}
		} else {
			for k := range length {
				out[o+k] = out[from+k]
			}
		}
		o += length
	}
	if z.at, z.out = z.at+int64(i), out[:o]; i > n {
		return errDamaged
	}
	return nil
}
