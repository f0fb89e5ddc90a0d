package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"

	pq "github.com/parquet-go/parquet-go"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
	"github.com/topomap/topomap/internal/memory"
)

// A cursor gives the values of a leaf, page by page, as the bytes of floats. A null
// becomes NaN, and a null or empty list as many as a row has.
type cursor[T float32 | float64] struct {
	*leaf
	pages   pq.Pages
	page    pq.Page
	pending []byte // of this page

	dictionary            pq.Dictionary
	entries, dense, whole []T // the dictionary's values, a page's, and those with its nulls

	row, place int  // of the next value of a list
	lastIsNull bool // of the one before it
	budget     memory.Budget
}

func newCursor[T float32 | float64](l *leaf) *cursor[T] {
	return &cursor[T]{leaf: l, pages: l.Pages()}
}

func (c *cursor[T]) close() {
	if c.pages == nil {
		return
	}
	pq.Release(c.page)
	_ = c.pages.Close() // nothing was written
	c.page, c.pages = nil, nil
}

func (c *cursor[T]) Read(p []byte) (n int, err error) {
	defer recoverAs(&err)
	for len(c.pending) == 0 {
		if c.pages == nil {
			return 0, io.EOF
		}
		values, err := c.nextPage()
		if err != nil {
			return 0, err
		}
		c.pending = formats.View[byte](values)
	}
	n = copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

func (c *cursor[T]) nextPage() (values []T, err error) {
	if err := c.checkPages(); err != nil {
		return nil, err
	}
	pq.Release(c.page)
	if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
		c.close()
		return c.endList(c.whole[:0])
	} else if err != nil {
		return nil, damaged(err)
	}
	if dictionary := c.page.Dictionary(); dictionary == nil {
		values = c.floats(c.page, &c.dense)
	} else {
		if dictionary != c.dictionary {
			c.dictionary, c.entries = dictionary, c.floats(dictionary.Page(), new([]T))
		}
		data := c.page.Data()
		indexes := data.Int32()
		values = resize(&c.dense, len(indexes))
		for i, index := range indexes {
			values[i] = c.entries[index]
		}
	}
	if defined := c.page.DefinitionLevels(); len(values) >= len(defined) && (!c.isList() || c.listsAreWhole()) {
		return values, nil
	}
	return c.withNulls(values)
}

// listsAreWhole reports whether a page without nulls starts a list exactly where
// one is due, and if so moves past it.
func (c *cursor[T]) listsAreWhole() bool {
	levels, starts := c.page.RepetitionLevels(), 0
	for i := (c.length - c.place) % c.length; i < len(levels); i += c.length {
		if starts++; levels[i] != 0 {
			return false
		}
	}
	if bytes.Count(levels, []byte{0}) != starts {
		return false
	}
	c.row, c.place, c.lastIsNull = c.row+(c.place+len(levels))/c.length, (c.place+len(levels))%c.length, false
	return true
}

// withNulls spreads the values of a page by its levels.
func (c *cursor[T]) withNulls(values []T) (_ []T, err error) {
	whole, repeated, present := c.whole[:0], c.page.RepetitionLevels(), byte(c.MaxDefinitionLevel())
	for i, level := range c.page.DefinitionLevels() {
		if c.isList() {
			if repeated[i] == 0 {
				if whole, err = c.endList(whole); err != nil {
					return nil, err
				}
			} else if c.place == 0 {
				return nil, c.lengthError(c.row - 1)
			}
			if c.place, c.lastIsNull = (c.place+1)%c.length, level != present; c.place == 0 {
				c.row++
			}
		}
		if level == present {
			whole, values = append(whole, values[0]), values[1:]
		} else {
			whole = append(whole, T(math.NaN()))
		}
	}
	c.whole = whole
	return whole, nil
}

// endList fills the row of a null or empty list, which is stored as one null.
func (c *cursor[T]) endList(whole []T) ([]T, error) {
	if c.place == 0 {
		return whole, nil
	}
	if c.place > 1 || !c.lastIsNull {
		return nil, c.lengthError(c.row)
	}
	if err := c.budget.Check(16 * int64(len(whole))); err != nil { // a few bytes of a page can stand for many such rows
		return nil, err
	}
	for range c.length - 1 {
		whole = append(whole, T(math.NaN()))
	}
	c.row, c.place = c.row+1, 0
	return whole, nil
}

func (c *cursor[T]) lengthError(row int) error {
	return fmt.Errorf("in row %d, the list %s does not have %d values like the first; Options.Exclude leaves it out", row, label.Display(c.name), c.length)
}

// floats returns the values of a plain page, without its nulls: in the page itself,
// or else in room.
func (c *cursor[T]) floats(page pq.Page, room *[]T) []T {
	data := page.Data()
	raw, _ := data.Data()
	unsigned := c.logical.Integer != nil && !c.logical.Integer.IsSigned
	switch kind := c.Type().Kind(); {
	case c.logical.Decimal != nil || c.logical.Float16 != nil || kind == pq.Boolean:
		return c.rareFloats(page, room)
	case kind == pq.Int32 && unsigned:
		return convert(room, formats.View[uint32](raw))
	case kind == pq.Int32:
		return convert(room, formats.View[int32](raw))
	case kind == pq.Int64 && unsigned:
		return convert(room, formats.View[uint64](raw))
	case kind == pq.Int64:
		return convert(room, formats.View[int64](raw))
	}
	return formats.View[T](raw)
}

// rareFloats converts, one by one, the types that are not plain numbers.
func (c *cursor[T]) rareFloats(page pq.Page, room *[]T) []T {
	floats, values := (*room)[:0], make([]pq.Value, 256)
	var whole big.Int
	for reader, err := page.Values(), error(nil); err == nil; {
		var n int
		n, err = reader.ReadValues(values)
		for _, v := range values[:n] {
			switch {
			case v.IsNull():
			case v.Kind() == pq.Boolean:
				floats = append(floats, T(v.Byte()))
			case c.logical.Float16 != nil:
				floats = append(floats, T(formats.Type{Class: 'f', Size: 2}.At(v.ByteArray())))
			default: // a decimal, as an integer or as its big-endian two's complement
				if v.Kind() == pq.Int32 {
					whole.SetInt64(int64(v.Int32()))
				} else if v.Kind() == pq.Int64 {
					whole.SetInt64(v.Int64())
				} else if b := v.ByteArray(); whole.SetBytes(b).BitLen() == 8*len(b) && len(b) > 0 {
					whole.Sub(&whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
				}
				value, _ := whole.Float64()
				floats = append(floats, T(value/math.Pow10(int(c.logical.Decimal.Scale))))
			}
		}
	}
	*room = floats
	return floats
}

func convert[T float32 | float64, From int32 | uint32 | int64 | uint64](room *[]T, from []From) []T {
	to := resize(room, len(from))
	for i, v := range from {
		to[i] = T(v)
	}
	return to
}

func resize[T any](room *[]T, n int) []T {
	*room = slices.Grow((*room)[:0], n)[:n]
	return *room
}
