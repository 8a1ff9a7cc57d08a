package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func measureDisk(b *testing.B, t *table, s *site) {
	files, err := filepath.Glob(filepath.Join(s.where.Dir, "*"))
	check(b, err)
	total := 0
	for _, file := range files {
		info, err := os.Stat(file)
		check(b, err)
		total += int(info.Size())
	}
	raw, _ := launchOf(0, 0, 0)
	t.add(fmt.Sprintf("Disk for a %d-byte OSU run, raw text included", len(raw)), fmt.Sprintf("%d bytes", total/s.runs()))
}

func measurePostgresDisk(b *testing.B, t *table, s *site) {
	connection, err := pgx.Connect(b.Context(), s.where.URL)
	check(b, err)
	defer connection.Close(b.Context())
	var total int
	check(b, connection.QueryRow(b.Context(), "SELECT pg_database_size(current_database())").Scan(&total))
	t.add("PostgreSQL: disk for the same run", fmt.Sprintf("%d bytes", total/s.runs()))
}

func measureStart(b *testing.B, t *table, s *site) {
	took := inTurns(5, func(int) float64 {
		took := seconds(func() {
			s.serve(b)
			s.Want(b, 200, "GET /healthz", nil)
		})
		s.Kill()
		return took
	})[0]
	t.add("Start-up on the larger site, with a warm cache", duration(took))
}

// watchMemory samples a process until stop is called, which returns the peak.
func watchMemory(pid int) (stop func() int) {
	peaks := make(chan int)
	go func() {
		for peak := 0; ; {
			peak = max(peak, residentBytes(pid))
			select {
			case peaks <- peak:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() int { return <-peaks }
}

var anonymousMemory = regexp.MustCompile(`RssAnon:\s+(\d+) kB`)

// residentBytes is 0 where the system does not say.
func residentBytes(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := anonymousMemory.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return kibibytes << 10
}
