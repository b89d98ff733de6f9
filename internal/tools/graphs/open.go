package graphs

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/internal/seeder/client"
)

// source is an open file or a seeder's answer.
type source struct {
	io.ReadCloser
	name string // for messages
	path string // where it can be read again, unless it is a seeder's
}

// isURL reports whether a place names a seeder.
func isURL(place string) bool {
	return strings.HasPrefix(place, "http://") || strings.HasPrefix(place, "https://")
}

func open(ctx context.Context, place, route string, token config.Secret) (*source, error) {
	if isURL(place) {
		body, name, err := client.Get(ctx, place, route, token)
		if err != nil {
			return nil, err
		}
		return &source{body, name, ""}, nil
	}
	described := input.File{Path: place}
	size, err := described.Size()
	if err != nil {
		return nil, err
	}
	file := os.Stdin
	if place != "-" {
		file, err = os.Open(place)
		if err != nil {
			return nil, err
		}
		if size >= 0 {
			return &source{file, place, place}, nil
		}
		defer file.Close()
	}
	// A pipe can be read only once, and its kind is not known before it is read.
	copied, err := os.CreateTemp("", "bellwether-input-")
	if err != nil {
		return nil, err
	}
	s := &source{tempFile{copied}, described.Name(), copied.Name()}
	_, err = io.Copy(copied, file)
	if err == nil {
		_, err = copied.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// tempFile is a file that is removed when it is closed.
type tempFile struct{ *os.File }

func (s tempFile) Close() error { return errors.Join(s.File.Close(), os.Remove(s.Name())) }
