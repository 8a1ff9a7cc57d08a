package model

import "time"

// SeriesSummary is a series with the extent of its history.
type SeriesSummary struct {
	Series
	Curves int       `json:"curves"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
}

// SystemSummary counts a system's runs, excluded ones too.
type SystemSummary struct {
	Name string `json:"name"`
	Runs int    `json:"runs"`
	// Partial, Failed and Unparsed count the runs of that status.
	Partial  int `json:"partial"`
	Failed   int `json:"failed"`
	Unparsed int `json:"unparsed"`
	// LastRun is the latest time at which a run ran, and LastReceived the latest at which one arrived.
	LastRun      time.Time `json:"last_run"`
	LastReceived time.Time `json:"last_received"`
}

// StackSummary is a set of versions and a branch that has results or failures.
type StackSummary struct {
	Stack  map[string]string `json:"stack"`
	Branch string            `json:"branch,omitempty"`
	Runs   int               `json:"runs"`
	First  time.Time         `json:"first"`
	Last   time.Time         `json:"last"`
}
