package admit

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"

	"benchline/internal/model"
)

// smallBody is how much a request may hold in memory without asking.
const smallBody = 128 << 10

const gzipMagic = "\x1f\x8b"

// Bodies reads uploads into memory within one budget for all of them.
type Bodies struct {
	limit  int64
	memory *Gate
}

// NewBodies allows bodies of up to limit bytes, and two of the largest at once.
func NewBodies(limit int64, maxWait time.Duration) *Bodies {
	return &Bodies{limit, NewGate("large uploads", 2*limit, maxWait)}
}

// Read returns a body, unpacked if it is gzip. length is its declared length, or
// -1. The caller calls release when it is done with the bytes.
func (b *Bodies) Read(ctx context.Context, body io.Reader, length int64) (raw []byte, release func(), err error) {
	if length > b.limit {
		return nil, nil, b.tooLarge()
	}
	magic, err := io.ReadAll(io.LimitReader(body, int64(len(gzipMagic))))
	if err != nil {
		return nil, nil, unreadable(err)
	}
	body = io.MultiReader(bytes.NewReader(magic), body)
	if string(magic) == gzipMagic {
		// Packed bytes are limited too, since endless gzip can unpack to nothing.
		if body, err = gzip.NewReader(io.LimitReader(body, 2*b.limit+smallBody)); err != nil {
			return nil, nil, unreadable(err)
		}
		length = -1
	}

	buffer := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), smallBody)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(body, min(smallBody, b.limit+1))); err != nil {
		return nil, nil, unreadable(err)
	}
	switch size := int64(buffer.Len()); {
	case size > b.limit:
		return nil, nil, b.tooLarge()
	case size < smallBody:
		return buffer.Bytes(), func() {}, nil
	}
	return b.readLarge(ctx, buffer, body, length)
}

// readLarge reserves all that the body can need at once: taking it bit by bit
// would let half-read bodies starve each other.
func (b *Bodies) readLarge(ctx context.Context, buffer *bytes.Buffer, rest io.Reader, length int64) ([]byte, func(), error) {
	reserved := b.limit
	if length >= 0 {
		reserved = length
	}
	if err := b.memory.Enter(ctx, reserved); err != nil {
		return nil, nil, err
	}
	buffer.Grow(max(int(length)-buffer.Len(), 0) + bytes.MinRead)
	_, err := buffer.ReadFrom(io.LimitReader(rest, reserved+1-int64(buffer.Len())))
	size := int64(buffer.Len())
	switch {
	case err != nil:
		err = unreadable(err)
	case size > reserved:
		err = b.tooLarge()
	default:
		b.memory.Leave(reserved - size)
		return buffer.Bytes(), func() { b.memory.Leave(size) }, nil
	}
	b.memory.Leave(reserved)
	return nil, nil, err
}

// Reserve takes memory for a stored body of a known size from the same budget.
func (b *Bodies) Reserve(ctx context.Context, size int64) (release func(), err error) {
	if size < smallBody {
		return func() {}, nil
	}
	size = min(size, b.limit)
	return func() { b.memory.Leave(size) }, b.memory.Enter(ctx, size)
}

func (b *Bodies) tooLarge() error {
	return model.Errorf(model.ErrTooLarge, "the upload is larger than the limit of %s after decompression; split it, or raise --max-upload", model.Size(b.limit))
}

func unreadable(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return SlowClient()
	}
	return model.Errorf(model.ErrInvalid, "the body is cut short or damaged (%w), and nothing was stored; send it again", err)
}

// SlowClient is the error for a body that did not arrive in time.
func SlowClient() error {
	return model.Errorf(os.ErrDeadlineExceeded, "the body arrived too slowly, and nothing was stored; send it again, with gzip if it is large")
}
