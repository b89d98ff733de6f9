package engine

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"bellwether/internal/names"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
)

// tags numbers the tags in use, and the lists of them that votes have. Lists are numbered from 1, and 0 stands for none.
type tags struct {
	names   dictionary
	lists   dictionary // by their tags, folded and sorted
	members [][]uint32 // by list, less one

	key    []byte   // a buffer
	folded []string // another
}

// dictionary numbers the keys that are in use.
type dictionary struct {
	names.Table
	uses []uint32
}

// hold counts one more use of a key, and reports whether it is the first.
func (d *dictionary) hold(key string) (id uint32, first bool) {
	if id = d.Intern(key); int(id) == len(d.uses) {
		d.uses = append(d.uses, 0)
	}
	d.uses[id]++
	return id, d.uses[id] == 1
}

// release counts one use fewer, and reports whether it was the last.
func (d *dictionary) release(id uint32) bool {
	if d.uses[id]--; d.uses[id] == 0 {
		d.Release(id)
	}
	return d.uses[id] == 0
}

// put sets an item of a slice, and lengthens it if need be.
func put[T any](items *[]T, i uint32, item T) {
	*items = append(*items, make([]T, max(0, int(i)+1-len(*items)))...)
	(*items)[i] = item
}

// keyOf is valid until the next call, which a dictionary needs no longer than. It leaves the list's tags in t.folded.
func (t *tags) keyOf(list []string) string {
	t.key, t.folded = t.key[:0], t.folded[:0]
	for _, tag := range list {
		t.folded = append(t.folded, step.FoldTag(tag))
	}
	if len(list) > 1 {
		slices.Sort(t.folded)
		t.folded = slices.Compact(t.folded)
	}
	for _, tag := range t.folded {
		t.key = append(binary.AppendUvarint(t.key, uint64(len(tag))), tag...)
	}
	return unsafe.String(&t.key[0], len(t.key))
}

// hold returns the number of a list, and keeps it until it is released.
func (t *tags) hold(list []string) uint32 {
	if len(list) == 0 {
		return 0
	}
	entry, first := t.lists.hold(t.keyOf(list))
	if first {
		members := make([]uint32, len(t.folded))
		for i, tag := range t.folded {
			members[i], _ = t.names.hold(tag)
		}
		put(&t.members, entry, members)
	}
	return entry + 1
}

// find returns the number of a list, or [names.Absent].
func (t *tags) find(list []string) uint32 {
	if len(list) == 0 {
		return 0
	}
	if entry, found := t.lists.Find(t.keyOf(list)); found {
		return entry + 1
	}
	return names.Absent
}

func (t *tags) release(list uint32) {
	if list != 0 && t.lists.release(list-1) {
		for _, tag := range t.members[list-1] {
			t.names.release(tag)
		}
	}
}

// of returns the numbers of a list's tags. They must not be changed.
func (t *tags) of(list uint32) []uint32 {
	if list == 0 {
		return nil
	}
	return t.members[list-1]
}

func (t *tags) spell(list uint32) (spelled []string) {
	for _, tag := range t.of(list) {
		spelled = append(spelled, t.names.Name(tag))
	}
	return spelled
}

// selector returns a test of whether a vote has one of some tags. With none, every vote passes.
func (t *tags) selector(list []string) func(*snapshot.Vote) bool {
	var wanted []uint32
	for tag := range step.NewTagFilter(list) {
		if id, found := t.names.Find(tag); found {
			wanted = append(wanted, id)
		}
	}
	return func(v *snapshot.Vote) bool {
		return len(list) == 0 || slices.ContainsFunc(t.of(v.Tags), func(id uint32) bool { return slices.Contains(wanted, id) })
	}
}
