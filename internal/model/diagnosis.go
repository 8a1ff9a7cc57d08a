package model

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"
)

// Cause is a setting that is blamed for a slowdown. Unless it is Confirmed, it is only a suspect.
type Cause struct {
	Setting string `json:"setting"`
	// Base and Head are null where a side has no value.
	Base *string `json:"base"`
	Head *string `json:"head"`
	// Stated says that a command sets it. Otherwise a default changed.
	Stated bool `json:"stated"`
	// Confirmed says that fresh launches showed a slowdown from this setting alone.
	Confirmed bool `json:"confirmed"`
	// Note says why a suspect could not be tried.
	Note string `json:"note,omitempty"`
}

// Outcome says how a search for the cause of a slowdown ended.
type Outcome string

// The outcomes.
const (
	Explained       Outcome = "explained"
	PartlyExplained Outcome = "partly_explained"
	NoSetting       Outcome = "no_setting"
	Unsettled       Outcome = "unsettled"
	NoSlowdown      Outcome = "no_slowdown"
)

// Diagnosis is what experiments showed of a slowdown's cause.
type Diagnosis struct {
	Outcome Outcome `json:"outcome"`
	// Summary is one sentence, and Details has one for each further experiment.
	Summary string   `json:"summary"`
	Details []string `json:"details"`
	// SharePct is how much of the leading band's extra cost the confirmed causes explain.
	SharePct *float64 `json:"share_pct,omitempty"`
	// Workaround is a line for the shell.
	Workaround string `json:"workaround,omitempty"`
	// Costs are where the workaround makes head slower.
	Costs []AffectedSeries `json:"costs,omitempty"`
	// Reproduced says whether head's values slow base down, and Stays whether a longer run is slower too. Each is absent if unknown.
	Reproduced *bool `json:"reproduced,omitempty"`
	Stays      *bool `json:"stays,omitempty"`
	Launches   int   `json:"launches"`
	// Setup is what the libraries' bug templates ask for.
	Setup []SetupFact `json:"setup,omitempty"`
}

// Title heads a diagnosis.
func (d Diagnosis) Title() string {
	switch d.Outcome {
	case Explained, PartlyExplained:
		return "Cause"
	case NoSlowdown:
		return "Nothing to explain"
	}
	return "No cause found"
}

// SetupFact is a text about the machine or the stack. One of several lines is a tool's output.
type SetupFact struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// AttachedDiagnosis is the part of a report that a finding leads with.
type AttachedDiagnosis struct {
	Diagnosis
	Causes []Cause   `json:"causes"`
	By     string    `json:"by,omitempty"`
	Time   time.Time `json:"time,omitzero"`
}

const diagnosisStart, diagnosisEnd = "<!-- benchline-diagnosis ", " -->"

// DiagnosisComment is an HTML comment by which a Markdown report carries its diagnosis.
func (c *Comparison) DiagnosisComment() string {
	attached := AttachedDiagnosis{Diagnosis: *c.Diagnosis, Causes: c.Causes}
	attached.Setup, attached.Costs = nil, nil
	text, _ := json.Marshal(attached) // It holds only texts and finite numbers.
	return diagnosisStart + base64.StdEncoding.EncodeToString(text) + diagnosisEnd
}

// DiagnosisIn reads that comment, if it has at most so many bytes.
func DiagnosisIn(markdown string, most int) (*AttachedDiagnosis, error) {
	var attached AttachedDiagnosis
	if at := strings.LastIndex(markdown, diagnosisStart); at >= 0 {
		encoded, _, _ := strings.Cut(markdown[at+len(diagnosisStart):], diagnosisEnd)
		if len(encoded) > most {
			return nil, Errorf(ErrTooLarge, "the report's diagnosis is larger than the limit of %s; link to the report instead", Size(most))
		}
		if text, err := base64.StdEncoding.DecodeString(encoded); err == nil && json.Unmarshal(text, &attached) == nil && attached.Summary != "" {
			attached.Details, attached.Causes = append([]string{}, attached.Details...), append([]Cause{}, attached.Causes...)
			return &attached, nil
		}
	}
	return nil, Errorf(ErrInvalid, "this is not a whole report of benchline explain; write one with --report FILE.md, and keep the comment at its end")
}
