package codec

import (
	"encoding/binary"
	"math"
)

// A list of numbers is a count, a form and the numbers. Forms below
// len(powersOfTen) are a count of decimal places, and the numbers are varints.
const (
	formDoubling = 16 // one varint; each next number is twice the last, and 1 follows 0
	formFloats   = 17 // IEEE 754 doubles, little-endian
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6}

// longestDoubling keeps a doubling list finite.
const longestDoubling = 64

// AppendNumbers appends a list that Numbers reads back bit for bit. Benchmarks
// print few digits, so most values take two or three bytes.
func AppendNumbers[T ~float64](to []byte, numbers []T) []byte {
	to = AppendInts(to, int64(len(numbers)))
	if isDoubling(numbers) {
		return AppendInts(to, formDoubling, int64(numbers[0]))
	}
	for places, scale := range powersOfTen {
		if allWhole(numbers, scale) {
			to = AppendInts(to, int64(places))
			for _, number := range numbers {
				to = binary.AppendVarint(to, scaled(float64(number), scale))
			}
			return to
		}
	}
	to = AppendInts(to, formFloats)
	for _, number := range numbers {
		to = binary.LittleEndian.AppendUint64(to, math.Float64bits(float64(number)))
	}
	return to
}

func scaled(number, scale float64) int64 { return int64(math.Round(number * scale)) }

func allWhole[T ~float64](numbers []T, scale float64) bool {
	for _, n := range numbers {
		number := float64(n)
		if !(math.Abs(number)*scale < 1<<53) || math.Float64bits(float64(scaled(number, scale))/scale) != math.Float64bits(number) {
			return false
		}
	}
	return true
}

func doubled[T ~float64](number T) T { return max(2*number, 1) }

func isDoubling[T ~float64](numbers []T) bool {
	if len(numbers) < 2 || len(numbers) > longestDoubling || !allWhole(numbers[:1], 1) {
		return false
	}
	for i, number := range numbers[1:] {
		if number != doubled(numbers[i]) {
			return false
		}
	}
	return true
}

// Numbers reads what AppendNumbers wrote.
func Numbers[T ~float64](r *Reader) []T {
	count, form := r.Int(), r.Int()
	switch {
	case count < 0:
	case form == formDoubling && count <= longestDoubling:
		numbers, next := make([]T, count), T(r.Int())
		for i := range numbers {
			numbers[i], next = next, doubled(next)
		}
		return numbers
	case form == formFloats && count <= int64(len(r.rest)/8):
		numbers, bits := make([]T, count), r.Take(8*count)
		for i := range numbers {
			numbers[i] = T(math.Float64frombits(binary.LittleEndian.Uint64(bits[8*i:])))
		}
		return numbers
	case form >= 0 && form < int64(len(powersOfTen)) && count <= int64(len(r.rest)):
		numbers, scale := make([]T, count), powersOfTen[form]
		for i := range numbers {
			numbers[i] = T(float64(r.Int()) / scale)
		}
		return numbers
	}
	r.fail()
	return nil
}
