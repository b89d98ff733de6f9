package stream

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const identityFile = "member-id"

// loadIdentity reads the directory's identity. The first is made from the host
// and the path, so that a directory that was wiped takes its old place too.
func loadIdentity(dir string) (string, error) {
	saved, err := os.ReadFile(filepath.Join(dir, identityFile))
	if len(saved) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return string(saved), err
	}
	host, _ := os.Hostname()
	path, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	id := fmt.Sprintf("%s-%.8x", clientID, sha256.Sum256([]byte(host+":"+path)))
	return id, saveIdentity(dir, id)
}

func saveIdentity(dir, id string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, identityFile), []byte(id), 0o600)
}
