package ui_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"benchline/internal/model"
	"benchline/internal/server"
	"benchline/internal/site/auth"
	"benchline/storage"
)

func (f *fixture) runs() []*model.Run {
	runs, _, err := f.Store.Runs(f.t.Context(), storage.RunFilter{}, storage.Page{})
	check(f.t, err)
	return runs
}

func TestAPreviewStoresNothingAndAnUploadStoresEachFileOnce(t *testing.T) {
	f := newFixture(t, server.Options{})
	v := f.visitor(adminToken)
	form := []string{
		"file:a.txt", barrier(2.5), "file:b.txt", "gibberish", "text", strings.ReplaceAll(barrier(3), "\n", "\r\n"),
		"system", " vm ", "stack", "openucx=1.18.1, ompi = 5.0.3", "labels", "UCX_TLS=self,tcp\r\n\r\nlabel.nodes=2", "other", "branch=fix",
	}
	v.postFiles("/upload/preview", form...).says("a.txt", "osu_barrier", "2.50", "b.txt", "unparsed", "Pasted text")
	if len(f.runs()) != 0 {
		t.Fatal("the preview stored a run")
	}
	v.postFiles("/upload", form...).says("a.txt complete Stored as osu_barrier", "b.txt unparsed Stored as")
	v.postFiles("/upload", form...).says("a.txt complete Already stored")

	runs := f.runs()
	if len(runs) != 3 {
		t.Fatalf("%d runs are stored, want 3", len(runs))
	}
	const want = "branch=fix&label.UCX_TLS=self%2Ctcp&label.nodes=2&stack.openmpi=5.0.3&stack.ucx=1.18.1&system=vm"
	if raw, err := f.Store.Raw(t.Context(), runs[0].ID); err != nil || string(raw) != barrier(3) || runs[0].Stated.Values().Encode() != want {
		t.Errorf("the pasted text is stored as %q (%v) with %s", raw, err, runs[0].Stated.Values().Encode())
	}
}

func TestARefusedUploadSaysWhyAndKeepsWhatWasPasted(t *testing.T) {
	limits := model.DefaultLimits()
	limits.UploadBytes = 4096
	f := newFixture(t, server.Options{Limits: limits})
	v := f.visitor(adminToken)
	v.postFiles("/upload", "text", barrier(2), "stack", "1.18").wantStatus(http.StatusBadRequest).says(`Versions: "1.18" does not pair`, "OSU MPI Barrier")
	v.postFiles("/upload", "text", " \r\n").wantStatus(http.StatusBadRequest).says("nothing to upload")
	v.postFiles("/upload", "file:a", strings.Repeat("x", 5000)).wantStatus(http.StatusRequestEntityTooLarge).says("4 KiB")
	v.postFiles("/upload", "file:a", strings.Repeat("x", 3000), "file:b", strings.Repeat("y", 3000)).wantStatus(http.StatusRequestEntityTooLarge).says("together")
	if len(f.runs()) != 0 {
		t.Fatal("a refused upload is stored")
	}
	v.postFiles("/upload", "file:empty.txt", "", "file:a.txt", barrier(2)).says("empty.txt refused", "a.txt complete")
}

func TestARunIsExcludedCorrectedParsedAgainAndDeletedFromItsPage(t *testing.T) {
	f := newFixture(t, server.Options{})
	run := f.upload(barrier(2), "system=vm&stack.ucx=1.15&label.typo=1&info.note=two%0Alines")
	v, path := f.visitor(adminToken), "/runs/"+run.ID
	then := func(p *page) *page { return v.get(p.wantStatus(http.StatusSeeOther).header.Get("Location")) }

	then(v.post(path+"/exclude", "reason", "A busy node")).says("admin excluded this run", "A busy node")
	then(v.post(path+"/include")).omits("from trends, verdicts").says("admin excluded this run", "(A busy node), and admin restored it")
	then(v.post(path+"/reparse")).says("parsed again", "A busy node")

	refused := v.post(path+"/correct", "now.stack.ucx", "1.16.0", "was.stack.ucx", "1.15", "added", "colour=red")
	if refused.wantStatus(http.StatusBadRequest).says(`"colour"`).field("now.stack.ucx") != "1.16.0" {
		t.Error("what was typed is lost")
	}
	then(v.post(path+"/correct", "now.stack.ucx", "1.16.0", "was.stack.ucx", "1.15", "now.label.typo", "", "was.label.typo", "1",
		"now.info.note", "twolines", "was.info.note", "two\r\nlines", "added", "label.nodes=2")).says("admin changed stack.ucx from 1.15 to 1.16.0")
	if got := f.runs()[0]; !maps.Equal(got.Labels, map[string]string{"nodes": "2"}) || got.Info["note"] != "two\nlines" {
		t.Errorf("the corrected run has %v and %q", got.Labels, got.Info)
	}
	then(v.post(path + "/delete")).says("No runs yet")
	v.get(path).wantStatus(http.StatusNotFound)
}

func TestTriageFromAStalePageDoesNotUndoSomeoneElses(t *testing.T) {
	f := newFixture(t, server.Options{})
	v, path := f.visitor(adminToken), "/findings/"+f.tell("vm", "").finding
	v.post(path, "was.state", "open", "state", "expected", "link", "https://bugs.example.org/7").wantStatus(http.StatusSeeOther)
	v.post(path, "was.state", "open", "state", "open", "note", "Seen here too.").wantStatus(http.StatusSeeOther)
	v.get(path).says("Triage expected https://bugs.example.org/7", "Seen here too.")
	v.get("/").says("No open findings")
	v.get("/findings?state=expected").says("since UCX 1.16.0")
	v.post(path, "link", "bug 7", "note", "A long thought.").wantStatus(http.StatusBadRequest).says("not a web address", "A long thought.")
}

func TestAPluginIsTriedInstalledRemovedAndRestored(t *testing.T) {
	f := newFixture(t, server.Options{})
	run := f.upload("STREAM", "")
	v, module := f.visitor(adminToken), string(streamPlugin())
	v.postFiles("/admin/plugins/try", "module:stream.wasm", module, "text", "STREAM").says("threads triad (MB/s)", "16 threads 61,000.00")
	v.get("/admin/plugins").omits("stream")
	v.postFiles("/admin/plugins", "module:notes.txt", "not wasm").wantStatus(http.StatusBadRequest)
	v.postFiles("/admin/plugins", "module:stream.wasm", module).says("Installed stream 1, which read 1 waiting run.")
	v.get("/runs/" + run.ID).says("61,000.00")
	v.post("/admin/plugins/remove", "parser-name", "stream").wantStatus(http.StatusSeeOther)
	stored := v.get("/admin/plugins").says("stream 1 not in use").field("module")
	v.post("/admin/plugins/restore", "module", stored).says("stream 1 active")
}

func TestATokenIsShownOnceAndRevokingItEndsItsSignIn(t *testing.T) {
	f := newFixture(t, server.Options{})
	v := f.visitor(adminToken)
	v.post("/admin/tokens", "name", "ci", "scope", "read", "days", "soon").wantStatus(http.StatusBadRequest).says("number of days")
	secret := textOf(v.post("/admin/tokens", "name", "ci", "scope", "read", "systems", "vm, lab", "days", "30", "branches", "only").first("id", "secret"))
	identity, err := f.Auth.Identify(t.Context(), secret)
	if err != nil || identity.Can(auth.Upload) || !identity.Sees("lab") || identity.Sees("other") || !identity.BranchesOnly {
		t.Fatalf("the token is %+v (%v)", identity, err)
	}
	holder := f.visitor(secret)
	holder.get("/runs").wantStatus(http.StatusOK)
	v.post("/admin/tokens/revoke", "id", v.get("/admin/tokens").omits(secret).field("id")).wantStatus(http.StatusSeeOther)
	if !holder.get("/runs").refused() {
		t.Error("the sign-in outlived its token")
	}
}

func TestAWebhookIsAddedTestedAndRemoved(t *testing.T) {
	var messages atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { messages.Add(1) }))
	defer receiver.Close()
	v := newFixture(t, server.Options{}).visitor(adminToken)
	secret := textOf(v.post("/admin/webhooks", "url", receiver.URL+"/private-path", "name", "chat").omits("private-path").first("id", "secret"))
	id := v.get("/admin/webhooks").omits(secret, "private-path").field("id")
	v.post("/admin/webhooks/test", "id", id).wantStatus(http.StatusSeeOther)
	if v.get("/admin/webhooks").says("delivered"); messages.Load() != 1 {
		t.Errorf("%d messages arrived", messages.Load())
	}
	v.post("/admin/webhooks/remove", "id", id).wantStatus(http.StatusSeeOther)
	v.get("/admin/webhooks").says("No webhooks")
}
