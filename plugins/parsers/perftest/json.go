package perftest

import (
	"math"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// document is the file of --out_json. Before 2024 it had no quotes or outer
// braces, so it is read as two flat sections and not as JSON.
type document struct {
	line          int
	section       *[][2]string
	info, results [][2]string
	// open is set between the braces of any section.
	open bool
}

// readJSON reports whether the line belongs to a document.
func (p *parser) readJSON(l *lines.Line) bool {
	d := &p.document
	if !d.open && (!l.Has("{") || !l.Has("test_info") && !l.Has("results")) {
		return false
	}
	if l.OpensTable() {
		*d = document{}
		return false
	}
	p.report.MarkRead(l.Number)
	for text := l.Text; text != ""; {
		item, mark := text, byte(',')
		if end := strings.IndexAny(text, "{},"); end >= 0 {
			item, mark, text = text[:end], text[end], text[end+1:]
		} else {
			text = ""
		}
		key, value, _ := strings.Cut(item, ":")
		key, value = lines.Slug(key), strings.Trim(value, " \t\"")
		if d.section != nil && value != "" && len(*d.section) < table.MostColumns {
			*d.section = append(*d.section, [2]string{key, value})
		}
		switch mark {
		case '{':
			d.enter(key, l.Number)
		case '}':
			if d.open, d.section = false, nil; lookUp(d.info, "test") != "" && lookUp(d.results, "msgsize") != "" {
				p.writeDocument()
			}
		}
	}
	return true
}

func (d *document) enter(key string, line int) {
	switch d.section = nil; key {
	case "test_info":
		d.info, d.section = nil, &d.info
	case "results":
		d.results, d.section = nil, &d.results
	default:
		return
	}
	if d.open = true; d.line == 0 {
		d.line = line
	}
}

func lookUp(section [][2]string, key string) string {
	for _, entry := range section {
		if entry[0] == key {
			return entry[1]
		}
	}
	return ""
}

func (p *parser) openDocument() *table.Table {
	d := &p.document
	b, ok := readBanner(lookUp(d.info, "test"))
	if !ok {
		return nil
	}
	t := p.report.Open(b.benchmark, d.line, []table.Column{{Kind: table.Size}})
	for _, param := range b.params {
		t.Param(param[0], param[1])
	}
	for _, entry := range d.info {
		set(t, entry[0], entry[1])
		if entry[0] == "cuda_device" && lines.IsWhole(entry[1]) {
			t.Param("memory", "cuda")
		}
	}
	return t
}

func (p *parser) writeDocument() {
	t, results := p.openDocument(), p.document.results
	p.document = document{}
	size, ok := sdk.Number(lookUp(results, "msgsize"))
	if t == nil || !ok || size < 0 {
		return
	}
	unit := bandwidthUnit(results, size)
	if unit == "" && strings.HasSuffix(t.Benchmark, "_bw") {
		p.report.WarnOnce(t.Line, "the bandwidth is left out, as the JSON has no unit and the message rate does not show it; send the table instead")
	}
	row := []float64{size}
	for _, entry := range results {
		column := columnOf(entry[0], unit)
		if value, ok := sdk.Number(entry[1]); column.Metric != "" {
			if !ok || value < 0 {
				value = math.NaN()
			}
			t.Columns, row = append(t.Columns, column), append(row, value)
		}
	}
	table.MarkHeadline(t.Columns, "bandwidth", "latency", "latency_avg")
	describe(t)
	iterations, _ := sdk.Number(lookUp(results, "n_iterations"))
	dropDefaults(t, size, iterations)
	if len(row) > 1 {
		t.AppendAt(t.Line, row)
	}
	t.Write()
}

// bandwidthUnit holds the bandwidth against size times rate. The two units are 119 times apart.
func bandwidthUnit(results [][2]string, size float64) string {
	bandwidth, _ := sdk.Number(lookUp(results, "bw_average"))
	rate, _ := sdk.Number(lookUp(results, "msgrate"))
	switch megabytes := size * rate / bandwidth; {
	case megabytes > 0.5 && megabytes < 2:
		return "MiB/sec"
	case megabytes > 60 && megabytes < 250:
		return "Gb/sec"
	}
	return ""
}

func (p *parser) endJSON() {
	if t := p.openDocument(); t != nil {
		dropDepths(t)
		t.Unreadable("the JSON stops before the end of its results")
		t.Write()
	}
}
