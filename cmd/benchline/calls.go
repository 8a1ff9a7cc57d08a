package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"benchline/api/client"
)

const largestPage = 1000

func (r *remote) call(ctx context.Context, request client.Request, reply any) error {
	server, err := r.client()
	if err != nil {
		return err
	}
	return server.Call(ctx, request, reply)
}

func (r *remote) sendJSON(ctx context.Context, method, path string, body, reply any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return r.call(ctx, client.Request{Method: method, Path: path, Body: text, ContentType: "application/json"}, reply)
}

// fetchList follows a list's pages, to its end or to the limit if that is not 0.
func fetchList[T any](ctx context.Context, r *remote, path, name string, filter url.Values, limit int) ([]T, error) {
	server, err := r.client()
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	maps.Copy(query, filter)
	all := []T{}
	for {
		size := largestPage
		if limit > 0 {
			size = min(size, limit-len(all))
		}
		query.Set("limit", strconv.Itoa(size))
		var page map[string]json.RawMessage
		if err := server.Call(ctx, client.Request{Path: path, Query: query}, &page); err != nil {
			return nil, err
		}
		var items []T
		var next string
		if json.Unmarshal(page[name], &items) != nil || json.Unmarshal(page["next"], &next) != nil {
			return nil, fmt.Errorf("the server's answer is not a list of %s; check that %s is a Benchline server", name, server.URL())
		}
		if all = append(all, items...); next == "" || limit > 0 && len(all) >= limit {
			return all, nil
		}
		query.Set("cursor", next)
	}
}
