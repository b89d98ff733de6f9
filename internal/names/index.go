package names

import (
	"iter"
	"math"
	"runtime"
)

// Absent stands for the number of a key that has none.
const Absent = math.MaxUint32

// Index gives out dense numbers, and finds them by the hashes of their keys. The caller keeps the keys.
// The zero value is empty and ready.
type Index struct {
	slots []slot // open addressing with linear probing
	given uint32
	free  []uint32
}

type slot struct {
	hash uint32
	id   uint32 // the number plus one; 0 marks an empty slot
}

// Len is one more than the greatest number ever given out.
func (x *Index) Len() int { return int(x.given) }

func (x *Index) home(hash uint32) int { return int(uint64(hash) * uint64(len(x.slots)) >> 32) }

func (x *Index) after(i int) int {
	if i+1 == len(x.slots) {
		return 0
	}
	return i + 1
}

// Candidates yields the numbers whose keys have a hash.
func (x *Index) Candidates(hash uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i := x.home(hash); len(x.slots) > 0 && x.slots[i].id != 0; i = x.after(i) {
			if x.slots[i].hash == hash && !yield(x.slots[i].id-1) {
				return
			}
		}
	}
}

// First sets ids[i] to the first candidate for hashes[i], or to [Absent]. The waits for memory of many overlap here.
func (x *Index) First(hashes, ids []uint32) {
	var read uint32
	for i := 0; i < len(hashes) && len(x.slots) > 0; i++ {
		read += x.slots[x.home(hashes[i])].id
	}
	runtime.KeepAlive(read)
	for i, hash := range hashes {
		ids[i] = Absent
		for id := range x.Candidates(hash) {
			ids[i] = id
			break
		}
	}
}

// Add returns the number for a new key.
func (x *Index) Add(hash uint32) (id uint32) {
	if last := len(x.free) - 1; last >= 0 {
		id, x.free = x.free[last], x.free[:last]
	} else if id, x.given = x.given, x.given+1; 4*x.Len() > 3*len(x.slots) {
		old := x.slots
		x.slots = make([]slot, max(16, len(old)*3/2))
		for _, s := range old {
			if s.id != 0 {
				x.put(s)
			}
		}
	}
	x.put(slot{hash, id + 1})
	return id
}

func (x *Index) put(s slot) {
	i := x.home(s.hash)
	for x.slots[i].id != 0 {
		i = x.after(i)
	}
	x.slots[i] = s
}

// Remove frees a number for another key. It pulls back the slots that had probed past this one's.
func (x *Index) Remove(hash, id uint32) {
	hole := x.home(hash)
	for x.slots[hole].id != id+1 {
		hole = x.after(hole)
	}
	for i := x.after(hole); x.slots[i].id != 0; i = x.after(i) {
		if home := x.home(x.slots[i].hash); uint32(i-home) >= uint32(i-hole) { // a distance that wraps round is the longer
			x.slots[hole], hole = x.slots[i], i
		}
	}
	x.slots[hole], x.free = slot{}, append(x.free, id)
}
