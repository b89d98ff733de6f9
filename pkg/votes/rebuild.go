package votes

import (
	"cmp"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/voting"
)

// Rebuild makes the store in dir forget its votes, offsets, cluster and topic, and take the
// params and topic of o, so that it can read the log afresh. It keeps follows, handles, and
// removals, and works on a corrupt store if those can be read. If it fails, dir is as it was.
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
		return withDatabase(dir, liveDB, o, readOnly, func(old *pebble.DB) error {
			return d.build(o, func(s *Store) error { return s.carryOver(old) })
		})
	})
	if c, ok := errors.AsType[*corruption](err); ok {
		return &corruption{dir, c.cause, "a rebuild would lose its follows and erasures, so run `ingest restore` " +
			"with a backup, or move the directory away to start from what the topic still holds"}
	}
	return err
}

// build makes an empty store in nextDB, and has fill write to it.
func (d directory) build(o Options, fill func(*Store) error) error {
	err := withDatabase(d.path, nextDB, o, create, func(db *pebble.DB) error { return newState(o).save(db, pebble.Sync) })
	if err != nil || fill == nil {
		return err
	}
	return d.withNext(o, fill)
}

// withNext opens the store in nextDB for the length of f.
func (d directory) withNext(o Options, f func(*Store) error) error {
	s := newStore(d, o)
	if err := s.load(nextDB); err != nil {
		return err
	}
	return cmp.Or(f(s), s.closeDatabase())
}

// carryOver copies what a rebuild keeps from a database of any format.
func (s *Store) carryOver(old *pebble.DB) error {
	was, err := loadState(old)
	if err != nil {
		return err
	}
	var rows []voting.Row
	if err := scan(old, standingTables, collect(&rows)); err != nil {
		return err
	}
	err = s.write(pebble.NoSync, func(t *txn) error {
		err := t.mergeStandings(rows)
		t.st.Seed, t.st.Deletions = was.Seed, 0 // what they delete is not copied
		return err
	})
	if err != nil {
		return err
	}
	return cmp.Or(s.copyRows(old, table(tableFollows), (*txn).copyFollow), s.copyRows(old, table(tableHandles), (*txn).copyHandle))
}

// copyRows passes rows of another database to copyRow, in batches of a bounded size.
func (s *Store) copyRows(old *pebble.DB, keys span, copyRow func(t *txn, key, value []byte) error) error {
	for keys.lower != nil {
		err := s.write(pebble.Sync, func(t *txn) (err error) {
			full := func() bool { return t.batch.Len() >= 4*sliceBytes }
			keys.lower, err = scanSlice(old, keys, full, func(key, value []byte) error { return copyRow(t, key, value) })
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) copyFollow(key, value []byte) error {
	row, err := decodeFollowRow(value)
	if err != nil || t.eitherErased(row.source, row.target) {
		return err
	}
	t.set(key, value)
	if row.standing().follows {
		t.countFollow(key, &row, true)
	}
	return nil
}

func (t *txn) copyHandle(key, value []byte) error {
	row, err := decodeHandleRow(value)
	if err == nil && !t.standings.Of(row.account).Deletes(row.order.Time) {
		t.set(key, value)
	}
	return err
}
