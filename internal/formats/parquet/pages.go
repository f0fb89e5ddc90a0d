package parquet

import (
	"cmp"
	"fmt"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/topomap/topomap/internal/label"
)

// checkPages holds the header of each page against its chunk. parquet-go allocates
// whatever a header claims, and for a damaged LZ4 page it doubles its buffer until
// memory runs out.
func (l *leaf) checkPages() error {
	if l.checked {
		return nil
	}
	l.checked = true
	for g, group := range l.file.Metadata().RowGroups {
		if !pagesFit(l.file, &group.Columns[l.Index()].MetaData) {
			return damaged(fmt.Errorf("a page of column %s, in row group %d", label.Display(l.name), g))
		}
	}
	return nil
}

func pagesFit(file *pq.File, chunk *format.ColumnMetaData) bool {
	at := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	end := at + chunk.TotalCompressedSize
	start, values := make([]byte, 1024), chunk.NumValues // the header of a page of numbers is short
	var packed, unpacked []byte
	for at < end {
		n, _ := file.ReadAt(start, at) // too few bytes do not decode
		var h format.PageHeader
		r := new(thrift.CompactProtocol).NewReaderFromBytes(start[:n])
		if thrift.NewDecoder(r).Decode(&h) != nil {
			return false
		}
		v2 := &h.DataPageHeaderV2.V
		size, full := int64(h.CompressedPageSize), int64(h.UncompressedPageSize)
		count := int64(h.DataPageHeader.V.NumValues) + int64(v2.NumValues)
		at, values = at+int64(r.BytesRead())+size, values-count
		if min(size, full, count, values) < 0 || at > file.Size() || full > max(chunk.TotalUncompressedSize, size) ||
			int64(h.DictionaryPageHeader.V.NumValues) > 8*full {
			return false
		}
		if chunk.Codec != format.Lz4Raw || v2.IsCompressed.Valid && !v2.IsCompressed.V {
			continue
		}
		levels := int64(v2.DefinitionLevelsByteLength) + int64(v2.RepetitionLevelsByteLength) // they are not compressed
		if levels < 0 || levels > size {
			return false
		}
		_, _ = file.ReadAt(resize(&packed, int(size-levels)), at-size+levels) // a failure comes again when the page is read
		if _, err := lz4.UncompressBlock(packed, resize(&unpacked, int(min(full, 255*size)))); err != nil {
			return false
		}
	}
	return true
}
