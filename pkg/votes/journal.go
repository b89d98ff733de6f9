package votes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// The journal has a row for each commit that did more than append, with a note of each thing that it changed.
// A reader that returns with a cursor is sent the difference between what those things were and what they are.

// journalKept is how long a cursor can be resumed from, at least.
const journalKept = 48 * time.Hour

// note says that something has changed, and what it was before.
type note struct {
	table byte   // that holds it, or tableState for a merge of standings that have no names
	key   string // the [place] of a vote that was replaced, an [accountMark], or the key of a follow or a handle
	was   bool   // the account was hidden, or the follow stood

	source, target string // of a follow that stood, as its row loses them
}

func (n note) append(b []byte) []byte {
	b = appendBool(appendText(append(b, n.table), n.key), n.was)
	return appendText(appendText(b, n.source), n.target)
}

func eachNote(row []byte, visit func(note)) error {
	d := decoder{rest: row}
	for len(row) > 0 && !d.bad {
		n := note{table: byte(d.upTo(tableEntries)), key: d.text(), was: d.bool(), source: d.text(), target: d.text()}
		if len(n.key) < 8 {
			return errMalformed
		}
		visit(n)
		row = d.rest
	}
	return d.finish()
}

func numberKey(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

// accountMark stands for an account in the journal. Its low bits are the [accountHash].
func accountMark(seed uint64, account string) uint64 {
	hash := hashPair(seed, account, "")
	return binary.BigEndian.Uint64(hash[:])<<(8*accountBytes) | uint64(accountHash(account))
}

func (t *txn) note(n note) { t.notes = n.append(t.notes) }

func (t *txn) saveNotes() {
	if len(t.notes) > 0 {
		t.set(blockKey(tableJournal, t.st.Commit), t.notes)
	}
}

// trimJournal deletes the rows from before a time.
func (t *txn) trimJournal(before time.Time) error {
	old := span{table(tableJournal).lower, blockKey(tableJournal, uint64(before.UnixMicro()))}
	it, err := t.db.NewIter(&pebble.IterOptions{LowerBound: old.lower, UpperBound: old.upper})
	if err != nil {
		return err
	}
	defer it.Close()
	if it.Last() {
		t.st.Trimmed, err = blockNumber(it.Key())
		t.deleteSpan(old)
	}
	return cmp.Or(err, it.Error())
}

// sweepNotes drops the follows of erased accounts, which a reader drops without being told.
func (t *txn) sweepNotes(key, row []byte) error {
	var kept []byte
	err := eachNote(row, func(n note) {
		if n.source == "" || !t.eitherErased(n.source, n.target) {
			kept = n.append(kept)
		}
	})
	if err == nil && len(kept) < len(row) {
		t.set(key, kept)
	}
	return err
}

// past is how the store differed at a cursor.
type past struct {
	cursor
	seed     uint64
	replaced map[uint64]positions // by block: the votes that have been replaced since
	hidden   map[uint64]bool      // by mark: whether an account that has since been hidden or shown was hidden then
	returned accountFilter        // those that were
	rows     map[string]note      // by key: the follows and handles that have changed since

	merged bool // standings have been merged since
	unsure bool // an account was then shown, which may have been hidden only by that merge
}

var errJournalLong = errors.New("the journal is too long to hold")

// readPast returns nil if there are more than limit bytes of notes since the cursor, or they do not say what the reader has.
func readPast(it *pebble.Iterator, c cursor, seed uint64, limit int64) (*past, error) {
	p := &past{cursor: c, seed: seed, replaced: map[uint64]positions{}, hidden: map[uint64]bool{}, rows: map[string]note{}}
	err := each(it, span{blockKey(tableJournal, c.commit+1), table(tableJournal).upper}, func(_, row []byte) error {
		limit -= int64(len(row))
		if limit < 0 {
			return errJournalLong
		}
		return eachNote(bytes.Clone(row), p.add) // the notes outlast the iterator's bytes
	})
	if errors.Is(err, errJournalLong) || p.unsure {
		return nil, nil
	}
	return p, err
}

// add keeps the first note of each thing.
func (p *past) add(n note) {
	number := binary.BigEndian.Uint64([]byte(n.key))
	switch n.table {
	case tableEntries:
		block := place(number).block()
		replaced := p.replaced[block]
		replaced.add(place(number).position())
		p.replaced[block] = replaced
	case tableState:
		p.merged = true
	case tableStandings:
		if _, noted := p.hidden[number]; noted {
			return
		}
		p.hidden[number] = n.was
		if n.was {
			p.unsure = p.unsure || p.merged
			p.returned.add(uint32(number % (1 << (8 * accountBytes))))
		}
	default:
		if _, noted := p.rows[n.key]; !noted {
			p.rows[n.key] = n
		}
	}
}

// hid reports whether either account of a vote or a follow that counts now was hidden at the cursor.
func (p *past) hid(v *Vote) bool {
	return len(p.returned.hashes) > 0 && (p.hidden[accountMark(p.seed, v.Source)] || p.hidden[accountMark(p.seed, v.Target)])
}
