package backend

import (
	"hash/maphash"
	"slices"

	"benchline/internal/model"
	"benchline/storage/internal/codec"
)

// CurveSink takes the entries of a series' curves, and keeps no part of them.
type CurveSink interface {
	// Reserve makes room for that many more curves.
	Reserve(count int)
	Add(entry Entry) error
}

// CurveList decodes the entries of curves. Neighbours with equal sizes share them.
type CurveList struct {
	// Outline leaves out sizes and values.
	Outline bool
	// Curves lack their contexts, whose ids are in Contexts.
	Curves   []model.Curve
	Contexts []ContextID
	Traits   []Traits

	sizes sizesDecoder
}

// Reserve implements CurveSink.
func (l *CurveList) Reserve(count int) {
	l.Curves, l.Contexts = slices.Grow(l.Curves, count), slices.Grow(l.Contexts, count)
	l.Traits = slices.Grow(l.Traits, count)
}

// Add implements CurveSink.
func (l *CurveList) Add(entry Entry) error {
	r := codec.NewReader(entry.Value)
	head := readCurveHead(r)
	curve := model.Curve{Origin: entry.origin(head.delay), Table: int(head.table), Launch: string(head.launch)}
	if !l.Outline {
		curve.Sizes, curve.Values = l.sizes.decode(r.Field()), codec.Numbers[float64](r)
	}
	if r.Err() != nil || len(curve.Sizes) != len(curve.Values) {
		return malformedCurve(entry)
	}
	l.Curves, l.Contexts, l.Traits = append(l.Curves, curve), append(l.Contexts, head.context), append(l.Traits, head.traits)
	return nil
}

// Fingerprint is a curve's last size, and a hash of its values that holds within this process.
type Fingerprint struct {
	End  model.Size
	Hash uint64
}

var fingerprintSeed = maphash.MakeSeed()

// HashOf is the Hash that the values have once they are stored.
func HashOf(values []float64) uint64 {
	return maphash.Bytes(fingerprintSeed, codec.AppendNumbers(make([]byte, 0, 128), values))
}

// FingerprintList hashes values as they are packed, which spares decoding them.
type FingerprintList struct {
	Fingerprints []Fingerprint

	sizes sizesDecoder
}

// Reserve implements CurveSink.
func (l *FingerprintList) Reserve(count int) { l.Fingerprints = slices.Grow(l.Fingerprints, count) }

// Add implements CurveSink.
func (l *FingerprintList) Add(entry Entry) error {
	r := codec.NewReader(entry.Value)
	readCurveHead(r)
	sizes := l.sizes.decode(r.Field())
	if r.Err() != nil || len(sizes) == 0 {
		return malformedCurve(entry)
	}
	l.Fingerprints = append(l.Fingerprints, Fingerprint{sizes[len(sizes)-1], maphash.Bytes(fingerprintSeed, r.Rest())})
	return nil
}

// curveHead is what comes before a curve's sizes and values.
type curveHead struct {
	context      ContextID
	delay, table int64
	traits       Traits
	launch       []byte
}

func readCurveHead(r *codec.Reader) (head curveHead) {
	copy(head.context[:], r.Take(int64(len(head.context))))
	head.delay, head.traits, head.table, head.launch = r.Int(), Traits(r.Int()), r.Int(), r.Field()
	return head
}

// sizesDecoder gives the same slice again while the sizes stay the same.
type sizesDecoder struct {
	packed string
	sizes  []model.Size
}

func (d *sizesDecoder) decode(packed []byte) []model.Size {
	if string(packed) != d.packed {
		d.packed, d.sizes = string(packed), codec.Numbers[model.Size](codec.NewReader(packed))
	}
	return d.sizes
}

func malformedCurve(entry Entry) error { return Damaged("a curve of run %s is malformed", entry.Run) }
