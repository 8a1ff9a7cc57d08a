// Package uploader sends files to a server, and tells the user what became of each.
package uploader

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"benchline/api/client"
	"benchline/internal/cli/inputs"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
	"benchline/internal/words"
)

// batchSize is how many files are in flight, so that the server can commit them together.
const batchSize = 8

// Options says how to report, and what to do afterwards.
type Options struct {
	// Results gets a line for each file, and Messages the warnings.
	Results, Messages io.Writer
	JSON              bool
	// Remove deletes each spooled file once the server has stored it.
	Remove bool
}

// Tally counts what became of the files.
type Tally struct{ New, Known, Unparsed, Refused int }

// Problems counts the files that will be in no comparison.
func (t Tally) Problems() int { return t.Unparsed + t.Refused }

func (t Tally) String() string {
	parts := []string{fmt.Sprint(t.New, " uploaded")}
	for i, n := range []int{t.Known, t.Unparsed, t.Refused} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []string{"already stored", "stored but not understood", "not stored"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

type outcome struct {
	file    inputs.File
	receipt *client.Receipt
	err     error
}

type session struct {
	Options
	Tally
	teller
	sender attachmentSender
	// names holds the last file of each run.
	names map[string]string
}

// Upload goes on past a file that is refused, and stops at an error that every
// file would meet, such as a wrong token.
func Upload(ctx context.Context, server *client.Client, files []inputs.File, options Options) (Tally, error) {
	s := session{Options: options, teller: teller{out: options.Messages}, names: map[string]string{}}
	defer s.finish()
	for sent := 0; sent < len(files); {
		batch := files[sent:min(sent+batchSize, len(files))]
		// The first goes alone, to try the server. A file with no time gets its time of upload, so order matters.
		if sent == 0 || slices.ContainsFunc(batch, func(f inputs.File) bool { return f.Stated.Time.IsZero() }) {
			batch = batch[:1]
		}
		outcomes := make([]outcome, len(batch))
		var group errgroup.Group
		for i, file := range batch {
			group.Go(func() error {
				outcomes[i] = send(ctx, server, file)
				if err := outcomes[i].err; ctx.Err() != nil || stopsAll(err) {
					outcomes[i] = outcome{}
					return cmp.Or(ctx.Err(), err)
				}
				return nil
			})
		}
		err := group.Wait()
		for _, o := range outcomes {
			if o.receipt != nil {
				s.sendAttachments(ctx, server, o.file)
			}
			err = errors.Join(err, s.report(o))
		}
		if err != nil {
			return s.Tally, err
		}
		sent += len(batch)
	}
	s.removeAttachments(files)
	return s.Tally, nil
}

// stopsAll reports whether an upload's error is the server's or the token's, and not the file's.
func stopsAll(err error) bool {
	kinds := []error{model.ErrUnavailable, model.ErrUnauthorized, model.ErrForbidden, model.ErrBusy, model.ErrDiskFull}
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func send(ctx context.Context, server *client.Client, file inputs.File) outcome {
	raw, err := file.Bytes()
	if err != nil {
		return outcome{file: file, err: err}
	}
	if len(bytes.TrimSpace(raw)) == 0 && file.Stated.ExitCode == 0 {
		return outcome{file: file, err: fmt.Errorf("%s is empty; check that the benchmark ran, or give --exit-code to record that it failed", file.Name)}
	}
	if file.Name != "-" {
		file.Stated.File = file.Name
	}
	receipt, err := server.Upload(ctx, raw, file.Stated)
	if err != nil && !stopsAll(err) {
		err = fmt.Errorf("%s: %w", file.Name, err)
	}
	return outcome{file, receipt, err}
}

const mostNotes = 6

// teller passes on what a server says, without repeating itself.
type teller struct {
	out      io.Writer
	warnings inputs.Warnings
	notes    []string
}

func (t *teller) say(format string, args ...any) {
	fmt.Fprintln(t.out, words.Printable(fmt.Sprintf(format, args...)))
}

func (t *teller) relay(name string, receipt *client.Receipt) {
	t.warnings.Write(t.out, name, receipt.Warnings)
	for _, note := range receipt.Notes {
		if !slices.Contains(t.notes, note) {
			if t.notes = append(t.notes, note); len(t.notes) <= mostNotes {
				t.say("note: %s", note)
			}
		}
	}
}

func (t *teller) finish() {
	t.warnings.Finish(t.out)
	if len(t.notes) > mostNotes {
		t.say("more notes: %d", len(t.notes)-mostNotes)
	}
}

func (s *session) report(o outcome) error {
	if o.err != nil {
		s.Refused++
		s.say("%v", o.err)
	}
	if o.receipt == nil {
		return nil
	}
	name, receipt := o.file.Name, o.receipt
	s.relay(name, receipt)
	if twin, seen := s.names[receipt.ID]; seen {
		s.say("%s equals %s, and counts once; if they are two launches, upload each with its own --launch", name, twin)
	}
	s.names[receipt.ID] = name
	switch {
	case receipt.Status == model.Unparsed:
		s.Unparsed++
	case receipt.Created:
		s.New++
	default:
		s.Known++
	}
	if s.Remove && o.file.Spooled && o.file.IsOnDisk() {
		if err := spool.Remove(name); err != nil {
			s.say("%s is stored, but stays in the spool: %v", name, err)
		}
	}
	if s.JSON {
		return json.NewEncoder(s.Results).Encode(struct {
			File    string       `json:"file"`
			ID      string       `json:"id"`
			Status  model.Status `json:"status"`
			Created bool         `json:"created"`
		}{name, receipt.ID, receipt.Status, receipt.Created})
	}
	_, err := fmt.Fprintln(s.Results, words.Printable(fmt.Sprintf("%s  %-8s  %s", receipt.ID, receipt.Status, name)))
	return err
}
