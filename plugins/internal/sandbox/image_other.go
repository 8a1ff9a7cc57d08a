//go:build !linux

package sandbox

// image exists only on Linux. Elsewhere a snapshot is copied whole.
type image struct{ content []byte }

func newImage([]byte) *image { return nil }

func (*image) restore(*memory, []byte) error { return nil }

func (*image) close() {}
