package votes

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"slices"
)

// Erasures recognises erased accounts without holding their names.
type Erasures struct {
	Key    []byte   `json:"key"`
	Hashes [][]byte `json:"hashes"` // sorted
	// Others were made under other keys, by stores that a backup was restored over.
	Others []Erasures `json:"others,omitempty"`
}

// Hash is the keyed hash that stands for an erased name.
func (e Erasures) Hash(name string) []byte {
	mac := hmac.New(sha256.New, e.Key)
	mac.Write([]byte(name))
	return mac.Sum(nil)[:erasureHashBytes]
}

// Has reports whether the account was erased.
func (e Erasures) Has(name string) bool {
	for _, other := range e.Others {
		if other.Has(name) {
			return true
		}
	}
	if len(e.Hashes) == 0 {
		return false
	}
	_, found := slices.BinarySearchFunc(e.Hashes, e.Hash(name), bytes.Compare)
	return found
}
