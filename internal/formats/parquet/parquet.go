// Package parquet reads the numeric columns of a Parquet file, and its lists of one
// length, as embeddings are kept. parquet-go decodes the pages.
package parquet

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"golang.org/x/sys/cpu"

	"github.com/topomap/topomap/internal/formats"
)

// Open gives a column for each number of a row. A list called v becomes v_0, v_1 and so on.
func Open(f *formats.File, req *formats.Request) (src *formats.Source, err error) {
	defer recoverAs(&err)
	content, err := f.Rest()
	if err != nil {
		return nil, err
	}
	if err := checkFooter(content); err != nil {
		return nil, err
	}
	file, err := pq.OpenFile(content, content.Size(), pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	var rows int64
	for _, group := range file.RowGroups() {
		rows += min(max(group.NumRows(), 0), math.MaxInt-rows)
	}
	if rows == 0 {
		return nil, formats.ErrNoRows
	}
	leaves := leavesOf(file)
	records := formats.Records{Rows: int(rows), What: fmt.Sprint(rows, " rows"), Size: 1}
	var names []string
	var kinds []formats.Kind
	var fields []formats.Field
	groups, index := map[string][]int{}, pandasIndex(file)
	for id, l := range leaves {
		kind, err := l.survey(slices.Contains(index, any(l.name)))
		if err != nil {
			return nil, err
		}
		if len(names)+l.length > formats.MaxColumns {
			return nil, formats.ErrWide
		}
		if l.isList() && kind != formats.Nested && kind != formats.Empty {
			groups[l.name] = formats.Span(len(names), l.length)
			names = append(names, formats.Spread(l.name, l.length)...)
		} else {
			names = append(names, l.name)
		}
		t := formats.Type{Class: 'f', Size: l.size(), BigEndian: cpu.IsBigEndian}
		for k := range l.length {
			kinds, fields = append(kinds, kind), append(fields, formats.Field{Type: t, Stream: id, Offset: k * t.Size, Step: l.length * t.Size})
		}
	}
	records.Columns, records.Field = formats.NewColumns(names, kinds), func(c int) formats.Field { return fields[c] }
	records.Groups = groups
	records.EnsureNumbers()
	records.Stream = func(id int) (io.Reader, error) { return leaves[id].open() }
	return records.Open(f, req)
}

// checkFooter looks at the last bytes, which are the length of the metadata and the signature.
func checkFooter(content *io.SectionReader) error {
	var end [8]byte
	_, _ = content.ReadAt(end[:], content.Size()-8) // a failure leaves no signature
	switch {
	case string(end[4:]) == "PARE":
		return errors.New("this is an encrypted Parquet file; save it without encryption")
	case string(end[4:]) != "PAR1":
		return errors.New("the file is cut short: it lacks the footer that ends a Parquet file")
	case int64(binary.LittleEndian.Uint32(end[:])) > content.Size()-12:
		return damaged(errors.New("its footer is longer than the file"))
	}
	return nil
}

// pandasIndex returns the names of the columns that hold a DataFrame's index.
func pandasIndex(file *pq.File) []any {
	var frame struct {
		Index []any `json:"index_columns"` // a range of numbers is not stored, and has no name here
	}
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &frame) // other programs write none
	return frame.Index
}

func damaged(cause error) error {
	return fmt.Errorf("the Parquet file is damaged, or in a form that is not read: %.200s", strings.Join(strings.Fields(cause.Error()), " "))
}

// recoverAs turns into an error the panics that parquet-go has for some damaged files.
func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}
