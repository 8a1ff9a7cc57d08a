// Package problem turns errors into HTTP statuses and RFC 9457 replies, for the API and the pages.
package problem

import (
	"context"
	"errors"
	"net/http"
	"os"

	"benchline/internal/model"
)

// RetryAfter is the number of seconds that a 429 or a 503 asks a client to wait.
const RetryAfter = "2"

var statuses = []struct {
	kind   error
	status int
}{
	{model.ErrInvalid, http.StatusBadRequest},
	{model.ErrUnauthorized, http.StatusUnauthorized},
	{model.ErrForbidden, http.StatusForbidden},
	{model.ErrNotFound, http.StatusNotFound},
	{model.ErrConflict, http.StatusConflict},
	{model.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{model.ErrBusy, http.StatusServiceUnavailable},
	{model.ErrUnavailable, http.StatusServiceUnavailable},
	{model.ErrDiskFull, http.StatusInsufficientStorage},
	{model.ErrDamaged, http.StatusInternalServerError},
	{os.ErrDeadlineExceeded, http.StatusRequestTimeout},
	{context.DeadlineExceeded, http.StatusServiceUnavailable},
	{context.Canceled, http.StatusServiceUnavailable},
}

// Status returns the HTTP status that stands for an error.
func Status(err error) int {
	for _, s := range statuses {
		if errors.Is(err, s.kind) {
			return s.status
		}
	}
	return http.StatusInternalServerError
}

// Detail returns what a client may be told of an error. The text of an
// unforeseen one is for the log alone.
func Detail(err error) string {
	for _, s := range statuses {
		if errors.Is(err, s.kind) {
			return err.Error()
		}
	}
	return "the server failed on this request; its log has the cause"
}

// AskToRetry adds Retry-After to a reply whose status is a passing refusal.
func AskToRetry(header http.Header, status int) {
	if status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		header.Set("Retry-After", RetryAfter)
	}
}
