package container

import (
	"encoding/hex"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func sealed(kind Kind, version int, words ...uint64) []byte {
	e := NewEncoder(kind, version)
	for _, word := range words {
		e.Uint64(word)
	}
	return e.Seal()
}

func TestFrameBytes(t *testing.T) {
	// The checksum is from Python's zlib.crc32.
	const want = "89544f504f4d4150" + "02000000" + "01000000" + "2400000000000000" + "0700000000000000" + "c61245e0"
	if got := hex.EncodeToString(sealed(Graph, 1, 7)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFieldsComeBack(t *testing.T) {
	e := NewEncoder(Coder, 2)
	e.Uint64(math.MaxUint64)
	e.Int(-3)
	e.Int(4)
	e.Float(math.Inf(-1))
	e.Bool(true)
	e.Bool(false)
	e.Bytes([]byte{0, 255})
	e.Text("größe")
	e.Floats([]float64{0.1, -2})
	e.Floats([]float64{})
	WriteList(e, []string{"", "b"}, e.Text)
	data := e.Seal()

	d, err := Open(data, Coder, 3)
	if err != nil {
		t.Fatal(err)
	}
	got := []any{
		d.Version, d.Uint64(), d.Int(), d.Index(5), d.Float(), d.Bool(), d.Bool(),
		d.Bytes(), d.Text(), d.Floats(), d.Floats(), ReadList(d, Word, d.Text), d.Close(),
	}
	clear(data)
	want := []any{
		2, uint64(math.MaxUint64), -3, 4, math.Inf(-1), true, false,
		[]byte{0, 255}, "größe", []float64{0.1, -2}, []float64(nil), []string{"", "b"}, nil,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestEveryCutAndFlippedBitIsRefused(t *testing.T) {
	data := sealed(Graph, 1, 1, 2, 3)
	for size := range data {
		if _, err := Open(data[:size], Graph, 1); !errors.Is(err, ErrFormat) || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
	for bit := range 8 * len(data) {
		damaged := slices.Clone(data)
		damaged[bit/8] ^= 1 << (bit % 8)
		if _, err := Open(damaged, Graph, 1); !errors.Is(err, ErrFormat) {
			t.Errorf("bit %d flipped: %v", bit, err)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	nothing := func(*Decoder) {}
	for _, test := range []struct {
		data []byte
		read func(*Decoder)
		want error
		says string
	}{
		{[]byte("x,y\n"), nothing, ErrFormat, "magic number"},
		{append(sealed(Graph, 1), '\n'), nothing, ErrFormat, "29 bytes, where its header gives 28"},
		{sealed(Codebook, 1), nothing, ErrFormat, "Codebook, not Graph"},
		{sealed(Graph, 0), nothing, ErrFormat, "version 0"},
		{sealed(Graph, 2), nothing, ErrVersion, "version 2, and this release reads up to 1"},
		{sealed(99, 1), nothing, ErrVersion, "unknown kind"},
		{sealed(Graph, 1, 0), nothing, ErrFormat, "8 bytes follow"},
		{sealed(Graph, 1), func(d *Decoder) { d.Float() }, ErrFormat, "missing"},
		{sealed(Graph, 1, 2), func(d *Decoder) { d.Bool() }, ErrFormat, "2 is outside 0 to 1"},
		{sealed(Graph, 1, math.MaxUint64), func(d *Decoder) { d.Index(3) }, ErrFormat, "-1 is outside"},
		{sealed(Graph, 1, 2, 0), func(d *Decoder) { d.Floats() }, ErrFormat, "2 items has only 8 bytes"},
		{sealed(Graph, 1, 1<<61, 0), func(d *Decoder) { d.Floats(); d.Int() }, ErrFormat, "items has only"},
		{sealed(Graph, 1, math.MaxUint64), func(d *Decoder) { d.Text() }, ErrFormat, "items has only"},
	} {
		d, err := Open(test.data, Graph, 1)
		if err == nil {
			test.read(d)
			err = d.Close()
		}
		if !errors.Is(err, test.want) || !strings.Contains(err.Error(), test.says) {
			t.Errorf("got %v, want %v: %s", err, test.want, test.says)
		}
	}
}
