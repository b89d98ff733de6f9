package voting

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"bellwether/pkg/step"
)

// Digest stands for an account without holding its name. It is a key, the HMAC
// of the name under that key, and a quick hash that spares most names the HMAC.
type Digest struct {
	Key  [32]byte
	HMAC [16]byte
	Hint uint32
}

// Row is the standing of the account behind a digest. That of a deleted post has only the hash of its [Cascade], in place of an HMAC.
type Row struct {
	Digest
	Standing
}

// Standings holds the standing of accounts and posts, and no names. The zero value is
// empty and ready, and its methods are safe for concurrent use.
type Standings struct {
	mu       sync.RWMutex
	groups   []*keyGroup
	byHandle map[table]Standing   // of the accounts that have had it
	deleted  map[uint64]step.Time // [Standing.DeletedUntil] by cascade
	any      atomic.Bool          // there is a row
}

// keyGroup is the rows under one key. Stores that began apart have different keys.
type keyGroup struct {
	key    [32]byte
	seed   uint64
	byHint map[uint32][]member
}

type member struct {
	hmac [16]byte
	Standing
}

func (g *keyGroup) hint(account string) uint32 { return uint32(xxh3.HashStringSeed(account, g.seed)) }

func (g *keyGroup) digest(account string) Digest {
	mac := hmac.New(sha256.New, g.key[:])
	mac.Write([]byte(account))
	return Digest{g.key, [16]byte(mac.Sum(nil)), g.hint(account)}
}

func (g *keyGroup) find(d Digest) int {
	return slices.IndexFunc(g.byHint[d.Hint], func(m member) bool { return m.hmac == d.HMAC })
}

// Empty reports whether there has never been a row.
func (s *Standings) Empty() bool { return !s.any.Load() }

// Of returns the standing of an account.
func (s *Standings) Of(account string) (standing Standing) {
	if !s.any.Load() {
		return standing
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, g := range s.groups {
		if members := g.byHint[g.hint(account)]; members != nil {
			if i := g.find(g.digest(account)); i >= 0 {
				standing = standing.With(members[i].Standing)
			}
		}
	}
	return standing
}

// Erased reports whether the account was erased.
func (s *Standings) Erased(account string) bool { return s.Of(account).Erased }

// Removed reports whether the account is erased or hidden.
func (s *Standings) Removed(account string) bool { return s.Of(account).Removed() }

// Judge gives the verdict on a vote.
func (s *Standings) Judge(v *Vote) Verdict {
	if !s.any.Load() {
		return Counts
	}
	if s.DeletesPost(v.Cascade, v.Time) {
		return Deleted
	}
	return Judge(s.Of(v.Source), s.Of(v.Target), v.Time)
}

// DeletesPost reports whether a post, given by the hash of its [Cascade], was deleted with its steps of time t.
func (s *Standings) DeletesPost(cascade uint64, t step.Time) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	until, deleted := s.deleted[cascade]
	return deleted && t <= until
}

// OfAuthor returns the standing of the account that a post's URI names, by its id or by a handle that it has had.
func (s *Standings) OfAuthor(post string) Standing {
	if !s.any.Load() {
		return Standing{}
	}
	author := AuthorOf(post)
	if author == "" {
		return Standing{}
	}
	standing := s.ofName(author)
	if user, _, found := strings.Cut(author, "@"); found { // the steps of one server may leave its host out
		standing = standing.With(s.ofName(user))
	}
	return standing
}

func (s *Standings) ofName(name string) Standing {
	standing := s.Of(name)
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.byHandle) == 0 || strings.HasPrefix(name, "did:") { // Bluesky's ids are never handles, and the hash is slow
		return standing
	}
	return standing.With(s.byHandle[table(handleHash(name))])
}

// Gone reports whether something that a user has listed, an id or a handle with or without @, is of an account that is removed or was purged.
func (s *Standings) Gone(entry string) bool {
	if !s.any.Load() {
		return false
	}
	standing := s.ofName(strings.TrimPrefix(entry, "@")).With(s.Of(entry))
	return standing.RulesOut(step.NoTime)
}

// HidesPost reports whether a post whose first step has the given time must not be shown: it is
// deleted, or the author in its URI is erased or hidden, or was purged at or after that time.
func (s *Standings) HidesPost(post string, first step.Time) bool {
	if !s.any.Load() {
		return false
	}
	author := s.OfAuthor(post)
	return author.RulesOut(first) || s.DeletesPost(Cascade(post), first)
}

// Redact blanks the vote's post if the author in its URI is erased, or was purged since. It reports whether it did.
func (s *Standings) Redact(v *Vote) bool {
	if !s.any.Load() || !s.OfAuthor(v.Post).Deletes(v.Time) {
		return false
	}
	v.Post, v.Text = "", ""
	return true
}

func deletionRow(cascade uint64, until step.Time) (row Row) {
	binary.LittleEndian.PutUint64(row.HMAC[:], cascade)
	row.DeletedUntil = until
	return row
}

// Update adds to the standing of an account, or of the post of that name if the news is a deletion.
// If that changes it, it returns the new row.
func (s *Standings) Update(account string, news Standing) (row Row, changed bool) {
	if news.DeletedUntil != 0 {
		row = deletionRow(Cascade(account), news.DeletedUntil)
		return row, s.Merge(row) != nil
	}
	old := s.Of(account)
	if old.With(news) == old {
		return row, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.groups) == 0 { // any key that is known will do, and each further one would slow Of
		_, _ = rand.Read(row.Key[:]) // it never fails
		s.group(row.Key)
	}
	return s.merge(Row{s.groups[0].digest(account), old.With(news)})
}

// Merge adds rows, and returns those that have changed, as they now are.
func (s *Standings) Merge(rows ...Row) (changed []Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, row := range rows {
		if row, isNew := s.merge(row); isNew {
			changed = append(changed, row)
		}
	}
	return changed
}

func (s *Standings) merge(row Row) (_ Row, changed bool) {
	if !s.any.Load() {
		s.byHandle = map[table]Standing{}
		s.deleted = map[uint64]step.Time{}
		s.any.Store(true)
	}
	if row.DeletedUntil != 0 {
		cascade := binary.LittleEndian.Uint64(row.HMAC[:])
		old := s.deleted[cascade]
		s.deleted[cascade] = max(old, row.DeletedUntil)
		return row, row.DeletedUntil > old
	}
	g := s.group(row.Key)
	i := g.find(row.Digest)
	if i < 0 {
		i = len(g.byHint[row.Hint])
		g.byHint[row.Hint] = append(g.byHint[row.Hint], member{hmac: row.HMAC})
	}
	m := &g.byHint[row.Hint][i]
	row.Standing = m.With(row.Standing)
	changed = row.Standing != m.Standing
	m.Standing = row.Standing

	unnamed := row.Standing
	unnamed.handles = ""
	for rest := row.handles; rest != ""; rest = rest[hashBytes:] {
		s.byHandle[rest[:hashBytes]] = s.byHandle[rest[:hashBytes]].With(unnamed)
	}
	return row, changed
}

func (s *Standings) group(key [32]byte) *keyGroup {
	if i := slices.IndexFunc(s.groups, func(g *keyGroup) bool { return g.key == key }); i >= 0 {
		return s.groups[i]
	}
	g := &keyGroup{key, xxh3.Hash(key[:]), map[uint32][]member{}}
	s.groups = append(s.groups, g) // new rows go under the least key, so stores that share their rows come to use one
	slices.SortFunc(s.groups, func(a, b *keyGroup) int { return bytes.Compare(a.key[:], b.key[:]) })
	return g
}

// Forget drops and returns the deletions of posts, and the rows that hold only unhides, from before floor.
// A platform sends many of both, so they must not pile up.
func (s *Standings) Forget(floor step.Time) (dropped []Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for cascade, until := range s.deleted {
		if until < floor {
			dropped = append(dropped, deletionRow(cascade, until))
			delete(s.deleted, cascade)
		}
	}
	for _, g := range s.groups {
		maps.DeleteFunc(g.byHint, func(hint uint32, members []member) bool {
			m := members[0]
			if _, unhide := m.Latest(); len(members) > 1 || !m.OnlyUnhidden() || unhide.Time >= floor {
				return false
			}
			dropped = append(dropped, Row{Digest{g.key, m.hmac, hint}, m.Standing})
			return true
		})
	}
	return dropped
}

// Rows returns every row, in a fixed order. An account that is known under two keys has two.
func (s *Standings) Rows() []Row {
	s.mu.RLock()
	defer s.mu.RUnlock()
	rows := slices.Grow(s.accountRows(), len(s.deleted))
	for _, cascade := range slices.Sorted(maps.Keys(s.deleted)) {
		rows = append(rows, deletionRow(cascade, s.deleted[cascade]))
	}
	return rows
}

func (s *Standings) accountRows() (rows []Row) {
	for _, g := range s.groups {
		for hint, members := range g.byHint {
			for _, m := range members {
				rows = append(rows, Row{Digest{g.key, m.hmac, hint}, m.Standing})
			}
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(bytes.Compare(a.Key[:], b.Key[:]), bytes.Compare(a.HMAC[:], b.HMAC[:]))
	})
	return rows
}

// A row is encoded as its digest and its standing, or as the hash and the time of a deleted post.
const (
	accountKeyBytes = 32 + 16
	digestBytes     = accountKeyBytes + 4
	deletionBytes   = 16
)

// Encode returns the part of the row that identifies it, and the rest.
func (r Row) Encode() (key, value []byte) {
	if r.DeletedUntil != 0 {
		return slices.Clone(r.HMAC[:8]), binary.LittleEndian.AppendUint64(nil, uint64(r.DeletedUntil))
	}
	return slices.Concat(r.Key[:], r.HMAC[:]), r.Append(binary.LittleEndian.AppendUint32(nil, r.Hint))
}

// ParseRow reads the two parts that [Row.Encode] gave, end to end.
func ParseRow(b []byte) (Row, error) {
	if len(b) == deletionBytes {
		return deletionRow(binary.LittleEndian.Uint64(b), step.Time(binary.LittleEndian.Uint64(b[8:]))), nil
	} else if len(b) < digestBytes {
		return Row{}, errBadStanding
	}
	standing, err := ParseStanding(b[digestBytes:])
	return Row{Digest{[32]byte(b), [16]byte(b[32:]), binary.LittleEndian.Uint32(b[accountKeyBytes:])}, standing}, err
}

// MarshalJSON writes a list of the rows in base64.
func (s *Standings) MarshalJSON() ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	encoded := make([][]byte, 0, len(s.deleted))
	for _, row := range s.accountRows() {
		encoded = append(encoded, slices.Concat(row.Encode()))
	}
	for cascade, until := range s.deleted { // there may be millions, which would take ten times the memory as rows
		encoded = append(encoded, slices.Concat(deletionRow(cascade, until).Encode()))
	}
	return json.Marshal(encoded)
}

// UnmarshalJSON adds what [Standings.MarshalJSON] wrote.
func (s *Standings) UnmarshalJSON(text []byte) error {
	var encoded [][]byte
	if err := json.Unmarshal(text, &encoded); err != nil {
		return err
	}
	for _, b := range encoded {
		row, err := ParseRow(b)
		if err != nil {
			return err
		}
		s.Merge(row)
	}
	return nil
}
