package api

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"benchline/internal/model"
)

var parameterMeanings = map[string]string{
	"system":              "Where it ran",
	"label.KEY":           "A setting that makes numbers incomparable, under any KEY",
	"param.KEY":           "A param of the benchmark, such as ranks, under any KEY",
	"stack.NAME":          "The version of the component NAME",
	"info.KEY":            "A fact to show and to diff, under any KEY",
	"branch":              "The branch; empty, main and master are the main line",
	"commit":              "The commit",
	"job":                 "Shared by the launches of one allocation",
	"launch":              "Tells equal outputs apart; shared by the server's and the client's run of one launch",
	"time":                "When it ran, in RFC 3339",
	"exit_code":           "The benchmark's exit status",
	"benchmark":           "The benchmark's name, such as osu_latency",
	"size":                "The message size, for text that does not state it",
	"from_text":           "Templates, one to a line, that take each table's hosts, labels, params and info from the text",
	"parser":              "The parser to use, for text that none recognises",
	"file":                "The name of the file, to find the run by; or give it in Content-Disposition",
	"status":              "complete, partial, failed or unparsed",
	"excluded":            "true for excluded runs alone, false for the others",
	"search":              "Text to look for in the metadata and the name of the file",
	"where":               "A selector, such as openmpi=4.1.6",
	"since":               "The earliest time",
	"until":               "The time before which to stop",
	"reason":              "Why the run is excluded",
	"dry_run":             "true to report the changes without storing them",
	"metric":              "The metric; comparisons use the headline by default",
	"headline":            "true for headline metrics alone",
	"by":                  "For a trend, a component or time; otherwise comma-separated keys, such as ucx, mpi, stack, system or label.KEY",
	"only":                "The only values of a key to rank, such as ucx=1.15.0,1.16.0; may be repeated",
	"over":                "ranks or nodes; by default nodes, where they vary",
	"ignore":              "Keys in which series may differ and still be paired: label.KEY, param.KEY or system; comma-separated, or repeated",
	"sizes":               "The sizes to return, comma-separated, or in a trend those of single launches; all by default",
	"max_launches":        "About how many launches to return; 2000 by default",
	"base":                "A selector of the runs to compare with; by default what came before head",
	"head":                "A selector of the runs to judge",
	"series":              "A series' id",
	"threshold":           "The slowdown in percent that counts; 5 by default",
	"alpha":               "The chance of a false regression; 0.01 by default",
	"require_sensitivity": "A pass that could not have shown this slowdown, in percent, is inconclusive",
	"expect":              "Values that head must have, such as label.llvm=11,12; may be repeated",
	"partial":             "true if head means to run only a part of what base has",
	"format":              "json by default, or text, markdown, junit, csv or html; for points, csv by default, or jsonl",
	"rows":                "A component or label.KEY",
	"columns":             "A component or label.KEY",
	"kind":                "regression, drift, failure, silence or node",
	"state":               "open, acknowledged, expected, false or resolved; comma-separated, or repeated",
	"component":           "A component, such as ucx",
	"version":             "The component's version",
	"limit":               "The most items on a page, from 1 to 1000; 100 by default",
	"cursor":              "The next of the page before",
}

func isRepeatable(name string) bool {
	return slices.Contains([]string{"expect", "state", "only", "ignore"}, name)
}

// readQuery refuses whatever a route would otherwise silently ignore.
func (r route) readQuery(raw string) (url.Values, error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return nil, model.Errorf(model.ErrInvalid, "the query cannot be read (%w); percent-encode its values, as curl --url-query does", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text := name + strings.Join(values[name], "")
		switch {
		case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
			return nil, model.Errorf(model.ErrInvalid, "the parameter %q must be UTF-8 text without NUL", name)
		case len(r.parameters) == 0:
			return nil, model.Errorf(model.ErrInvalid, "unknown parameter %q; this route takes none", name)
		case !slices.ContainsFunc(r.parameters, func(known string) bool { return isParameter(known, name) }):
			return nil, model.Errorf(model.ErrInvalid, "unknown parameter %q; this route takes %s", name, strings.Join(r.parameters, ", "))
		case len(slices.Compact(slices.Clone(values[name]))) > 1 && !isRepeatable(name):
			return nil, model.Errorf(model.ErrInvalid, "the parameter %q is given more than once, with different values; keep one", name)
		}
	}
	return values, nil
}

// isParameter reports whether name is the known parameter, or one of its family, as label.os is of label.KEY.
func isParameter(known, name string) bool {
	family, _, dotted := strings.Cut(known, ".")
	return name == known || dotted && strings.HasPrefix(name, family+".")
}

// oneOf checks a value against its choices. An empty value means any.
func oneOf[T ~string](name, value string, choices ...T) (T, error) {
	if value == "" || slices.Contains(choices, T(value)) {
		return T(value), nil
	}
	return "", model.Errorf(model.ErrInvalid, "%s is %q; give one of %q", name, value, choices)
}
