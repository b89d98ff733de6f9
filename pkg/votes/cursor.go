package votes

import (
	"fmt"
	"slices"
	"time"

	"bellwether/pkg/step"
)

// cursor is a moment in the life of a store. What has been appended since is found by
// its place, and every other change by the journal.
type cursor struct {
	run            string
	commit         uint64
	tail, postTail place // where the next vote and the next post were to go
	clock          step.Time
}

// place is the number of a block times blockEntries, plus a position in it.
type place uint64

func placeOf(block uint64, position int) place { return place(block*blockEntries + uint64(position)) }

func (p place) block() uint64 { return uint64(p / blockEntries) }
func (p place) position() int { return int(p % blockEntries) }

// run is one process's stretch of commits. A copy of a store that goes its own way
// does so in a run of its own, and so can tell which cursors are of its past.
type run struct {
	ID    string `json:"id"`
	After uint64 `json:"after"` // the last commit of the run before
}

const runsKept = 16

const cursorLayout = "%s %d %d %d %d"

func (st *state) cursor() string {
	id := "none"
	if len(st.Runs) > 0 {
		id = st.Runs[len(st.Runs)-1].ID
	}
	return fmt.Sprintf(cursorLayout, id, st.Commit, st.Tail, st.PostTail, int64(st.Clock))
}

// resumable reads a cursor, and reports whether the store can say all that has changed since.
func (st *state) resumable(text string) (c cursor, ok bool) {
	if _, err := fmt.Sscanf(text, cursorLayout, &c.run, &c.commit, &c.tail, &c.postTail, &c.clock); err != nil {
		return c, false
	}
	i := slices.IndexFunc(st.Runs, func(r run) bool { return r.ID == c.run })
	last := st.Commit
	if i+1 < len(st.Runs) {
		last = st.Runs[i+1].After
	}
	// If the floor has gone back, votes count again that the reader may or may not have.
	return c, i >= 0 && c.commit <= last && c.commit >= st.Trimmed && st.Params.Floor(c.clock) <= st.floor()
}

// numberCommit makes the txn a commit. Its number is the wall clock's time, or just above the last, so that the journal can be trimmed by age.
func (t *txn) numberCommit() {
	st := t.st
	if n := len(st.Runs); n == 0 || st.Runs[n-1].ID != t.run {
		st.Runs = append(slices.Clone(st.Runs[max(0, n+1-runsKept):]), run{t.run, st.Commit})
	}
	st.Commit = max(st.Commit+1, uint64(time.Now().UnixMicro()))
}

// forgetCursors is for a change that the journal cannot describe. Every reader then needs a snapshot.
func (t *txn) forgetCursors() {
	t.run = newRunID()
	t.st.Runs = nil
	t.numberCommit()
}
