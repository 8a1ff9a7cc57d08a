package main

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

// storeCommand runs a command, checks its status and that it says the words, and returns its output.
func storeCommand(t *testing.T, want exitStatus, words string, input []byte, args ...string) []byte {
	t.Helper()
	var out, messages bytes.Buffer
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(bytes.NewReader(input))
	root.SetOut(&out)
	root.SetErr(&messages)
	if got := execute(context.Background(), root); got != want || !strings.Contains(out.String()+messages.String(), words) {
		t.Fatalf("%v exited %d, want %d and %q:\n%.500q\n%s", args, got, want, words, &out, &messages)
	}
	return out.Bytes()
}

func TestARestoredServerGivesTheSameVerdict(t *testing.T) {
	first := t.TempDir()
	server, backup := testenv.Serve(t, "--data", first), filepath.Join(t.TempDir(), "site.tar.gz")
	for n := range 12 {
		server.Want(t, http.StatusCreated, "POST /api/v1/runs?stack.ucx=1."+strconv.Itoa(n/6), testenv.OSULatency(uint64(n), float64(1+n/6)))
	}
	const compare = "GET /api/v1/compare?base=ucx=1.0&head=ucx=1.1"
	verdict := server.Want(t, http.StatusOK, compare, nil).Body
	t.Setenv("BENCHLINE_URL", server.URL)
	t.Setenv("BENCHLINE_TOKEN", "wrong")
	storeCommand(t, exitError, "token", nil, "backup", backup)
	t.Setenv("BENCHLINE_TOKEN", server.Token)
	storeCommand(t, exitError, "--url", nil, "backup", "--data", first, backup)
	storeCommand(t, exitError, "stop its server first, or take a backup", nil, "verify", "--data", first)
	storeCommand(t, exitError, "no such file", nil, "verify", backup)
	storeCommand(t, 0, "runs 12", nil, "backup", backup)
	storeCommand(t, 0, "No damage", nil, "verify", backup)

	storeCommand(t, 0, "but for the admin's", nil, "restore", "--data", t.TempDir(), backup)

	storetest.Each(t, func(t *testing.T, options storage.Options) {
		place := []string{"--data", options.Dir, "--db", options.URL}
		storeCommand(t, 0, "runs 12", nil, append([]string{"restore", backup}, place...)...)
		storeCommand(t, 0, "Compacted", nil, append([]string{"compact"}, place...)...)
		storeCommand(t, 0, "runs 12", nil, append([]string{"verify"}, place...)...)
		piped := storeCommand(t, 0, "standard output", nil, append([]string{"backup", "-"}, place...)...)
		storeCommand(t, 0, "runs 12", piped, "restore", "--data", t.TempDir(), "-")
		got := testenv.Serve(t, place...).Want(t, http.StatusOK, compare, nil).Body
		if !bytes.Equal(got, verdict) || !bytes.Contains(got, []byte(`"verdict":"regression"`)) {
			t.Errorf("got %s\nwant %s", got, verdict)
		}
	})
}

func TestVerifyLeadsFromDamageToASoundSite(t *testing.T) {
	dir := t.TempDir()
	storeCommand(t, exitError, "holds no Benchline data", nil, "verify", "--data", dir)
	storeCommand(t, exitError, "holds no Benchline data", nil, "backup", "--data", dir, "-")
	store := storetest.OpenAt(t, storage.Options{Dir: dir})
	storetest.Fill(t, store, 5)
	store.Close()
	path := filepath.Join(dir, "benchline.db")
	file, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, bytes.ReplaceAll(file, []byte("New protocols"), []byte("Old protocols")), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("BENCHLINE_DB", "not an address") // A folder that is named wins.
	storeCommand(t, exitError, "benchline compact --salvage --data "+dir, nil, "verify", "--data", dir)
	storeCommand(t, 0, "Salvaged: runs 5, findings 1, records 0", nil, "compact", "--salvage", "--data", dir)
	storeCommand(t, 0, "No damage", nil, "verify", dir)
}
