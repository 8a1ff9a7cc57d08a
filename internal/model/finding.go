package model

import (
	"time"
)

// FindingKind says what was found.
type FindingKind string

// The kinds of finding.
const (
	RegressionFinding FindingKind = "regression"
	DriftFinding      FindingKind = "drift"
	FailureFinding    FindingKind = "failure"
	SilenceFinding    FindingKind = "silence"
	NodeFinding       FindingKind = "node"
)

// FindingKinds lists every kind.
func FindingKinds() []FindingKind {
	return []FindingKind{RegressionFinding, DriftFinding, FailureFinding, SilenceFinding, NodeFinding}
}

// FindingState says where a finding stands in triage.
type FindingState string

// The states of a finding. Only the server sets Resolved.
const (
	Open         FindingState = "open"
	Acknowledged FindingState = "acknowledged"
	Expected     FindingState = "expected"
	FalseAlarm   FindingState = "false"
	Resolved     FindingState = "resolved"
)

// Finding is one cause that someone should look at, however many series show it.
type Finding struct {
	ID     string       `json:"id"`
	Kind   FindingKind  `json:"kind"`
	State  FindingState `json:"state"`
	System string       `json:"system"`
	// Host is the slow node of a NodeFinding.
	Host string `json:"host,omitempty"`
	// Title is one sentence about the worst series.
	Title string `json:"title"`
	// Severity orders findings, worst first.
	Severity float64 `json:"severity"`
	// Since is when the first affected run ran, or when the last one did before a silence.
	Since   time.Time `json:"since"`
	Raised  time.Time `json:"raised"`
	Updated time.Time `json:"updated"`
	// Versions is the step that a regression follows.
	Versions []VersionChange `json:"versions"`
	// Base and Head are selectors of a comparison that shows the finding.
	Base    string `json:"base,omitempty"`
	Head    string `json:"head,omitempty"`
	FixedIn string `json:"fixed_in,omitempty"`
	// Bands are those of Series[0], the worst.
	Bands []Band `json:"bands"`
	// Series lists the worst of the SeriesCount series that show the finding, worst first.
	Series      []AffectedSeries `json:"series"`
	SeriesCount int              `json:"series_count"`
	Link        string           `json:"link,omitempty"`
	History     []FindingEvent   `json:"history"`
	// Diagnosis is from the report of explain that someone attached.
	Diagnosis *AttachedDiagnosis `json:"diagnosis,omitempty"`
	// Revision counts the stored versions of the finding, so that edits cannot cross.
	Revision int64 `json:"-"`
}

// AffectedSeries is one series' part in a finding. A failure may have no series id.
type AffectedSeries struct {
	Series
	Stack  map[string]string `json:"stack,omitempty"`
	Bands  []Band            `json:"bands"`
	Run    string            `json:"run,omitempty"`
	Reason string            `json:"reason,omitempty"`
	// Swept is the end of the last sweep that showed a slow node.
	Swept time.Time `json:"swept,omitzero"`
	// Recovered says that this series is well again, though others may not be.
	Recovered bool `json:"recovered,omitempty"`
}

// FindingEvent is one step in a finding's history. By is empty for the server's own.
type FindingEvent struct {
	Time  time.Time    `json:"time"`
	By    string       `json:"by,omitempty"`
	State FindingState `json:"state,omitempty"`
	// Reason says why the server changed the state.
	Reason EventReason `json:"reason,omitempty"`
	Note   string      `json:"note,omitempty"`
	Link   string      `json:"link,omitempty"`
}

// EventReason says why the server changed a finding's state.
type EventReason string

// The reasons.
const (
	Raised    EventReason = "raised"
	Recovered EventReason = "recovered"
	Withdrawn EventReason = "withdrawn"
	Merged    EventReason = "merged"
	Reopened  EventReason = "reopened"
)

// ReleaseNote is a text attached to one version of a component.
type ReleaseNote struct {
	Component string `json:"component"`
	Version   string `json:"version"`
	Text      string `json:"text"`
}
