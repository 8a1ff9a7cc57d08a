package admit

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"
	"testing/iotest"
	"time"

	"benchline/internal/model"
)

const testLimit = 1 << 20

func packed(raw []byte) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write(raw)
	writer.Close()
	return buffer.Bytes()
}

func TestBodiesComeBackWholeUpToTheLimit(t *testing.T) {
	bodies := NewBodies(testLimit, time.Millisecond)
	for _, size := range []int{0, 1, 2, smallBody - 1, smallBody, smallBody + 1, testLimit, testLimit + 1} {
		want := bytes.Repeat([]byte("x"), size)
		for _, sent := range [][]byte{want, packed(want)} {
			for _, length := range []int64{int64(len(sent)), -1} {
				got, release, err := bodies.Read(t.Context(), bytes.NewReader(sent), length)
				if size > testLimit {
					if !errors.Is(err, model.ErrTooLarge) {
						t.Errorf("%d bytes gave %v", size, err)
					}
					continue
				}
				if err != nil || !bytes.Equal(got, want) {
					t.Fatalf("%d bytes, declared as %d, came back as %d: %v", size, length, len(got), err)
				}
				release()
			}
		}
	}
	if !bodies.memory.slots.TryAcquire(2 * testLimit) {
		t.Error("some of the budget was not given back")
	}
}

func TestABodyThatIsCutShortIsRefused(t *testing.T) {
	whole := packed(bytes.Repeat([]byte("0123456789\n"), 30_000))
	for name, body := range map[string]io.Reader{
		"gzip":                bytes.NewReader(whole[:len(whole)-5]),
		"connection":          io.MultiReader(bytes.NewReader([]byte("8 0.4")), iotest.ErrReader(io.ErrUnexpectedEOF)),
		"connection, at once": io.MultiReader(bytes.NewReader([]byte("8")), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		if _, _, err := NewBodies(testLimit, time.Millisecond).Read(t.Context(), body, -1); !errors.Is(err, model.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLargeBodiesWaitForMemoryAndSmallOnesDoNot(t *testing.T) {
	bodies := NewBodies(testLimit, time.Millisecond)
	read := func(size int) (func(), error) {
		_, release, err := bodies.Read(t.Context(), bytes.NewReader(make([]byte, size)), int64(size))
		return release, err
	}
	release, first := read(testLimit)
	_, second := read(testLimit)
	_, third := read(testLimit)
	_, small := read(700)
	release()
	_, later := read(testLimit)
	if err := errors.Join(first, second, small, later); err != nil || !errors.Is(third, model.ErrBusy) {
		t.Errorf("the third large body got %v, and the others %v", third, err)
	}
}
