package votes

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// A post that has a text or a declared author has one row. Its key is a time that no step of the post has passed,
// and a number that only rises. So rows are appended, they expire as a range of keys, and a cursor shows which are new.
// A row that changes, or whose post has a later step, moves to a new key.

// postKey places a row of tablePosts.
type postKey struct {
	until  step.Time
	number uint64 // 0 for a row that has yet to be written
}

func (k postKey) bytes() []byte {
	key := binary.BigEndian.AppendUint64(append(make([]byte, 0, 1+16), tablePosts), uint64(k.until)^1<<63)
	return binary.BigEndian.AppendUint64(key, k.number)
}

type postRow struct {
	postKey
	cascade uint64
	voting.Post
}

func (r *postRow) append(b []byte) []byte {
	b = binary.AppendVarint(binary.LittleEndian.AppendUint64(b, r.cascade), int64(r.First))
	b = appendBool(appendBool(appendBool(b, r.Declared), r.Gone), r.Nameless)
	return appendText(appendText(appendText(b, r.Name), r.Author), r.Text)
}

func decodePostRow(key, value []byte) (postRow, error) {
	if len(key) != 1+16 {
		return postRow{}, errMalformed
	}
	d := decoder{rest: value}
	r := postRow{
		postKey: postKey{step.Time(binary.BigEndian.Uint64(key[1:]) ^ 1<<63), binary.BigEndian.Uint64(key[9:])},
		cascade: d.fixed64(),
		Post:    voting.Post{First: step.Time(d.varint()), Declared: d.bool(), Gone: d.bool(), Nameless: d.bool(), Name: d.text(), Author: d.text(), Text: d.text()},
	}
	return r, d.finish()
}

func (r *postRow) deleted(s *voting.Standings) bool {
	return s.DeletesPost(r.cascade, min(r.First, r.until))
}

// vote is the row as a feed carries it.
func (r *postRow) vote() *Vote {
	v := r.Vote(r.cascade)
	v.Time = r.until
	return &v
}

// knownPost is enough of a row to tell that a step adds nothing to it, as nearly none does.
type knownPost struct {
	postKey
	first                    step.Time
	text, author             uint32 // hashes
	change                   int32  // its place among the txn's changed rows, from 1; 0 if it is not there
	declared, gone, nameless bool
}

// knownPostBytes is what a map spends on one, at its least full.
const knownPostBytes = 112

func (t *txn) shortHash(text string) uint32 { return uint32(xxh3.HashStringSeed(text, t.st.Seed)) }

func (t *txn) remember(r *postRow, change int) {
	t.posts[r.cascade] = knownPost{r.postKey, r.First, t.shortHash(r.Text), t.shortHash(r.Author), int32(change), r.Declared, r.Gone, r.Nameless}
}

// trimPosts forgets the older half when there is no room. Their rows stay until they expire.
func (t *txn) trimPosts() {
	room := budget(t.options.Memory).posts() / knownPostBytes
	for kept := uint64(room / 2); int64(len(t.posts)) > room; kept /= 2 {
		maps.DeleteFunc(t.posts, func(_ uint64, p knownPost) bool { return p.number+kept <= t.st.Posts })
	}
}

func (t *txn) loadPosts() error {
	if t.posts != nil {
		return nil
	}
	t.posts = map[uint64]knownPost{}
	return scan(t.batch, table(tablePosts), func(key, value []byte) error {
		r, err := decodePostRow(key, value)
		if err == nil && r.number > t.posts[r.cascade].number {
			t.remember(&r, 0)
			t.trimPosts()
		}
		return err
	})
}

// notePost takes in what a step says of its post, and blanks the post's name if the author is gone.
func (t *txn) notePost(v *Vote, staysStored bool) (err error) {
	known, found := t.posts[v.Cascade]
	if v.Post == "" || !found && v.Text == "" {
		return nil
	}
	nameless := known.nameless
	usual := found && v.Time <= known.until && (v.Text == "" || known.gone || t.shortHash(v.Text) == known.text)
	if !usual || v.Time <= known.first && (!staysStored || !t.onlyMovesFirst(known, v)) {
		nameless, err = t.updatePost(v.Cascade, known, voting.PostOf(v), v.Time)
	}
	if nameless {
		v.Post = ""
	}
	return err
}

// onlyMovesFirst notes, in memory alone, an earlier step that shows the same author. Partitions
// are read in turns, so there are many. If the author is purged, the sweep finds the step again.
func (t *txn) onlyMovesFirst(known knownPost, v *Vote) bool {
	news := voting.PostOf(v)
	if known.change != 0 || known.gone || t.shortHash(news.Author) != known.author || t.standings.Redacted(news).Gone {
		return false
	}
	known.first = v.Time
	t.posts[v.Cascade] = known
	return true
}

// declarePost applies a post record.
func (t *txn) declarePost(e *Entry) error {
	at, cascade := cmp.Or(e.TargetTime, t.sent(e)), voting.Cascade(e.Cascade)
	if e.Source == "" && e.Text == "" || t.standings.DeletesPost(cascade, at) {
		return nil
	}
	_, err := t.updatePost(cascade, t.posts[cascade], voting.DeclaredPost(&e.Record, at), at)
	return err
}

// changedPost is a row that the txn has read or made. It is written once, at the end.
type changedPost struct {
	postRow
	was   postKey
	dirty bool
}

func (t *txn) updatePost(cascade uint64, known knownPost, news voting.Post, at step.Time) (nameless bool, err error) {
	change := int(known.change)
	if change == 0 {
		row, err := t.readPost(cascade, known, news)
		if err != nil {
			return false, err
		}
		t.scratch.posts = append(t.scratch.posts, changedPost{postRow: row, was: known.postKey, dirty: known.number == 0 || row.First < known.first})
		change = len(t.scratch.posts)
	}
	r := &t.scratch.posts[change-1]
	was := r.postRow
	if known.number != 0 {
		r.First = min(r.First, known.first)
	}
	r.Post = t.standings.Redacted(r.With(news))
	if r.Nameless && !was.Nameless && (r.Declared || r.number != 0) || r.Gone && !was.Gone && r.number != 0 {
		t.st.Deletions++ // stored steps may have its name, and the files its text
	}
	if at > r.until {
		r.until = t.keepUntil(max(at, t.st.Clock))
	}
	r.dirty = r.dirty || r.postRow != was
	t.remember(&r.postRow, change)
	return r.Nameless, nil
}

// redactDeclared applies erasures and purges to the posts of some declared authors, given by their short hashes.
// It cannot wait for the sweep, as the next step would give readers the post's name again.
func (t *txn) redactDeclared(authors map[uint32]bool) error {
	if len(authors) == 0 {
		return nil
	}
	for cascade, known := range t.posts {
		if known.declared && !known.gone && authors[known.author] {
			if _, err := t.updatePost(cascade, known, voting.Post{First: known.first}, step.NoTime); err != nil {
				return err
			}
		}
	}
	return nil
}

// readPost returns the row that some news is to be added to. It reads nothing if the news replaces it whole.
func (t *txn) readPost(cascade uint64, known knownPost, news voting.Post) (postRow, error) {
	if known.number == 0 {
		return postRow{postKey{until: step.NoTime}, cascade, news}, nil
	} else if news.First < known.first && !known.declared && !known.gone && t.shortHash(news.Text) == known.text {
		return postRow{known.postKey, cascade, news}, nil
	}
	key := known.bytes()
	value, err := get(t.batch, key, nil)
	if err != nil {
		return postRow{}, err
	}
	return decodePostRow(key, value)
}

// keepUntil rounds a time up to an eighth of the horizon, so that a row seldom moves.
func (t *txn) keepUntil(at step.Time) step.Time {
	horizon := t.st.Params.Horizon
	if horizon == duration.Off {
		return math.MaxInt64
	}
	grid := max(1, step.Time(horizon.Micros()/8))
	return (at/grid + 1) * grid
}

func (t *txn) savePosts() {
	for i := range t.scratch.posts {
		r := &t.scratch.posts[i]
		if r.dirty {
			t.savePost(r)
		}
		t.remember(&r.postRow, 0)
	}
	clear(t.scratch.posts)
	t.scratch.posts = t.scratch.posts[:0]
	t.trimPosts()
}

func (t *txn) savePost(r *changedPost) {
	if r.was.number != 0 {
		t.delete(r.was.bytes())
	}
	t.st.Posts++
	r.number = t.st.Posts
	t.scratch.bytes = r.append(t.scratch.bytes[:0])
	t.set(r.bytes(), t.scratch.bytes)
	if t.frame == nil { // a sweep has none until it has news
		t.frame = t.feeds.newFrame()
	}
	t.frame.add(step.OpPost, r.vote())
}

// sweepPost deletes the row of a deleted post. If the author is gone, it leaves a row that keeps the text from coming back.
func (t *txn) sweepPost(key, value []byte) error {
	r, err := decodePostRow(key, value)
	if err != nil {
		return err
	}
	if r.deleted(&t.standings) {
		t.delete(key)
		delete(t.posts, r.cascade)
	} else if t.standings.Redacted(r.Post) != r.Post {
		r, err = decodePostRow(key, append([]byte(nil), value...)) // it outlasts the iterator's bytes
		r.Post = t.standings.Redacted(r.Post)
		t.scratch.posts = append(t.scratch.posts, changedPost{r, r.postKey, true})
	}
	return err
}

func (t *txn) expirePosts(from step.Time) {
	if t.st.Posts > 0 {
		t.deleteSpan(span{table(tablePosts).lower, postKey{until: from}.bytes()})
		maps.DeleteFunc(t.posts, func(_ uint64, p knownPost) bool { return p.until < from })
	}
}
