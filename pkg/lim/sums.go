package lim

import "math/bits"

// sums adds up values by account and gives them back in order. Two levels of
// bits mark the accounts in use, so a short row costs little however many accounts there are.
type sums struct {
	value  []fixed
	marked []uint64 // a bit per account
	words  []uint64 // a bit per word of marked
	dense  bool     // so many are coming that marking them would cost more than looking at all

	to     []Account // what was drained last
	values []fixed
}

func (s *sums) grow(n int) {
	s.value, s.marked, s.words = extend(s.value, n), extend(s.marked, n>>6+1), extend(s.words, n>>12+1)
}

func (s *sums) add(v Account, x fixed) {
	s.value[v] += x
	s.marked[v>>6] |= 1 << (v & 63)
	s.words[v>>12] |= 1 << (v >> 6 & 63)
}

// addPaths adds every path of one or two edges that starts with these. It is the inner loop of a solve from scratch.
func (s *sums) addPaths(g *Graph, firsts []outEdge) {
	local := *s // lets the compiler keep the slices in registers
	for _, first := range firsts {
		second, strength := g.out[first.to], first.share*g.scale[first.to]
		local.add(first.to, path(1, first.share))
		if !local.dense {
			for _, e := range second {
				local.add(e.to, path(strength, e.share))
			}
			continue
		}
		for _, e := range second {
			local.value[e.to] += path(strength, e.share)
		}
	}
}

// drain returns the sums that are not zero, and clears s. The slices are valid until the next call.
func (s *sums) drain() ([]Account, []fixed) {
	if s.dense {
		return s.drainAll()
	}
	to, values := s.to[:0], s.values[:0]
	for i, word := range s.words {
		for ; word != 0; word &= word - 1 {
			j := i<<6 | bits.TrailingZeros64(word)
			for marks := s.marked[j]; marks != 0; marks &= marks - 1 {
				if v := j<<6 | bits.TrailingZeros64(marks); s.value[v] != 0 {
					to, values, s.value[v] = append(to, Account(v)), append(values, s.value[v]), 0
				}
			}
			s.marked[j] = 0
		}
		s.words[i] = 0
	}
	s.to, s.values = to, values
	return to, values
}

// drainAll looks at every account, with no branch to mispredict.
func (s *sums) drainAll() ([]Account, []fixed) {
	to, values, n := extend(s.to, len(s.value)), extend(s.values, len(s.value)), 0
	for v, x := range s.value {
		to[n], values[n] = Account(v), x
		n += int(uint64(x|-x) >> 63)
	}
	clear(s.value)
	clear(s.marked)
	clear(s.words)
	s.to, s.values, s.dense = to, values, false
	return to[:n], values[:n]
}
