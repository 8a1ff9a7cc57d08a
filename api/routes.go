package api

import (
	"net/http"
	"slices"

	"benchline/ingest"
	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/site/archive"
	"benchline/internal/site/auth"
	"benchline/internal/site/monitor"
	"benchline/internal/site/notify"
	"benchline/internal/site/query"
)

// anyone is the scope of a route that needs no token. It is not the zero value,
// so a route that forgets its scope is closed to all but admins.
const anyone auth.Scope = "none"

// route is the one description from which a route is served, checked and documented.
type route struct {
	method, path string
	scope        auth.Scope
	handle       func(*call) error
	summary      string
	parameters   []string
	// body and the replies are each a value of the JSON's type, a list, a
	// contentType, or nil for none.
	body    any
	replies replies
}

type replies map[int]any

// list describes a paged reply.
type list struct {
	name string
	item any
}

// contentType describes a body that is not JSON.
type contentType string

// contentTypes describes a body that may be any of several.
type contentTypes []contentType

const (
	anyBytes  contentType = "application/octet-stream"
	plainText contentType = "text/plain"
)

func ok(reply any) replies { return replies{http.StatusOK: reply} }

func created(reply any) replies { return replies{http.StatusCreated: reply} }

func paged(parameters ...string) []string {
	return slices.Concat(parameters, []string{"limit", "cursor"})
}

func routes() []route {
	const get, post, put, patch, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	var (
		metadata  = []string{"system", "label.KEY", "param.KEY", "stack.NAME", "info.KEY", "branch", "commit", "job", "launch", "time", "exit_code", "benchmark", "size", "parser", "from_text"}
		runFilter = []string{"system", "benchmark", "status", "excluded", "search", "where", "label.KEY", "param.KEY", "stack.NAME", "info.KEY", "branch", "commit", "job", "since", "until"}
		judging   = []string{"base", "system", "benchmark", "metric", "series", "label.KEY", "threshold", "alpha", "require_sensitivity", "ignore"}
		comparing = slices.Concat([]string{"head"}, judging, []string{"expect", "partial", "format"})
		sweeps    = []string{"system", "job", "until", "benchmark", "metric", "label.KEY", "threshold", "alpha", "format"}
		ranks     = []string{"by", "only", "where", "ignore", "system", "benchmark", "metric", "series", "label.KEY", "threshold", "alpha", "format"}
		version   = []string{"component", "version"}
		nothing   = replies{http.StatusNoContent: nil}
		run       = ok(model.Run{})
		uploaded  = replies{http.StatusCreated: ingest.Receipt{}, http.StatusOK: ingest.Receipt{}, http.StatusUnprocessableEntity: unparsedReply{}}
	)
	return []route{
		{post, root + "/runs", auth.Upload, upload, "Store raw output as a run: 201 if new, 200 if sent before, 422 if no parser knows it", append([]string{"file"}, metadata...), anyBytes, uploaded},
		{get, root + "/runs", auth.Read, listRuns, "List runs, newest first", paged(runFilter...), nil, ok(list{"runs", model.Run{}})},
		{get, root + "/runs/{id}", auth.Read, showRun, "Show a run", nil, nil, run},
		{get, root + "/runs/{id}/raw", auth.Read, showRaw, "Return what was uploaded, byte for byte", nil, nil, ok(plainText)},
		{get, root + "/runs/{id}/internals", auth.Read, showInternals, "Show the choices and the effective configuration of a run's libraries", nil, nil, ok(model.Internals{})},
		{post, root + "/attachments", auth.Upload, attach, "Store a configuration or protocol tables once, for runs to name in info.configuration or info.protocols", nil, plainText, ok(model.Attachment{})},
		{patch, root + "/runs/{id}", auth.Triage, correctRun, "Correct a run's metadata; an empty value removes its key", metadata, nil, run},
		{post, root + "/runs/{id}/exclude", auth.Triage, excludeRun, "Keep a run out of trends, verdicts and findings", []string{"reason"}, nil, run},
		{post, root + "/runs/{id}/include", auth.Triage, includeRun, "Undo an exclusion", nil, nil, run},
		{post, root + "/runs/edit", auth.Triage, editRuns, "Correct, exclude or include the runs with some ids, or a page of those that pass a filter", paged(runFilter...), editRequest{}, ok(list{"runs", site.EditedRun{}})},
		{post, root + "/runs/{id}/reparse", auth.Triage, reparseRun, "Parse a run again from its raw bytes", nil, nil, run},
		{remove, root + "/runs/{id}", auth.Admin, deleteRun, "Delete a run for good", nil, nil, nothing},
		{post, root + "/reparse", auth.Admin, reparsePage, "Parse a page of runs again", paged(append([]string{"dry_run"}, runFilter...)...), nil, ok(list{"runs", ingest.Reparsed{}})},
		{get, root + "/points", auth.Read, exportPoints, "Return a row for each measured value, as CSV or JSON Lines", append([]string{"format", "metric"}, runFilter...), nil, ok(contentTypes{"text/csv", "application/x-ndjson"})},

		{get, root + "/systems", auth.Read, listSystems, "List the systems", paged(), nil, ok(list{"systems", model.SystemSummary{}})},
		{get, root + "/series", auth.Read, listSeries, "List series", paged("system", "benchmark", "metric", "label.KEY", "headline"), nil, ok(list{"series", model.SeriesSummary{}})},
		{get, root + "/series/{id}", auth.Read, showSeries, "Show a series", nil, nil, ok(model.SeriesSummary{})},
		{get, root + "/series/{id}/trend", auth.Read, showTrend, "Lay out a series' history by version or by time", []string{"by", "where", "branch", "sizes", "max_launches"}, nil, ok(query.Trend{})},
		{get, root + "/series/{id}/changes", auth.Read, listChanges, "List a series' change points", paged(), nil, ok(list{"changes", model.ChangePoint{}})},
		{get, root + "/compare", auth.Read, compare, "Compare head with base, under the site's rules", comparing, nil, ok(model.Comparison{})},
		{post, root + "/compare", auth.Read, compare, "Compare head with base, under the rules file in the body", comparing, plainText, ok(model.Comparison{})},
		{get, root + "/matrix", auth.Read, matrix, "Judge each cell of two components or labels against a base", append([]string{"rows", "columns"}, judging...), nil, ok(model.Matrix{})},
		{get, root + "/ranking", auth.Read, ranking, "Say which values of a key are best at each size, under the site's rules", ranks, nil, ok(model.Ranking{})},
		{post, root + "/ranking", auth.Read, ranking, "Say which values of a key are best at each size, under the rules file in the body", ranks, plainText, ok(model.Ranking{})},
		{get, root + "/nodes", auth.Read, nodes, "Find slow nodes and links in a job or the latest sweep; the threshold is 20 by default, and format may be slurm", sweeps, nil, ok(model.Sweep{})},
		{post, root + "/nodes", auth.Read, nodes, "Find slow nodes and links, under the rules file in the body", sweeps, plainText, ok(model.Sweep{})},
		{get, root + "/scaling", auth.Read, scaling, "Lay benchmarks out against the number of ranks or nodes", []string{"over", "sizes", "by", "only", "where", "ignore", "system", "benchmark", "metric", "label.KEY", "format"}, nil, ok(model.Scaling{})},

		{get, root + "/findings", auth.Read, listFindings, "List findings, worst first", paged("system", "kind", "state"), nil, ok(list{"findings", model.Finding{}})},
		{get, root + "/findings/{id}", auth.Read, showFinding, "Show a finding with its release notes", nil, nil, ok(findingReply{})},
		{patch, root + "/findings/{id}", auth.Triage, triageFinding, "Change a finding's state, add a note or set its link", nil, monitor.Triage{}, ok(model.Finding{})},
		{put, root + "/findings/{id}/diagnosis", auth.Triage, putDiagnosis, "Attach the Markdown report of benchline explain, so that the finding leads with its cause", nil, plainText, ok(model.Finding{})},
		{get, root + "/findings/{id}/diagnosis", auth.Read, showDiagnosis, "Return the attached report", nil, nil, ok(plainText)},
		{get, root + "/notes", auth.Read, listNotes, "List release notes", paged("component"), nil, ok(list{"notes", model.ReleaseNote{}})},
		{put, root + "/notes", auth.Triage, putNote, "Attach notes to a version", version, plainText, ok(model.ReleaseNote{})},
		{remove, root + "/notes", auth.Triage, deleteNote, "Remove a version's notes", version, nil, nothing},
		{post, root + "/notes/import", auth.Triage, importNotes, "Import release notes from an RPM .changes file", []string{"component"}, plainText, ok(importReply{})},
		{get, root + "/rules", auth.Read, showRules, "Show the site's rules file", nil, nil, ok(query.Rules{})},
		{put, root + "/rules", auth.Admin, putRules, "Replace the site's rules file; an empty one clears it", nil, plainText, ok(query.Rules{})},

		{get, root + "/plugins", auth.Read, listPlugins, "List the parsers, past versions too", paged(), nil, ok(list{"plugins", ingest.Plugin{}})},
		{post, root + "/plugins", auth.Admin, installPlugin, "Install a wasm module", nil, anyBytes, created(ingest.Installation{})},
		{remove, root + "/plugins/{name}", auth.Admin, removePlugin, "Take an installed parser's module out of use", nil, nil, nothing},
		{post, root + "/modules/{sha256}/restore", auth.Admin, restorePlugin, "Install a stored module again", nil, nil, ok(ingest.Installation{})},
		{get, root + "/tokens", auth.Admin, listTokens, "List the tokens", paged(), nil, ok(list{"tokens", auth.Token{}})},
		{post, root + "/tokens", auth.Admin, createToken, "Make a token, whose secret is shown this once", nil, auth.TokenRequest{}, created(tokenReply{})},
		{remove, root + "/tokens/{id}", auth.Admin, revokeToken, "Revoke a token", nil, nil, nothing},
		{get, root + "/webhooks", auth.Admin, listWebhooks, "List the webhooks", paged(), nil, ok(list{"webhooks", notify.Webhook{}})},
		{post, root + "/webhooks", auth.Admin, addWebhook, "Add a webhook", nil, notify.Webhook{}, created(notify.Webhook{})},
		{remove, root + "/webhooks/{id}", auth.Admin, removeWebhook, "Remove a webhook", nil, nil, nothing},
		{post, root + "/webhooks/{id}/test", auth.Admin, testWebhook, "Send a test message", nil, nil, nothing},

		{get, root + "/backup", auth.Admin, backup, "Return everything as one archive", nil, nil, ok(contentType(archive.ContentType))},
		{get, root + "/openapi.json", auth.Read, showDocument, "Return this document", nil, nil, ok(map[string]any{})},
		{get, "/openapi.json", auth.Read, showDocument, "Return this document", nil, nil, ok(map[string]any{})},
		{get, "/metrics", auth.Read, metrics, "Return Prometheus metrics", nil, nil, ok(plainText)},
		{get, "/healthz", anyone, health, "Say whether the server can reach its store", nil, nil, ok(healthReply{})},
	}
}
