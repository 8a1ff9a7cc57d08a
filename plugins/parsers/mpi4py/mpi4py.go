// Package mpi4py reads the pingpong and ringtest of "python -m mpi4py.bench".
package mpi4py

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// Parser reads every mpi4py.bench result of a log.
var Parser = sdk.Parser{
	Name: "mpi4py", Version: "2", Parse: parse,
	Match: []string{"MPI PingPong Test", "Bandwidth [MB/s]", " loops = "},
	Cues:  []string{"mpi4py.bench"},
}

// options are those of pingpong that change what is sent.
var options = []lines.Option{
	{Param: "pickle", Names: "-p --pickle", IsSwitch: true},
	{Param: "protocol", Names: "--protocol"},
	{Param: "out_of_band", Names: "-o --outband", IsSwitch: true},
	{Param: "array", Names: "-a --array", Default: "numpy"},
}

func commandOf(l *lines.Line) (lines.Command, bool) {
	c, ok := l.Command("pingpong", "")
	return c, ok && l.Has("mpi4py.bench")
}

func parse(in *sdk.Input, out *sdk.Output) {
	report := table.NewReport(in, out)
	defer report.Close()
	echo := lines.NewEcho(in, commandOf, func(c lines.Command) string { return lines.SumUp(c, options) })
	var pingpong *table.Views
	begin := func(line int) {
		t := report.Open("mpi4py_pingpong", line, nil)
		t.InferOptions(echo.Take(), options)
		pingpong = table.NewViews(t)
	}
	end := func() {
		if pingpong != nil {
			pingpong.Write()
			pingpong = nil
		}
	}
	for l := lines.Of(in); l.Next(); {
		commented := l.Text[0] == '#'
		switch {
		case !l.Uncomment():
		case l.Has(" loops = "):
			readRing(l, report)
		case l.StartsWithDigit():
			if pingpong != nil && len(pingpong.Last().Columns) > 0 {
				pingpong.Read(l, l.Fields)
			}
		case l.Text == "MPI PingPong Test":
			end()
			begin(l.Number)
		case isColumnLine(l) && !l.Truncated:
			if pingpong == nil || len(pingpong.Last().Columns) > 0 {
				// Without its title, the short form could head anyone's table.
				if end(); !commented && !l.Has("Time Mean") {
					continue
				}
				begin(l.Number)
			}
			pingpong.Last().Columns = columnsOf(l)
		case pingpong != nil && len(pingpong.Last().Columns) == 0 && !l.Truncated && strings.Contains(strings.ToLower(l.Text), "[mb/s]"):
			pingpong.Last().Unreadable("the column line " + lines.Quote(l.Text) + " is not as mpi4py prints it; send the output unchanged")
		case l.OpensTable():
			end()
		default:
			echo.Read(l)
		}
	}
	end()
}

func isColumnLine(l *lines.Line) bool {
	return len(l.Fields) >= 4 && slices.Equal(l.Fields[:4], []string{"Size", "[B]", "Bandwidth", "[MB/s]"})
}

func seconds(metric string) table.Column {
	return table.Column{Metric: metric, Unit: "s", Better: sdk.Lower}
}

func columnsOf(l *lines.Line) []table.Column {
	columns := []table.Column{{Kind: table.Size}, table.Rate("bandwidth", "MB/s")}
	if l.Has("Time Mean") {
		word := table.Column{Kind: table.Word}
		columns = append(columns, word, seconds("latency"), word, seconds("latency_stdev"), table.Column{Kind: table.Count})
		table.MarkHeadline(columns, "latency")
	}
	return columns
}

// readRing reads "time for 10 loops = 0.0036 seconds (5 processes, 1024 bytes)".
func readRing(l *lines.Line, report *table.Report) {
	at := slices.Index(l.Fields, "loops") - 3
	if at < 0 || len(l.Fields) < at+11 {
		return
	}
	f := l.Fields[at:]
	loops, _ := sdk.Number(f[2])
	total, timed := sdk.Number(f[5])
	size, _ := sdk.Number(f[9])
	ranks := strings.TrimPrefix(f[7], "(")
	if f[0] != "time" || f[6] != "seconds" || !strings.HasPrefix(f[10], "bytes") {
		return
	}
	if !timed || total < 0 || loops < 1 || !lines.IsWhole(f[9]) || !lines.IsWhole(ranks) {
		report.WarnOnce(l.Number, "a result is left out, as one of its figures is not a number: "+lines.Quote(l.Text))
		return
	}
	t := report.Open("mpi4py_ringtest", l.Number, []table.Column{{Kind: table.Size}, seconds("lap_time"), seconds("time")})
	t.Param("ranks", ranks)
	t.Param("loops", f[2])
	t.AppendAt(l.Number, []float64{size, total / loops, total})
	t.Write()
}
