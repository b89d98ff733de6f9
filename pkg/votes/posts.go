package votes

import (
	"cmp"
	"maps"
	"math"
	"strings"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// A post that has a text or a declared author is an entry of a block, and the index finds it as it finds the
// copy of a step. When the post changes, or has a step later than its entry's time, a new entry replaces the old.

// posts is the writer's view of them.
type posts struct {
	known    postCache
	nameless map[uint64]step.Time // every post whose name is gone, and when it expires; nil until loaded
	held     []heldPost           // those that the txn has read or made
	heldAt   map[uint64]int       // by cascade
}

func (t *txn) loadPosts() error {
	if t.posts.nameless != nil {
		return nil
	}
	t.posts.nameless = map[uint64]step.Time{}
	t.posts.heldAt = map[uint64]int{}
	return t.scanPosts(func(s *summary, block []byte) error {
		return eachPost(block, &s.replaced, func(_ int, r *postRow) {
			if !t.postIsOver(r) {
				t.remember(r)
			}
		})
	})
}

// scanPosts visits the blocks of posts as they were before the txn.
func (t *txn) scanPosts(visit func(s *summary, block []byte) error) error {
	return scan(t.db.DB, table(tablePosts), func(key, block []byte) error {
		s, err := t.blocks.summaryOf(key)
		if err != nil {
			return err
		}
		return visit(s, block)
	})
}

// postIsOver reports whether a row has expired or been deleted, though its block is still there.
func (t *txn) postIsOver(r *postRow) bool { return r.until < t.st.KeptFrom || r.deleted(&t.standings) }

func (t *txn) textHash(text string) uint32 { return uint32(xxh3.HashStringSeed(text, t.st.Seed)) }

func (t *txn) remember(r *postRow) knownPost {
	if r.Nameless {
		t.posts.nameless[r.cascade] = r.until
	} else {
		delete(t.posts.nameless, r.cascade)
	}
	known := knownPost{
		cascade: r.cascade, until: r.until, first: r.First, text: t.textHash(r.Text),
		gone: r.Gone, nameless: r.Nameless, authorless: !r.Gone && r.Author == "",
	}
	t.posts.known.put(known)
	return known
}

// readUncachedPosts reads the rows that [txn.notePost] will need. The index is quicker for many at once, above all from its file.
func (t *txn) readUncachedPosts(entries []Entry) error {
	if t.posts.known.neverUsed() {
		return nil
	}
	cascades := make([]uint64, 0, len(entries))
	for i := range entries {
		if entries[i].Cascade != "" {
			cascades = append(cascades, voting.Cascade(entries[i].Cascade))
		}
	}
	return t.readPosts(t.posts.known.lacks(cascades))
}

// notePost takes in what a step says of its post, and blanks the post's name if the author is gone.
// Unless the verdict is Deleted, a later sweep will find the step, with that name.
func (t *txn) notePost(v *Vote, verdict voting.Verdict) (err error) {
	if v.Post == "" || verdict == voting.Deleted && t.standings.DeletesPost(v.Cascade, v.Time) {
		return nil
	}
	if t.posts.known.neverUsed() && !t.mayChange(&knownPost{until: step.NoTime}, v, verdict) {
		return nil
	}
	known, found := t.posts.known.get(v.Cascade)
	if !found {
		r, err := t.holdPost(v.Cascade)
		if err != nil {
			return err
		}
		known = t.remember(&r.postRow)
	}
	if t.mayChange(&known, v, verdict) {
		news := voting.PostOf(v)
		if v.Text == "" { // a row that has never had a text needs no name
			news.Name = ""
		}
		known, err = t.updatePost(v.Cascade, news, v.Time)
	}
	if known.nameless {
		v.Post = ""
	}
	return err
}

// noteRemovedStep is notePost for a stored step that is hidden, is deleted or loses its post.
func (t *txn) noteRemovedStep(v Vote) error {
	v.Post = strings.Clone(v.Post) // a row outlasts the block's bytes
	v.Source = strings.Clone(v.Source)
	return t.notePost(&v, voting.Deleted)
}

// mayChange reports whether a step has anything to add to its post, as few have.
func (t *txn) mayChange(known *knownPost, v *Vote, verdict voting.Verdict) bool {
	switch {
	case known.until == step.NoTime: // if the author seems to be removed, a text that comes later must go too
		return v.Text != "" || verdict != voting.Counts && voting.AuthorOf(v.Post) == "" && t.standings.Of(v.Source).RulesOut(v.Time)
	case v.Time > known.until || v.Text != "" && !known.gone && t.textHash(v.Text) != known.text:
		return true
	case v.Time > known.first || known.nameless:
		return false
	}
	// If the URI has the author, an earlier step matters only to a purge, whose sweep will find that step.
	return !known.authorless || verdict == voting.Deleted || voting.AuthorOf(v.Post) == "" || t.standings.OfAuthor(v.Post).Deletes(v.Time)
}

// declarePost applies a post record.
func (t *txn) declarePost(e *Entry) error {
	at := cmp.Or(e.TargetTime, t.sent(e))
	cascade := voting.Cascade(e.Cascade)
	if e.Source == "" && e.Text == "" || t.standings.DeletesPost(cascade, at) {
		return nil
	}
	_, err := t.updatePost(cascade, voting.DeclaredPost(&e.Record, at), at)
	return err
}

func (t *txn) updatePost(cascade uint64, news voting.Post, at step.Time) (knownPost, error) {
	r, err := t.holdPost(cascade)
	if err != nil {
		return knownPost{}, err
	}
	was := r.postRow
	if r.until != step.NoTime {
		news = r.With(news)
	}
	r.Post = t.standings.Redacted(news)
	if r.Nameless && !was.Nameless || r.Gone && !was.Gone && r.entry != 0 {
		t.st.Deletions++ // stored steps may have its name, and the files its text
	}
	if at > r.until {
		r.until = t.keepUntil(max(at, t.st.Clock))
	}
	r.changed = r.changed || r.postRow != was
	return t.remember(&r.postRow), nil
}

// keepUntil adds an eighth of the horizon to a time, so that a post is seldom written again.
func (t *txn) keepUntil(at step.Time) step.Time {
	if t.st.Params.Horizon == duration.Off {
		return math.MaxInt64
	}
	return at + step.Time(t.st.Params.Horizon.Micros()/8)
}

// redactPosts applies the erasures and purges to the posts of a block, and returns the entries that this outdates.
// For a declared author that cannot wait for the sweep, as the next step would give readers the post's name again.
func (t *txn) redactPosts(s *summary, block []byte) (outdated positions, err error) {
	var failed error
	err = eachPost(block, &s.replaced, func(i int, r *postRow) {
		if t.standings.Redacted(r.Post) != r.Post && !t.postIsOver(r) {
			outdated.add(i)
			failed = cmp.Or(failed, t.redactPost(r.cascade))
		}
	})
	return outdated, cmp.Or(err, failed)
}

func (t *txn) redactPost(cascade uint64) error {
	r, err := t.holdPost(cascade)
	if err == nil {
		r.Post = t.standings.Redacted(r.Post)
		r.changed = true
		t.remember(&r.postRow)
	}
	return err
}

// redactAllPosts is for standings that have come without the names. It reads every step too, as one may show whose a later text is.
func (t *txn) redactAllPosts() error {
	if err := t.loadPosts(); err != nil {
		return err
	}
	t.posts.known.forgetIf(func(*knownPost) bool { return true }) // some may be deleted
	err := t.scanPosts(func(s *summary, block []byte) error {
		_, err := t.redactPosts(s, block)
		return err
	})
	for i := 0; i < len(t.blocks.summaries) && err == nil; i++ {
		err = t.noteRemovedSteps(&t.blocks.summaries[i])
	}
	return err
}

// noteRemovedSteps takes in the steps of a block whose source is removed.
func (t *txn) noteRemovedSteps(s *summary) error {
	if s.votes == 0 {
		return nil
	}
	var removed []Vote // noting one may read other blocks, into the same memory
	err := t.eachVote(s, func(v *Vote) {
		if t.standings.Of(v.Source).RulesOut(v.Time) {
			removed = append(removed, Vote{Source: strings.Clone(v.Source), Post: strings.Clone(v.Post), Cascade: v.Cascade, Time: v.Time})
		}
	})
	for i := 0; i < len(removed) && err == nil; i++ {
		err = t.notePost(&removed[i], voting.Deleted)
	}
	return err
}

// forgetExpired leaves memory as it would be if it were loaded again.
func (p *posts) forgetExpired(from step.Time) {
	p.known.forgetIf(func(known *knownPost) bool { return known.until < from })
	maps.DeleteFunc(p.nameless, func(_ uint64, until step.Time) bool { return until < from })
}
