// Package fcs reads the list-mode data of cytometers, in versions 2.0 to 3.2 of
// ISAC's Flow Cytometry Standard.
//
// A file has a HEADER of offsets, a TEXT segment of keywords, and a DATA segment
// with a record for each event.
package fcs

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/formats"
)

const headerSize = 58

// A segment is the bytes from first to last.
type segment struct{ first, last int64 }

func (s segment) size() int64 { return s.last - s.first + 1 }

// parseSegment gives 0 for an offset that is blank or absent.
func parseSegment(first, last string) (s segment) {
	s.first, _ = strconv.ParseInt(strings.TrimSpace(first), 10, 60)
	s.last, _ = strconv.ParseInt(strings.TrimSpace(last), 10, 60)
	return s
}

// Open reads the first data set of a file.
func Open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	k, data, done, err := readKeywords(f)
	if err != nil {
		return nil, err
	}
	channels, size, err := k.channels()
	if err != nil {
		return nil, err
	}
	events, data, notes, err := k.locate(data, int64(size))
	if err != nil {
		return nil, err
	}
	if data.first < done { // some writers count the first byte of DATA into TEXT
		return nil, errors.New("the file is damaged: its DATA segment does not follow its TEXT segment")
	}
	if err := f.Skip(data.first - done); err != nil {
		return nil, fmt.Errorf("the file is cut short before its %d events, which start at byte %d", events, data.first)
	}
	if !req.Uncompensated {
		note, err := k.compensate(channels)
		if err != nil {
			return nil, fmt.Errorf("%w; Options.Uncompensated reads the file without it", err)
		} else if note != "" {
			notes = append(notes, note)
		}
	}
	src, err := formats.Records{
		Columns: columnsOf(channels), Field: func(c int) formats.Field { return channels[c].Field },
		Rows: int(min(events, math.MaxInt)), Size: size, What: fmt.Sprint(events, " events"),
		Padding: math.MaxInt64, // other segments and data sets
	}.Open(f, req)
	if err != nil {
		return nil, err
	}
	src.Notes = append(src.Notes, notes...)
	src.Cytometry = &formats.Cytometry{Keywords: k, Mass: k.isMass(channels)}
	for _, c := range src.Used {
		src.Cytometry.Channels = append(src.Cytometry.Channels, channels[c].name)
		src.Cytometry.Markers = append(src.Cytometry.Markers, channels[c].isMarker)
	}
	return src, nil
}

// readKeywords returns the keywords, the DATA segment as the HEADER gives it, and
// the number of bytes that it has read: all before the last of TEXT.
func readKeywords(f *formats.File) (k keywords, data segment, done int64, err error) {
	start, err := f.Take(headerSize)
	if err != nil {
		return nil, data, 0, err
	}
	text := parseSegment(string(start[10:18]), string(start[18:26]))
	if text.first < headerSize || text.size() < 2 {
		return nil, data, 0, errors.New("the FCS header is damaged: it does not say where the TEXT segment is")
	}
	more, err := f.Take(text.last - headerSize)
	if err != nil {
		return nil, data, 0, err
	}
	last, _ := f.Peek(1)
	start, k = append(start, more...), keywords{}
	k.parse(slices.Concat(start[text.first:], last))
	data = parseSegment(string(start[26:34]), string(start[34:42]))

	extra := parseSegment(k["$BEGINSTEXT"], k["$ENDSTEXT"])
	if extra.first <= text.last || extra.size() < 2 {
		return k, data, text.last, nil
	}
	// Supplemental TEXT may hold the spillover matrix, and may lie after the events.
	rest, err := f.Rest()
	if err != nil {
		return nil, data, 0, err
	}
	more, err = formats.ReadAll(io.NewSectionReader(rest, extra.first-text.last, extra.size()))
	if len(more) > 0 && more[0] == start[text.first] { // or else it is a maker's own data
		k.parse(more)
	}
	return k, data, text.last, err
}

// locate returns the number of events, and their segment. The HEADER and the
// keywords both give it, and either may be absent or wrong, so one that has the
// size of the events is preferred. A last offset that is one too high is common.
func (k keywords) locate(inHeader segment, size int64) (events int64, data segment, notes []string, err error) {
	segments := slices.DeleteFunc([]segment{inHeader, parseSegment(k["$BEGINDATA"], k["$ENDDATA"])}, func(s segment) bool {
		return s.first < headerSize || s.size() < 0
	})
	events, err = strconv.ParseInt(k["$TOT"], 10, 40)
	if k["$TOT"] == "" && len(segments) > 0 { // it is optional in version 2.0
		events, err = segments[0].size()/size, nil
	}
	if next, _ := strconv.Atoi(k["$NEXTDATA"]); next > 0 {
		notes = append(notes, "read only the first of the file's data sets")
	}
	switch {
	case err != nil || events < 0 || events > math.MaxInt64/size:
		return 0, data, nil, k.damaged("$TOT")
	case events == 0:
		return 0, data, nil, formats.ErrNoRows
	}
	for _, s := range segments {
		if spare := s.size() - events*size; -1 <= spare && spare < max(size, 2) {
			return events, s, notes, nil
		}
	}
	for _, s := range segments {
		if spare := s.size() - events*size; spare > 0 {
			return events, s, append(notes, fmt.Sprintf("passed over %d bytes of the DATA segment, beyond the %d events of $TOT", spare, events)), nil
		}
	}
	return 0, data, nil, fmt.Errorf("the file is damaged: its DATA segment has no room for the %d events of $TOT", events)
}
