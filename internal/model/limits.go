package model

// Limits bounds what one upload may cost.
type Limits struct {
	UploadBytes     int64
	Points          int
	MetadataEntries int
	KeyBytes        int
	ValueBytes      int
}

// DefaultLimits returns the limits that hold unless a flag raises them.
func DefaultLimits() Limits {
	return Limits{UploadBytes: 64 << 20, Points: 1_000_000, MetadataEntries: 256, KeyBytes: 128, ValueBytes: 8 << 10}
}

// CheckMetadata refuses metadata that is past a limit.
func (l Limits) CheckMetadata(m Metadata) error {
	values := m.Values()
	if len(values) > l.MetadataEntries {
		return Errorf(ErrTooLarge, "the metadata has %d entries and the limit is %d; send fewer, or raise --max-metadata-entries", len(values), l.MetadataEntries)
	}
	for key := range values {
		if len(key) > l.KeyBytes {
			return Errorf(ErrTooLarge, "the metadata key %.40q… has %d bytes and the limit is %d; shorten it, or raise --max-metadata-key", key, len(key), l.KeyBytes)
		}
		if size := len(values.Get(key)); size > l.ValueBytes {
			return Errorf(ErrTooLarge, "the value of %s has %d bytes and the limit is %d; shorten it, or raise --max-metadata-value", key, size, l.ValueBytes)
		}
	}
	return nil
}
