package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/topomap/topomap/mapio"
)

// cofactors returns Space.Asinh for the data, given the items of --asinh. A lone
// number is for all columns, or all markers of an FCS file, and NAME=NUMBER for one.
func cofactors(items []string, data *mapio.Data) ([]float64, error) {
	_, cols := data.X.Dims()
	all, lone := data.Cytometry.Cofactors(), 0
	if all == nil {
		all = make([]float64, cols)
	}
	named := map[int]float64{}
	for _, item := range items {
		at := strings.LastIndex(item, "=")
		cofactor, err := strconv.ParseFloat(strings.TrimSpace(item[at+1:]), 64)
		if at < 0 {
			lone++
		}
		switch {
		case err != nil || cofactor != 0 && !(1e-30 <= cofactor && cofactor <= 1e30) || lone > 1:
			return nil, usagef("--asinh takes one cofactor, such as 5, or 0 for none, and any number of NAME=COFACTOR, not %q", item)
		case at >= 0:
			c, err := findColumn(namesOf(data.Columns, cols), strings.TrimSpace(item[:at]))
			if err != nil {
				return nil, fmt.Errorf("--asinh: %w", err)
			}
			named[c] = cofactor
		default:
			for c := range all {
				if data.Cytometry == nil || data.Cytometry.Markers[c] || !slices.Contains(data.Cytometry.Markers, true) {
					all[c] = cofactor
				}
			}
		}
	}
	for c, cofactor := range named {
		all[c] = cofactor
	}
	if slices.Max(all) == 0 {
		return nil, nil
	}
	return all, nil
}

// addTransform says which columns have which cofactor.
func (s *summary) addTransform(cofactors []float64, columns []string) {
	names := namesOf(columns, len(cofactors))
	for _, cofactor := range slices.Compact(slices.Sorted(slices.Values(cofactors))) {
		var theirs []string
		for c, name := range names {
			if cofactors[c] == cofactor {
				theirs = append(theirs, name)
			}
		}
		which := "all columns"
		if len(theirs) < len(names) {
			which = listNames(theirs)
		}
		if cofactor > 0 {
			s.add("transform", "asinh(v/%g) of %s; --asinh sets the cofactor", cofactor, which)
		}
	}
}
