package storage

import (
	"testing"
	"time"

	"benchline/storage/internal/bolt"
)

// SetSearchTime changes how long Runs searches, until the test ends.
func SetSearchTime(t *testing.T, d time.Duration) { override(t, &searchTime, d) }

// TreatFilesAsLarge makes Open check only as much of a file as it does of a large one.
func TreatFilesAsLarge(t *testing.T, large bool) {
	if override(t, &bolt.WholeCheckBytes, 1<<30); large {
		bolt.WholeCheckBytes = 0
	}
}

func override[T any](t *testing.T, variable *T, value T) {
	usual := *variable
	*variable = value
	t.Cleanup(func() { *variable = usual })
}
