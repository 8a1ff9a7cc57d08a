package abi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"benchline/internal/model"
)

const (
	maxWarnings   = 100
	maxFailures   = 1000
	maxProseBytes = 1 << 10
)

// ErrTooManyPoints marks an upload that really holds more points than the limit.
var ErrTooManyPoints = errors.New("too many points")

// Result is what a parser found in an upload.
type Result struct {
	Tables   []model.Table
	Stack    map[string]string
	Warnings []model.Warning
	Failures []model.Failure
	// FailureLines gives, for each failure, the line of its table.
	FailureLines []int
	Needs        []Need
	// Rows are the first and last of each run of lines that the parser has dealt with.
	Rows [][2]int
	// NothingToMeasure is set for known output that holds no figures by its nature.
	NothingToMeasure bool
	// Internals is nil if there was no choice and no setting.
	Internals *model.Internals
}

// Need is a warning that holds only if a table still lacks a param once its command has been read.
type Need struct {
	// Table is an index into the tables.
	Table     int
	Key, Text string
}

// Decoder is the writer for the output of "parse".
type Decoder struct {
	records
	result     Result
	parser     string
	inputBytes int
	maxPoints  int

	table *table
	// spare is the memory in which the last table's first points were gathered.
	spare           []model.Point
	internals       internals
	points, entries int
	// repeatedBytes counts params as they are stored: once for each metric and failure.
	repeatedBytes   int
	omittedWarnings int
	sawSpaces       bool
}

// NewDecoder returns a Decoder for a parser that reads inputBytes of text.
func NewDecoder(parser string, inputBytes, maxPoints int) *Decoder {
	d := &Decoder{parser: parser, inputBytes: inputBytes, maxPoints: maxPoints}
	d.handle = d.decode
	return d
}

// Result ends the output, and returns what it said.
func (d *Decoder) Result() (Result, error) {
	if err := d.flush(); err != nil {
		return Result{}, err
	}
	d.closeTable()
	if d.repeatedBytes > 8<<20+256*d.inputBytes {
		return Result{}, fmt.Errorf("printed params that take %d MiB when they are repeated for each metric and failure, from %d bytes of input; print long texts as info", d.repeatedBytes>>20, d.inputBytes)
	}
	if d.omittedWarnings > 0 {
		d.result.Warnings = append(d.result.Warnings, model.Warning{Text: fmt.Sprintf("%d more warnings of the parser %s are left out", d.omittedWarnings, d.parser)})
	}
	d.result.Internals = d.internals.result()
	return d.result, nil
}

type recordKind struct {
	form    string
	inTable bool
	decode  func(d *Decoder, fields [][]byte) error
}

var recordKinds = map[string]recordKind{
	"table":   {"table BENCHMARK [LINE]", false, (*Decoder).openTable},
	"param":   {"param KEY VALUE", true, (*Decoder).param},
	"info":    {"info KEY VALUE", true, (*Decoder).info},
	"label":   {"label KEY VALUE", true, (*Decoder).label},
	"host":    {"host NAME", true, (*Decoder).host},
	"need":    {"need KEY TEXT", true, (*Decoder).need},
	"launch":  {"launch KEY", true, (*Decoder).launch},
	"axis":    {"axis NAME UNIT log|linear", true, (*Decoder).axis},
	"metric":  {"metric NAME UNIT lower|higher [headline]", true, (*Decoder).metric},
	"point":   {"point NAME SIZE|- VALUE", true, (*Decoder).point},
	"stack":   {"stack COMPONENT VERSION", false, (*Decoder).stack},
	"choice":  {"choice KIND SUBJECT|- FROM TO|- VALUE [VIA|-] [used]", false, (*Decoder).choice},
	"setting": {"setting NAME VALUE", false, (*Decoder).setting},
	"warning": {"warning LINE TEXT", false, (*Decoder).warning},
	"status":  {"status partial|failed [REASON] [unreadable]", false, (*Decoder).status},
	"rows":    {"rows FIRST LAST", false, (*Decoder).rows},
}

func (d *Decoder) decode(fields [][]byte) error {
	if len(fields) > 3 && string(fields[0]) == "point" && d.table != nil {
		return d.point(fields) // nearly every record
	}
	kind, known := recordKinds[string(fields[0])]
	if !known {
		if !d.sawSpaces && spaced(fields, "table", "metric", "point") {
			d.sawSpaces = true
			d.warn(0, "the parser %s printed %.60q as line %d of its output, which is skipped; put a tab between the fields of a record", d.parser, fields[0], d.line)
		}
		return nil
	}
	if err := need(fields, kind.form); err != nil {
		return err
	}
	if kind.inTable && d.table == nil {
		return errors.New("no table is open; print a table record first")
	}
	return kind.decode(d, fields)
}

// countEntry bounds the tables, metrics, params and facts by the size of the
// input, as each costs the host far more than its record costs the guest.
func (d *Decoder) countEntry() error {
	if d.entries++; d.entries > 10_000+d.inputBytes/2 {
		return fmt.Errorf("%d tables, metrics and params cannot come from %d bytes of input; report only what the text holds", d.entries, d.inputBytes)
	}
	return nil
}

func (d *Decoder) stack(fields [][]byte) error {
	component, err := key(fields[1], "component")
	if err != nil {
		return err
	}
	component = model.CanonicalComponent(component)
	version := text(fields[2])
	if first := d.result.Stack[component]; first != "" {
		if version != "" && version != first {
			d.warn(0, "the text names both %s %s and %.100s; the first counts", component, first, version)
		}
		return nil
	}
	return put(&d.result.Stack, component, version, "versions")
}

func (d *Decoder) warning(fields [][]byte) error {
	line, err := lineNumber(fields[1])
	if err == nil {
		d.warn(line, "%s", prose(fields[2], maxProseBytes))
		// ABI 1 spells this status as a warning's prefix.
		d.result.NothingToMeasure = d.result.NothingToMeasure || bytes.HasPrefix(fields[2], []byte("no measurement: "))
	}
	return err
}

func (d *Decoder) warn(line int, format string, args ...any) {
	if len(d.result.Warnings) == maxWarnings {
		d.omittedWarnings++
		return
	}
	warning := model.Warning{Line: line, Text: fmt.Sprintf(format, args...)}
	if n := len(d.result.Warnings); n == 0 || d.result.Warnings[n-1] != warning {
		d.result.Warnings = append(d.result.Warnings, warning)
	}
}

func (d *Decoder) status(fields [][]byte) error {
	var failure model.Failure
	switch model.Status(fields[1]) {
	case model.Partial:
		failure.Reason = "the benchmark did not finish"
	case model.Failed:
		failure.Reason = "the benchmark failed"
	default:
		return errors.New("the status is neither partial nor failed; for a complete run, print none")
	}
	if len(fields) > 2 && text(fields[2]) != "" {
		failure.Reason = prose(fields[2], maxProseBytes)
	}
	failure.Unreadable = len(fields) > 3 && string(fields[3]) == "unreadable"
	line := 0
	if d.table != nil {
		failure.Benchmark, line = d.table.Benchmark, d.table.Line // closeTable adds the params
	}
	if len(d.result.Failures) < maxFailures {
		d.result.Failures = append(d.result.Failures, failure)
		d.result.FailureLines = append(d.result.FailureLines, line)
	}
	return nil
}

func (d *Decoder) rows(fields [][]byte) error {
	first, firstErr := lineNumber(fields[1])
	last, lastErr := lineNumber(fields[2])
	d.result.Rows = append(d.result.Rows, [2]int{first, last})
	return cmp.Or(firstErr, lastErr, d.countEntry())
}

func lineNumber(field []byte) (int, error) {
	line, err := strconv.ParseUint(string(field), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%.20q is not a line number; count the input's lines from 1, or write 0 for none", field)
	}
	return int(line), nil
}
