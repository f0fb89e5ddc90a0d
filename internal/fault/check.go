package fault

import (
	"fmt"
	"math"
)

// CheckCount returns a SettingError unless value is from least to most.
func CheckCount(field string, value, least, most int) error {
	switch {
	case value < least:
		return Setting(field, value, fmt.Sprintf("at least %d", least))
	case value > most:
		return Setting(field, value, fmt.Sprintf("at most %d", most))
	}
	return nil
}

// CheckFraction returns a SettingError unless value is above 0 and at most 1.
func CheckFraction(field string, value float64) error {
	if !(value > 0 && value <= 1) {
		return Setting(field, value, "above 0 and at most 1")
	}
	return nil
}

// CheckPositive returns a SettingError unless value is finite and above 0.
func CheckPositive(field string, value float64) error {
	if !(value > 0) || math.IsInf(value, 0) {
		return Setting(field, value, "a finite number above 0")
	}
	return nil
}

// CheckRadius returns a SettingError unless radius is finite and at least 0.
func CheckRadius(radius float64) error {
	if !(radius >= 0) || math.IsInf(radius, 0) {
		return Setting("radius", radius, "a finite number of at least 0")
	}
	return nil
}
