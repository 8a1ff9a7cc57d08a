package report

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"strings"

	"benchline/internal/model"
	"benchline/internal/words"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    int           `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit makes a test of the verdict and of each series. What is
// inconclusive is an error: a skipped test would look like a pass.
// In a result with no verdict, none fails.
func writeJUnit(out *bytes.Buffer, d *digest, options Options) error {
	suite := junitSuite{junitCounts: junitCounts{Name: "benchline"}}
	taken := map[string]int{}
	add := func(class, name string, verdict model.Verdict, message, detail string) {
		test := junitCase{Class: words.Printable(words.Join(".", "benchline", class)), Name: words.Printable(name)}
		// Test tabs show only one of the tests that share a name.
		if taken[test.Name]++; taken[test.Name] > 1 {
			test.Name += " #" + words.Number(taken[test.Name])
		}
		problem := &junitProblem{string(verdict), words.Printable(cmp.Or(message, string(verdict))), detail}
		switch verdict {
		case model.Regression:
			test.Failure = problem
			suite.Failures++
		case model.Inconclusive:
			test.Error = problem
			suite.Errors++
		default:
			test.Output = detail
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, test)
	}
	text := func(d *digest, options Options) string {
		var text bytes.Buffer
		writeText(&text, d, options)
		return text.String()
	}
	whole, name := *d, "verdict"
	if d.Verdict == "" {
		whole.panels, name = nil, strings.ToLower(d.title)
	}
	add("", name, d.Verdict, d.headline, text(&whole, Options{Link: options.Link}))
	for _, p := range d.panels {
		alone := &digest{Comparison: d.Comparison, title: d.title, headline: words.Sentence(p.summary), panels: []panel{p}}
		add(p.benchmark, p.name, "", "", text(alone, Options{All: true}))
	}
	for _, p := range d.parts {
		add("", p.name, p.verdict, p.reason, words.Printable(p.reason))
	}
	for _, s := range d.ranked {
		results := seriesResults(s)
		lines := make([]string, 0, len(results))
		for _, result := range results {
			lines = append(lines, words.Printable(result.Text))
		}
		message := cmp.Or(strings.Join(lines, "; "), strings.Join(s.Notes, " "))
		for _, f := range seriesFacts(s) {
			lines = append(lines, f.Name+": "+words.Printable(f.Value))
		}
		add(s.Benchmark, titled(s, settingOf(s)), s.Verdict, message, strings.Join(lines, "\n"))
	}
	for _, cell := range d.Failed {
		add(cell.Benchmark, cmp.Or(qualified(cell.Benchmark, cellSetting(cell).String()), "launch"), model.Regression, words.Join(": ", "fails in head", cell.Reason), "")
	}
	for _, cell := range d.Missing {
		add(cell.Benchmark, cmp.Or(qualified(cell.Benchmark, cellSetting(cell).String()), "launch"), model.Inconclusive, words.Join(": ", "missing from head", d.cellReason(cell)), "")
	}
	out.WriteString(xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	err := encoder.Encode(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}{junitCounts: suite.junitCounts, Suite: suite})
	out.WriteByte('\n')
	return err
}
