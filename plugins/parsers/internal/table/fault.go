package table

import "benchline/plugins/sdk"

// Reasons why a table cannot be read.
const (
	CutShort = "the output stops in the middle of a row"
	Unfit    = "no row fits the table's columns; send the output as it was printed"
)

// Fault is why a table is not whole. The first reason stands, but evidence of
// a failure replaces a reason that only says what could not be read.
type Fault struct {
	reason  string
	evident bool
}

// Fail records evidence that the benchmark failed, such as its own error message.
func (f *Fault) Fail(reason string) { f.Adopt(Fault{reason, true}) }

// Unreadable records that the text stops or cannot be read, which does not show that anything failed.
func (f *Fault) Unreadable(reason string) { f.Adopt(Fault{reason, false}) }

// Adopt records another's fault, if it has one.
func (f *Fault) Adopt(other Fault) {
	if other.reason != "" && (f.reason == "" || other.evident && !f.evident) {
		*f = other
	}
}

// IsFaulty reports whether a reason has been recorded.
func (f *Fault) IsFaulty() bool { return f.reason != "" }

func (f *Fault) write(out *sdk.Output, hasRows bool) {
	switch {
	case f.reason == "":
	case !f.evident:
		out.Unreadable(f.reason)
	case hasRows:
		out.Partial(f.reason)
	default:
		out.Failed(f.reason)
	}
}
