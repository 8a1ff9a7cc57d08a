package points

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

// table writes rows. All that a curve's rows share is encoded once.
type table struct {
	out    *bufio.Writer
	format Format
	// trailing names the columns after the value, and places finds the keys among them.
	trailing []string
	places   map[string]int
}

func newTable(out io.Writer, format Format, keys []string) *table {
	t := &table{bufio.NewWriterSize(out, 64<<10), format, slices.Concat(trailingColumns, keys), map[string]int{}}
	for i, key := range keys {
		t.places[key] = len(trailingColumns) + i
	}
	if format != JSONLines {
		var header []cell
		for _, name := range slices.Concat(leadingColumns, []string{"size", "value"}, t.trailing) {
			header = append(header, text(name))
		}
		_, _ = t.out.WriteString(csvCells(header) + "\n") // the next write or the flush reports it
	}
	return t
}

func (t *table) hasColumns(curves []model.SeriesCurve) bool {
	for _, curve := range curves {
		for key := range entries(curve) {
			if _, has := t.places[key]; !has {
				return false
			}
		}
	}
	return true
}

func (t *table) add(run *model.Run, curves []model.SeriesCurve) error {
	for _, curve := range curves {
		leading, trailing := leadingCells(run, curve), append(trailingCells(run, curve), make([]cell, len(t.places))...)
		for key, value := range entries(curve) {
			trailing[t.places[key]] = text(value)
		}
		var before, between, after, noSize string
		if t.format == JSONLines {
			before, between, after = "{"+jsonMembers(leadingColumns, leading)+`,"size":`, `,"value":`, ","+jsonMembers(t.trailing, trailing)+"}\n"
			noSize = "null"
		} else {
			before, between, after = csvCells(leading)+",", ",", ","+csvCells(trailing)+"\n"
		}
		for i, size := range curve.Sizes {
			number := size.Number()
			if size == model.NoSize {
				number = noSize
			}
			if _, err := t.out.WriteString(before + number + between + decimal(curve.Values[i]) + after); err != nil {
				return err
			}
		}
	}
	return nil
}

// decimal keeps a reader that has seen only whole values from rounding the rest.
func decimal(value float64) string {
	digits := strconv.FormatFloat(value, 'g', -1, 64)
	if !strings.ContainsAny(digits, ".e") {
		digits += ".0"
	}
	return digits
}

func csvCells(cells []cell) string {
	record := make([]string, len(cells))
	for i, c := range cells {
		record[i] = words.SpreadsheetText(c.value)
	}
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{record}) // a buffer takes everything
	return strings.TrimSuffix(line.String(), "\n")
}

// jsonMembers writes missing cells too, since DuckDB refuses a key that the first rows lack.
func jsonMembers(names []string, cells []cell) string {
	members := make([]string, len(cells))
	for i, c := range cells {
		value := c.value
		switch {
		case value == "":
			value = "null"
		case !c.literal:
			value = jsonString(value)
		}
		members[i] = jsonString(names[i]) + ":" + value
	}
	return strings.Join(members, ",")
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // every string can be
	return words.PrintableJSON(string(quoted))
}
