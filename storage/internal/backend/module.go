package backend

import (
	"crypto/sha256"
	"encoding/hex"

	"benchline/internal/model"
	"benchline/storage/internal/codec"
)

func moduleHash(wasm []byte) string {
	sum := sha256.Sum256(wasm)
	return hex.EncodeToString(sum[:])
}

// NewModule returns the stored form of a module, whose hash must be its own.
func NewModule(hash string, wasm []byte) (Module, error) {
	if actual := moduleHash(wasm); actual != hash {
		return Module{}, model.Errorf(model.ErrInvalid, "the module's SHA-256 is %s, not %.80q", actual, hash)
	}
	return Module{hash, codec.Compress(wasm)}, nil
}

// Decode returns the module's wasm.
func (m Module) Decode() ([]byte, error) {
	wasm, err := codec.Decompress(m.Wasm)
	if err != nil || moduleHash(wasm) != m.SHA256 {
		return nil, Damaged("plugin module %s does not match its hash", m.SHA256)
	}
	return wasm, nil
}
