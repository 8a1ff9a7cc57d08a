// Package reply keeps what a later server sends and this program does not know, so that printing JSON loses nothing.
package reply

import (
	"bytes"
	"encoding/json"
	"io"

	"benchline/internal/words"
)

// Of is a reply both decoded and as it came.
type Of[T any] struct {
	Value T
	JSON  json.RawMessage
}

// UnmarshalJSON fills both.
func (r *Of[T]) UnmarshalJSON(text []byte) error {
	r.JSON = bytes.Clone(text)
	return json.Unmarshal(text, &r.Value)
}

// Print writes the reply as it came, with a line end, and safe for a terminal.
func (r Of[T]) Print(w io.Writer) error {
	_, err := io.WriteString(w, words.PrintableJSON(string(r.JSON))+"\n")
	return err
}

// Restore returns what was encoded from the original's value, with the fields put back that this lost.
// If it lost none, it stays byte for byte.
func Restore(encoded, original []byte) ([]byte, error) {
	var ours, theirs any
	for target, text := range map[*any][]byte{&ours: encoded, &theirs: original} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(target); err != nil {
			return nil, err
		}
	}
	if !restore(ours, theirs) {
		return encoded, nil
	}
	whole, err := json.Marshal(ours)
	return append(whole, '\n'), err
}

func restore(ours, theirs any) (changed bool) {
	switch ours := ours.(type) {
	case map[string]any:
		members, _ := theirs.(map[string]any)
		for name, member := range members {
			if _, known := ours[name]; !known {
				ours[name], changed = member, true
			} else if restore(ours[name], member) {
				changed = true
			}
		}
	case []any:
		if items, _ := theirs.([]any); len(items) == len(ours) {
			for i, item := range items {
				changed = restore(ours[i], item) || changed
			}
		}
	}
	return changed
}
