package sdk

import (
	"io"
	"math"
	"math/bits"
	"strconv"
)

// Better says which direction of a metric is good.
type Better string

// The directions of a metric.
const (
	Lower  Better = "lower"
	Higher Better = "higher"
)

// Scale says how an axis is drawn.
type Scale string

// The scales of an axis.
const (
	Log    Scale = "log"
	Linear Scale = "linear"
)

// NoSize is the size of a point in a test that has none, such as a barrier.
const NoSize = -1

const flushAt = 16 << 10

// Output receives what a parser finds. Param, Label, Host, Need, Info, Launch,
// Axis, Metric, Headline and Point describe the table that Table opened last.
type Output struct {
	sink   io.Writer
	in     *Input
	buffer []byte
	// pointStart is how the record of a point of pointMetric starts.
	pointMetric string
	pointStart  []byte
}

// Table opens the results of one launch of a benchmark, found at the given line.
func (out *Output) Table(benchmark string, line int) {
	out.record("table", benchmark, strconv.Itoa(line))
}

// Param states a setting, such as "ranks". Tables are compared only if their params are equal.
func (out *Output) Param(key, value string) { out.record("param", key, value) }

// Info states a fact that is shown, but does not keep tables apart.
func (out *Output) Info(key, value string) { out.record("info", key, value) }

// Label states a setting of the site or the launch, such as a transport. It keeps
// tables apart as a param does, but a label that the uploader states wins.
func (out *Output) Label(key, value string) { out.record("label", key, value) }

// Host names one of the hosts that the table's ranks ran on.
func (out *Output) Host(name string) { out.record("host", name) }

// Need gives a warning, once an upload, if neither the parser, the launch's
// command nor the uploader gives the table the param.
func (out *Output) Need(key, warning string) { out.record("need", key, warning) }

// Launch marks the table as a view of a launch. Tables with one key count once.
func (out *Output) Launch(key string) { out.record("launch", key) }

// Axis says what the sizes measure, where it is not message size in bytes.
func (out *Output) Axis(name, unit string, scale Scale) {
	out.record("axis", name, unit, string(scale))
}

// Metric declares a column, before its points. Give the true unit of the
// values, such as "ms", "MiB/s" or "Gb/s": the host converts them.
func (out *Output) Metric(name, unit string, better Better) {
	out.record("metric", name, unit, string(better))
}

// Headline is Metric for the column that verdicts use. Without it, that is the first.
func (out *Output) Headline(name, unit string, better Better) {
	out.record("metric", name, unit, string(better), "headline")
}

// Point reports one value of a declared metric. A value that is not finite, or
// a negative size other than NoSize, becomes a warning about the current line.
func (out *Output) Point(metric string, size, value float64) {
	if !finite(value) || !finite(size) || size < 0 && size != NoSize {
		out.Warning(out.in.Line(), "a value of "+metric+" is left out, as it or its size is not a usable number")
		return
	}
	if metric != out.pointMetric || out.pointStart == nil {
		out.pointMetric, out.pointStart = metric, append(appendField(append(out.pointStart[:0], "point"...), metric), '\t')
	}
	b := append(out.buffer, out.pointStart...)
	if size == NoSize {
		b = append(b, '-')
	} else {
		b = appendNumber(b, size)
	}
	out.end(appendNumber(append(b, '\t'), value))
}

// Stack reports the version of a piece of software, such as "ucx", that the text names.
func (out *Output) Stack(component, version string) { out.record("stack", component, version) }

// Warning reports a doubt about a line, or about the whole upload if line is 0.
func (out *Output) Warning(line int, text string) {
	out.record("warning", strconv.Itoa(line), text)
}

// Partial reports that the current table's benchmark broke off after some measurements.
func (out *Output) Partial(reason string) { out.record("status", "partial", reason) }

// Failed reports that the current table's benchmark, or with no table the launch, measured nothing.
func (out *Output) Failed(reason string) { out.record("status", "failed", reason) }

// Unreadable reports that the current table's text stops short or cannot be read.
// Unlike Partial and Failed, it is no evidence that the benchmark failed.
func (out *Output) Unreadable(reason string) { out.record("status", "partial", reason, "unreadable") }

// Rows says that the parser has dealt with the lines from first to last. Once it
// has, the host warns of any other line that looks like a measurement.
func (out *Output) Rows(first, last int) { out.record("rows", strconv.Itoa(first), strconv.Itoa(last)) }

func (out *Output) record(kind string, fields ...string) {
	b := append(out.buffer, kind...)
	for _, field := range fields {
		b = appendField(b, field)
	}
	out.end(b)
}

func (out *Output) end(buffer []byte) {
	if out.buffer = append(buffer, '\n'); len(out.buffer) >= flushAt {
		out.flush()
	}
}

func (out *Output) flush() {
	if _, err := out.sink.Write(out.buffer); err != nil {
		panic("write records: " + err.Error())
	}
	out.buffer = out.buffer[:0]
}

func appendField(b []byte, field string) []byte {
	b = append(b, '\t')
	plain := 0
	for ; plain+8 <= len(field); plain += 8 {
		w := word(field, plain)
		if backslashes := w ^ ones*'\\'; ((w-ones*' ')&^w|(backslashes-ones)&^backslashes)&highs != 0 {
			break
		}
	}
	for plain < len(field) && field[plain] >= ' ' && field[plain] != '\\' {
		plain++
	}
	b = append(b, field[:plain]...)
	for i := plain; i < len(field); i++ {
		switch c := field[i]; c {
		case '\t':
			b = append(b, '\\', 't')
		case '\n':
			b = append(b, '\\', 'n')
		case '\\':
			b = append(b, '\\', '\\')
		default:
			b = append(b, c)
		}
	}
	return b
}

// appendNumber writes digits that read back as the same value.
func appendNumber(b []byte, value float64) []byte {
	// Most figures were printed with at most two decimals, and need no search for their shortest form.
	if !(value >= 0 && value < 1e8) {
		return appendAny(b, value)
	}
	whole, hundredths := int64(value), int64(value*100+0.5)
	if float64(hundredths)/100 != value {
		return appendAny(b, value)
	}
	// A loop is costly in WebAssembly, so the eight digits are split off in halves, within one word (SWAR).
	high := uint64(whole) * 109951163 >> 40
	word := high | (uint64(whole)-high*10000)<<32
	high = word * 10486 >> 20 & 0x7f0000007f
	word = high | (word-high*100)<<16
	high = word * 103 >> 10 & 0x000f000f000f000f
	word = high | (word-high*10)<<8
	zeros := bits.TrailingZeros64(word|1<<56) / 8
	word = (word | 0x3030303030303030) >> (8 * zeros)
	b = append(b, byte(word), byte(word>>8), byte(word>>16), byte(word>>24), byte(word>>32), byte(word>>40), byte(word>>48), byte(word>>56))
	b = b[:len(b)-zeros]
	rest := hundredths - 100*whole
	switch tenths := rest * 103 >> 10; {
	case rest != 10*tenths:
		return append(b, '.', '0'+byte(tenths), '0'+byte(rest-10*tenths))
	case rest != 0:
		return append(b, '.', '0'+byte(tenths))
	}
	return b
}

func appendAny(b []byte, value float64) []byte {
	if value >= 0 && value < 1e15 && value == math.Trunc(value) {
		return strconv.AppendInt(b, int64(value), 10)
	}
	return strconv.AppendFloat(b, value, 'g', -1, 64)
}

func finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }
