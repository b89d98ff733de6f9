package votes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Format is the version of the store's files that this build writes. It converts an older store when it opens one.
const Format = 3

// What a store's directory holds.
const (
	markerPrefix = "bellwether-store-v" // an empty file, so that it is whole or absent
	lockFile     = "LOCK"
	indexFile    = "index.tmp"
	liveDB       = "db"
	nextDB       = "db.new" // being built, to replace liveDB
	priorDB      = "db.old" // being replaced
)

// directory is a store's directory, locked.
type directory struct {
	fs   vfs.FS
	path string
	lock io.Closer
}

func (d directory) join(name string) string { return d.fs.PathJoin(d.path, name) }

// inspect reports whether the directory is marked as a store's, and refuses
// one that is of a newer format or somebody else's. It writes nothing.
func (d directory) inspect() (marked bool, err error) {
	names, err := d.fs.List(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	for _, name := range names {
		if text, ok := strings.CutPrefix(name, markerPrefix); ok {
			if format, _ := strconv.Atoi(text); format < 1 || format > Format {
				return false, fmt.Errorf("%s: %w: it is version %s and this build reads %d; use the build that wrote it, or a later one",
					d.path, ErrNewerFormat, text, Format)
			}
			marked = true
		}
	}
	// A fresh volume has lost+found.
	names = slices.DeleteFunc(names, func(name string) bool { return name == "lost+found" })
	if !marked && len(names) > 0 {
		return false, fmt.Errorf("%s: %w, such as %q: name a new or empty directory", d.path, ErrForeignDir, slices.Min(names))
	}
	return marked, nil
}

// lockDirectory takes a store's directory. If allowed to, it makes a new one.
func lockDirectory(files vfs.FS, path string, mayCreate bool) (directory, error) {
	d := directory{fs: files, path: path}
	marked, err := d.inspect()
	switch {
	case err != nil:
		return d, err
	case !marked && !mayCreate:
		return d, d.noStore()
	case !marked:
		if err := d.mark(); err != nil {
			return d, explain(path, err)
		}
	}
	d.lock, err = files.Lock(d.join(lockFile))
	if err != nil {
		if _, cannotOpen := errors.AsType[*fs.PathError](err); cannotOpen {
			return d, explain(path, err)
		}
		return d, fmt.Errorf("%s: %w: stop that one, or give each its own data directory", path, ErrLocked)
	}
	if err := d.recover(); err != nil {
		return d, errors.Join(explain(path, err), d.lock.Close())
	}
	return d, nil
}

func (d directory) noStore() error {
	return fmt.Errorf("%w in %s: check the directory's name", ErrNoStore, d.path)
}

func (d directory) mark() error {
	if err := d.fs.MkdirAll(d.path, 0o700); err != nil {
		return err
	}
	marker, err := d.fs.Create(d.join(markerPrefix+strconv.Itoa(Format)), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return errors.Join(marker.Sync(), marker.Close(), syncDir(d.fs, d.path), syncDir(d.fs, d.fs.PathDir(d.path)))
}

func (d directory) hasStore() (bool, error) {
	names, err := d.fs.List(d.path)
	return slices.Contains(names, liveDB), err
}

// scratchFile returns a file that is gone once it is closed.
func (d directory) scratchFile(name string) (vfs.File, error) {
	f, err := d.fs.Create(d.join(name), vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	return f, d.fs.Remove(d.join(name))
}

// recover undoes a replacement that was cut short, or clears up after a whole one.
func (d directory) recover() error {
	names, err := d.fs.List(d.path)
	if err != nil {
		return err
	}
	if slices.Contains(names, priorDB) && !slices.Contains(names, liveDB) {
		if err := d.rename(priorDB, liveDB); err != nil {
			return err
		}
	}
	return errors.Join(d.fs.RemoveAll(d.join(nextDB)), d.fs.RemoveAll(d.join(priorDB)))
}

// replace has build fill nextDB and then puts that in liveDB's place. A crash
// or a failure leaves one or the other, whole.
func (d directory) replace(build func() error) error {
	if err := build(); err != nil {
		_ = d.recover() // the next to lock the directory tries again
		return err
	}
	// The marker goes first, so that no earlier build ever sees the new database.
	err := d.markAsCurrent()
	if err == nil {
		err = d.rename(liveDB, priorDB)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = d.rename(nextDB, liveDB)
	}
	if err := cmp.Or(err, d.recover()); err != nil {
		return explain(d.path, err)
	}
	return nil
}

func (d directory) markAsCurrent() error {
	for old := 1; old < Format; old++ {
		if err := d.rename(markerPrefix+strconv.Itoa(old), markerPrefix+strconv.Itoa(Format)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (d directory) rename(from, to string) error {
	if err := d.fs.Rename(d.join(from), d.join(to)); err != nil {
		return err
	}
	return syncDir(d.fs, d.path)
}

func syncDir(files vfs.FS, path string) error {
	dir, err := files.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// ownerOnlyFS is the system's file system, making what only its owner can read.
type ownerOnlyFS struct{ vfs.FS }

func (p ownerOnlyFS) MkdirAll(path string, _ os.FileMode) error { return p.FS.MkdirAll(path, 0o700) }

func (p ownerOnlyFS) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := p.FS.Create(path, category)
	return restrict(path, f, err)
}

func (p ownerOnlyFS) Lock(path string) (io.Closer, error) {
	lock, err := p.FS.Lock(path)
	return restrict(path, lock, err)
}

func restrict[T io.Closer](path string, opened T, err error) (T, error) {
	if err == nil {
		err = os.Chmod(path, 0o600)
		if err != nil {
			_ = opened.Close()
		}
	}
	return opened, err
}
