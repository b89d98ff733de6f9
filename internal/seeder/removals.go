package seeder

import (
	"time"

	"bellwether/internal/question"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// removals knows which accounts are erased, purged, or hidden for now.
// Any goroutine may ask it. Only the one that refreshes changes it.
type removals struct {
	// Standings holds all that was ever heard, so an ingester that has lost an erasure cannot bring the account back.
	voting.Standings
	// purged holds the purges that have been applied to the history. A purged account may return, so it is taken out
	// only once.
	purged voting.Standings
	// purgedAt has, as the time of each purge since the start, when the seeder applied it.
	purgedAt voting.Standings

	unerased  []voting.Row // erasures and purges that have yet to be applied to the files
	unapplied bool         // the served sets have yet to lose some accounts
	unsaved   bool
	saved     time.Time
}

// removalsFile has keyed hashes and no names, like a store.
const removalsFile = ".removals.json" // no view's name starts with a dot

// openHistory opens a data directory, with the removals that the last run knew of.
func (r *removals) openHistory(dataDir string) (*history.Store, error) {
	past, err := history.Open(dataDir, r.Removed)
	if err == nil {
		past.Load(removalsFile, &r.Standings)
		r.changed(r.Rows()...)
		r.notePurges(r.unerased, time.Time{})
	}
	return past, err
}

// save does nothing while the history still names a deleted account, because the next run takes every saved purge to be
// applied. A delay loses nothing, since the ingesters hold the same standings.
func (r *removals) save(past *history.Store) {
	if len(r.unerased) == 0 {
		past.Save(removalsFile, &r.Standings)
		r.unsaved = false
		r.saved = time.Now()
	}
}

// start takes what the ingesters know as their feeds open.
func (r *removals) start(headers []votes.Header) {
	for _, h := range headers {
		r.changed(r.Merge(h.Standings.Rows()...)...)
	}
}

// note takes a change from a feed.
func (r *removals) note(c *voting.Change) {
	if c.Standing == nil {
		return
	}
	if row, changed := r.Update(c.Target, *c.Standing); changed {
		r.changed(row)
	}
}

func (r *removals) changed(rows ...voting.Row) {
	for _, row := range rows {
		if row.OnlyUnhidden() { // a platform sends one of these for each new account
			continue
		}
		r.unapplied, r.unsaved = true, true
		if row.Erased || row.Purge != (voting.Order{}) {
			r.unerased = append(r.unerased, row)
		}
	}
}

// notePurges records that some purges have been applied to the history, and when, if they are new.
func (r *removals) notePurges(rows []voting.Row, at time.Time) {
	for _, row := range rows {
		if row.Purge == (voting.Order{}) {
			continue
		}
		isNew := r.purged.Merge(voting.Row{Digest: row.Digest, Standing: voting.Standing{Purge: row.Purge}}) != nil
		r.purged.Merge(row) // with its handles, which posts may go by
		if isNew && !at.IsZero() {
			row.Purge.Time = step.At(at)
			r.purgedAt.Merge(row)
		}
	}
}

// deleted reports whether an account must be taken out of all that is stored.
func (r *removals) deleted(account string) bool {
	standing := r.Of(account)
	return standing.Erased || standing.Purge.After(r.purged.Of(account).Purge)
}

// OmittedFrom returns a test for the accounts that must be left out of something made at some time:
// those that are omitted, and those purged since. What is made later can name a purged account only if it has returned.
func (s *Seeder) OmittedFrom(made time.Time) func(account string) bool {
	return func(account string) bool {
		return s.Omitted(account) || s.removals.deleted(account) || s.removals.purgedAt.Of(account).Deletes(step.At(made))
	}
}

// PostOmittedFrom is [Seeder.OmittedFrom] for posts, by their ids: those that are deleted, or whose authors are omitted.
func (s *Seeder) PostOmittedFrom(made time.Time) func(post string) bool {
	r, omitted, steps := &s.removals, s.OmittedFrom(made), s.latestSteps()
	return func(id string) bool {
		if r.OfAuthor(id).Purge.After(r.purged.OfAuthor(id).Purge) || r.purgedAt.OfAuthor(id).Deletes(step.At(made)) {
			return true
		}
		if steps != nil {
			if post, held := steps.Find(steplog.Posts, id); held {
				author, named := steps.Author(post)
				return steps.PostID(post) == "" || named && omitted(steps.Accounts().Name(author))
			}
		}
		return r.HidesPost(id, step.NoTime)
	}
}

// latestSteps returns those of the last refresh, or nil.
func (s *Seeder) latestSteps() (steps *steplog.Steps) {
	for _, v := range s.state.read().views {
		if v.graph != nil {
			steps = &v.graph.steps // which are those of every view
		}
	}
	return steps
}

// Removed returns what must be left out of something made at some time.
func (s *Seeder) Removed(made time.Time) question.Removed {
	return question.Removed{Account: s.OmittedFrom(made), Post: s.PostOmittedFrom(made), Entry: s.removals.Gone, Text: s.LostText}
}

// LostText is [steplog.Steps.LostText], by the post's id.
func (s *Seeder) LostText(id string) bool {
	steps := s.latestSteps()
	if steps == nil {
		return false
	}
	post, held := steps.Find(steplog.Posts, id)
	return held && steps.LostText(post)
}

// applyRemovals takes newly deleted accounts out of the history's files, and them and hidden ones out of the served sets.
func (s *Seeder) applyRemovals() {
	r := &s.removals
	if len(r.unerased) > 0 {
		s.eraseError = s.history.Erase(r.deleted)
	}
	if r.unapplied {
		gone := func(account string) bool { return r.Removed(account) || r.deleted(account) }
		s.state.update(func(st *state) {
			st.status.Removals = time.Now().UnixMicro()
			for i := range st.views {
				v := &st.views[i]
				v.damper.Erase(gone)
				if v.set != nil {
					v.set = v.set.Without(gone)
				}
			}
		})
	}
	r.unapplied = false
	if s.eraseError == nil {
		r.notePurges(r.unerased, time.Now())
		r.unerased = nil
	}
}
