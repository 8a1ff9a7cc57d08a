package client

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"net/http"
	"net/url"

	"benchline/internal/model"
)

// Receipt is the server's answer to an upload.
type Receipt struct {
	Run
	// Created is false if the server already had the run, or could not parse it.
	Created bool `json:"created"`
	// Notes tell of side effects, such as a new label that starts a new series.
	Notes []string `json:"notes"`
}

// compressAbove is the size from which gzip saves more time than it costs.
const compressAbove = 16 << 10

// Upload stores raw output. Repeating it never makes a second run. Output that
// no parser knows is stored too, so it is no error: the receipt's Status is
// "unparsed", and its warning says why.
func (c *Client) Upload(ctx context.Context, raw []byte, stated Metadata) (*Receipt, error) {
	request := Request{Method: http.MethodPost, Path: "/runs", Query: stated.Values(), Body: raw, file: model.FileName(stated.File)}
	if len(raw) > compressAbove {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		if _, err := packer.Write(raw); errors.Join(err, packer.Close()) == nil {
			request.Body, request.gzipped = packed.Bytes(), true
		}
	}
	var receipt Receipt
	status, err := c.call(ctx, request, &receipt)
	if refused, ok := errors.AsType[*Error](err); ok && status == http.StatusUnprocessableEntity && refused.runID != "" {
		run := Run{ID: refused.runID, Metadata: stated, Status: model.Unparsed, Warnings: []model.Warning{{Text: refused.Detail}}, Tables: []model.Table{}}
		return &Receipt{Run: run, Notes: []string{}}, nil
	}
	if err != nil {
		return nil, err
	}
	if receipt.ID == "" || receipt.Status == "" {
		return nil, c.stranger("its reply is not a run")
	}
	receipt.Created = status == http.StatusCreated
	return &receipt, nil
}

// Compare asks for a verdict. The query holds the parameters of GET /compare.
func (c *Client) Compare(ctx context.Context, query url.Values) (*Comparison, error) {
	return c.compare(ctx, Request{Path: "/compare", Query: query})
}

// CompareWithRules is Compare with the text of a rules file in place of the server's own.
func (c *Client) CompareWithRules(ctx context.Context, query url.Values, rules []byte) (*Comparison, error) {
	return c.compare(ctx, Request{Method: http.MethodPost, Path: "/compare", Query: query, Body: rules, ContentType: "application/yaml"})
}

func (c *Client) compare(ctx context.Context, request Request) (*Comparison, error) {
	comparison, err := fetch[Comparison](ctx, c, request)
	if err != nil {
		return nil, err
	}
	switch comparison.Verdict {
	case model.Pass, model.Regression, model.Inconclusive:
		return comparison, nil
	}
	return nil, c.stranger("its reply has no verdict")
}
