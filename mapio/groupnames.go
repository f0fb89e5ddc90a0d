package mapio

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topomap/topomap/internal/export"
	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// NameGroups reads a table with the columns group and name, and applies it to
// groups, which holds one for each unit. Other columns are passed over, so the
// table may be that of [GroupTable.WriteCSV] with names added. That must keep a
// line for each group, which shows that it was made for as many. A table of only
// those two columns needs no header. The path "-" is standard input.
//
// Groups with the same name, in any letter case, are merged into the one with the
// lowest number. NameGroups returns each unit's group, and the names of the groups
// from 0 up. A group that the table does not name is called by its number.
func NameGroups(path string, groups []int) (merged []int, names []string, err error) {
	if err := checkGroups(groups, max(1, len(groups))); err != nil {
		return nil, nil, err
	}
	if names, err = readNames(path, slices.Max(groups)+1); err != nil {
		return nil, nil, inFile(path, err)
	}
	into, first := make([]int, len(names)), map[string]int{}
	for group, name := range names {
		key := strings.ToLower(name)
		if _, ok := first[key]; !ok || name == "" {
			first[key] = group
		}
		into[group], names[group] = first[key], cmp.Or(name, strconv.Itoa(group))
	}
	for _, group := range groups {
		merged = append(merged, into[group])
	}
	return merged, names, nil
}

// A nameLine is a line of a table of names that is not empty.
type nameLine struct {
	number int
	cells  []string
}

// readNames returns the name of each of k groups, or "" for none.
func readNames(path string, k int) ([]string, error) {
	const maxBytes = 64 << 20
	f, err := formats.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxBytes {
		return nil, errors.New("a table of names may have at most 64 MiB")
	}
	lines, groupAt, nameAt, width, whole := findNames(lineEnds.Replace(label.Decode(string(text))))
	if len(lines) == 0 {
		return nil, errors.New("no names; give a table with the columns group and name")
	}
	names, listed := make([]string, k), make([]bool, k)
	for _, line := range lines {
		cells := append(line.cells, make([]string, width)...)
		number, err := strconv.ParseFloat(cells[groupAt], 64)
		group, name := int(number), cells[nameAt]
		if name != "" && export.Inert(name[1:]) == name { // as WriteCSV guards it
			name = name[1:]
		}
		switch {
		case len(line.cells) > width:
			return nil, formats.AtLine(line.number, "%d fields, but the table has %d; put quotes round a name with a separator in it", len(line.cells), width)
		case err != nil || float64(group) != number || group < 0 || group >= k:
			return nil, formats.AtLine(line.number, "%.40q is not one of the groups, 0 to %d", cells[groupAt], k-1)
		case strings.ContainsAny(name, "\n"):
			return nil, formats.AtLine(line.number, "a name runs over several lines; is a quote left open?")
		case names[group] != "" && !strings.EqualFold(names[group], name):
			return nil, formats.AtLine(line.number, "group %d is already called %s", group, label.Display(names[group]))
		default:
			names[group], listed[group] = name, true
		}
	}
	if group := slices.Index(listed, false); whole && group >= 0 {
		return nil, fmt.Errorf("no line for group %d of the %d; was this table of groups made for another number of them, or after merging?", group, k)
	}
	return names, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// findNames returns the lines under the header, the places of the group and the
// name in them, and the table's width. Without a header, they start at the first
// line of a number and one more cell. whole says that it is a table of groups,
// with their rows.
func findNames(text string) (lines []nameLine, groupAt, nameAt, width int, whole bool) {
	for _, separator := range "\t;,|" {
		all := splitLines(text, separator)
		for i, line := range all {
			find := func(word string) int {
				return slices.IndexFunc(line.cells, func(cell string) bool { return strings.EqualFold(cell, word) })
			}
			if groupAt, nameAt = find("group"), find("name"); groupAt >= 0 && nameAt >= 0 {
				return all[i+1:], groupAt, nameAt, len(line.cells), find("rows") >= 0
			} else if groupAt >= 0 && find("rows") >= 0 { // a table of groups that has no names yet
				break
			}
			if _, err := strconv.Atoi(line.cells[0]); err == nil && len(line.cells) > 1 {
				if len(line.cells) == 2 && lines == nil {
					lines = all[i:]
				}
				break
			}
		}
	}
	return lines, 0, 1, 2, false
}

// splitLines trims the cells, and drops those at the end of a line that are empty.
// It passes over comments, which start with "# ".
func splitLines(text string, separator rune) (lines []nameLine) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for cells, err := r.Read(); err == nil; cells, err = r.Read() { // With these settings, only the end is an error.
		used := 0
		for i := range cells {
			if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
				used = i + 1
			}
		}
		if number, _ := r.FieldPos(0); used > 0 && !strings.HasPrefix(cells[0], "# ") {
			lines = append(lines, nameLine{number, cells[:used]})
		}
	}
	return lines
}
