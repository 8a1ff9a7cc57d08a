// Package model holds Benchline's words as types: run, table, series, selector,
// comparison and finding, with the order of versions and the units of values.
package model

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// The kinds of failure that callers tell apart with errors.Is.
var (
	ErrInvalid      = errors.New("invalid input")
	ErrUnauthorized = errors.New("not signed in")
	ErrForbidden    = errors.New("not allowed")
	ErrNotFound     = errors.New("not found")
	ErrConflict     = errors.New("conflict")
	ErrTooLarge     = errors.New("too large")
	ErrBusy         = errors.New("busy")
	ErrUnavailable  = errors.New("unavailable")
	ErrDiskFull     = errors.New("disk full")
	ErrDamaged      = errors.New("damaged data")
)

// Errorf makes an error of the given kind. Its text is shown to users as it
// is, so it should name the cause and the cure.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{kind: kind, error: fmt.Errorf(format, args...)}
}

type kindError struct {
	error
	kind error
}

func (e *kindError) Unwrap() []error { return []error{e.kind, e.error} }

// Bug makes an error of a recovered panic. Called while the panic unwinds, it holds the stack that raised it.
func Bug(cause any) error {
	return fmt.Errorf("a bug in Benchline: panic: %v\n%s", cause, debug.Stack())
}
