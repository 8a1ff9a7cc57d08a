package paste

import (
	"slices"
	"strings"
	"unicode"

	"benchline/internal/model"
)

// mostHeadingLines is how far below a table's first line its column line may be.
const mostHeadingLines = 6

// byColumn finds a column for each variant. It returns nil unless every table has them.
func byColumn(launches []*launched, lines []string) (*sides, error) {
	s := &sides{}
	for _, l := range launches {
		if len(l.tables) != 1 {
			return nil, nil
		}
		columns := variantsOf(l.tables[0])
		if len(columns) < 2 {
			return nil, nil
		}
		if len(columns) > 2 {
			return nil, model.Errorf(model.ErrInvalid, "the table at line %d has %d columns of one unit; keep the two to compare", l.line, len(columns))
		}
		heading := lines[min(max(launches[0].line-1, 0), len(lines)):]
		if !inOrder(columns, heading[:min(len(heading), mostHeadingLines)]) && !inOrder(columns, lines[min(max(l.line-1, 0), len(lines)):min(l.line+mostHeadingLines, len(lines))]) {
			return nil, model.Errorf(model.ErrInvalid, "nothing shows whether %s or %s is the base; name them before and after", columns[0].Name, columns[1].Name)
		}
		name := sharedName(columns)
		for i, column := range columns {
			if s.of[i].name == "" {
				s.of[i].name = "the column " + column.Name
			}
			half := *l
			column.Name, column.Headline = name, true
			half.tables = []model.Table{l.tables[0]}
			half.tables[0].Metrics = []model.Metric{column}
			s.of[i].launches = append(s.of[i].launches, &half)
		}
	}
	if len(launches) == 0 {
		return nil, nil
	}
	return s, nil
}

// figures are the words for different figures of one launch, and for the gap between two.
var figures = strings.Fields("min max stdev stddev std sd err error peak p50 p90 p95 p99 overall compute pure init wait test diff delta change difference")

// variantsOf returns the columns that measure what the headline does, in a table that someone has put together.
func variantsOf(table model.Table) []model.Metric {
	headline := slices.IndexFunc(table.Metrics, func(m model.Metric) bool { return m.Headline })
	if table.Parser != "general" && table.Parser != "osu" || headline < 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(table.Metrics), func(m model.Metric) bool {
		return m.Unit != table.Metrics[headline].Unit || slices.ContainsFunc(strings.Split(m.Name, "_"), func(word string) bool { return slices.Contains(figures, word) })
	})
}

// inOrder puts the base first, by what the names mean or else by their places in the heading. It reports whether either shows.
func inOrder(columns []model.Metric, heading []string) bool {
	order := int(roleOf(columns[0].Name) - roleOf(columns[1].Name))
	if order == 0 && columns[1].Name == columns[0].Name+"_2" {
		return true // OSU's column, twice
	}
	for _, line := range heading {
		slug := "_" + strings.Join(strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_") + "_"
		if first, second := strings.Index(slug, "_"+columns[0].Name+"_"), strings.Index(slug, "_"+columns[1].Name+"_"); order == 0 && first >= 0 && second >= 0 {
			// One name may start the other, and then the longer is where it is found.
			if order = first - second; order == 0 {
				order = strings.LastIndex(slug, "_"+columns[0].Name+"_") - strings.LastIndex(slug, "_"+columns[1].Name+"_")
			}
			if order == 0 {
				order = len(columns[0].Name) - len(columns[1].Name)
			}
		}
	}
	if order > 0 {
		slices.Reverse(columns)
	}
	return order != 0
}

// sharedName is what both columns measure.
func sharedName(columns []model.Metric) string {
	for _, name := range []string{"latency", "bandwidth"} {
		if strings.Contains(columns[0].Name, name) && strings.Contains(columns[1].Name, name) {
			return name
		}
	}
	switch columns[0].Unit {
	case "us":
		return "time"
	case "MB/s":
		return "bandwidth"
	}
	return "value"
}
