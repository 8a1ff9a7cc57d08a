package analysis_test

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/internal/report"
)

func TestRankingsAndScalingKeepNamesAsTextInEveryFormat(t *testing.T) {
	l := newLab(t)
	candidates := []analysis.Candidate{
		{Name: "=plain<script>\x1b[2J", Runs: l.sweep(5, 8, "", unchanged)},
		{Name: "slow", Runs: append(l.sweep(5, 8, "", func(float64) effect { return everywhere(2) }), l.crash("benchmark=osu_bw"))},
	}
	ranking, err := analysis.RankRuns(t.Context(), candidates, analysis.RankRequest{})
	l.encodes(ranking, err)
	scaling, err := analysis.ScaleRuns(t.Context(), candidates, analysis.ScalingRequest{})
	l.encodes(scaling, err)
	for format, unsafe := range map[string]string{"text": "\x1b", "json": "\x1b", "markdown": "<script>", "html": "<script>", "junit": "<script>", "csv": ",=plain"} {
		for _, write := range []func(io.Writer, report.Options) error{
			func(w io.Writer, o report.Options) error { return report.WriteRanking(w, ranking, o) },
			func(w io.Writer, o report.Options) error { return report.WriteScaling(w, scaling, o) },
		} {
			var out bytes.Buffer
			err := write(&out, report.Options{Format: format})
			text, outsideCode := out.String(), out.String()
			if format == "markdown" {
				outsideCode = regexp.MustCompile("`[^`\n]*`").ReplaceAllString(text, "")
			}
			if err != nil || strings.Contains(outsideCode, unsafe) || !strings.Contains(text, "plain") || !strings.Contains(text, "slow") {
				t.Errorf("%s: %v in\n%.600s", format, err, text)
			}
		}
	}
}
