package report

import (
	"cmp"

	"benchline/internal/model"
	"benchline/internal/words"
)

var extensions = map[string]string{"": "txt", "text": "txt", "markdown": "md", "junit": "xml"}

// Extension is that of a report's file in a format.
func Extension(format string) string { return cmp.Or(extensions[format], format) }

// FileName names a report by what it compares, as in "vm_ucx-1.16.0_vs_ucx-1.15.0.csv".
// It begins with the system and the benchmark, where all the series share them.
func FileName(c *model.Comparison, format string) string {
	shared := func(of func(*model.SeriesComparison) string) (value string) {
		for i := range c.Series {
			if i > 0 && of(&c.Series[i]) != value {
				return ""
			}
			value = of(&c.Series[i])
		}
		return value
	}
	system := shared(func(s *model.SeriesComparison) string { return settingOf(s).system })
	if system == model.DefaultSystem {
		system = ""
	}
	benchmark := shared(func(s *model.SeriesComparison) string { return s.Benchmark })
	return words.FileName(Extension(format), system, benchmark, cmp.Or(c.Head, "head"), "vs", cmp.Or(c.Base, "base"))
}
