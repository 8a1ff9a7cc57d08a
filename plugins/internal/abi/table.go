package abi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/model"
)

// table is a model.Table that is still being described.
type table struct {
	model.Table
	columns []*column
	// byField finds a column by its name as it is printed, escapes and all.
	byField map[string]*column
	// firstFailure is where this table's failures start in the result.
	firstFailure int
	needs        []Need
	hosts        map[string]bool
}

type column struct {
	model.Metric
	conversion model.Conversion
}

func (d *Decoder) openTable(fields [][]byte) error {
	d.closeTable()
	t := &table{
		Table:        model.Table{Parser: d.parser, Params: map[string]string{}},
		byField:      map[string]*column{},
		firstFailure: len(d.result.Failures),
	}
	var err error
	if t.Benchmark, err = name(fields[1], "benchmark's name"); err != nil {
		return err
	}
	if len(fields) > 2 && len(fields[2]) > 0 {
		if t.Line, err = lineNumber(fields[2]); err != nil {
			return err
		}
	}
	d.table = t
	return d.countEntry()
}

func (d *Decoder) param(fields [][]byte) error {
	k, err := key(fields[1], "key")
	if err != nil {
		return err
	}
	return cmp.Or(put(&d.table.Params, k, text(fields[2]), "params in a table"), d.countEntry())
}

func (d *Decoder) info(fields [][]byte) error {
	k, err := key(fields[1], "key")
	if err != nil {
		return err
	}
	return cmp.Or(put(&d.table.Info, k, prose(fields[2], maxValueBytes), "info entries in a table"), d.countEntry())
}

func (d *Decoder) label(fields [][]byte) error {
	k, err := key(fields[1], "key")
	if err != nil {
		return err
	}
	return cmp.Or(put(&d.table.Labels, k, text(fields[2]), "labels in a table"), d.countEntry())
}

func (d *Decoder) host(fields [][]byte) error {
	host, err := name(fields[1], "host's name")
	if err != nil {
		return err
	}
	if strings.Contains(host, ",") {
		return errors.New("the host's name holds a comma; print a record for each host")
	}
	t := d.table
	if t.hosts == nil {
		t.hosts = map[string]bool{}
	}
	if !t.hosts[host] {
		t.hosts[host], t.Hosts = true, append(t.Hosts, host)
	}
	return d.countEntry()
}

func (d *Decoder) need(fields [][]byte) error {
	k, err := key(fields[1], "key")
	d.table.needs = append(d.table.needs, Need{len(d.result.Tables), k, prose(fields[2], maxProseBytes)})
	return cmp.Or(err, d.countEntry())
}

func key(field []byte, what string) (string, error) {
	if bytes.IndexByte(field, '=') >= 0 {
		return "", fmt.Errorf("the %s holds an equals sign, so no selector could name it; rename it", what)
	}
	return name(field, what)
}

func put(entries *map[string]string, key, value, what string) error {
	switch {
	case value == "":
	case len(value) > maxValueBytes:
		return fmt.Errorf("the value has %d bytes and the limit is %d; shorten it", len(value), maxValueBytes)
	case len(*entries) == maxEntries && (*entries)[key] == "":
		return fmt.Errorf("the limit is %d %s; print fewer", maxEntries, what)
	case *entries == nil:
		*entries = map[string]string{key: value}
	default:
		(*entries)[key] = value
	}
	return nil
}

func (d *Decoder) launch(fields [][]byte) error {
	if d.table.Launch = text(fields[1]); len(d.table.Launch) > maxValueBytes {
		return fmt.Errorf("the key has %d bytes and the limit is %d; shorten it", len(d.table.Launch), maxValueBytes)
	}
	return nil
}

func (d *Decoder) axis(fields [][]byte) error {
	axis := &model.Axis{Scale: string(fields[3])}
	if axis.Scale != "log" && axis.Scale != "linear" {
		return errors.New("the scale is neither log nor linear; write one of them")
	}
	var nameErr, unitErr error
	axis.Name, nameErr = name(fields[1], "axis's name")
	axis.Unit, unitErr = unit(fields[2])
	d.table.Axis = axis
	return cmp.Or(nameErr, unitErr)
}

func unit(field []byte) (string, error) {
	if decoded := text(field); decoded == "" || decoded == "-" {
		return "", nil
	}
	return name(field, "unit")
}

func (d *Decoder) metric(fields [][]byte) error {
	metricName, nameErr := name(fields[1], "metric's name")
	from, unitErr := unit(fields[2])
	if err := cmp.Or(nameErr, unitErr); err != nil {
		return err
	}
	c := &column{conversion: model.ConversionFrom(from)}
	c.Metric = model.Metric{Name: metricName, Unit: c.conversion.Unit, Better: model.Better(fields[3])}
	if c.Better != model.Lower && c.Better != model.Higher {
		return errors.New("the direction is neither lower nor higher; write the one that is better")
	}
	t := d.table
	if i := slices.IndexFunc(t.columns, func(other *column) bool { return other.Name == c.Name }); i >= 0 {
		// Declaring it again may change the scale, for formats that pick one for each row.
		first := t.columns[i]
		if first.Unit != c.Unit || first.Better != c.Better {
			return fmt.Errorf("the table has this metric already, in %s with %s better; give this one another name", first.Unit, first.Better)
		}
		first.conversion, c = c.conversion, first
	} else if t.columns = append(t.columns, c); len(t.columns) > maxEntries {
		return fmt.Errorf("the limit is %d metrics in a table; print fewer", maxEntries)
	}
	if len(t.columns) == 1 && c.Points == nil {
		c.Points = d.spare[:0]
	}
	t.byField[string(fields[1])] = c
	if len(fields) > 4 && string(fields[4]) == "headline" && !c.Headline {
		if slices.ContainsFunc(t.columns, func(other *column) bool { return other.Headline }) {
			return errors.New("the table has a headline already; mark only one metric")
		}
		c.Headline = true
	}
	return d.countEntry()
}

func (d *Decoder) point(fields [][]byte) error {
	c := d.table.byField[string(fields[1])]
	if c == nil {
		return errors.New("the table has no such metric; print its metric record before its points")
	}
	size := float64(model.NoSize)
	if string(fields[2]) != "-" {
		var ok bool
		if size, ok = number(fields[2]); !ok || size < 0 {
			return errors.New("the size is not a number from 0 up; write one, or - for a test that has no size")
		}
	}
	value, ok := number(fields[3])
	if !ok {
		return errors.New("the value is not a finite number; leave the point out, and print a warning")
	}
	if d.points++; d.points > d.maxPoints {
		// A digit and a space are the least that a number takes.
		if d.points <= d.inputBytes/2 {
			return ErrTooManyPoints
		}
		return fmt.Errorf("the limit is %d points, and %d bytes of input cannot hold so many; report only what the text holds", d.maxPoints, d.inputBytes)
	}
	if value = c.conversion.Apply(value); math.IsInf(value, 0) {
		d.warn(d.table.Line, "a value of %s is left out, as it is too large to convert to %s", c.Name, c.Unit)
		return nil
	}
	c.Points = append(c.Points, model.Point{Size: model.Size(size), Value: value})
	return nil
}

func number(field []byte) (float64, bool) {
	if value, ok := plainNumber(field); ok {
		return value, true
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(string(field)), 64)
	if value == 0 {
		value = 0 // not -0
	}
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// plainNumber reads up to 15 digits with at most one point among them.
func plainNumber(field []byte) (float64, bool) {
	var digits int64
	scale, point := 1.0, -1
	for i, c := range field {
		if c == '.' && point < 0 && i > 0 {
			point, scale = i, math.Pow10(len(field)-1-i)
		} else if digits = 10*digits + int64(c-'0'); c-'0' > 9 {
			return 0, false
		}
	}
	// Both operands are exact, so the quotient is correctly rounded.
	return float64(digits) / scale, len(field) > 0 && len(field) <= 15
}

// closeTable adds the open table to the result, without the metrics that got no points.
func (d *Decoder) closeTable() {
	t := d.table
	if t == nil {
		return
	}
	d.table = nil
	failures := d.result.Failures[t.firstFailure:]
	if len(failures) > 0 {
		params := maps.Clone(t.Params) // callers add to a table's params
		for i := range failures {
			failures[i].Params, failures[i].Labels, failures[i].Hosts = params, t.Labels, t.Hosts
		}
	}
	if len(t.columns) > 0 {
		d.spare, t.columns[0].Points = t.columns[0].Points, slices.Clone(t.columns[0].Points)
	}
	marked := false
	for _, c := range t.columns {
		if len(c.Points) > 0 {
			d.sortPoints(t, c)
			t.Metrics, marked = append(t.Metrics, c.Metric), marked || c.Headline
		}
	}
	for _, entries := range []map[string]string{t.Params, t.Labels} {
		for key, value := range entries {
			d.repeatedBytes += (len(key) + len(value)) * (len(t.Metrics) + len(failures))
		}
	}
	if len(t.Metrics) > 0 {
		t.Metrics[0].Headline = t.Metrics[0].Headline || !marked
		d.result.Tables = append(d.result.Tables, t.Table)
		d.result.Needs = append(d.result.Needs, t.needs...)
	}
}

func (d *Decoder) sortPoints(t *table, c *column) {
	bySize := func(a, b model.Point) int { return cmp.Compare(a.Size, b.Size) }
	if !slices.IsSortedFunc(c.Points, bySize) {
		slices.SortStableFunc(c.Points, bySize)
	}
	repeats, example := 0, model.NoSize
	c.Points = slices.CompactFunc(c.Points, func(a, b model.Point) bool {
		if a.Size == b.Size {
			if repeats++; repeats == 1 {
				example = a.Size
			}
		}
		return a.Size == b.Size
	})
	switch {
	case repeats == 1:
		d.warn(t.Line, "%s repeats a size (%s); the first value counts", t.Benchmark, t.Axis.Format(example))
	case repeats > 1:
		d.warn(t.Line, "%s repeats sizes %d times, starting with %s; the first values count", t.Benchmark, repeats, t.Axis.Format(example))
	}
}
