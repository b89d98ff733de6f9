package votes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"bellwether/pkg/voting"
)

// Backup copies the store, which may be running, into a new or empty directory.
// The copy is a store itself. On the same file system it shares the big files.
func (s *Store) Backup(to string) error {
	if marked, err := (directory{fs: s.options.FS, path: to}).inspect(); err != nil {
		return err
	} else if marked {
		return fmt.Errorf("%s already holds a store or a backup: name a new or empty directory", to)
	}
	target, err := lockDirectory(s.options.FS, to, true)
	if err != nil {
		return err
	}
	defer target.lock.Close()
	return target.replace(func() error {
		return s.use(func() error {
			if err := s.db.Checkpoint(target.join(nextDB), pebble.WithFlushedWAL()); err != nil {
				return fmt.Errorf("writing the backup to %s: %w", to, err)
			}
			return nil
		})
	})
}

// Restore replaces the store in dir, if there is one, with a verified copy of a
// backup, and keeps the removals of both. If it fails, dir is as it was. Only
// when the old store is too corrupt to give up its erasures does it go on
// without them, with a warning in the log. It ignores o's params and topic.
func Restore(ctx context.Context, dir, backup string, o Options) error {
	o = o.withDefaults()
	from, err := lockBackup(o.FS, backup)
	if err != nil {
		return err
	}
	defer from.lock.Close()
	d, err := lockDirectory(o.FS, dir, true)
	if err != nil {
		return err
	}
	defer d.lock.Close()
	replacing, err := d.hasStore()
	if err != nil {
		return err
	}
	var standings []voting.Row
	if replacing {
		err := withDatabase(dir, liveDB, o, readOnly, func(old *pebble.DB) error { return scan(old, standingTables, collect(&standings)) })
		if errors.Is(err, ErrCorrupt) {
			o.Log.Warn("the erasures of the store being replaced cannot be read; ingest will take them from the accounts topic", "dir", dir)
			standings = nil
		} else if err != nil {
			return err
		}
	}
	err = d.replace(func() error {
		if err := d.copyStore(from, o); err != nil {
			return err
		}
		return d.withNext(o, func(s *Store) error {
			if err := s.Verify(ctx); err != nil {
				return err
			}
			return s.write(pebble.Sync, func(t *txn) error {
				t.forgetCursors()
				return cmp.Or(t.upgrade(), t.mergeStandings(standings))
			})
		})
	})
	if c, ok := errors.AsType[*corruption](err); ok {
		return &corruption{backup, c.cause, "nothing was restored; try another backup, or `ingest rebuild`"}
	}
	return err
}

// copyStore puts a copy of the store in another directory, or in this one, in nextDB. It converts one of format 1.
func (d directory) copyStore(from directory, o Options) error {
	return withDatabase(from.path, liveDB, o, readOnly, func(old *pebble.DB) error {
		was, err := loadState(old)
		switch {
		case err != nil:
			return err
		case was.Format >= 2:
			return copyDir(o.FS, from.join(liveDB), d.join(nextDB))
		}
		o.Params, o.Topic = was.Params, was.Topic
		return d.build(o, func(s *Store) error { return s.migrate(old) })
	})
}

// lockBackup keeps a running store from being copied as if it were a backup.
func lockBackup(files vfs.FS, path string) (directory, error) {
	d, err := lockDirectory(files, path, false)
	if errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission) { // a backup may well be read-only
		d.lock, err = io.NopCloser(nil), nil
	}
	if err != nil {
		return d, err
	}
	if whole, err := d.hasStore(); !whole {
		return d, errors.Join(cmp.Or(err, d.noStore()), d.lock.Close())
	}
	return d, nil
}

func copyDir(files vfs.FS, from, to string) error {
	names, err := files.List(from)
	if err == nil {
		err = files.MkdirAll(to, 0o700)
	}
	for _, name := range names {
		if err == nil {
			err = vfs.Copy(files, files.PathJoin(from, name), files.PathJoin(to, name))
		}
	}
	if err != nil {
		return err
	}
	return syncDir(files, to)
}
