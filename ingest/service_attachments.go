package ingest

import (
	"context"
	"unicode/utf8"

	"benchline/internal/model"
)

// Attach stores a library's account of itself, once for all the runs that name it.
func (s *Service) Attach(ctx context.Context, text []byte) (*model.Attachment, error) {
	if len(text) > model.MostAttachmentBytes {
		return nil, model.Errorf(model.ErrTooLarge, "the attachment is larger than the limit of %s; leave out the lines that repeat", model.Size(model.MostAttachmentBytes))
	}
	if !utf8.Valid(text) {
		return nil, model.Errorf(model.ErrInvalid, "the attachment is not UTF-8 text; send what ucx_info -c or ompi_info prints, as it is")
	}
	run, err := s.Preview(ctx, text, model.Metadata{}, nil)
	if err != nil {
		return nil, err
	}
	if run.Internals == nil {
		return nil, model.Errorf(model.ErrInvalid, "the text holds no configuration and no protocol table; send what ucx_info -c or ompi_info --all --parsable prints")
	}
	receipt := model.Attachment{ID: model.AttachmentID(text), Choices: len(run.Internals.Choices), Settings: len(run.Internals.Settings)}
	return &receipt, s.store.PutAttachment(ctx, text, run.Internals)
}
