package fcs

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/label"
)

// keywords holds the values of a TEXT segment, by their keys in upper case.
type keywords map[string]string

// parse adds the pairs of a segment, whose first byte is the delimiter. A key that
// is already there keeps its value.
//
// A doubled delimiter in a value stands for one. The standard forbids empty values,
// but many instruments write them, so an even run of delimiters after a key is one.
func (k keywords) parse(text []byte) {
	delimiter := string(text[:1])
	for rest := string(text[1:]); rest != ""; {
		var key string
		key, rest, _ = strings.Cut(rest, delimiter)
		end := 0
		for end < len(rest) && rest[end] == text[0] {
			end++
		}
		if end%2 == 1 {
			end = 0
		} else {
			for end < len(rest) && (rest[end] != text[0] || strings.HasPrefix(rest[end+1:], delimiter)) {
				if end++; rest[end-1] == text[0] {
					end++
				}
			}
		}
		value := strings.ReplaceAll(rest[:end], delimiter+delimiter, delimiter)
		rest = rest[min(end+1, len(rest)):]
		if key = strings.ToUpper(tidy(key)); key != "" && k[key] == "" {
			k[key] = tidy(value)
		}
	}
}

func tidy(text string) string { return strings.Trim(label.Decode(text), " \t\r\n\x00") }

// number returns a keyword's value, or otherwise if it is absent or not a finite number.
func (k keywords) number(key string, otherwise float64) float64 {
	return parseNumber(k[key], otherwise)
}

func parseNumber(text string, otherwise float64) float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return otherwise
	}
	return value
}

func (k keywords) damaged(key string) error {
	if k[key] == "" {
		return fmt.Errorf("the file is damaged: the keyword %s is missing", key)
	}
	return fmt.Errorf("the keyword %s has the value %.40q, which cannot be read", key, k[key])
}
