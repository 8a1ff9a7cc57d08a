package gate

import (
	"fmt"
	"slices"
	"strings"

	"benchline/internal/model"
)

// ExpectNotes catches a label or a param that is expected by its bare name, which means a component's version.
func ExpectNotes(c *model.Comparison, expected []string) (notes []string) {
	if len(c.Missing) == 0 {
		return nil
	}
	cells := slices.Concat(c.Missing, c.Failed, c.New)
	components := map[string]bool{}
	for _, s := range c.Series {
		cells = append(cells, model.Cell{Labels: s.Labels, Params: s.Params})
		for component := range s.HeadStack {
			components[component] = true
		}
	}
	for _, text := range expected {
		name, values, _ := strings.Cut(text, "=")
		var kind string
		switch name = strings.TrimSpace(name); {
		case name == "benchmark" || name == "system" || components[model.CanonicalComponent(name)]:
		case slices.ContainsFunc(cells, func(cell model.Cell) bool { return cell.Labels[name] != "" }):
			kind = "label"
		case slices.ContainsFunc(cells, func(cell model.Cell) bool { return cell.Params[name] != "" }):
			kind = "param"
		}
		if kind != "" {
			notes = append(notes, fmt.Sprintf("A bare %s means a component's version, and here it is a %s; write --expect %s.%s=%s.", name, kind, kind, name, values))
		}
	}
	return notes
}
