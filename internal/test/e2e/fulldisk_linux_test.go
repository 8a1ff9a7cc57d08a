package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"benchline/internal/test/testenv"
)

func TestAFullDiskIsA507AndPasses(t *testing.T) {
	data := t.TempDir()
	server := testenv.Serve(t, "--data", data)
	limitFiles := func(bytes uint64) {
		if err := unix.Prlimit(server.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	upload := func(n int) testenv.Reply {
		reply, err := server.Try(fmt.Sprintf("POST /api/v1/runs?launch=%d", n), numberedOutput(uint64(16*(n+1))))
		if err != nil {
			t.Fatal(err)
		}
		return reply
	}
	stored, reply := 0, upload(0)
	limitFiles(4 << 20)
	for ; reply.Status == http.StatusCreated && stored < 1000; reply = upload(stored) {
		stored++
	}
	if stored == 0 || reply.Status != http.StatusInsufficientStorage || !strings.Contains(string(reply.Body), "free some space") {
		t.Fatalf("upload %d got %d %.300s", stored, reply.Status, reply.Body)
	}
	if runs := allRuns(t, server.Endpoint); len(runs) != stored {
		t.Errorf("%d runs can be read, want %d", len(runs), stored)
	}
	limitFiles(unix.RLIM_INFINITY)
	if reply := upload(stored); reply.Status != http.StatusCreated {
		t.Errorf("with space again, the upload got %d %.300s", reply.Status, reply.Body)
	}
	server.Kill()
	newJob(t, nil).exits(0, "verify --data", data)
}
