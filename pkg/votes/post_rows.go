package votes

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// postRow is all that is stored of a post.
type postRow struct {
	cascade uint64
	until   step.Time // which no step of the post has passed; step.NoTime if nothing is stored
	voting.Post
}

type packingRoom [binary.MaxVarintLen64 + 3]byte

// pack fits the row into the fields of a vote, for a block. The vote uses room.
func (r *postRow) pack(room *packingRoom) Vote {
	rest := binary.AppendVarint(room[:0], int64(r.until-r.First))
	rest = appendBool(appendBool(appendBool(rest, r.Declared), r.Gone), r.Nameless)
	return Vote{Time: r.until, Cascade: r.cascade, Post: r.Name, Source: r.Author, Target: r.Text, SourceName: asText(rest), Weight: 1}
}

func unpackPost(v *Vote) (postRow, error) {
	d := decoder{rest: []byte(v.SourceName)}
	post := voting.Post{Name: v.Post, Author: v.Source, Text: v.Target, First: v.Time - step.Time(d.varint()), Declared: d.bool(), Gone: d.bool(), Nameless: d.bool()}
	return postRow{v.Cascade, v.Time, post}, d.finish()
}

// eachPost visits the posts of a block that are not in skip. The row is valid only during the call.
func eachPost(block []byte, skip *positions, visit func(position int, r *postRow)) (err error) {
	var reader blockReader
	var v Vote
	var r postRow
	for reader.start(block); reader.next(); {
		if skip.has(reader.index) {
			continue
		}
		reader.vote(&v)
		r, err = unpackPost(&v)
		if err != nil {
			return err
		}
		visit(reader.index, &r)
	}
	return reader.finish()
}

func (r *postRow) deleted(s *voting.Standings) bool {
	return s.DeletesPost(r.cascade, min(r.First, r.until))
}

// addTo gives a frame the row, unless it has had neither a text nor a declared author.
func (r *postRow) addTo(f *frame) {
	if r.Name != "" || r.Nameless {
		var room packingRoom
		f.add(opPost, new(r.pack(&room)))
	}
}

// heldPost is a row that the txn has read or made. However often it changes, it is written once.
type heldPost struct {
	postRow
	entry   place // where it was read from, or 0
	changed bool
}

func (t *txn) postIdentity(cascade uint64) uint64 {
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], cascade)
	return max(1, xxh3.HashSeed(b[:], t.st.Seed))
}

// holdPost returns the txn's copy of a post's row, which is valid until the next call.
func (t *txn) holdPost(cascade uint64) (*heldPost, error) {
	p := &t.posts
	i, held := p.heldAt[cascade]
	if !held {
		i = len(p.held)
		if err := t.readPosts([]uint64{cascade}); err != nil {
			return nil, err
		}
	}
	r := &p.held[i]
	if r.until != step.NoTime && t.postIsOver(&r.postRow) {
		*r = heldPost{postRow: postRow{cascade: cascade, until: step.NoTime}, entry: r.entry}
	}
	return r, nil
}

// readPosts makes the txn hold the rows of some posts, whether or not they are stored.
func (t *txn) readPosts(cascades []uint64) error {
	p := &t.posts
	first := len(p.held)
	var identities []uint64
	for _, cascade := range cascades {
		if _, held := p.heldAt[cascade]; !held {
			p.heldAt[cascade] = len(p.held)
			p.held = append(p.held, heldPost{postRow: postRow{cascade: cascade, until: step.NoTime}})
			identities = append(identities, t.postIdentity(cascade))
		}
	}
	if len(t.index.segments) == 0 { // outside a commit, it may have yet to be built
		if err := t.reserveIndex(0); err != nil {
			return err
		}
	}
	found := make([][]uint64, len(identities))
	err := t.index.searchFull(identities, found)
	for i := 0; i < len(identities) && err == nil; i++ {
		if i%prefetchedAtOnce == 0 {
			t.index.last().prefetch(identities[i:min(i+prefetchedAtOnce, len(identities))])
		}
		err = t.readPost(lookup{identities[i], found[i], true}, &p.held[first+i])
	}
	return err
}

func (t *txn) readPost(l lookup, r *heldPost) (err error) {
	var old stored
	if err := t.find(l, &old); err != nil || old.block == nil {
		return err
	}
	r.entry = placeOf(old.block.number, old.position)
	r.postRow, err = unpackPost(&old.Vote)
	for _, text := range []*string{&r.Name, &r.Author, &r.Text} {
		*text = strings.Clone(*text) // it outlasts the block's bytes
	}
	return err
}

// savePosts appends the rows that have changed, and tells the feeds.
func (t *txn) savePosts() error {
	p := &t.posts
	if len(p.held) == 0 {
		return nil
	}
	changed := slices.DeleteFunc(p.held, func(r heldPost) bool { return !r.changed })
	for rows := range slices.Chunk(changed, prefetchedAtOnce) {
		if err := t.reserveIndex(len(rows)); err != nil {
			return err
		}
		var identities [prefetchedAtOnce]uint64
		for i := range rows {
			identities[i] = t.postIdentity(rows[i].cascade)
		}
		t.index.last().prefetch(identities[:len(rows)])
		for i := range rows {
			t.savePost(identities[i], &rows[i])
		}
	}
	clear(changed)
	clear(p.heldAt)
	p.held = p.held[:0]
	return nil
}

func (t *txn) savePost(identity uint64, r *heldPost) {
	if r.entry != 0 {
		t.blocks.replace(t.blocks.summary(r.entry.block()), r.entry.position())
	}
	var room packingRoom
	entry := r.pack(&room)
	t.index.put(identity, r.entry.block(), t.appendEntry(identity, opPost, &entry))
	r.addTo(t.frame)
}
