package votes

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/step"
)

// Steps and posts are stored in blocks, in order of arrival. An entry never moves: one that
// a later copy replaces is only marked in its block's summary. A commit appends to the
// last block by a Pebble merge, so a trickle of steps fills blocks as a flood does.

// summary is what is kept in memory of each block.
type summary struct {
	number         uint64
	first, last    step.Time // the range of its times
	middle         step.Time // about their median
	entries, votes int32     // the votes are its steps that have not been replaced
	replaced       positions
	posts          bool // it holds posts, and not steps
}

// table is where its entries are.
func (s *summary) table() byte {
	if s.posts {
		return tablePosts
	}
	return tableEntries
}

func (s *summary) encode() []byte {
	b := binary.AppendVarint(binary.AppendVarint(nil, int64(s.first)), int64(s.last))
	b = binary.AppendVarint(b, int64(s.middle-s.first))
	b = s.replaced.append(appendCount(appendCount(b, int(s.entries)), int(s.votes)))
	if s.posts { // format 2 ends before this
		b = appendBool(b, true)
	}
	return b
}

func decodeSummary(key, value []byte) (summary, error) {
	number, err := blockNumber(key)
	d := decoder{rest: value}
	s := summary{number: number, first: step.Time(d.varint()), last: step.Time(d.varint())}
	s.middle = s.first + step.Time(d.varint())
	s.entries = int32(d.upTo(blockEntries))
	s.votes = int32(d.upTo(blockEntries))
	s.replaced = d.positions()
	s.posts = len(d.rest) > 0 && d.bool()
	return s, cmp.Or(err, d.finish())
}

// columns is the rows of one block, but for its summary.
type columns struct {
	number uint64 // 0 for none
	blockWriter
	identities, accounts []byte
}

// For each entry, a block has the hash of its identity and short hashes of its two accounts.
const identityBytes, accountBytes = 8, 3

func accountHash(account string) uint32 {
	return uint32(xxh3.HashString(account) % (1 << (8 * accountBytes)))
}

func appendAccounts(b []byte, v *Vote) []byte {
	source, target := accountHash(v.Source), accountHash(v.Target)
	return append(b, byte(source), byte(source>>8), byte(source>>16), byte(target), byte(target>>8), byte(target>>16))
}

func (c *columns) reset(number uint64) {
	c.number, c.identities, c.accounts = number, c.identities[:0], c.accounts[:0]
	c.blockWriter.reset()
}

func (c *columns) add(op step.Op, v *Vote) {
	c.blockWriter.add(op, v)
	c.accounts = appendAccounts(c.accounts, v)
}

// openBlock is a block that still takes entries.
type openBlock struct {
	columns
	times                    [blockEntries]step.Time
	savedEntries, savedBytes int
	fed                      positions // of a block that the txn began: the steps that the feeds are to be given
	fedSteps                 int
}

// middle is the median of a sample of the times.
func (b *openBlock) middle() step.Time {
	var sample [15]step.Time
	for i := range sample {
		sample[i] = b.times[i*b.entries/len(sample)]
	}
	slices.Sort(sample[:])
	return sample[len(sample)/2]
}

// blocks is the writer's view of the block tables.
type blocks struct {
	summaries []summary // by number
	changed   map[uint64]struct{}
	// Tombstones have their own open block, because a retraction outlives the votes that come with it.
	votes, tombstones, posts openBlock
	recent                   [16]struct { // blocks read lately, since copies come in runs
		number              uint64
		identities, entries []byte
	}
	reader blockReader
}

// summary returns nil for a block that has expired.
func (b *blocks) summary(number uint64) *summary {
	i, found := slices.BinarySearchFunc(b.summaries, number, func(s summary, n uint64) int { return cmp.Compare(s.number, n) })
	if !found {
		return nil
	}
	return &b.summaries[i]
}

// summaryOf returns the summary of the block that a key belongs to.
func (b *blocks) summaryOf(key []byte) (*summary, error) {
	number, err := blockNumber(key)
	if s := b.summary(number); err == nil && s != nil {
		return s, nil
	}
	return nil, errMalformed
}

func (b *blocks) open() [3]*openBlock { return [3]*openBlock{&b.votes, &b.tombstones, &b.posts} }

func (b *blocks) replace(s *summary, position int) {
	s.replaced.add(position)
	b.changed[s.number] = struct{}{}
}

// postBlockBytes closes a block of posts early, as one is often read for a single entry.
const postBlockBytes = 16 << 10

// appendEntry stores a step, a tombstone or a post, and returns the number of its block.
func (t *txn) appendEntry(identity uint64, op step.Op, v *Vote) uint64 {
	b := &t.blocks.votes
	switch op {
	case opTombstone:
		b = &t.blocks.tombstones
	case opPost:
		b = &t.blocks.posts
	default:
	}
	if b.full() || op == opPost && b.entries > 1 && len(b.bytes) >= postBlockBytes {
		t.closeBlock(b)
	}
	if b.number == 0 {
		t.st.Blocks++
		b.number = t.st.Blocks
		t.blocks.summaries = append(t.blocks.summaries, summary{number: b.number, first: v.Time, last: v.Time, posts: op == opPost})
	}
	s := &t.blocks.summaries[len(t.blocks.summaries)-1]
	if s.number != b.number {
		s = t.blocks.summary(b.number)
	}
	b.times[b.entries] = v.Time
	b.add(op, v)
	b.identities = binary.LittleEndian.AppendUint64(b.identities, identity)
	s.first, s.last = min(s.first, v.Time), max(s.last, v.Time)
	s.entries++
	switch op {
	case step.OpStep:
		t.st.Tail = placeOf(b.number, b.entries)
		t.countVotes(s, 1)
	case opPost:
		t.st.PostTail = placeOf(b.number, b.entries)
	default:
	}
	return b.number
}

func (t *txn) countVotes(s *summary, n int32) {
	s.votes += n
	t.st.Votes += int64(n)
}

// feedLastVote gives the feeds the vote that was just appended. A block that is all new goes to them as it is.
func (t *txn) feedLastVote(v *Vote) {
	if b := &t.blocks.votes; b.savedEntries == 0 {
		b.fed.add(b.entries - 1)
		b.fedSteps++
	} else {
		t.frame.add(step.OpStep, v)
	}
}

// saveBlock puts in the batch what an open block has gained.
func (t *txn) saveBlock(b *openBlock) {
	if b.entries == b.savedEntries {
		return
	}
	if b.fedSteps > 0 {
		t.frame.addBlock(b.bytes, new(allPositions.without(b.fed)), b.fedSteps)
		b.fed, b.fedSteps = positions{}, 0
	}
	write := t.merge
	if b.savedEntries == 0 {
		write = t.set // a read that finds a set looks no further
	}
	write(blockKey(tableAccounts, b.number), b.accounts[2*accountBytes*b.savedEntries:])
	write(blockKey(tableIdentities, b.number), b.identities[identityBytes*b.savedEntries:])
	s := t.blocks.summary(b.number)
	write(blockKey(s.table(), b.number), b.bytes[b.savedBytes:])
	s.middle = b.middle()
	b.savedEntries, b.savedBytes = b.entries, len(b.bytes)
	t.blocks.changed[b.number] = struct{}{}
}

func (t *txn) closeBlock(b *openBlock) {
	t.saveBlock(b)
	b.reset(0)
	b.savedEntries, b.savedBytes = 0, 0
}

// release is called before a block is rewritten or deleted.
func (t *txn) release(number uint64) {
	for _, b := range t.blocks.open() {
		if b.number == number {
			t.closeBlock(b)
		}
	}
	t.blocks.recent[number%uint64(len(t.blocks.recent))].number = 0
}

// saveBlocks brings the batch up to date with the blocks in memory.
func (t *txn) saveBlocks() {
	for _, b := range t.blocks.open() {
		t.saveBlock(b)
	}
	for number := range t.blocks.changed {
		if s := t.blocks.summary(number); s != nil {
			t.set(blockKey(tableSummaries, number), s.encode())
		}
	}
	clear(t.blocks.changed)
}

// readBlock returns a block's entries, or its row in tableIdentities. It is valid until the next read or append.
func (t *txn) readBlock(table byte, number uint64) (_ []byte, err error) {
	for _, b := range t.blocks.open() {
		if b.number == number && table != tableIdentities {
			return b.bytes, nil
		} else if b.number == number {
			return b.identities, nil
		}
	}
	r := &t.blocks.recent[number%uint64(len(t.blocks.recent))]
	if r.number != number {
		r.number, r.identities, r.entries = number, r.identities[:0], r.entries[:0]
	}
	row := &r.identities
	if table != tableIdentities {
		row = &r.entries
	}
	if len(*row) == 0 {
		*row, err = get(t.batch, blockKey(table, number), *row)
		if err == nil && len(*row) == 0 {
			err = errMalformed
		}
	}
	return *row, err
}

// eachVote visits the votes of a block, whether or not they count. The visitor must read no other block.
func (t *txn) eachVote(s *summary, visit func(*Vote)) error {
	block, err := t.readBlock(tableEntries, s.number)
	if err != nil {
		return err
	}
	return t.blocks.reader.eachVote(block, &s.replaced, visit)
}

// summaryAt returns the summary of the block that a row of hashes belongs to. The row has so many bytes for each entry.
func (b *blocks) summaryAt(key, row []byte, width int) (*summary, error) {
	if s, err := b.summaryOf(key); err == nil && len(row) == width*int(s.entries) {
		return s, nil
	}
	return nil, errMalformed
}

func (b *blocks) entries() (n int) {
	for i := range b.summaries {
		n += int(b.summaries[i].entries)
	}
	return n
}
