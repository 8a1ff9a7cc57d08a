package archive_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"benchline/internal/site/archive"
)

func TestABackupRemovesWhatKilledOnesLeftAndNothingElse(t *testing.T) {
	file, _ := sampleArchive(t)
	dir, cut, old := t.TempDir(), file[:len(file)-9], time.Now().Add(-25*time.Hour)
	cases := map[string]struct {
		content []byte
		written time.Time
		stays   bool
	}{
		".benchline-draft-1":                           {cut, time.Now(), false},
		".site.tar.gz.1234567":                         {cut, old, false},
		".benchline-20260101T000000Z.tar.gz.123456789": {nil, old, false},
		".site.tar.gz.7654321":                         {cut, time.Now(), true},
		".site.tar.gz.1":                               {file, old, true},
		".site.tar.gz.20260101":                        {file, old, true},
		".site.tar.gz.2345678":                         {[]byte("Notes"), old, true},
		".other.tar.gz.1234567":                        {cut, old, true},
	}
	for name, c := range cases {
		ok(t, os.WriteFile(filepath.Join(dir, name), c.content, 0o600))
		ok(t, os.Chtimes(filepath.Join(dir, name), c.written, c.written))
	}
	_, _, err := archive.Save(ctx, filepath.Join(dir, "site.tar.gz"), func(to io.Writer) error {
		_, err := to.Write(file)
		return err
	})
	ok(t, err)
	for name, c := range cases {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != c.stays {
			t.Errorf("%s: %v, though staying should be %v", name, err, c.stays)
		}
	}
}
