package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
)

// Findings lists findings, worst first. The query may hold system, kind and state.
func (c *Client) Findings(ctx context.Context, query url.Values) iter.Seq2[Finding, error] {
	return List[Finding](ctx, c, "/findings", query)
}

// Finding returns one finding.
func (c *Client) Finding(ctx context.Context, id string) (*Finding, error) {
	return fetch[Finding](ctx, c, Request{Path: "/findings/" + url.PathEscape(id)})
}

// Triage is a change to a finding. What is left zero stays as it is.
type Triage struct {
	State FindingState `json:"state,omitempty"`
	Note  string       `json:"note,omitempty"`
	// Link is the address of a bug report. An empty one removes it.
	Link *string `json:"link,omitempty"`
}

// Triage changes the finding with the id, and returns it.
func (c *Client) Triage(ctx context.Context, id string, change Triage) (*Finding, error) {
	body, err := json.Marshal(change)
	if err != nil {
		return nil, err
	}
	return fetch[Finding](ctx, c, Request{Method: http.MethodPatch, Path: "/findings/" + url.PathEscape(id), Body: body, ContentType: "application/json"})
}
