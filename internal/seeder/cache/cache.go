// Package cache keeps a log's blocks in mapped files, and a checkpoint that names them.
//
// Nothing in it is needed: the ingesters have it all. So no file is synced, each is checked by its hash
// when it is read, and whatever goes wrong costs only a new load.
package cache

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/edsrzf/mmap-go"
	"github.com/zeebo/xxh3"

	"bellwether/pkg/steplog"
)

// Dir is a directory that holds nothing else. It implements [steplog.Storage].
type Dir string

// latest is the file that names the block which holds the checkpoint.
const latest = "latest"

func (d Dir) path(name string) string { return filepath.Join(string(d), filepath.Base(name)) }

func nameOf(data []byte) string {
	hash := xxh3.Hash128(data).Bytes()
	return hex.EncodeToString(hash[:])
}

// Put writes a block, unless one with the same bytes is there.
func (d Dir) Put(data []byte) (*steplog.Block, error) {
	name := nameOf(data)
	if block, err := d.Get(name); err == nil {
		return block, nil
	}
	if err := d.write(name, data); err != nil {
		return nil, err
	}
	return d.Get(name)
}

// write replaces a file and never changes one, since a reader may have it mapped.
func (d Dir) write(name string, data []byte) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	// The history shares the disk, and cannot be made again.
	if disk, err := vfs.Default.GetDiskUsage(string(d)); err == nil && disk.AvailBytes < min(disk.TotalBytes/10, 1<<30)+uint64(len(data)) {
		return errors.New("the disk is nearly full")
	}
	partial := d.path(name + ".partial")
	defer os.Remove(partial)
	if err := os.WriteFile(partial, data, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, d.path(name))
}

// Get maps a block. It stays mapped until no log or reader has it.
func (d Dir) Get(name string) (*steplog.Block, error) {
	file, err := os.Open(d.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	mapped, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	if nameOf(mapped) != name {
		return nil, errors.Join(fmt.Errorf("%s is damaged", file.Name()), mapped.Unmap())
	}
	block := &steplog.Block{Name: name, Bytes: mapped}
	// A goroutine may have taken a name's bytes just before it let go of the block, so they stay a little longer.
	runtime.AddCleanup(block, func(m mmap.MMap) { time.AfterFunc(10*time.Second, func() { _ = m.Unmap() }) }, mapped)
	return block, nil
}

// Save makes a checkpoint the latest, and leaves just the blocks that it needs.
func (d Dir) Save(checkpoint []byte, blocks []*steplog.Block) error {
	files, err := os.ReadDir(string(d))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	needed := map[string]bool{} // for each file that is there
	for _, file := range files {
		needed[file.Name()] = false
	}
	name := nameOf(checkpoint)
	for _, block := range append(blocks, &steplog.Block{Name: name, Bytes: checkpoint}) {
		if _, there := needed[block.Name]; !there {
			if err := d.write(block.Name, block.Bytes); err != nil {
				return err
			}
		}
		needed[block.Name] = true
	}
	if err := d.write(latest, []byte(name)); err != nil {
		return err
	}
	for name, kept := range needed {
		if !kept && name != latest {
			if err := os.Remove(d.path(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Load returns the latest checkpoint.
func (d Dir) Load() ([]byte, error) {
	name, err := os.ReadFile(d.path(latest))
	if err != nil {
		return nil, err
	}
	block, err := d.Get(string(name))
	if err != nil {
		return nil, err
	}
	defer runtime.KeepAlive(block)
	return slices.Clone(block.Bytes), nil
}

// Clear deletes every file. Blocks that are mapped stay readable.
func (d Dir) Clear() error { return os.RemoveAll(string(d)) }
