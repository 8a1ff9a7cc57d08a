// Package fabric reads libfabric's fi_pingpong.
package fabric

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads the table that each side of fi_pingpong prints.
var Parser = sdk.Parser{Name: "fabric", Version: "1", Match: []string{"#sent"}, Parse: parse}

// role is what the text before a table says of who printed it.
type role uint8

const (
	server role = 1 << iota
	client
)

type parser struct {
	in     *sdk.Input
	report *table.Report
	views  *table.Views
	echo   lines.Echo
	// roles are those met since the last heading.
	roles role
	// first is the table of a launch whose other side has not come, and awaited that side.
	first   *table.Table
	awaited role
}

func parse(in *sdk.Input, out *sdk.Output) {
	p := parser{in: in, report: table.NewReport(in, out)}
	p.echo.Settings = func(c lines.Command) string { return c.Option("-p") + "/" + c.Option("-e") }
	for l := lines.Of(in); l.Next(); {
		switch {
		case !l.Uncomment():
		case l.StartsWithDigit():
			p.readRow(l)
		case l.Has("#sent") && l.Has("usec/xfer"):
			p.begin(l.Number)
		case l.OpensTable():
			p.end()
		default:
			p.readRole(l)
		}
	}
	p.end()
}

func (p *parser) readRole(l *lines.Line) {
	if command, ok := l.Command("fi_pingpong", ""); ok && (len(command.Args) == 0 || command.Args[0][0] == '-' || len(command.Args) == 1) {
		p.echo.Note(command)
		p.roles |= roleOf(command)
		return
	}
	if len(l.Text) > 80 {
		return
	}
	text := strings.ToLower(l.Text)
	if strings.Contains(text, "server") {
		p.roles |= server
	}
	if strings.Contains(text, "client") {
		p.roles |= client
	}
}

// roleOf tells a client by the address that follows its options.
func roleOf(c lines.Command) role {
	for i := 0; i < len(c.Args); i++ {
		switch arg := c.Args[i]; {
		case arg[0] != '-':
			return client
		case len(arg) == 2 && !strings.Contains("cvh6", arg[1:]):
			i++
		}
	}
	return server
}

func (p *parser) begin(line int) {
	if p.views != nil && p.views.Last().Rows() == 0 && p.roles == 0 {
		return // both sides print to one stream
	}
	p.end()
	rate := table.Rate("message_rate", "Mop/s")
	rate.ZeroIsAbsent = true
	word := table.Column{Kind: table.Word}
	columns := []table.Column{{Kind: table.Size}, word, word, word, word, table.Rate("bandwidth", "MB/s"), table.Time("latency"), rate}
	table.MarkHeadline(columns, "latency")

	// The tables hold nothing that ties them, so two are one launch only if the text calls them server and client.
	var t *table.Table
	if p.first != nil && (p.roles == p.awaited || p.awaited == server|client && p.roles != server|client) {
		t, p.first = p.first.Like(columns), nil
		t.Line = line
	} else {
		t, p.first = p.report.Open("fi_pingpong", line, columns), nil
		if p.roles != 0 {
			t.Launch, p.first, p.awaited = strconv.Itoa(line), t, cmp.Or(p.roles^(server|client), server|client)
		}
	}
	if command := p.echo.Take(); !strings.Contains(command.Option("-p"), "$") {
		t.Infer("provider", command.Option("-p"))
		t.Infer("endpoint", command.Option("-e"))
	}
	p.views, p.roles = table.NewViews(t), 0
}

func (p *parser) readRow(l *lines.Line) {
	if p.views == nil {
		return
	}
	size, exact := sizeOf(l.Fields[0])
	if size < 0 || !l.Truncated && (len(l.Fields) < 5 || !strings.HasSuffix(l.Fields[4], "s")) {
		return
	}
	if hinted, ok := sdk.Number(p.in.Hint("size")); ok && hinted >= size && hinted < size*1.1 {
		size, exact = hinted, true
	}
	fields := slices.Clone(l.Fields)
	fields[0] = strconv.FormatFloat(size, 'f', 0, 64)
	if !p.views.Read(l, fields) {
		return
	}
	if !exact {
		p.report.WarnOnce(l.Number, "fi_pingpong cuts sizes to one decimal, so this one is approximate; add --size BYTES")
	}
	if fields[2][0] != '=' {
		p.report.WarnOnce(l.Number, "not every message was acknowledged, so the times of this table include waiting for lost ones")
	}
}

// sizeOf reads a size such as 1.5k, whose suffix is binary, or returns -1.
func sizeOf(text string) (size float64, exact bool) {
	text, scale := lines.CutBinarySuffix(text)
	number, ok := sdk.Number(text)
	if !ok || scale == 1 && !lines.IsWhole(text) {
		return -1, false
	}
	return math.Ceil(number * scale), 2*number == math.Trunc(2*number)
}

func (p *parser) end() {
	if p.views != nil {
		p.views.Last().Need("provider", "runs over different providers", "verbs")
		p.views.Write()
		p.views = nil
	}
}
