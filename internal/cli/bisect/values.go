package bisect

import (
	"context"
	"slices"

	"benchline/internal/cli/experiment"
)

// Values is the history of a design with one list.
type Values struct{ experiment.Design }

// Line lists the values.
func (v Values) Line() []string { return v.Axes[0].Values }

// Setup puts the value into the command.
func (v Values) Setup(_ context.Context, value string) (experiment.Setup, error) {
	return v.Design.Setup([]string{value}), nil
}

// Between is a part of the list.
func (v Values) Between(_ context.Context, earlier, value string) ([]string, error) {
	return v.Line()[slices.Index(v.Line(), earlier)+1 : slices.Index(v.Line(), value)+1], nil
}

// Branches is empty for a list.
func (Values) Branches(context.Context, string, string) ([][]string, error) { return nil, nil }
