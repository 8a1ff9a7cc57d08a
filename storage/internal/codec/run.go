package codec

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"

	"benchline/internal/model"
)

// EncodeRun packs all of a run but its id and revision: compressed JSON without
// the points, then each metric's sizes and values. exact is false if a text
// held NUL or bad UTF-8, which is stored as U+FFFD.
func EncodeRun(run *model.Run) (doc []byte, exact bool, err error) {
	outline := *run
	outline.ID, outline.Tables = "", slices.Clone(run.Tables)
	var points []byte
	for i := range outline.Tables {
		table := &outline.Tables[i]
		table.Metrics = slices.Clone(table.Metrics)
		for j := range table.Metrics {
			metric := &table.Metrics[j]
			sizes, values := make([]model.Size, len(metric.Points)), make([]float64, len(metric.Points))
			for k, point := range metric.Points {
				if !isFinite(point.Value) || !isFinite(float64(point.Size)) {
					return nil, false, model.Errorf(model.ErrInvalid, "%s of %s has a point that is not a finite number; fix its parser", metric.Name, table.Benchmark)
				}
				sizes[k], values[k] = point.Size, point.Value
			}
			points = AppendNumbers(AppendNumbers(points, sizes), values)
			metric.Points = nil
		}
	}
	text, err := json.Marshal(&outline)
	if err != nil {
		return nil, false, model.Errorf(model.ErrInvalid, "the run cannot be stored: %w", err)
	}
	exact = replaceNUL(text)
	return append(AppendField(nil, Compress(text)), points...), exact, nil
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// replaceNUL turns JSON's escapes of NUL, which PostgreSQL cannot hold in text,
// into U+FFFD. It reports whether the text is free of that escape.
func replaceNUL(text []byte) (clean bool) {
	const replacement = `\ufffd`
	clean = true
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return clean
		}
		text = text[at:]
		if bytes.HasPrefix(text, []byte(`\u0000`)) || bytes.HasPrefix(text, []byte(replacement)) {
			copy(text, replacement)
			clean = false
		}
		text = text[2:]
	}
}

// DecodeRun is the inverse of EncodeRun.
func DecodeRun(doc []byte) (*model.Run, error) {
	r := NewReader(doc)
	run := new(model.Run)
	if err := DecodeJSON(r.Field(), run); err != nil {
		return nil, err
	}
	for _, table := range run.Tables {
		for i := range table.Metrics {
			sizes, values := Numbers[model.Size](r), Numbers[float64](r)
			if len(sizes) != len(values) {
				return nil, ErrMalformed
			}
			points := make([]model.Point, len(sizes))
			for j := range points {
				points[j] = model.Point{Size: sizes[j], Value: values[j]}
			}
			table.Metrics[i].Points = points
		}
	}
	return run, r.Err()
}

// RunTextBytes is the length of an encoded run's JSON, or 0 if it is too short for its frame to say.
func RunTextBytes(doc []byte) int {
	var header zstd.Header
	if header.Decode(NewReader(doc).Field()) != nil {
		return 0
	}
	return int(header.FrameContentSize)
}

// DecodeJSON reads compressed JSON.
func DecodeJSON(frame []byte, into any) error {
	text, err := Decompress(frame)
	if err != nil || json.Unmarshal(text, into) != nil {
		return ErrMalformed
	}
	return nil
}
