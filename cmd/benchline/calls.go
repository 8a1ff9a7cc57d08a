package main

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"strconv"

	"benchline/api/client"
	"benchline/internal/cli/reply"
)

const largestPage = 1000

func (r *remote) call(ctx context.Context, request client.Request, answer any) error {
	server, err := r.client()
	if err != nil {
		return err
	}
	return server.Call(ctx, request, answer)
}

func (r *remote) sendJSON(ctx context.Context, method, path string, body, answer any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return r.call(ctx, client.Request{Method: method, Path: path, Body: text, ContentType: "application/json"}, answer)
}

// fetchList follows a list's pages, to its end or to the limit if that is not 0.
func fetchList[T any](ctx context.Context, r *remote, path string, filter url.Values, limit int) ([]reply.Of[T], error) {
	server, err := r.client()
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	maps.Copy(query, filter)
	if limit > 0 && limit < largestPage {
		query.Set("limit", strconv.Itoa(limit))
	}
	var all []reply.Of[T]
	for item, err := range client.List[reply.Of[T]](ctx, server, path, query) {
		if all = append(all, item); err != nil || len(all) == limit {
			return all, err
		}
	}
	return all, nil
}
