package report_test

import (
	"strings"
	"testing"

	"benchline/analysis"
	"benchline/analysis/report"
)

func TestAProgramCanWriteAComparison(t *testing.T) {
	c, err := analysis.CompareRuns(t.Context(), nil, nil, analysis.Request{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = report.Write(&out, c, report.Options{Format: "markdown"})
	if want := "### Inconclusive: " + report.Summarize(c).Headline; err != nil || !strings.HasPrefix(out.String(), want) {
		t.Errorf("got %q and %v, want %q first", out.String(), err, want)
	}
	if (report.Options{Format: "pdf"}).Validate() == nil {
		t.Error("an unknown format is accepted")
	}
}
