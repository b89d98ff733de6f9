package decode

import (
	"cmp"
	"hash/maphash"
	"strings"
	"sync"

	"bellwether/pkg/step"
)

const (
	// defaultLimit holds the tags of the latest million posts at least.
	defaultLimit = 160 << 20
	// entryBytes is what a map spends on an entry, at its least full.
	entryBytes = 64
)

// Memory holds what earlier events said that later ones leave out, such as the
// tags of a post. It forgets what has gone longest without use. The zero value is
// ready, and is safe for concurrent use.
//
// It is two maps, and drops the older when the newer is full. That bounds its bytes,
// where an LRU list would bound only its entries, whose size the authors of posts choose.
type Memory struct {
	Limit int // in bytes; if zero, 160 MiB. Texts may take half as much again.

	mu sync.Mutex
	// Texts have a room of their own, so that they do not push out what decides which steps count.
	rooms     [2]room
	corrected []step.Record // see [Memory.await]
}

type room struct {
	newer, older map[uint64]string
	bytes        int // of newer
}

// A fact is a kind of entry. Its seed keeps its keys apart from those of other kinds.
type fact struct {
	seed maphash.Seed
	room int
}

var (
	textOfPost    = fact{maphash.MakeSeed(), 1}
	tagsOfPost    = fact{seed: maphash.MakeSeed()}
	repostedPost  = fact{seed: maphash.MakeSeed()}
	handleOfDID   = fact{seed: maphash.MakeSeed()}
	didOfHandle   = fact{seed: maphash.MakeSeed()}
	stepsOfHandle = fact{seed: maphash.MakeSeed()}
	syncTimeOfDID = fact{seed: maphash.MakeSeed()}
	boostOfID     = fact{seed: maphash.MakeSeed()}
	postOfID      = fact{seed: maphash.MakeSeed()}
	deletedID     = fact{seed: maphash.MakeSeed()}
)

// separator joins the parts of a value. No valid UTF-8 holds it.
const separator = "\xff"

func (m *Memory) put(f fact, key string, parts ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.insert(f, maphash.String(f.seed, key), strings.Clone(strings.Join(parts, separator)))
}

// mark gives a key an empty value, unless it has one.
func (m *Memory) mark(f fact, key string) {
	if !m.has(f, key) {
		m.put(f, key)
	}
}

func (m *Memory) insert(f fact, hash uint64, value string) {
	r := &m.rooms[f.room]
	if r.newer == nil || r.bytes >= cmp.Or(m.Limit, defaultLimit)/2/(1+f.room) {
		*r = room{newer: map[uint64]string{}, older: r.newer}
	}
	r.newer[hash] = value
	r.bytes += entryBytes + len(value)
}

func (m *Memory) get(f fact, key string) (value string, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	hash := maphash.String(f.seed, key)
	if value, found := m.rooms[f.room].newer[hash]; found {
		return value, true
	}
	value, found = m.rooms[f.room].older[hash]
	if found {
		m.insert(f, hash, value)
	}
	return value, found
}

func (m *Memory) has(f fact, key string) bool {
	_, found := m.get(f, key)
	return found
}

func (m *Memory) forget(f fact, key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	hash := maphash.String(f.seed, key)
	delete(m.rooms[f.room].newer, hash)
	delete(m.rooms[f.room].older, hash)
}
