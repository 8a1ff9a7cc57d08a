// Package storetest gives tests empty stores of both kinds.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"benchline/internal/test/testenv"
	"benchline/storage"
)

// Open returns an empty bbolt store that is closed when the test ends.
func Open(t testing.TB) *storage.Store {
	t.Helper()
	return OpenAt(t, storage.Options{Dir: t.TempDir()})
}

// OpenAt opens a store that is closed when the test ends.
func OpenAt(t testing.TB, options storage.Options) *storage.Store {
	t.Helper()
	store, err := storage.Open(context.Background(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

// Each runs a subtest for each back end, with the options of an empty site.
// Dir is set for both, since a server keeps other files there.
func Each(t *testing.T, test func(*testing.T, storage.Options)) {
	t.Helper()
	t.Run("bbolt", func(t *testing.T) { test(t, storage.Options{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, storage.Options{Dir: t.TempDir(), URL: PostgresURL(t)}) })
}

// PostgresURL returns the address of an empty database that is dropped when the
// test ends. $BENCHLINE_TEST_POSTGRES is the URL of a user who may create one.
func PostgresURL(t testing.TB) string {
	t.Helper()
	admin := os.Getenv("BENCHLINE_TEST_POSTGRES")
	testenv.Need(t, admin != "", "PostgreSQL: set BENCHLINE_TEST_POSTGRES to the URL of a user who may create databases")
	address, err := url.Parse(admin)
	if err != nil {
		t.Fatal("BENCHLINE_TEST_POSTGRES is not a URL")
	}
	name := "benchline_test_" + strings.ToLower(rand.Text())
	Exec(t, admin, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, admin, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Exec runs SQL in a PostgreSQL database.
func Exec(t testing.TB, address, sql string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql); err != nil {
		t.Fatal(err)
	}
}
