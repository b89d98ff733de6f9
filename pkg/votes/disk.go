package votes

import (
	"os"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// disk is the file system that Pebble sees. Given a failed write, Pebble would
// exit, panic or retry for ever, depending on the file. So it is never given
// one: the first failure stops the disk, every write from then on waits for
// good, and run hands the error to the callers instead. What is left in the
// directory is what a crash leaves, and the next Open recovers it.
type disk struct {
	vfs.FS
	dir   string // of the store, for messages
	scope string // failures outside it, as in a backup, are ordinary errors

	writing sync.RWMutex // shared by the writes in flight
	once    sync.Once
	failed  chan struct{}
	err     error
}

// fail stops the disk, and returns the first failure that did so.
func (d *disk) fail(err error) error {
	d.once.Do(func() {
		d.err = explain(d.dir, err)
		close(d.failed)
	})
	return d.err
}

// halt stops the disk, and the calling goroutine of Pebble's for good.
func (d *disk) halt(err error) {
	_ = d.fail(err)
	select {}
}

func (d *disk) failure() error {
	select {
	case <-d.failed:
		return d.err
	default:
		return nil
	}
}

// run calls f, which may use Pebble, and gives up on it if the disk stops.
func (d *disk) run(f func() error) error {
	if err := d.failure(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-d.failed:
		d.writing.Lock() // once the writes in flight have landed, the files are still
		defer d.writing.Unlock()
		return d.err
	}
}

func (d *disk) write(path string, op func() error) error {
	if path != d.scope && d.PathDir(path) != d.scope {
		return op()
	}
	d.writing.RLock()
	err := d.failure()
	if err == nil {
		err = op()
		if err != nil && !os.IsNotExist(err) {
			_ = d.fail(err)
		}
	}
	d.writing.RUnlock()
	if d.failure() != nil {
		select {}
	}
	return err
}

func (d *disk) open(path string, op func() (vfs.File, error)) (vfs.File, error) {
	f := &file{disk: d, path: path}
	if err := d.write(path, func() (err error) { f.File, err = op(); return err }); err != nil {
		return nil, err
	}
	return f, nil
}

func (d *disk) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.open(path, func() (vfs.File, error) {
		// Pebble names its new manifest in a marker before it syncs the directory,
		// so a power loss could keep the marker and lose the manifest.
		if strings.HasPrefix(d.PathBase(path), "marker.manifest.") {
			if err := syncDir(d.FS, d.PathDir(path)); err != nil {
				return nil, err
			}
		}
		return d.FS.Create(path, category)
	})
}

func (d *disk) OpenDir(path string) (vfs.File, error) {
	return d.open(path, func() (vfs.File, error) { return d.FS.OpenDir(path) })
}

// List fails as a write does. Pebble lists its files late in Open, and may panic in the background if it gives up there.
func (d *disk) List(path string) (names []string, err error) {
	err = d.write(path, func() (err error) { names, err = d.FS.List(path); return err })
	return names, err
}

func (d *disk) Rename(from, to string) error {
	return d.write(to, func() error { return d.FS.Rename(from, to) })
}

func (d *disk) Remove(path string) error {
	return d.write(path, func() error { return d.FS.Remove(path) })
}

type file struct {
	vfs.File
	disk *disk
	path string
}

func (f *file) Write(p []byte) (n int, err error) {
	err = f.disk.write(f.path, func() (err error) { n, err = f.File.Write(p); return err })
	return n, err
}

func (f *file) Sync() error { return f.disk.write(f.path, f.File.Sync) }

func (f *file) SyncData() error { return f.disk.write(f.path, f.File.SyncData) }

func (f *file) SyncTo(length int64) (full bool, err error) {
	err = f.disk.write(f.path, func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, err
}
