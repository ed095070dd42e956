package gate

import (
	"crypto/sha256"
	"encoding/hex"
)

// A Head is the end of a session's evidence chain. The zero Head is an empty chain.
type Head struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

// Next returns the head after one more record: the SHA-256 of the previous hash, in hex, and the record.
func (h Head) Next(record []byte) Head {
	sum := sha256.Sum256(append([]byte(h.Hash), record...))
	return Head{h.Seq + 1, hex.EncodeToString(sum[:])}
}
