package mapio

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/export"
	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/internal/memory"
	"github.com/topomap/topomap/internal/rows"
)

// A GroupTable describes the groups that the rows of some files fall into. It
// has a line for each group.
type GroupTable struct {
	Groups     []int // each line's group, in rising order
	Counts     []int // each line's rows
	Files      []string
	FileCounts [][]int // each line's rows in each of Files

	// Columns names the map's columns, of which there are MapColumns, and then the
	// first file's other numeric ones.
	Columns    []string
	MapColumns int
	// Medians has a row for each line, in the files' own scale. Missing values do
	// not count, and the median of none is NaN.
	Medians *mat.Dense

	// Distance is the mean from a row to its unit; see [topomap.Graph.TypicalDistance].
	Distance float64
	// Notes and Cytometry are as in [Data].
	Notes     []string
	Cytometry *Cytometry
}

// Tabulate reads the files once, puts each row in the group of its nearest unit,
// and describes the groups. groups holds one for each unit of c. Rows that lack a
// value of the map's are left out, and a note says so. The columns are found as
// for [Options.For]. It takes about the memory of the files' numbers.
func Tabulate(ctx context.Context, c *topomap.Codebook, groups []int, opts *Options, paths ...string) (*GroupTable, error) {
	if c == nil || c.Len() == 0 {
		return nil, fmt.Errorf("%w: the codebook is empty", topomap.ErrTooFewUnits)
	}
	if err := checkGroups(groups, c.Len()); err != nil {
		return nil, err
	}
	var own Options
	if opts != nil {
		own = *opts
	}
	own.For = c
	r, err := newReader(&own)
	if err != nil {
		return nil, err
	}
	t := newTabulator(c, groups, paths)
	quiet := topomap.WithProgress(ctx, nil)
	r.req.Others, t.absent = true, r.req.Absent()
	r.use = func(from *origin, b *formats.Block) error {
		if t.singles == nil { // Later files must have the columns of the first.
			t.Columns = from.NamesOf(from.Used)
			t.makeStores(min(rows.Workers(ctx), 8)) // as many as read a file
			if r.req.Others = false; b.Width > c.Dim() {
				r.req.Columns = nil
				r.req.Model = &formats.Model{Owner: from.file, Names: t.Columns, Width: b.Width}
			}
		}
		if b.Single {
			return addBlock(quiet, t, t.singles, r.files-1, from, b)
		}
		return addBlock(quiet, t, t.doubles, r.files-1, from, b)
	}
	if err := r.readPaths(ctx, paths); err != nil {
		return nil, err
	}
	if t.rows == 0 {
		return nil, inFile(paths[0], formats.NoRows("no row has all the map's columns"))
	}
	if t.Notes, t.Cytometry = r.notes, r.cytometry; t.leftOut > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("left out %s without a usable value in each of the map's columns", label.Count(t.leftOut, "row")))
	}
	t.Distance /= float64(t.rows)
	if t.Medians, err = median.OfColumns(ctx, len(t.Groups), len(t.Columns), t.stores...); err != nil {
		return nil, err
	}
	return &t.GroupTable, nil
}

func checkGroups(groups []int, units int) error {
	if len(groups) != units {
		return &topomap.DimensionError{What: "values in groups", Got: len(groups), Want: units}
	}
	if u := slices.IndexFunc(groups, func(group int) bool { return group < 0 || group >= units }); u >= 0 {
		return &topomap.SettingError{Field: fmt.Sprintf("groups[%d]", u), Value: groups[u], Want: fmt.Sprint("0 to ", units-1)}
	}
	return nil
}

// A tabulator is a table in the making.
type tabulator struct {
	GroupTable
	codebook *topomap.Codebook
	cosine   bool
	lines    []int     // of each unit's group
	absent   []float64 // the numbers that mark a missing value

	singles       []*median.Columns[float32] // one for each worker
	doubles       []*median.Columns[float64]
	stores        []median.Store // all of those
	rows, leftOut int
	bytes         int64
	budget        memory.Budget
}

func newTabulator(c *topomap.Codebook, groups []int, paths []string) *tabulator {
	t := &tabulator{codebook: c, cosine: c.Space().Cosine}
	t.Groups, t.Files = slices.Compact(slices.Sorted(slices.Values(groups))), slices.Clone(paths)
	t.Counts, t.MapColumns = make([]int, len(t.Groups)), c.Dim()
	for range t.Groups {
		t.FileCounts = append(t.FileCounts, make([]int, len(paths)))
	}
	for _, group := range groups {
		line, _ := slices.BinarySearch(t.Groups, group)
		t.lines = append(t.lines, line)
	}
	return t
}

func (t *tabulator) makeStores(workers int) {
	for range workers {
		single, double := median.NewColumns[float32](len(t.Groups), len(t.Columns)), median.NewColumns[float64](len(t.Groups), len(t.Columns))
		t.singles, t.doubles, t.stores = append(t.singles, single), append(t.doubles, double), append(t.stores, single, double)
	}
}

// addBlock counts and keeps the rows of b, whose first columns are the map's.
func addBlock[T float32 | float64](ctx context.Context, t *tabulator, kept []*median.Columns[T], file int, from *origin, b *formats.Block) error {
	values, dim := formats.View[T](b.Data), t.codebook.Dim()
	var leftOut []int
	if len(b.Missing) > 0 || t.cosine {
		values, leftOut = usableRows[T](t, b)
	}
	t.leftOut, t.bytes = t.leftOut+len(leftOut), t.bytes+int64(len(b.Data))
	if err := t.budget.Check(t.bytes); err != nil {
		return inFile(from.file, err)
	} else if len(values) == 0 {
		return nil
	}
	matches, err := t.codebook.Search(ctx, rows.FirstColumns(values, b.Width, dim), 1)
	if err != nil {
		var batch Data
		batch.record(from, b)
		batch.Missing = leftOut
		return batch.Locate(err)
	}
	for _, m := range matches {
		line := t.lines[m.Unit]
		t.Counts[line]++
		t.FileCounts[line][file]++
		t.Distance += math.Sqrt(m.SqDist)
	}
	t.rows += len(matches)
	return rows.Each(ctx, len(kept), func(_, part int) {
		for r := part * len(matches) / len(kept); r < (part+1)*len(matches)/len(kept); r++ {
			kept[part].Add(t.lines[matches[r].Unit], values[r*b.Width:][:b.Width])
		}
	})
}

// usableRows copies the rows that have a nearest unit, with NaN for what they lack, and lists the others.
func usableRows[T float32 | float64](t *tabulator, b *formats.Block) (values []T, leftOut []int) {
	all, holes, dim := formats.View[T](b.Data), b.Missing, t.codebook.Dim()
	values = make([]T, 0, len(all))
	for r := range b.Len() {
		values = append(values, all[r*b.Width:][:b.Width]...)
		row, usable := values[len(values)-b.Width:], true
		if len(holes) > 0 && holes[0].Row == r {
			for c, v := range row {
				if c == holes[0].Column || math.IsNaN(float64(v)) || slices.ContainsFunc(t.absent, func(a float64) bool { return T(a) == v }) {
					row[c], usable = T(math.NaN()), usable && c >= dim
				}
			}
			holes = holes[1:]
		}
		if !usable || t.cosine && !slices.ContainsFunc(row[:dim], func(v T) bool { return v != 0 }) {
			values, leftOut = values[:len(values)-b.Width], append(leftOut, r)
		}
	}
	return values, leftOut
}

// WriteCSV writes the columns group, name, rows, rows_ and the name of each file,
// and median_ and that of each column. names is nil for no such column, or names
// the groups from 0 up.
func (t *GroupTable) WriteCSV(w io.Writer, names []string) error {
	switch {
	case t == nil || t.Medians == nil || w == nil:
		return errors.New("the table is empty, or the writer is nil")
	case names != nil && len(names) <= slices.Max(t.Groups):
		return &topomap.DimensionError{What: "names", Got: len(names), Want: slices.Max(t.Groups) + 1}
	}
	header := []string{"group", "name", "rows"}
	for _, file := range shortNames(t.Files) {
		header = append(header, export.Inert("rows_"+file))
	}
	for _, column := range t.Columns {
		header = append(header, export.Inert("median_"+column))
	}
	lines := [][]string{label.Unique(header)}
	for i, group := range t.Groups {
		line := []string{strconv.Itoa(group), "", strconv.Itoa(t.Counts[i])}
		if names != nil {
			line[1] = export.Inert(names[group])
		}
		for _, n := range t.FileCounts[i] {
			line = append(line, strconv.Itoa(n))
		}
		lines = append(lines, append(line, export.FormatAll(t.Medians.RawRowView(i))...))
	}
	for i := 0; i < len(lines) && names == nil; i++ {
		lines[i] = slices.Delete(lines[i], 1, 2)
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// shortNames drops the files' folders, unless they are needed to tell the files apart.
func shortNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	if !slices.Equal(label.Unique(names), names) {
		return paths
	}
	return names
}
