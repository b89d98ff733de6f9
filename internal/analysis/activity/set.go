package activity

import "math/bits"

// set has a bit for each number. That of a few million accounts stays in the processor's cache.
type set []uint64

func newSet(size int) set { return make(set, size/64+1) }

// with returns the set with room for a number.
func (s set) with(n uint32) set { return append(s, make(set, max(0, int(n/64)+1-len(s)))...) }

func (s set) has(n uint32) bool { return s[n/64]>>(n%64)&1 != 0 }

// add returns 1 if the number is new, and otherwise 0.
func (s set) add(n uint32) int {
	word := s[n/64]
	s[n/64] = word | 1<<(n%64)
	return int(^word >> (n % 64) & 1)
}

// addAll returns how many of the numbers are new.
func (s set) addAll(numbers []uint32) (added int) {
	for _, n := range numbers {
		added += s.add(n)
	}
	return added
}

// empty clears a set that has no more than some numbers.
func (s set) empty(numbers []uint32) {
	if len(numbers) > len(s) {
		clear(s)
		return
	}
	for _, n := range numbers {
		s[n/64] = 0
	}
}

func (s set) len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s set) all(yield func(uint32) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(uint32(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}
