package bridge

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/step"
)

// overlap is how far before the cursor a connection starts. Servers see an event at slightly different times.
const overlap = 5 * time.Second

// cursor is the time of the latest event that is safe in Kafka. It is a time,
// and not Jetstream's sequence number, so that it holds on any server.
//
// Its file has that time on the first line. Each further line is the hash of a record that was sent within the overlap.
type cursor struct {
	path  string
	time  step.Time
	sent  map[uint64]step.Time
	saved time.Time
}

func openCursor(path string) (*cursor, error) {
	c := &cursor{path: path, time: step.NoTime, sent: map[uint64]step.Time{}}
	if path == "" {
		return c, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("cursor-file: %w", err)
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return nil, fmt.Errorf("cursor-file: %w", err)
	}
	first, hashes, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
	c.time, err = step.ParseTime(strings.TrimSpace(first))
	if err != nil || c.time > step.Latest(time.Now()) {
		return nil, fmt.Errorf("%s must begin with a past time to resume from, such as 2026-03-01T12:00:00Z; remove it to start from the present", path)
	}
	for word := range strings.FieldsSeq(hashes) {
		if hash, err := strconv.ParseUint(word, 16, 64); err == nil {
			c.sent[hash] = c.time
		}
	}
	return c, nil
}

// hash leaves out the fields that a look-up may change.
func (e event) hash() uint64 {
	var text []byte
	for _, r := range e.records {
		text = fmt.Appendf(text, "%d %d %q %q %q", e.time, r.Op, r.Target, r.ID, r.Account)
		if r.Op.OnPost() {
			text = append(text, r.Cascade...)
		}
	}
	return xxh3.Hash(text)
}

// unsent drops the events whose records have been sent, or come twice.
func (c *cursor) unsent(events []event) []event {
	batch := map[uint64]bool{}
	return slices.DeleteFunc(events, func(e event) bool {
		if e.records == nil || e.time == step.NoTime {
			return false
		}
		hash := e.hash()
		_, sent := c.sent[hash]
		repeated := sent || batch[hash]
		batch[hash] = true
		return repeated
	})
}

// advance notes that the events are in Kafka, and saves the cursor about once a second.
func (c *cursor) advance(events []event) error {
	for _, e := range events {
		c.time = max(c.time, e.time)
		if e.records != nil && e.time != step.NoTime {
			c.sent[e.hash()] = e.time
		}
	}
	if time.Since(c.saved) < time.Second {
		return nil
	}
	return c.save()
}

// resumeFrom is where a connection starts when the events up to t have been read.
func resumeFrom(t step.Time) step.Time {
	if t == step.NoTime {
		return t
	}
	return step.At(t.UTC().Add(-overlap))
}

// save replaces the file whole. If a crash undoes the rename, the older cursor only repeats more.
func (c *cursor) save() error {
	c.saved = time.Now()
	from := resumeFrom(c.time)
	maps.DeleteFunc(c.sent, func(_ uint64, t step.Time) bool { return t < from })
	if c.path == "" || c.time == step.NoTime {
		return nil
	}
	text := fmt.Appendln(nil, c.time)
	for hash := range c.sent {
		text = fmt.Appendf(text, "%016x\n", hash)
	}
	file, err := os.OpenFile(c.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		_, err = file.Write(text)
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if err == nil {
		err = os.Rename(file.Name(), c.path)
	}
	if err != nil {
		return fmt.Errorf("saving the cursor: %w", err)
	}
	return nil
}
