package api

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/site/admit"
	"benchline/internal/site/problem"
)

// unparsedReply is a refusal that also says where the upload was kept.
type unparsedReply struct {
	problem.Problem
	ID       string          `json:"id"`
	Warnings []model.Warning `json:"warnings"`
}

func upload(c *call) error {
	request := c.Request()
	name := cmp.Or(c.query.Get("file"), admit.FileName(request.Header.Get("Content-Disposition")))
	c.query.Del("file")
	stated, err := model.ParseMetadata(c.query)
	if err != nil {
		return err
	}
	stated.File = name
	if _, err := oneOf("Content-Encoding", strings.ToLower(request.Header.Get("Content-Encoding")), "gzip", "x-gzip", "identity"); err != nil {
		return err
	}
	raw, release, err := c.readUpload()
	if err != nil {
		return err
	}
	defer func() { release() }()
	if mediaType, parameters, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); mediaType == "multipart/form-data" {
		file, err := readForm(multipart.NewReader(bytes.NewReader(raw), parameters["boundary"]), &stated)
		if err != nil {
			return err
		}
		// The form's share of memory goes back first, or two large forms could wait on each other.
		release()
		if raw, release, err = c.Site.Bodies.Read(c.ctx, bytes.NewReader(file), int64(len(file))); err != nil {
			release = func() {}
			return err
		}
	}
	receipt, err := c.view.Upload(c.ctx, raw, stated)
	switch {
	case err != nil:
		return err
	case receipt.Status == model.Unparsed:
		refusal := problem.New(http.StatusUnprocessableEntity, whyUnparsed(receipt, raw))
		return c.writeJSON(refusal.Status, problem.ContentType, unparsedReply{refusal, receipt.ID, receipt.Warnings})
	case receipt.Created:
		c.Response().Header().Set("Location", "runs/"+receipt.ID)
		return c.answerWith(http.StatusCreated, receipt, nil)
	}
	return c.answer(receipt, nil)
}

// readForm returns a form's one file, and adds its other fields to the metadata.
func readForm(form *multipart.Reader, stated *model.Metadata) (file []byte, err error) {
	const maxFields = 4096
	for range maxFields {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) && file != nil {
			return file, nil
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		switch {
		case err != nil:
			return nil, model.Errorf(model.ErrInvalid, "the form is damaged or holds no file (%w); send one, as with curl -F file=@FILE", err)
		case part.FileName() == "" && part.FormName() != "file":
			if err := stated.Add(part.FormName(), string(content)); err != nil {
				return nil, err
			}
		case file != nil:
			return nil, model.Errorf(model.ErrInvalid, "the form holds more than one file, and nothing was stored; send one a request, or use benchline upload")
		default:
			file, stated.File = content, cmp.Or(stated.File, admit.FileName(part.Header.Get("Content-Disposition")))
		}
	}
	return nil, model.Errorf(model.ErrTooLarge, "the form has more than the limit of %d fields; send fewer", maxFields)
}

func whyUnparsed(receipt *ingest.Receipt, raw []byte) string {
	detail := "the output is kept as run " + receipt.ID + ", but no parser could read it"
	if !bytes.ContainsAny(raw, "\r\n") {
		return detail + ": it has no line ends, as when curl -d strips them or the @ before a file's name is missing; use curl --data-binary @FILE"
	}
	if len(receipt.Warnings) > 0 {
		return detail + ": " + receipt.Warnings[0].Text
	}
	return detail + "; install a plugin for it"
}
