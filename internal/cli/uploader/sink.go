package uploader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"benchline/api/client"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
)

// Sink takes each launch's record to a server, or else to a spool. Time on a
// cluster is dear, so a record that the server does not take is spooled too.
type Sink struct {
	teller
	server      *client.Client
	folder      string
	sender      attachmentSender
	attachments map[string][]byte
	// lost is why a record that was meant for the server is in the spool.
	lost                        error
	uploaded, spooled, unparsed int
}

// NewSink delivers to the spool alone if server is nil.
func NewSink(server *client.Client, folder string, messages io.Writer) (*Sink, error) {
	s := &Sink{teller: teller{out: messages}, server: server, folder: folder}
	if server == nil {
		return s, spool.Prepare(folder)
	}
	return s, nil
}

// Deliver fails only if the record could be kept nowhere.
func (s *Sink) Deliver(ctx context.Context, name string, raw []byte, stated model.Metadata) error {
	if s.server != nil {
		receipt, err := s.server.Upload(ctx, raw, stated)
		if err == nil {
			if s.uploaded++; receipt.Status == model.Unparsed {
				s.unparsed++
			}
			s.relay(name, receipt)
			for _, id := range model.AttachmentIDs(stated.Info) {
				s.sender.send(ctx, s.server, &s.teller, id, func() []byte { return s.attachments[id] })
			}
			return nil
		}
		if s.lost = err; stopsAll(err) {
			s.server = nil
		}
		s.say("cannot upload, so using the spool %s: %v", s.folder, err)
	}
	err := cmp.Or(spool.Prepare(s.folder), spool.Attach(s.folder, s.attachmentsOf(stated)))
	if err == nil {
		_, err = spool.Write(s.folder, raw, stated)
	}
	if err == nil {
		s.spooled++
	}
	return err
}

// Finish says where the records are. It fails if any is not where it was meant to be, or of no use there.
func (s *Sink) Finish() error {
	if s.uploaded > 0 {
		s.say("runs uploaded: %d", s.uploaded)
	}
	if s.spooled > 0 {
		s.say("runs spooled: %d; send them with `benchline upload --remove %s`", s.spooled, s.folder)
	}
	switch {
	case s.lost != nil:
		return fmt.Errorf("not every run was uploaded: %w", s.lost)
	case s.unparsed > 0:
		return errors.New("the server stored the output, but no parser knows it; check the command, or install a plugin for it")
	}
	return nil
}
