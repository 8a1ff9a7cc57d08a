// Package selection reads what UCX, UCC, NCCL and Open MPI print about their
// choices and their configuration. It finds no tables.
package selection

import (
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/sdk"
)

// Parser reads all of it, as one log often holds several kinds.
var Parser = sdk.Parser{
	Name: "selection", Version: "1", Parse: parse,
	Match: []string{"..inf |", "..(inf)", "COLL_SCORE_MAP", " Bytes -> Algo ", "select: component ", "UCX_LOG_BUFFER=", ":param:", " (current value: ", "Configure command line:"},
}

type reader struct {
	out *sdk.Output
	// reported holds the choices so far: NCCL repeats its line for every call.
	reported map[sdk.Choice]bool
	settings int
	ucx      ucxTables
	ucc      string
	pml      map[string]bool
}

func parse(in *sdk.Input, out *sdk.Output) {
	r := &reader{out: out, reported: map[sdk.Choice]bool{}, pml: map[string]bool{}, ucx: ucxTables{open: map[string]*ucxTable{}}}
	var variables []string
	figures := false
	for in.Scan() && !in.Truncated() {
		switch line := strings.TrimSpace(in.Text()); {
		case line == "":
		case isUCXSetting(line):
			variables = append(variables, line)
		case r.ucxRow(line) || r.ucxThresholds(line) || r.uccScores(line) || r.ncclAlgorithm(line) || r.chosenPML(line) || r.mcaValue(line) || r.buildOption(line):
		default:
			figures = figures || holdsFigure(line)
		}
	}
	r.finishUCX()
	r.ucxSettings(variables)
	if !figures && !holdsFigure(strings.TrimSpace(in.Text())) && len(r.reported)+r.settings > 0 {
		out.Warning(0, "no measurement: the text holds only a library's choices or configuration")
	}
}

// holdsFigure reports whether a line may be a result of a benchmark, known or not.
// The tools' own lines are comments, or NAME: VALUE.
func holdsFigure(line string) bool {
	if line == "" || line[0] == '#' || line[0] == '$' || line[0] == '[' || isOfOMPIInfo(line) {
		return false
	}
	return strings.ContainsAny(line, "0123456789")
}

func (r *reader) report(c sdk.Choice) {
	if !r.reported[c] && c.Value != "" {
		r.reported[c] = true
		r.out.Choice(c)
	}
}

// sizeRange reads UCX's and UCC's 8185..262143, 256K..inf, or one number.
func sizeRange(text string) (from, to float64, ok bool) {
	low, high, isRange := strings.Cut(text, "..")
	if from, ok = size(low); !ok || !isRange {
		return from, from, ok
	}
	if high == "inf" {
		return from, sdk.NoSize, true
	}
	to, ok = size(high)
	return from, to, ok && to >= from
}

func size(text string) (float64, bool) {
	scale := 1.0
	if text != "" {
		if power := strings.IndexByte("KMGTPE", text[len(text)-1]); power >= 0 {
			text, scale = text[:len(text)-1], float64(uint64(1)<<(10*(power+1)))
		}
	}
	if len(text) > 20 || !lines.IsWhole(text) {
		return 0, false
	}
	value, ok := sdk.Number(text)
	return value * scale, ok
}
