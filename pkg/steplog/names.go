package steplog

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"bellwether/pkg/voting"
)

// Names gives dense numbers to names, from 0. It only grows, so a copy of the value goes on
// giving the same answers, to any goroutine, while the original takes more. The zero value is empty.
type Names struct {
	chunks []*chunk // the full ones
	head   chunk
	// slots is a hash table with linear probing. Each has 32 bits of a key, and then a number plus one.
	slots []atomic.Uint64
}

const chunkNames = 1 << 14

// chunk holds some names with no pointer to each, which the garbage collector would have to follow.
type chunk struct {
	keys  []uint64
	ends  []uint32 // of each name in text
	text  []byte
	block *Block // that the above lie in, once the chunk is in a storage
}

func (c *chunk) name(i uint32) []byte {
	if i == 0 {
		return c.text[:c.ends[0]]
	}
	return c.text[c.ends[i-1]:c.ends[i]]
}

func (c *chunk) add(key uint64, name string) {
	c.keys = append(c.keys, key)
	c.text = append(c.text, name...)
	c.ends = append(c.ends, uint32(len(c.text)))
}

// Len is how many numbers have been given out.
func (n *Names) Len() int { return len(n.chunks)*chunkNames + len(n.head.keys) }

func (n *Names) chunk(number uint32) *chunk {
	if i := int(number / chunkNames); i < len(n.chunks) {
		return n.chunks[i]
	}
	return &n.head
}

// Bytes returns a name without copying it. It must not be changed or kept.
func (n *Names) Bytes(number uint32) []byte { return n.chunk(number).name(number % chunkNames) }

// Name returns the name of a number. It is empty if the name has been wiped.
func (n *Names) Name(number uint32) string { return string(n.Bytes(number)) }

// Hash returns a hash of a name, which is the same in every program.
func (n *Names) Hash(number uint32) uint64 { return n.chunk(number).keys[number%chunkNames] }

// Compare orders two numbers by the bytes of their names.
func (n *Names) Compare(a, b uint32) int { return bytes.Compare(n.Bytes(a), n.Bytes(b)) }

// secret keeps chosen names from crowding one part of the table, as anyone can work out their keys.
var secret = rand.Uint64() | 1

func slotHash(key uint64) uint64 { return key * secret >> 32 }

func (n *Names) home(hash uint64) int { return int(hash * uint64(len(n.slots)) >> 32) }

func (n *Names) after(slot int) int {
	if slot+1 == len(n.slots) {
		return 0
	}
	return slot + 1
}

// find returns the number that has a key and passes a test.
func (n *Names) find(key uint64, matches func(number uint32) bool) (uint32, bool) {
	hash := slotHash(key)
	for i := n.home(hash); len(n.slots) > 0; i = n.after(i) {
		slot := n.slots[i].Load()
		if slot == 0 {
			break
		}
		if number := uint32(slot) - 1; slot>>32 == hash && int(number) < n.Len() && matches(number) {
			return number, true
		}
	}
	return 0, false
}

func (n *Names) findKey(key uint64) (uint32, bool) {
	return n.find(key, func(number uint32) bool { return n.Hash(number) == key })
}

func (n *Names) findName(key uint64, name string) (uint32, bool) {
	return n.find(key, func(number uint32) bool { return string(n.Bytes(number)) == name })
}

// Find returns the number of a name, if it has one.
func (n *Names) Find(name string) (uint32, bool) { return n.findName(voting.Cascade(name), name) }

// Intern returns the number of a name, and gives it one if need be.
func (n *Names) Intern(name string) uint32 { return n.intern(voting.Cascade(name), name) }

func (n *Names) intern(key uint64, name string) uint32 {
	if number, found := n.findName(key, name); found {
		return number
	}
	return n.add(key, name)
}

// InternAll replaces each of numbers with that of its name. It is several times as quick as Intern on a large table.
func (n *Names) InternAll(names []string, numbers []uint32) {
	var keys [prefetched]uint64
	for group := range slices.Chunk(names, prefetched) {
		for i, name := range group {
			keys[i] = voting.Cascade(name)
		}
		n.prefetch(keys[:len(group)])
		for i, name := range group {
			numbers[i] = n.intern(keys[i], name)
		}
		numbers = numbers[len(group):]
	}
}

const prefetched = 128

// prefetch draws into the processor's cache what finding some keys will read.
// One look-up waits for memory three times in a row; here the waits of many overlap.
func (n *Names) prefetch(keys []uint64) {
	var slots [prefetched]uint64
	for i := 0; i < len(keys) && len(n.slots) > 0; i++ {
		slots[i] = n.slots[n.home(slotHash(keys[i]))].Load()
	}
	for i, key := range keys {
		hash := slotHash(key)
		for at := n.home(hash); slots[i] != 0 && slots[i]>>32 != hash; {
			at = n.after(at)
			slots[i] = n.slots[at].Load()
		}
	}
	var names [prefetched][]byte
	for i, slot := range slots[:len(keys)] {
		if slot != 0 {
			names[i] = n.Bytes(uint32(slot) - 1)
		}
	}
	var read byte
	for _, name := range names[:len(keys)] {
		if len(name) > 0 {
			read += name[0] + name[len(name)-1]
		}
	}
	runtime.KeepAlive(read)
}

func (n *Names) add(key uint64, name string) uint32 {
	number := uint32(n.Len())
	if 4*(n.Len()+1) > 3*len(n.slots) {
		old := n.slots
		n.slots = make([]atomic.Uint64, max(16, len(old)*3/2))
		for i := range old {
			n.put(old[i].Load())
		}
	}
	n.head.add(key, name)
	if len(n.head.keys) == chunkNames {
		n.chunks = append(n.chunks, &chunk{keys: slices.Clone(n.head.keys), ends: slices.Clone(n.head.ends), text: slices.Clone(n.head.text)})
		n.head = chunk{}
	}
	n.put(slotHash(key)<<32 | uint64(number+1))
	return number
}

func (n *Names) put(slot uint64) {
	if slot == 0 {
		return
	}
	i := n.home(slot >> 32)
	for n.slots[i].Load() != 0 {
		i = n.after(i)
	}
	n.slots[i].Store(slot)
}

// entry is what a number stands for. The zero value is a wiped one, which nothing finds.
type entry struct {
	key  uint64
	name string
}

// replace gives some numbers other entries, each with the same key or none. Earlier copies keep the old ones.
func (n *Names) replace(entries map[uint32]entry) {
	n.chunks = slices.Clone(n.chunks)
	done := map[uint32]bool{}
	for number := range entries {
		first := number - number%chunkNames
		if done[first] {
			continue
		}
		done[first] = true
		old, next := n.chunk(first), new(chunk)
		for i := range uint32(len(old.keys)) {
			e, replaced := entries[first+i]
			if !replaced {
				e = entry{old.keys[i], string(old.name(i))}
			}
			next.add(e.key, e.name)
		}
		if old == &n.head {
			n.head = *next
		} else {
			n.chunks[first/chunkNames] = next
		}
	}
}
