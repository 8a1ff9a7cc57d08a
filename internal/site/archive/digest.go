package archive

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
)

// digest sums an archive's files by name and content.
type digest struct{ list hash.Hash }

func newDigest() digest { return digest{sha256.New()} }

func (d digest) add(name string, content []byte) {
	fmt.Fprintf(d.list, "%x  %s\n", sha256.Sum256(content), root+name)
}

func (d digest) String() string { return hex.EncodeToString(d.list.Sum(nil)) }
