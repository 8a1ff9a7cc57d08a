package model

import (
	"math"
	"strconv"
	"strings"
)

// Size is a place on a table's axis: bytes, unless the table names another axis.
type Size float64

// NoSize is the size of a test that has none, such as a barrier. It is null in JSON.
const NoSize Size = -1

var sizeUnits = []string{"B", "KiB", "MiB", "GiB", "TiB"}

// ParseSize reads a count of bytes. Suffixes are binary, as benchmarks mean
// them: 8k, 8KB and 8 KiB are all 8192.
func ParseSize(text string) (Size, error) {
	number := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "b"), "i")
	scale := 1.0
	if number != "" {
		if power := strings.IndexByte("kmgt", number[len(number)-1]); power >= 0 {
			number, scale = number[:len(number)-1], math.Pow(1024, float64(power+1))
		}
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if value *= scale; err != nil || !(value >= 0) || math.IsInf(value, 0) {
		return 0, Errorf(ErrInvalid, "%q is not a size; write bytes, such as 4096 or 4KiB", text)
	}
	return Size(value), nil
}

// Number is the size as a plain number, or "" for NoSize.
func (s Size) Number() string {
	if s < 0 {
		return ""
	}
	return strconv.FormatFloat(float64(s), 'f', -1, 64)
}

// String writes bytes for people, as "8 KiB", and never rounds.
func (s Size) String() string {
	if s < 0 {
		return "no size"
	}
	unit := 0
	for unit < len(sizeUnits)-1 && s >= 1024 && math.Mod(float64(s), 256) == 0 {
		s /= 1024
		unit++
	}
	return s.Number() + " " + sizeUnits[unit]
}

// MarshalJSON writes a number, or null for NoSize.
func (s Size) MarshalJSON() ([]byte, error) {
	if s < 0 {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(s), 'f', -1, 64), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Size) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*s = NoSize
		return nil
	}
	value, err := strconv.ParseFloat(string(text), 64)
	*s = Size(value)
	return err
}

// Axis is what a table's sizes measure. A nil *Axis means message size in bytes.
type Axis struct {
	Name  string `json:"name"`
	Unit  string `json:"unit"`
	Scale string `json:"scale"` // "log" or "linear"
}

// Title names the axis for people.
func (a *Axis) Title() string {
	if a == nil {
		return "message size"
	}
	return a.Name
}

// Format writes a size on this axis for people, with its unit.
func (a *Axis) Format(size Size) string {
	if a == nil || size < 0 {
		return size.String()
	}
	if a.Unit == "" || a.Unit == "-" {
		return size.Number() + " " + a.Name
	}
	return size.Number() + " " + a.Unit
}
