// Package names gives each account a small number, and takes it back when the
// account is gone, so that the big tables can be plain arrays.
//
// A map of strings would give the garbage collector a pointer per account
// to chase; this table holds none. BenchmarkFind compares the two.
package names

import (
	"bytes"
	"hash/maphash"
	"runtime"
	"slices"
)

// Table maps names to dense numbers. The zero value is empty and ready.
type Table struct {
	index Index
	texts Texts
}

var seed = maphash.MakeSeed()

func hash(name string) uint32 { return uint32(maphash.String(seed, name)) }

// Len is one more than the greatest number ever given out.
func (t *Table) Len() int { return t.index.Len() }

// Name returns the name of a number in use.
func (t *Table) Name(id uint32) string { return string(t.Bytes(id)) }

// Bytes returns the name of a number without copying it, or nothing if it is free. It is valid until the table changes.
func (t *Table) Bytes(id uint32) []byte { return t.texts.Bytes(id) }

// Clone returns a copy that shares nothing with t.
func (t *Table) Clone() *Table {
	c := *t
	c.index.slots, c.index.free = slices.Clone(t.index.slots), slices.Clone(t.index.free)
	c.texts = t.texts.compacted(make([]span, len(t.texts.spans)))
	return &c
}

// Compare orders two numbers by the bytes of their names.
func (t *Table) Compare(a, b uint32) int { return bytes.Compare(t.Bytes(a), t.Bytes(b)) }

// Find returns the number of a name, if it has one.
func (t *Table) Find(name string) (uint32, bool) {
	id := t.find(name, hash(name))
	return id, id != Absent
}

func (t *Table) find(name string, hash uint32) uint32 {
	for id := range t.index.Candidates(hash) {
		if string(t.Bytes(id)) == name {
			return id
		}
	}
	return Absent
}

// AtOnce is the most names that [Table.FindAll] takes.
const AtOnce = 128

// FindAll sets ids[i] to the number of names[i], or to [Absent]. A look-up in a large table
// waits for memory three times in a row. Here the waits of many names overlap.
func (t *Table) FindAll(names []string, ids []uint32) {
	var hashes [AtOnce]uint32
	var spans [AtOnce]span
	for i, name := range names {
		hashes[i] = hash(name)
	}
	t.index.First(hashes[:len(names)], ids)
	for i, id := range ids[:len(names)] {
		if id != Absent {
			spans[i] = t.texts.spans[id]
		}
	}
	var read byte
	for _, s := range spans[:len(names)] {
		if name := t.texts.at(s); len(name) > 0 {
			read += name[0] + name[len(name)-1]
		}
	}
	runtime.KeepAlive(read)
	for i, name := range names {
		if ids[i] != Absent && string(t.texts.at(spans[i])) != name { // another name has the same hash
			ids[i] = t.find(name, hashes[i])
		}
	}
}

// Intern returns the number of a name, giving it one if need be.
func (t *Table) Intern(name string) uint32 {
	hash := hash(name)
	id := t.find(name, hash)
	if id == Absent {
		id = t.index.Add(hash)
		t.texts.Set(id, name)
	}
	return id
}

// Release forgets a name, wipes its bytes and frees its number for another.
func (t *Table) Release(id uint32) {
	t.index.Remove(uint32(maphash.Bytes(seed, t.Bytes(id))), id)
	t.texts.Set(id, "")
}
