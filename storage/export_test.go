package storage

import (
	"testing"
	"time"
)

// SetSearchTime changes how long Runs searches, until the test ends.
func SetSearchTime(t *testing.T, d time.Duration) {
	usual := searchTime
	searchTime = d
	t.Cleanup(func() { searchTime = usual })
}
