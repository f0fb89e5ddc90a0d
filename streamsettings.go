package topomap

import (
	"fmt"
	"math"
)

// defaultMaxAge is the age at which the online learners' edges go.
const defaultMaxAge = 88

func checkCount(field string, value, least, most int) error {
	switch {
	case value < least:
		return &SettingError{Field: field, Value: value, Want: fmt.Sprintf("at least %d", least)}
	case value > most:
		return &SettingError{Field: field, Value: value, Want: fmt.Sprintf("at most %d", most)}
	}
	return nil
}

func checkFraction(field string, value float64) error {
	if !(value > 0 && value <= 1) {
		return &SettingError{Field: field, Value: value, Want: "above 0 and at most 1"}
	}
	return nil
}

func checkPositive(field string, value float64) error {
	if !(value > 0) || math.IsInf(value, 0) {
		return &SettingError{Field: field, Value: value, Want: "a finite number above 0"}
	}
	return nil
}
