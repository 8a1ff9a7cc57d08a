package plugins

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
	"benchline/plugins/internal/sandbox"
	"benchline/plugins/internal/wasmtest"
)

// keepBusy uploads and reads until ctx ends, and fails on any answer but the right one.
func keepBusy(ctx context.Context, server *testenv.Server, answered *atomic.Int64) error {
	for ctx.Err() == nil {
		for _, request := range []struct {
			line   string
			body   []byte
			status int
		}{
			{fmt.Sprint("POST /api/v1/runs?system=load&launch=", answered.Add(1)), osuTable(), http.StatusCreated},
			{"GET /api/v1/runs?limit=1", nil, http.StatusOK},
			{"GET /healthz", nil, http.StatusOK},
		} {
			if reply, err := server.Try(request.line, request.body); err != nil || reply.Status != request.status {
				return errors.Join(err, fmt.Errorf("%s: %d %.200s", request.line, reply.Status, reply.Body))
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

func TestHostilePluginsLeaveALoadedServerAnswering(t *testing.T) {
	server := serve(t, "--max-parse-time", "1s", "--max-compile-memory", "128MiB", "--max-points", "50000")
	ctx, stop := context.WithCancel(t.Context())
	var load errgroup.Group
	var answered atomic.Int64
	for range 2 {
		load.Go(func() error { return keepBusy(ctx, server, &answered) })
	}
	defer func() {
		stop()
		must(t, load.Wait())
	}()

	refused := wasmtest.Unloadable()
	if sandbox.HasCompiler() {
		refused = append(refused, wasmtest.Hostile{Name: "compile-bomb", Wasm: wasmtest.CompileBomb(), Error: "compiling it needs more"})
	}
	for _, hostile := range refused {
		if hostile.Name == "empty" { // the route has its own words for that
			continue
		}
		reply := server.Want(t, http.StatusBadRequest, "POST /api/v1/plugins", hostile.Wasm)
		if detail := testenv.JSON[struct{ Detail string }](t, reply).Detail; !strings.Contains(detail, hostile.Error) {
			t.Errorf("%s was refused with %q, want %q", hostile.Name, detail, hostile.Error)
		}
	}

	// These differ from the others only in how they use up their time.
	repeats := []string{"loop-in-reactor", "loop-by-jump-table", "bulk-copies", "endless-randomness", "endless-sleep"}
	for _, hostile := range wasmtest.Misbehaving() {
		if slices.Contains(repeats, hostile.Name) {
			continue
		}
		server.Want(t, http.StatusCreated, "POST /api/v1/plugins", hostile.Wasm)
		before, upload := answered.Load(), append(osuTable(), "RUN "+hostile.Name+"\n"...)
		run := testenv.JSON[model.Run](t, server.Want(t, http.StatusCreated, "POST /api/v1/runs", upload))
		if len(run.Tables) != 1 || run.Tables[0].Benchmark != "osu_latency" {
			t.Errorf("beside %s, the tables are %+v", hostile.Name, run.Tables)
		}
		if warnings := fmt.Sprint(run.Warnings); !strings.Contains(warnings, "the plugin "+hostile.Name) {
			t.Errorf("the warnings do not name %s: %s", hostile.Name, warnings)
		}
		if hostile.Error == "time limit" && answered.Load() == before {
			t.Errorf("no other request was answered while %s ran", hostile.Name)
		}
		if raw := server.Want(t, http.StatusOK, "GET /api/v1/runs/"+run.ID+"/raw", nil); string(raw.Body) != string(upload) {
			t.Errorf("the upload that %s failed on was not kept", hostile.Name)
		}
	}
}
