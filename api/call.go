package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/labstack/echo/v4"

	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/site/admit"
	"benchline/storage"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	// maxDocument bounds the bodies that are not uploads or modules.
	maxDocument = 4 << 20
)

// call is one request that has passed its route's checks.
type call struct {
	echo.Context
	*handler
	ctx   context.Context
	view  *site.View
	query url.Values
}

// answer sends a result as JSON, or passes on the error that came in its place.
func (c *call) answer(result any, err error) error { return c.answerWith(http.StatusOK, result, err) }

func (c *call) answerWith(status int, result any, err error) error {
	if err != nil {
		return err
	}
	return c.writeJSON(status, echo.MIMEApplicationJSON, result)
}

func (c *call) writeJSON(status int, contentType string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(text)+1))
	return c.Blob(status, contentType, append(text, '\n'))
}

// done answers a request that has nothing to return.
func (c *call) done(err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// readUpload returns a body that may be large, within the server's budget of memory.
func (c *call) readUpload() (body []byte, release func(), err error) {
	return c.Site.Bodies.Read(c.ctx, c.Request().Body, c.Request().ContentLength)
}

// readBody returns a body that is a small document.
func (c *call) readBody() ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(c.Request().Body, maxDocument+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, admit.SlowClient()
	case err != nil:
		return nil, model.Errorf(model.ErrInvalid, "the body is cut short (%w); send it again", err)
	case len(body) > maxDocument:
		return nil, model.Errorf(model.ErrTooLarge, "the body is larger than this route's limit of %s; send less", model.Size(maxDocument))
	}
	return body, nil
}

func (c *call) readJSON(target any) error {
	body, err := c.readBody()
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(target); err != nil {
		return model.Errorf(model.ErrInvalid, "the body is not the JSON that this route takes (%w); %s/openapi.json describes it", err, root)
	}
	return nil
}

func (c *call) page() (storage.Page, error) {
	page := storage.Page{Limit: defaultLimit, Cursor: c.query.Get("cursor")}
	if text := c.query.Get("limit"); text != "" {
		var err error
		if page.Limit, err = strconv.Atoi(text); err != nil || page.Limit < 1 || page.Limit > maxLimit {
			return page, model.Errorf(model.ErrInvalid, "limit is %q; give a number from 1 to %d, and follow next for more", text, maxLimit)
		}
	}
	return page, nil
}

// answerPage sends the page of a list that the request asks for.
func answerPage[T any](c *call, name string, list func(storage.Page) ([]T, string, error)) error {
	page, err := c.page()
	if err != nil {
		return err
	}
	items, next, err := list(page)
	reply := map[string]any{name: append([]T{}, items...), "next": nil}
	if next != "" {
		reply["next"] = next
	}
	return c.answer(reply, err)
}

// answerAll pages a list that is at hand whole.
func answerAll[T any](c *call, name string, all []T, err error) error {
	return answerPage(c, name, func(page storage.Page) ([]T, string, error) {
		start, bad := strconv.ParseUint("0"+page.Cursor, 10, 31)
		switch {
		case err != nil:
			return nil, "", err
		case bad != nil:
			return nil, "", model.Errorf(model.ErrInvalid, "the cursor %q is not from this list; pass on next as it came", page.Cursor)
		}
		rest := all[min(int(start), len(all)):]
		if len(rest) <= page.Limit {
			return rest, "", nil
		}
		return rest[:page.Limit], strconv.Itoa(int(start) + page.Limit), nil
	})
}
