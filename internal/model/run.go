package model

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Status says how much of a run could be read.
type Status string

// The statuses of a run.
const (
	Complete Status = "complete"
	Partial  Status = "partial"
	Failed   Status = "failed"
	Unparsed Status = "unparsed"
)

// Better says which direction of a metric is good.
type Better string

// The directions of a metric.
const (
	Lower  Better = "lower"
	Higher Better = "higher"
)

// Run is one upload: what was said about it, and what was read from it.
type Run struct {
	ID string `json:"id,omitempty"`
	// Metadata is Stated, completed with defaults and with the versions found in the text.
	Metadata
	Status   Status    `json:"status"`
	Failures []Failure `json:"failures,omitempty"`
	Warnings []Warning `json:"warnings"`
	Tables   []Table   `json:"tables"`
	Parsers  []Parser  `json:"parsers,omitempty"`
	// Internals is what the text says of the libraries' choices and settings.
	Internals *Internals `json:"internals,omitempty"`

	// Stated is what the uploader said, with Corrections applied.
	Stated      Metadata     `json:"stated,omitzero"`
	Corrections []Correction `json:"corrections,omitempty"`
	Excluded    *Exclusion   `json:"excluded,omitempty"`
	// Restorations are the exclusions that were undone, oldest first.
	Restorations []Restoration `json:"restorations,omitempty"`
	Received     time.Time     `json:"received,omitzero"`
	Bytes        int           `json:"bytes,omitempty"`
	// Revision counts the stored versions of the run, so that edits cannot cross.
	Revision int64 `json:"-"`
	// End is set by the reader, and is not stored.
	End *End `json:"-"`
}

// End describes a run that holds only the server's or only the client's half of a launch.
type End struct {
	// Name is equal for the two halves, and IsFirst differs.
	Name    string
	IsFirst bool
	// IsStated is set if the name is the uploader's, which other launches may have too.
	IsStated bool
	// IsClient is known only from a command.
	HasCommand, IsClient bool
}

// RunID names an upload by its bytes and stated metadata, so that a repeat gets the same id.
func RunID(raw []byte, stated Metadata) string {
	hash := sha256.New()
	hash.Write([]byte(stated.Values().Encode() + "\n"))
	hash.Write(raw)
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Table holds the results of one launch of one benchmark.
type Table struct {
	Parser    string            `json:"parser"`
	Benchmark string            `json:"benchmark"`
	Line      int               `json:"line,omitempty"`
	Params    map[string]string `json:"params"`
	Info      map[string]string `json:"info,omitempty"`
	// Labels and Hosts are the table's own, from its command or its tool. The run's win over them.
	Labels map[string]string `json:"labels,omitempty"`
	Hosts  []string          `json:"hosts,omitempty"`
	// Launch is shared by the tables of a run that are views of one launch.
	Launch  string   `json:"launch,omitempty"`
	Axis    *Axis    `json:"axis,omitempty"`
	Metrics []Metric `json:"metrics"`
}

// Metric is one measured column. Its points are sorted by size, without repeats.
type Metric struct {
	Name     string  `json:"name"`
	Unit     string  `json:"unit"`
	Better   Better  `json:"better"`
	Headline bool    `json:"headline"`
	Points   []Point `json:"points"`
}

// Point is one measurement.
type Point struct {
	Size  Size    `json:"size"`
	Value float64 `json:"value"`
}

// Warning is a doubt about a line of the raw text, or about all of it if Line is 0.
type Warning struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Failure is a crash, time-out or failed validation. Benchmark is empty where
// neither the text nor the uploader names it, and Params may be incomplete.
type Failure struct {
	Benchmark string            `json:"benchmark"`
	Params    map[string]string `json:"params,omitempty"`
	// Labels and Hosts are the failed launch's own, as a table's are.
	Hosts  []string          `json:"hosts,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Reason string            `json:"reason"`
	// Line is that of the table that it ended, or else of its message, or 0.
	Line int `json:"line,omitempty"`
	// Unreadable is set where the text only stops, or cannot be read. That is no
	// evidence that the benchmark failed, so verdicts and findings do not count it.
	Unreadable bool `json:"unreadable,omitempty"`
}

// Parser identifies the code that read a run.
type Parser struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Module  string `json:"module"` // SHA-256 of the wasm, in hex
}

// Correction records one change to a run's stated metadata.
type Correction struct {
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	Key  string    `json:"key"`
	From string    `json:"from"`
	To   string    `json:"to"`
}

// Exclusion keeps a run out of every trend, verdict and finding.
type Exclusion struct {
	Time   time.Time `json:"time"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
}

// Restoration records that an exclusion was undone.
type Restoration struct {
	Time      time.Time `json:"time"`
	By        string    `json:"by"`
	Exclusion Exclusion `json:"exclusion"`
}
