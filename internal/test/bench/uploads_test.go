package bench

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"benchline/internal/test/testenv"
)

const (
	clients         = 32
	uploadsPerRound = 5000
)

type upload struct {
	line string
	raw  []byte
}

// newUploads are launches of a new version, spread over all of a site's series.
func newUploads(series, round int) []upload {
	uploads := make([]upload, uploadsPerRound)
	for n := range uploads {
		raw, stated := launchOf(n%series, versions+round, n/series)
		stated.Time = time.Time{}
		uploads[n] = upload{"POST /api/v1/runs?" + stated.Values().Encode(), raw}
	}
	return uploads
}

// rate sends the uploads from all clients at once, and returns how many a second were done.
func rate(b *testing.B, uploads []upload, send func(upload) error) float64 {
	var next atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for range clients {
		group.Go(func() error {
			for n := next.Add(1); n <= int64(len(uploads)); n = next.Add(1) {
				if err := send(uploads[n-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(b, group.Wait())
	return float64(len(uploads)) / time.Since(start).Seconds()
}

// uploadRate starts the server for one round alone, so that no other site's analysis runs beside it.
func (s *site) uploadRate(b *testing.B, round int) float64 {
	s.serve(b)
	defer s.Kill()
	return s.sendUploads(b, round)
}

func (s *site) sendUploads(b *testing.B, round int) float64 {
	token := testenv.JSON[struct{ Token string }](b, s.Want(b, 201, "POST /api/v1/tokens", []byte(`{"name": "bench", "scopes": ["upload"]}`))).Token
	return rate(b, newUploads(s.series, round), func(u upload) error {
		reply, err := testenv.Endpoint{URL: s.URL, Token: token}.Try(u.line, u.raw)
		if err == nil && reply.Status != http.StatusCreated {
			err = fmt.Errorf("an upload got %d %s", reply.Status, reply.Body)
		}
		return err
	})
}

// bareRate puts the same bytes in a bare bbolt file, committing whatever is queued.
func bareRate(b *testing.B, uploads []upload) float64 {
	db, err := bbolt.Open(filepath.Join(b.TempDir(), "bare.db"), 0o600, &bbolt.Options{InitialMmapSize: 1 << 30})
	check(b, err)
	defer db.Close()
	type write struct {
		raw  []byte
		done chan error
	}
	queue := make(chan write, clients)
	defer close(queue)
	go func() {
		for first := range queue {
			group := []write{first}
			for len(queue) > 0 {
				group = append(group, <-queue)
			}
			err := db.Update(func(tx *bbolt.Tx) error {
				bucket, err := tx.CreateBucketIfNotExists([]byte("raw"))
				for i := 0; i < len(group) && err == nil; i++ {
					bucket.FillPercent = 0.9
					key, sequenceErr := bucket.NextSequence()
					err = errors.Join(sequenceErr, bucket.Put(binary.BigEndian.AppendUint64(nil, key), group[i].raw))
				}
				return err
			})
			for _, w := range group {
				w.done <- err
			}
		}
	}()
	return rate(b, uploads, func(u upload) error {
		done := make(chan error, 1)
		queue <- write{u.raw, done}
		return <-done
	})
}
