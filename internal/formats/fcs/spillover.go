package fcs

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// maxSpillover is far above the detectors of any instrument, and bounds the work of inverting.
const maxSpillover = 1024

// compensate makes the channels undo the file's spillover, and says what it did.
//
// The keyword holds n, the names of n channels, and an n × n matrix S whose row i
// is how the dye of channel i shows in each of them. An event e becomes e S⁻¹.
func (k keywords) compensate(channels []channel) (note string, err error) {
	keys := []string{"$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER"}
	at := slices.IndexFunc(keys, func(key string) bool { return strings.Contains(k[key], ",") })
	if at < 0 {
		if strings.Contains(k["$COMP"], ",") {
			note = "not compensated: the matrix $COMP does not name its channels"
		}
		return note, nil
	}
	key, parts := keys[at], strings.Split(strings.TrimRight(k[keys[at]], ", "), ",")
	n, _ := strconv.Atoi(strings.TrimSpace(parts[0]))
	if len(parts) == 1+n { // MACSQuant lists the channels even where there is no matrix
		return "", nil
	}
	if n < 1 || n > maxSpillover || len(parts) != 1+n+n*n {
		return "", k.damaged(key)
	}
	spillover, identity := mat.NewDense(n, n, nil), true
	for i, part := range parts[1+n:] {
		v := parseNumber(part, math.NaN())
		if math.IsNaN(v) {
			return "", k.damaged(key)
		}
		spillover.Set(i/n, i%n, v)
		identity = identity && (v == 1 && i/n == i%n || v == 0 && i/n != i%n)
	}
	if identity {
		return "", nil
	}
	columns, unknown := findChannels(channels, parts[1:1+n])
	if len(unknown) == n { // as when a program has compensated the events, and renamed the channels
		return "not compensated: the matrix " + key + " names none of the file's channels", nil
	} else if unknown != nil {
		return "", fmt.Errorf("the matrix %s names channels that the file lacks: %s", key, label.List(unknown))
	}
	var inverse mat.Dense
	if inverse.Inverse(spillover) != nil {
		return "", fmt.Errorf("the matrix %s has no inverse", key)
	}
	for j, c := range columns {
		channels[c].Mix = nil
		for i, from := range columns {
			if weight := inverse.At(i, j); weight != 0 {
				channels[c].Mix = append(channels[c].Mix, formats.Term{Column: from, Weight: weight})
			}
		}
	}
	return fmt.Sprintf("compensated %d channels with the file's spillover matrix", n), nil
}

// findChannels takes names as $PnN, or else as $PnS or as numbers from 1, as some instruments write them.
func findChannels(channels []channel, names []string) (columns []int, unknown []string) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		c := slices.IndexFunc(channels, func(c channel) bool { return c.name == name })
		if c < 0 {
			c = slices.IndexFunc(channels, func(c channel) bool { return c.marker == name })
		}
		if number, _ := strconv.Atoi(name); c < 0 && number <= len(channels) {
			c = number - 1
		}
		if c < 0 || slices.Contains(columns, c) {
			unknown = append(unknown, name)
		}
		columns = append(columns, c)
	}
	return columns, unknown
}
