package abi

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"benchline/internal/model"
)

const (
	maxChoices  = 4096
	maxSettings = 8192
	maxLabel    = 256
)

// internals gathers choices and settings, each once: every rank prints its own copy.
type internals struct {
	model.Internals
	seen map[model.LibraryChoice]bool
	// conflicting holds the settings that the text gives two values.
	conflicting map[string]bool
}

func (d *Decoder) choice(fields [][]byte) error {
	kind, err := name(fields[1], "kind")
	if err != nil {
		return err
	}
	c := model.LibraryChoice{Kind: kind, Subject: optional(fields, 2), Value: prose(fields[5], maxLabel), Via: optional(fields, 6), Used: optional(fields, 7) == "used"}
	if c.Value == "" {
		return errors.New("the value is empty; say what was chosen")
	}
	from, fromOK := bound(fields[3])
	to, toOK := bound(fields[4])
	if !fromOK || !toOK || from == model.NoSize || to != model.NoSize && to < from {
		return errors.New("the range is not FROM and TO, both included; give sizes from 0 up, and - for an open end")
	}
	c.From, c.To = from, to
	switch in := &d.internals; {
	case in.seen[c]:
	case len(in.Choices) == maxChoices:
		d.warn(0, "the text holds more than %d different choices; the first count", maxChoices)
	case in.seen == nil:
		in.seen, in.Choices = map[model.LibraryChoice]bool{c: true}, []model.LibraryChoice{c}
	default:
		in.seen[c], in.Choices = true, append(in.Choices, c)
	}
	return nil
}

func optional(fields [][]byte, at int) string {
	if at >= len(fields) || string(fields[at]) == "-" {
		return ""
	}
	return prose(fields[at], maxLabel)
}

func bound(field []byte) (model.Size, bool) {
	if string(field) == "-" {
		return model.NoSize, true
	}
	size, err := strconv.ParseFloat(string(field), 64)
	return model.Size(size), err == nil && size >= 0 && !math.IsInf(size, 0)
}

func (d *Decoder) setting(fields [][]byte) error {
	setting, err := name(fields[1], "setting")
	if err != nil {
		return err
	}
	in, value := &d.internals, prose(fields[2], maxValueBytes)
	if in.Settings == nil {
		in.Settings, in.conflicting = map[string]string{}, map[string]bool{}
	}
	switch first, known := in.Settings[setting]; {
	case in.conflicting[setting] || known && first == value:
	case known:
		in.conflicting[setting] = true
		delete(in.Settings, setting)
	case len(in.Settings)+len(in.conflicting) == maxSettings:
		return fmt.Errorf("a text may hold %d settings; report fewer", maxSettings)
	default:
		in.Settings[setting] = value
	}
	return nil
}

func (in *internals) result() *model.Internals {
	if len(in.Choices)+len(in.Settings) == 0 {
		return nil
	}
	return &model.Internals{Choices: in.Choices, Settings: in.Settings}
}
