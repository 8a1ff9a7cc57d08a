package ingest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
)

// applyTemplates gives each result what the uploader's templates captured last before it.
// The first match also covers the results before it.
func (d *draft) applyTemplates(results []result) {
	templates, _ := d.run.Stated.TextTemplates() // Metadata.Set has checked them.
	hosts := make([][]string, len(results))
	for _, template := range templates {
		var current []model.Capture
		next := 0
		for line, captures := range template.Matches(d.text.Bytes) {
			for ; current != nil && next < len(results) && results[next].line < line; next++ {
				d.capture(results[next], current, &hosts[next])
			}
			current = captures
		}
		if current == nil && len(results) > 0 && results[0].table != nil {
			d.warn(0, fmt.Sprintf("no line matches the template %q", template))
		}
		for ; next < len(results); next++ {
			d.capture(results[next], current, &hosts[next])
		}
	}
	for i, result := range results {
		if len(hosts[i]) > 0 {
			*result.hosts() = hosts[i]
		}
	}
}

// hostLines are those at which a template names hosts.
// Each starts a launch, whose death is not that of the table before it.
func (d *draft) hostLines() (lines []int) {
	templates, _ := d.run.Stated.TextTemplates()
	for _, template := range templates {
		for line, captures := range template.Matches(d.text.Bytes) {
			if slices.ContainsFunc(captures, func(c model.Capture) bool { return c.Key == model.HostKey }) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// capture treats captures as stated: they win over a command's labels, and yield to a printed param.
func (d *draft) capture(r result, captures []model.Capture, hosts *[]string) {
	for _, c := range captures {
		switch kind, name, _ := strings.Cut(c.Key, "."); {
		case kind == model.HostKey && !slices.Contains(*hosts, c.Value):
			*hosts = append(*hosts, c.Value)
		case kind == "label":
			set(r.labels(), name, c.Value)
		case kind == "param" && (*r.params())[name] == "" && d.run.Params[name] == "":
			set(r.params(), name, c.Value)
		case kind == "info" && r.table != nil:
			set(&r.table.Info, name, c.Value)
		}
	}
}

// set changes a copy, since results may share a map.
func set(entries *map[string]string, key, value string) {
	*entries = model.OrEmpty(maps.Clone(*entries))
	(*entries)[key] = value
}

func (r result) labels() *map[string]string {
	if r.table != nil {
		return &r.table.Labels
	}
	return &r.failure.Labels
}

func (r result) hosts() *[]string {
	if r.table != nil {
		return &r.table.Hosts
	}
	return &r.failure.Hosts
}

func (r result) params() *map[string]string {
	if r.table != nil {
		return &r.table.Params
	}
	return &r.failure.Params
}
