package votes

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// budget shares out the store's memory. The shares leave a third for the batches
// in flight and for garbage.
type budget int64

func (b budget) cache() int64    { return int64(b / 16) }
func (b budget) memtable() int64 { return min(int64(b/64), 64<<20) } // up to three of them
func (b budget) index() int64    { return max(int64(b-96<<20)/2, int64(b/8)) }
func (b budget) feed() int64     { return int64(b / 16) }
func (b budget) posts() int64    { return int64(b / 8) }

// reserve is the free space that Pebble needs to write out what it holds in memory.
func (b budget) reserve() uint64 { return uint64(8 * b.memtable()) }

// database is an open Pebble directory.
type database struct {
	*pebble.DB
	*disk
}

type access int

const (
	readWrite access = iota
	readOnly
	create
)

// openDatabase opens a subdirectory of a store's directory.
func openDatabase(dir, name string, o Options, mode access) (database, error) {
	path := o.FS.PathJoin(dir, name)
	db := database{disk: &disk{FS: noLockFS{o.FS}, dir: dir, scope: path, failed: make(chan struct{})}}
	memory := budget(o.Memory)
	options := &pebble.Options{
		FS:                 db.disk,
		Logger:             pebbleLog{o.Log, db.disk},
		Cleaner:            noRecycling{},
		FormatMajorVersion: pebble.FormatTableFormatV6,
		ErrorIfNotExists:   mode != create,
		ReadOnly:           mode == readOnly,
		CacheSize:          memory.cache(),
		MemTableSize:       uint64(memory.memtable()),
		LBaseMaxBytes:      16 * memory.memtable(),
		// Commits seldom read, so they can bear a deep top level, and it saves rewriting.
		L0CompactionThreshold: 8,
		L0StopWritesThreshold: 48,
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) {
				if !errors.Is(err, pebble.ErrCancelledCompaction) {
					db.halt(err) // or Pebble would try the job again at once, for ever
				}
			},
			DataCorruption: func(info pebble.DataCorruptionInfo) { _ = db.fail(info.Details) },
		},
	}
	options.Levels[0] = pebble.LevelOptions{
		BlockSize:    8 << 10,
		FilterPolicy: bloom.FilterPolicy(10),
		// Hashes and weights do not compress, and anyone can check an erasure with grep.
		Compression: func() *sstable.CompressionProfile { return sstable.NoCompression },
	}
	// A file's filter is read whole, so a look-up that misses the cache wants it small.
	for level := range options.TargetFileSizes {
		options.TargetFileSizes[level] = 16 << 20
	}
	// With files cut at the end of each table, new blocks overlap no older file, and are moved down, not rewritten.
	options.Experimental.SpanPolicyFunc = func(key []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
		if len(key) > 0 && key[0] < tableEntries {
			end = table(key[0]).upper
		}
		return pebble.SpanPolicy{}, end, nil
	}
	// Excising would hide a part of a file and leave it on disk, names and all.
	options.Experimental.EnableDeleteOnlyCompactionExcises = func() bool { return false }
	var opened *pebble.DB
	err := db.run(func() (err error) {
		opened, err = pebble.Open(path, options)
		if errno := syscall.Errno(0); err != nil && (errors.Is(err, fs.ErrNotExist) || !errors.As(err, &errno)) {
			err = fmt.Errorf("%w: %w", errMalformed, err) // the system did as it was asked, so the files are at fault
		}
		return err
	})
	if err != nil {
		return database{}, db.fail(err)
	}
	db.DB = opened
	return db, nil
}

// withDatabase opens a database for the length of f.
func withDatabase(dir, name string, o Options, mode access, f func(*pebble.DB) error) error {
	db, err := openDatabase(dir, name, o, mode)
	if err != nil {
		return err
	}
	if err := db.run(func() error { return errors.Join(f(db.DB), db.Close()) }); err != nil {
		return db.fail(err)
	}
	return nil
}

// noLockFS keeps Pebble from taking a lock of its own, which a stopped disk
// could never release. The lock on the store's directory covers it.
type noLockFS struct{ vfs.FS }

func (noLockFS) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// noRecycling deletes old write-ahead logs. Pebble normally keeps some to reuse, and those may
// hold erased names. It does not if its cleaner has an unexported method that only ArchiveCleaner has.
type noRecycling struct {
	pebble.DeleteCleaner
	archiveMarker
}

// archiveMarker embeds ArchiveCleaner one level deeper than DeleteCleaner, so
// noRecycling gains that unexported method and still cleans by deleting.
type archiveMarker struct{ pebble.ArchiveCleaner }

type pebbleLog struct {
	log  *slog.Logger
	disk *disk
}

func (l pebbleLog) Infof(format string, args ...any) {
	l.log.Debug("pebble", "detail", fmt.Sprintf(format, args...))
}

func (l pebbleLog) Errorf(format string, args ...any) {
	l.log.Error("pebble", "detail", fmt.Sprintf(format, args...))
}

// Fatalf must not return.
func (l pebbleLog) Fatalf(format string, args ...any) { l.disk.halt(fmt.Errorf(format, args...)) }
