// Command netpipe is a worked example of a plugin. It reads what NetPIPE 3.7
// prints to the terminal, with standard output and standard error together:
//
//	Streaming in one direction only.
//	Now starting the main loop
//	  0:       1 bytes   1000 times -->     53.33 Mbps in       0.14 usec
package main

import (
	"slices"
	"strings"

	"benchline/plugins/sdk"
)

const start = "Now starting the main loop"

// Raw, because cleaning would take the number that starts each row for a rank's label.
var parser = sdk.Parser{Name: "netpipe", Version: "1", Match: []string{start}, Raw: true, Parse: parse}

func init() { sdk.Register(parser) }
func main() { sdk.Main() }

// setting is an option that changes what the numbers mean, and the line that announces it.
type setting struct{ line, key, value string }

var settings = []setting{
	{"Streaming in one direction only.", "pattern", "stream"},
	{"Passing data in both directions simultaneously.", "pattern", "bidirectional"},
	{"Preposting asynchronous receives", "receive", "preposted"},
	{"Preposting all receives before a timed run.", "receive", "burst"},
	{"Receive using the ANY_SOURCE flag", "source", "any"},
	{"Using synchronous sends", "send", "synchronous"},
	{"Performance measured without cache effects", "cache", "cold"},
}

func parse(in *sdk.Input, out *sdk.Output) {
	var announced []setting
	for inTable := false; in.Scan(); {
		text, fields := strings.TrimSpace(in.Text()), in.Fields()
		switch i := slices.IndexFunc(settings, func(s setting) bool { return strings.HasSuffix(text, s.line) }); {
		case i >= 0:
			announced = append(announced, settings[i])
		case strings.HasSuffix(text, start):
			open(out, in.Line(), announced)
			inTable, announced = true, nil
		case inTable:
			// Counting from the arrow passes over whatever a launcher put before the row.
			if arrow := slices.Index(fields, "-->"); arrow >= 4 && fields[arrow-1] == "times" {
				readRow(in, out, fields[arrow-4], fields[arrow+1:])
			}
		}
	}
	if len(announced) > 0 {
		out.Warning(0, "settings follow the last table, and are not applied to it; if they are its own, run NetPIPE under stdbuf -oL")
	}
}

func open(out *sdk.Output, line int, announced []setting) {
	out.Table("netpipe", line)
	for _, s := range announced {
		out.Param(s.key, s.value)
	}
	// NetPIPE's "Mbps" is 2^20 bits a second. It is the headline because the
	// time has two decimals, which is a step of 5% at 0.2 usec.
	out.Headline("bandwidth", "Mibit/s", sdk.Higher)
	out.Metric("latency", "us", sdk.Lower)
}

// readRow reads a line whose start NetPIPE prints before it measures, and whose end after.
func readRow(in *sdk.Input, out *sdk.Output, bytes string, result []string) {
	if len(result) == 5 && result[4] == "usec" {
		size, sizeOK := sdk.Number(bytes)
		bandwidth, bandwidthOK := sdk.Number(result[0])
		latency, latencyOK := sdk.Number(result[3])
		if sizeOK && bandwidthOK && latencyOK {
			out.Point("bandwidth", size, bandwidth)
			out.Point("latency", size, latency)
			return
		}
	}
	switch {
	case strings.Contains(in.Text(), "Integrity check passed"):
	case strings.Contains(in.Text(), "Integrity check failed"):
		out.Failed("the integrity check failed at " + bytes + " bytes")
	case in.Truncated():
		out.Partial("NetPIPE stopped at " + bytes + " bytes")
	default:
		out.Warning(in.Line(), "row left out, as other text broke into it")
	}
}
