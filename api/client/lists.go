package client

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"maps"
	"net/url"
	"path"
)

// List yields the items of any paged route, such as "/notes", and asks for each page
// when it is needed. The query's limit is the size of a page. An error is the last thing yielded.
func List[T any](ctx context.Context, c *Client, route string, query url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		asked := url.Values{"limit": {"1000"}}
		maps.Copy(asked, query)
		for {
			var page map[string]json.RawMessage
			var items []T
			var next string
			err := c.Call(ctx, Request{Path: route, Query: asked}, &page)
			if name := path.Base(route); err == nil && (json.Unmarshal(page[name], &items) != nil || json.Unmarshal(page["next"], &next) != nil) {
				err = c.stranger("its reply is not a list of " + name)
			}
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if asked.Set("cursor", next); next == "" {
				return
			}
		}
	}
}

func fetch[T any](ctx context.Context, c *Client, request Request) (*T, error) {
	var reply T
	if err := c.Call(ctx, request, &reply); err != nil {
		return nil, err
	}
	return &reply, nil
}

// Systems lists the systems that have runs.
func (c *Client) Systems(ctx context.Context) iter.Seq2[SystemSummary, error] {
	return List[SystemSummary](ctx, c, "/systems", nil)
}

// Runs lists runs, newest first. The query holds the parameters of GET /runs, such as system and stack.ucx.
func (c *Client) Runs(ctx context.Context, query url.Values) iter.Seq2[Run, error] {
	return List[Run](ctx, c, "/runs", query)
}

// Run returns one run.
func (c *Client) Run(ctx context.Context, id string) (*Run, error) {
	return fetch[Run](ctx, c, Request{Path: "/runs/" + url.PathEscape(id)})
}

// Export writes a row for each measured value. The query holds the parameters
// of GET /points, such as format and system. After an error, what was written is not whole.
func (c *Client) Export(ctx context.Context, w io.Writer, query url.Values) error {
	return c.Call(ctx, Request{Path: "/points", Query: query}, w)
}
