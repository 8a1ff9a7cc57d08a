package offline

import (
	"context"
	"regexp"

	"benchline/internal/model"
)

// serversFlag is how the message of a limit ends. With no server, there is no such flag.
var serversFlag = regexp.MustCompile(`, or raise (the server's )?--max-[a-z-]+`)

type limitError struct{ error }

func (e limitError) Error() string { return serversFlag.ReplaceAllString(e.error.Error(), "") }

func (e limitError) Unwrap() error { return e.error }

// Read is ingest.Reader's, without the advice that needs a server.
func (r *Reader) Read(ctx context.Context, raw []byte, stated model.Metadata) (*model.Run, error) {
	run, err := r.Reader.Read(ctx, raw, stated)
	if err != nil {
		return nil, limitError{err}
	}
	for i, warning := range run.Warnings {
		run.Warnings[i].Text = serversFlag.ReplaceAllString(warning.Text, "")
	}
	return run, nil
}
