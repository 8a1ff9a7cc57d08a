package main

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"

	"benchline/internal/model"
)

// writeParsedJSON writes a run on one line. Its points are nearly all of that, and reflection
// would take as long over them as parsing does, so they are put in afterwards.
func writeParsedJSON(w io.Writer, name string, run *model.Run) error {
	var points [][]model.Point
	tables := slices.Clone(run.Tables)
	for i := range tables {
		tables[i].Metrics = slices.Clone(tables[i].Metrics)
		for j := range tables[i].Metrics {
			metric := &tables[i].Metrics[j]
			points, metric.Points = append(points, metric.Points), nil
		}
	}
	encoder := json.NewEncoder(pointFiller{w, points})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		File string `json:"file"`
		model.Metadata
		Status   model.Status      `json:"status"`
		Stack    map[string]string `json:"stack"`
		Failures []model.Failure   `json:"failures"`
		Warnings []model.Warning   `json:"warnings"`
		Tables   []model.Table     `json:"tables"`
	}{name, run.Stated, run.Status, run.Stack, run.Failures, run.Warnings, tables})
}

// pointFiller takes a whole document, and gives each metric its points.
type pointFiller struct {
	w      io.Writer
	points [][]model.Point
}

func (f pointFiller) Write(document []byte) (int, error) {
	var b []byte
	rest := document
	for _, points := range f.points {
		// No text of the user's can hold this, as its quotes would be escaped.
		before, after, _ := bytes.Cut(rest, []byte(`"points":null`))
		b, rest = append(append(b[:0], before...), `"points":[`...), after
		for _, point := range points {
			if b = append(b, `{"size":`...); point.Size < 0 {
				b = append(b, "null"...)
			} else {
				b = appendJSONNumber(b, float64(point.Size))
			}
			b = append(appendJSONNumber(append(b, `,"value":`...), point.Value), "},"...)
		}
		if _, err := f.w.Write(append(bytes.TrimSuffix(b, []byte{','}), ']')); err != nil {
			return 0, err
		}
	}
	_, err := f.w.Write(rest)
	return len(document), err
}

func appendJSONNumber(b []byte, value float64) []byte {
	switch {
	case value >= 1e-6 && value < 1e15 && value == math.Trunc(value):
		return strconv.AppendInt(b, int64(value), 10)
	case value >= 1e-6 && value < 1e15:
		return strconv.AppendFloat(b, value, 'f', -1, 64)
	}
	text, _ := json.Marshal(value) // Points are finite.
	return append(b, text...)
}
