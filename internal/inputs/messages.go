package inputs

import (
	"fmt"
	"io"
	"strings"

	"benchline/internal/model"
)

// DescribeSkipped tells a user what Scan left out.
func DescribeSkipped(skipped []string) string {
	names := strings.Join(skipped[:min(len(skipped), 3)], ", ")
	if len(skipped) > 3 {
		names += fmt.Sprintf(" and %d more", len(skipped)-3)
	}
	return model.Printable("skipped, as not benchmark output: " + names)
}

// WriteWarnings prints the first few of a file's warnings, as "file:line: text".
func WriteWarnings(w io.Writer, name string, warnings []model.Warning) {
	const most = 3
	for i, warning := range warnings {
		place := name
		if i == most && len(warnings) > most+1 {
			fmt.Fprintln(w, model.Printable(fmt.Sprintf("%s: %d more warnings; `benchline parse` lists them", name, len(warnings)-most)))
			return
		} else if warning.Line > 0 {
			place += fmt.Sprint(":", warning.Line)
		}
		fmt.Fprintln(w, model.Printable(place+": "+warning.Text))
	}
}
