package uploader

import (
	"context"
	"net/http"
	"path/filepath"

	"benchline/api/client"
	"benchline/internal/cli/inputs"
	"benchline/internal/cli/spool"
	"benchline/internal/model"
)

// attachmentSender sends each attachment once. Runs are whole without theirs, so one that is refused is only a warning.
type attachmentSender struct {
	// sent says of each id that was tried whether the server has it.
	sent map[string]bool
}

func (a *attachmentSender) send(ctx context.Context, server *client.Client, t *teller, id string, text func() []byte) {
	if _, tried := a.sent[id]; tried {
		return
	}
	if a.sent == nil {
		a.sent = map[string]bool{}
	}
	body := text()
	if a.sent[id] = true; body == nil {
		return
	}
	if err := server.Call(ctx, client.Request{Method: http.MethodPost, Path: "/attachments", Body: body}, nil); err != nil {
		a.sent[id] = false
		if !stopsAll(err) && ctx.Err() == nil {
			t.say("the server did not take the configuration or protocol tables %s: %v", id, err)
		}
	}
}

// Attach gives the sink the texts that later records name.
func (s *Sink) Attach(texts [][]byte) {
	for _, text := range texts {
		if s.attachments == nil {
			s.attachments = map[string][]byte{}
		}
		s.attachments[model.AttachmentID(text)] = text
	}
}

func (s *Sink) attachmentsOf(stated model.Metadata) (texts [][]byte) {
	for _, id := range model.AttachmentIDs(stated.Info) {
		if text := s.attachments[id]; text != nil {
			texts = append(texts, text)
		}
	}
	return texts
}

func (s *session) sendAttachments(ctx context.Context, server *client.Client, file inputs.File) {
	for _, id := range model.AttachmentIDs(file.Stated.Info) {
		s.sender.send(ctx, server, &s.teller, id, func() []byte { return spool.Attachment(file.Name, id) })
	}
}

// removeAttachments leaves them all if the server refused one.
func (s *session) removeAttachments(files []inputs.File) {
	for _, taken := range s.sender.sent {
		if !taken {
			return
		}
	}
	done := map[string]bool{}
	for _, file := range files {
		if dir := filepath.Dir(file.Name); s.Remove && file.Spooled && !done[dir] {
			done[dir] = true
			if err := spool.RemoveAttachments(dir); err != nil {
				s.say("the attachments of %s stay in the spool: %v", dir, err)
			}
		}
	}
}
