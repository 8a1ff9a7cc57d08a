// Package ibv reads ibv_rc_pingpong and its uc, ud, srq and xsrq siblings.
package ibv

import (
	"cmp"
	"math"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads the two lines that each side of a pingpong prints.
var Parser = sdk.Parser{
	Name: "ibv", Version: "2", Parse: parse,
	Match: []string{"Mbit/sec", "usec/iter", ", GID ", ": GID "},
	Cues:  []string{"_pingpong", ", PSN "},
}

// transfer is the first line of a result.
type transfer struct {
	line             int
	bytes, bandwidth float64
}

type parser struct {
	report *table.Report
	// hinted and shown are the transport as the uploader and the addresses give it.
	hinted, shown string
	echo          lines.Echo
	// command is that of the current launch, once a table has taken it.
	command    lines.Command
	connection lines.Connection
	ends       lines.Ends
	// pair ties the results since the last address to those of the other end.
	pair string
	// opened is the line of the first address that no result has followed yet.
	opened int
	// results counts those since the last address: one, or two if both sides share a stream.
	results   int
	transfers []transfer
}

// options are those that change what a test does. The tools print none of them.
var options = []lines.Option{
	{Param: "events", Names: "-e --events", IsSwitch: true},
	{Param: "rx_depth", Names: "-r --rx-depth", Default: "500"},
	{Param: "qps", Names: "-q --num-qp", Default: "16"},
	{Param: "on_demand_paging", Names: "-o --odp -O --iodp", IsSwitch: true},
	{Param: "device_memory", Names: "-j --dm", IsSwitch: true},
	{Param: "new_send", Names: "-N --new_send", IsSwitch: true},
}

func commandOf(l *lines.Line) (lines.Command, bool) {
	c, ok := l.Command("", "_pingpong")
	return c, ok && transportOf(c.Program) != ""
}

func settingsOf(c lines.Command) string { return c.Program + lines.SumUp(c, options) }

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{report: table.NewReport(in, out), hinted: transportOf(in.Hint("benchmark")), echo: lines.NewEcho(in, commandOf, settingsOf), ends: lines.Ends{}}
	p.echo.CountsBareNames = true
	defer p.report.Close()
	for l := lines.Of(in); l.Next(); {
		if l.Uncomment() {
			p.read(l)
		}
	}
	if len(p.transfers) > 0 {
		p.stop(p.transfers[0].line, "the output stops before the time of an iteration")
	} else if p.opened > 0 {
		p.stop(p.opened, "the output stops after the addresses")
	}
}

func transportOf(program string) string {
	switch transport := strings.TrimSuffix(strings.TrimPrefix(program, "ibv_"), "_pingpong"); transport {
	case "rc", "uc", "ud", "srq", "xsrq":
		return transport
	}
	return ""
}

func (p *parser) read(l *lines.Line) {
	if bytes, bandwidth, ok := readSentence(l.Fields, "bytes", "Mbit/sec"); ok {
		if len(p.transfers) == 2 {
			p.report.WarnOnce(p.transfers[0].line, "a result lacks its usec/iter line, and is left out")
			p.transfers = p.transfers[1:]
		}
		p.transfers = append(p.transfers, transfer{l.Number, bytes, bandwidth})
	} else if iterations, time, ok := readSentence(l.Fields, "iters", "usec/iter"); ok {
		p.finish(l.Number, iterations, time)
	} else if isSentence(l) {
		p.report.WarnOnce(l.Number, "a result is left out, as its figure is not a number: "+lines.Quote(l.Text))
	} else if l.Has(" address: ") && l.Has(", PSN ") {
		p.readAddress(l)
	} else if p.echo.Read(l) {
		p.forgetFinished()
	} else if p.opened > 0 && (l.Has("Couldn't ") || l.Has("Failed ") || l.Has(" failed")) {
		p.fail(p.opened, lines.Quote(l.Text))
		p.results = 1
	}
}

func isSentence(l *lines.Line) bool {
	return l.Has(" seconds = ") && (l.Has(" Mbit/sec") || l.Has(" usec/iter"))
}

// readSentence reads "COUNT NOUN in SECONDS seconds = VALUE UNIT".
func readSentence(fields []string, noun, unit string) (count, value float64, ok bool) {
	for i := 0; i+8 <= len(fields); i++ {
		if f := fields[i:]; f[1] == noun && f[2] == "in" && f[5] == "=" && strings.HasPrefix(f[7], unit) && lines.IsWhole(f[0]) {
			count, _ = sdk.Number(f[0])
			value, ok = sdk.Number(strings.Replace(f[6], ",", ".", 1))
			return count, value, ok && count > 0 && value >= 0
		}
	}
	return 0, 0, false
}

func (p *parser) forgetFinished() {
	if p.results > 0 {
		p.connection, p.command, p.shown, p.pair, p.results = lines.Connection{}, lines.Command{}, "", "", 0
	}
}

func (p *parser) readAddress(l *lines.Line) {
	p.forgetFinished()
	if !p.connection.Read(l) {
		return
	}
	// Old releases of perftest print the same addresses, but no GID.
	if p.opened == 0 && l.Has(" GID ") {
		p.opened = l.Number
	}
	if l.Has(": GID ") {
		p.shown = "ud"
	} else if p.connection.Remotes > 2 {
		p.shown = "srq"
	}
}

func (p *parser) finish(line int, iterations, time float64) {
	if len(p.transfers) == 0 {
		p.report.WarnOnce(line, "a result lacks its Mbit/sec line, which gives the size, and is left out")
		return
	}
	// Bits over microseconds is the bandwidth, which tells whose first line is whose.
	mismatch := func(t transfer) float64 { return math.Abs(t.bytes*8/(iterations*time) - t.bandwidth) }
	if len(p.transfers) == 2 && mismatch(p.transfers[1]) < mismatch(p.transfers[0]) {
		p.transfers[0], p.transfers[1] = p.transfers[1], p.transfers[0]
	}
	first := p.transfers[0]
	p.transfers = p.transfers[1:]
	size := first.bytes / iterations / 2
	if size != math.Trunc(size) {
		p.report.WarnOnce(line, "the bytes are no multiple of the iterations, so these two lines are not one result; they are left out")
		return
	}
	if p.results == 2 {
		p.forgetFinished()
	}
	t := p.open(first.line)
	if p.results == 0 {
		p.pair = p.ends.Pair(&p.connection, p.shown)
	}
	t.Launch, t.Pair = p.connection.Launch(), p.pair
	t.Append(size, time, first.bandwidth)
	t.Need("transport", "RC, UC, UD and SRQ runs", "rc")
	t.Write()
	p.opened = 0
	p.results++
}

func (p *parser) open(line int) *table.Table {
	t := p.report.Open("ibv_pingpong", line, []table.Column{{Kind: table.Size}, table.Time("round_trip"), table.Rate("bandwidth", "Mbit/s")})
	if p.results == 0 {
		p.command = p.echo.Take()
	}
	echoed := transportOf(p.command.Program)
	if p.shown == "srq" {
		p.shown = cmp.Or(echoed, p.shown) // xsrq lists as many addresses
	}
	t.Infer("transport", cmp.Or(p.hinted, p.shown, echoed))
	t.InferOptions(p.command, options)
	return t
}

func (p *parser) stop(line int, reason string) {
	t := p.open(line)
	t.Unreadable(reason)
	t.Write()
}

func (p *parser) fail(line int, reason string) {
	t := p.open(line)
	t.Fail(reason)
	t.Write()
	p.opened = 0
}
