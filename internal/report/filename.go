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
func FileName(c *model.Comparison, format string) string {
	var series []model.Series
	for i := range c.Series {
		series = append(series, model.Series{System: settingOf(&c.Series[i]).system, Benchmark: c.Series[i].Benchmark})
	}
	return FileNameOf(series, format, cmp.Or(c.Head, "head"), "vs", cmp.Or(c.Base, "base"))
}

// FileNameOf names a report on some series. It begins with the system and the benchmark, where they all share them.
func FileNameOf(series []model.Series, format string, parts ...string) string {
	var system, benchmark string
	for i, s := range series {
		if i == 0 {
			system, benchmark = s.System, s.Benchmark
		}
		if s.System != system || system == model.DefaultSystem {
			system = ""
		}
		if s.Benchmark != benchmark {
			benchmark = ""
		}
	}
	return words.FileName(Extension(format), append([]string{system, benchmark}, parts...)...)
}
