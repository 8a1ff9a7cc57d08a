package backend

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"time"
	"unicode/utf8"

	"benchline/internal/model"
	"benchline/storage/internal/codec"
)

// RunID is a run's id in binary.
type RunID [12]byte

// SeriesID is a series' id in binary.
type SeriesID [10]byte

// ContextID is a hash of a context's content.
type ContextID [12]byte

func (id RunID) String() string    { return hex.EncodeToString(id[:]) }
func (id SeriesID) String() string { return hex.EncodeToString(id[:]) }

// ParseRunID reads an id as model.RunID writes it.
func ParseRunID(text string) (id RunID, ok bool) {
	ok = parseHex(id[:], text)
	return id, ok
}

// ParseSeriesID reads an id as model.Series.Hash writes it.
func ParseSeriesID(text string) (id SeriesID, ok bool) {
	ok = parseHex(id[:], text)
	return id, ok
}

func parseHex(into []byte, text string) bool {
	if len(text) != 2*len(into) || text != strings.ToLower(text) {
		return false
	}
	_, err := hex.Decode(into, []byte(text))
	return err == nil
}

// IsText reports whether every text is UTF-8 without NUL. Nothing else is
// stored as a name, so nothing else can match one.
func IsText(texts ...string) bool {
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
			return false
		}
	}
	return true
}

// longestName keeps two names within one entry of a PostgreSQL index.
const longestName = 512

// Name is the form of a text that keys hold: itself, or if it is long, its start and a hash.
func Name(text string) string {
	if len(text) <= longestName {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	return NamePrefix(text) + hex.EncodeToString(sum[:20])
}

// NamePrefix returns what the Name of every text that starts with prefix starts with.
func NamePrefix(prefix string) string {
	if len(prefix) <= longestName {
		return prefix
	}
	end := longestName
	for end > 0 && !utf8.RuneStart(prefix[end]) {
		end--
	}
	return prefix[:end]
}

// Hash is a short key for a list of texts.
func Hash(texts ...string) uint64 {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return binary.BigEndian.Uint64(sum[:])
}

// SeriesOrder is the key that sorts series by system, benchmark and id.
func SeriesOrder(series *model.Series) string {
	return Name(series.System) + "\x00" + Name(series.Benchmark) + "\x00" + series.ID
}

// Time is the inverse of time.Time.UnixMicro, in UTC.
func Time(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// Damaged reports stored bytes that cannot be right.
func Damaged(format string, args ...any) error {
	return model.Errorf(model.ErrDamaged, "the database is damaged: "+format+"; stop the server and run `benchline verify`, which says how to repair it", args...)
}

// ErrClosed is the error of every call after Close.
var ErrClosed = model.Errorf(model.ErrUnavailable, "the store is closed, as the server is stopping; try again shortly")

// Newer refuses a site that a later release has written.
func Newer(where string, format int64) error {
	return model.Errorf(model.ErrInvalid, "%s has storage format %d, and this benchline reads formats up to %d; install a newer release (nothing was changed)", where, format, Format)
}

// Decompress reads the stored form of what is named.
func Decompress(frame []byte, what string) ([]byte, error) {
	text, err := codec.Decompress(frame)
	if err != nil {
		return nil, Damaged("%s cannot be decompressed", what)
	}
	return text, nil
}
