package names

import (
	"hash/maphash"
	"runtime"
	"slices"
)

// Prefetch draws into the processor's cache what looking up the names will
// read. A look-up in a large table waits for memory three times in a row;
// here the waits of many names overlap.
func (t *Table) Prefetch(names []string) {
	if len(t.text) == 0 {
		return
	}
	var buffer [128]int
	var sum byte
	for group := range slices.Chunk(names, len(buffer)) {
		at := buffer[:len(group)]
		for i, name := range group {
			at[i] = int(uint32(maphash.String(seed, name))) & (len(t.slots) - 1)
		}
		for i := range at {
			at[i] = max(0, int(t.slots[at[i]].id)-1)
		}
		for i := range at {
			at[i] = min(int(t.spans[at[i]]>>lengthBits), len(t.text)-1)
		}
		for _, offset := range at {
			sum += t.text[offset]
		}
	}
	runtime.KeepAlive(sum)
}
