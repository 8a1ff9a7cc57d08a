package pages

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"strings"

	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/site/admit"
)

const (
	// maxFieldBytes bounds a form's fields together, apart from its files and pasted text.
	maxFieldBytes = 4 << 20
	// maxAnonymousBytes bounds the form of someone who has shown no token.
	maxAnonymousBytes = 64 << 10
	maxParts          = 1000
	// pastedField is the one field that may be as large as a file.
	pastedField = "text"
	pastedName  = "Pasted text"
)

// file is a chosen file, or pasted text.
type file struct {
	field, name string
	content     []byte
	// refusal says why an archive was not unpacked.
	refusal string
}

// readForm reads a posted form and checks its CSRF token, which must come before any file.
func (v *visit) readForm() error {
	request := v.c.Request()
	v.form = url.Values{}
	room := int64(maxFieldBytes)
	if v.view.Anonymous() {
		room = maxAnonymousBytes
	} else if parts, err := request.MultipartReader(); err == nil {
		return v.readParts(parts)
	}
	request.Body = http.MaxBytesReader(v.c.Response(), request.Body, room)
	if err := request.ParseForm(); err != nil {
		return unreadable(err)
	}
	v.form = request.PostForm
	return v.checkCSRF()
}

func (v *visit) readParts(parts *multipart.Reader) error {
	fieldRoom, fileRoom := int64(maxFieldBytes), v.Site.Limits.UploadBytes
	for range maxParts {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: // a form that is cut short gives a wrapped EOF
			return v.checkCSRF()
		case err != nil:
			return unreadable(err)
		case part.FileName() == "" && part.FormName() != pastedField:
			value, err := io.ReadAll(http.MaxBytesReader(v.c.Response(), part, fieldRoom))
			if err != nil {
				return unreadable(err)
			}
			fieldRoom -= int64(len(value))
			v.form.Add(part.FormName(), string(value))
		default:
			size, err := v.readFile(part)
			if err != nil {
				return err
			}
			if fileRoom -= size; fileRoom < 0 {
				return model.Errorf(model.ErrTooLarge, "nothing was stored: the files together are larger than the limit of %s; send fewer at a time, or use benchline upload", model.Size(v.Site.Limits.UploadBytes))
			}
		}
	}
	return model.Errorf(model.ErrTooLarge, "nothing was stored: the form has more than %d files and fields; send fewer at a time, or use benchline upload", maxParts)
}

func (v *visit) readFile(part *multipart.Part) (int64, error) {
	if err := v.checkCSRF(); err != nil {
		return 0, err
	}
	content, release, err := v.Site.Bodies.Read(v.ctx, part, -1)
	if err != nil {
		return 0, err
	}
	v.releases = append(v.releases, release)
	read := file{field: part.FormName(), name: admit.FileName(part.Header.Get("Content-Disposition")), content: content}
	if read.name == "" {
		// Browsers send every line end of a text box as CRLF.
		read.name, read.content = pastedName, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
		if len(bytes.TrimSpace(content)) == 0 {
			return 0, nil
		}
		v.form.Set(pastedField, string(read.content))
	}
	v.files = append(v.files, read)
	return int64(len(content)), nil
}

func unreadable(err error) error {
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &tooLarge):
		return model.Errorf(model.ErrTooLarge, "nothing was changed: the form's fields are too large; shorten them")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return admit.SlowClient()
	}
	return model.Errorf(model.ErrInvalid, "nothing was changed: the form arrived cut short or damaged; send it again")
}

// typed returns a field without the space around it, and with plain line ends.
func (v *visit) typed(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(v.form.Get(name), "\r\n", "\n"))
}

// once carries out a form, unless this very form was carried out before.
func (v *visit) once(carryOut func(context.Context) (secret string, err error)) (string, error) {
	if v.form.Get("once") == "" {
		return carryOut(v.ctx)
	}
	secret, err := v.Site.Once(v.ctx, v.c.Request().URL.Path+"?"+v.form.Encode(), carryOut)
	if errors.Is(err, site.ErrRepeated) {
		clear(v.form)
	}
	return secret, err
}

// conclude ends a form: with the address to go on to if it worked, and
// otherwise with its page again, the reason, and what was typed.
func (v *visit) conclude(err error, page func() error, next string) error {
	if err == nil {
		return v.redirect(next)
	}
	v.refuse(err)
	return page()
}

// fieldError is a mistake in one control of a form.
type fieldError struct {
	field string
	error
}

func (e fieldError) Unwrap() error { return e.error }

// inField names the control, and its label, that a mistake is in. Other errors pass as they are.
func inField(field, label string, err error) error {
	if !errors.Is(err, model.ErrInvalid) {
		return err
	}
	return fieldError{field, model.Errorf(model.ErrInvalid, "%s: %w", label, err)}
}
