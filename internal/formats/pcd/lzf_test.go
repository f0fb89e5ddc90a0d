package pcd

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
)

// TestLZF makes up a long stream of items, and keeps what they stand for.
func TestLZF(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var packed, want []byte
	for len(want) < 12*lzfBatch {
		if len(want) == 0 || random.IntN(1+len(want)/lzfBatch%2*30) > 0 || random.IntN(3) == 0 {
			n := 1 + random.IntN(32)
			packed = append(packed, byte(n-1))
			for range n {
				want = append(want, byte(random.Uint32()))
			}
			packed = append(packed, want[len(want)-n:]...)
			continue
		}
		length, back := 1+random.IntN([]int{6, 262}[random.IntN(2)]), random.IntN(min(len(want), []int{12, lzfWindow}[random.IntN(2)]))
		if packed = append(packed, byte(min(length, 7)<<5|back>>8)); length >= 7 {
			packed = append(packed, byte(length-7))
		}
		packed = append(packed, byte(back))
		for range length + 2 {
			want = append(want, want[len(want)-1-back])
		}
	}
	z := &lzf{src: io.NewSectionReader(bytes.NewReader(packed), 0, int64(len(packed)))}
	const skipped = 3*lzfBatch + 5
	_, _ = io.CopyN(io.Discard, z, skipped)
	for _, r := range []*lzf{z.clone(), z} {
		if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want[skipped:]) {
			t.Errorf("got %d bytes of %d (%v)", len(got), len(want)-skipped, err)
		}
	}
}
