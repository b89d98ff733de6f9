package votes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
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
// backup, and keeps the erasures of both. If it fails, dir is as it was. Only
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
	var erasures [][2][]byte
	if replacing {
		err := withDatabase(dir, liveDB, o, readOnly, func(old *pebble.DB) error {
			return scan(old, table(tableErasures), func(key, value []byte) error {
				erasures = append(erasures, [2][]byte{bytes.Clone(key), bytes.Clone(value)})
				return nil
			})
		})
		if errors.Is(err, ErrCorrupt) {
			o.Log.Warn("the erasures of the store being replaced cannot be read: send again any that came after the backup and have left the topic", "dir", dir)
			erasures = nil
		} else if err != nil {
			return err
		}
	}
	err = d.replace(func() error {
		if err := copyDir(o.FS, from.join(liveDB), d.join(nextDB)); err != nil {
			return explain(dir, err)
		}
		return withDatabase(dir, nextDB, o, readWrite, func(db *pebble.DB) error {
			if err := verify(ctx, db); err != nil {
				return err
			}
			return addErasures(db, erasures)
		})
	})
	if c, ok := errors.AsType[*corruption](err); ok {
		return &corruption{backup, c.cause, "nothing was restored; try another backup, or `ingest rebuild`"}
	}
	return err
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

// addErasures adds rows to the erasures table. Raising the count calls for a sweep.
func addErasures(db *pebble.DB, rows [][2][]byte) error {
	st, err := loadState(db)
	if err != nil {
		return err
	}
	for _, row := range rows {
		known, err := get(db, row[0])
		if known == nil && err == nil {
			st.Erasures++
			err = db.Set(row[0], row[1], pebble.NoSync)
		}
		if err != nil {
			return err
		}
	}
	return st.save(db, pebble.Sync)
}

// Rebuild makes the store in dir forget its votes, offsets, cluster and topic,
// and take the params and topic of o, so that it can read the log afresh. It
// keeps follows and erasures, and works on a corrupt store if those can be read.
// If it fails, dir is as it was.
func Rebuild(dir string, o Options) error {
	if err := o.validate(); err != nil {
		return err
	}
	o = o.withDefaults()
	d, err := lockDirectory(o.FS, dir, false)
	if err != nil {
		return err
	}
	defer d.lock.Close()
	if exists, err := d.hasStore(); !exists {
		return cmp.Or(err, d.noStore())
	}
	err = d.replace(func() error {
		old, err := openDatabase(dir, liveDB, o, readOnly)
		if err != nil {
			return err
		}
		err = withDatabase(dir, nextDB, o, create, func(db *pebble.DB) error { return carryOver(old.DB, db, newState(o)) })
		return cmp.Or(err, old.run(old.Close))
	})
	if c, ok := errors.AsType[*corruption](err); ok {
		return &corruption{dir, c.cause, "a rebuild would lose its follows and erasures, so run `ingest restore` " +
			"with a backup, or move the directory away to start from what the topic still holds"}
	}
	return err
}

// carryOver copies what a rebuild keeps into db, whose state is to be st.
func carryOver(old, db *pebble.DB, st *state) error {
	was, err := loadState(old)
	if err != nil {
		return err
	}
	st.Seed, st.ErasureKey = was.Seed, was.ErasureKey
	var gone erased
	err = scan(old, table(tableErasures), func(key, value []byte) error {
		return cmp.Or(gone.load(key, value), db.Set(key, value, pebble.NoSync))
	})
	if err != nil {
		return err
	}
	st.Erasures, st.Swept.Erasures, st.Purged = gone.len(), gone.len(), gone.len()
	err = scan(old, table(tableFollows), func(key, value []byte) error {
		row, err := decodeFollowRow(value)
		if err != nil || gone.either(row.source, row.target) {
			return err
		}
		if row.standing().follows {
			st.Follows++
		}
		return db.Set(key, value, pebble.NoSync)
	})
	if err != nil {
		return err
	}
	return st.save(db, pebble.Sync)
}
