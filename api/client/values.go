package client

import "benchline/internal/model"

//go:generate go run ./internal/aliases

// The values of a [Verdict].
const (
	Pass         Verdict = model.Pass
	Regression   Verdict = model.Regression
	Inconclusive Verdict = model.Inconclusive
)

// The values of a [BandKind].
const (
	Worse    BandKind = model.Worse
	Improved BandKind = model.Improved
)

// The values of a run's [Status].
const (
	Complete Status = model.Complete
	Partial  Status = model.Partial
	Failed   Status = model.Failed
	Unparsed Status = model.Unparsed
)

// The values of [Better].
const (
	Lower  Better = model.Lower
	Higher Better = model.Higher
)

// The values of a [FindingKind]. Later releases may add more.
const (
	RegressionFinding FindingKind = model.RegressionFinding
	DriftFinding      FindingKind = model.DriftFinding
	FailureFinding    FindingKind = model.FailureFinding
	SilenceFinding    FindingKind = model.SilenceFinding
	NodeFinding       FindingKind = model.NodeFinding
)

// The values of a [FindingState]. Only the server sets Resolved.
const (
	Open         FindingState = model.Open
	Acknowledged FindingState = model.Acknowledged
	Expected     FindingState = model.Expected
	FalseAlarm   FindingState = model.FalseAlarm
	Resolved     FindingState = model.Resolved
)

// NoSize is the [Size] of a test that has none, such as a barrier.
const NoSize Size = model.NoSize

// The kinds of failure, for [errors.Is]. A refusal is also an [*Error], with its HTTP status.
var (
	ErrInvalid      = model.ErrInvalid      // the request or the options are wrong
	ErrUnauthorized = model.ErrUnauthorized // the token is missing, unknown or expired
	ErrForbidden    = model.ErrForbidden    // the token lacks the scope or the system
	ErrNotFound     = model.ErrNotFound
	ErrConflict     = model.ErrConflict
	ErrTooLarge     = model.ErrTooLarge    // the request is past one of the server's limits
	ErrBusy         = model.ErrBusy        // the token has too many requests under way
	ErrUnavailable  = model.ErrUnavailable // the server is down, overloaded or not Benchline
	ErrDiskFull     = model.ErrDiskFull
)
