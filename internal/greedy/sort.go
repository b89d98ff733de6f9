package greedy

// CountingSort copies items to sorted in order of their keys. ends must be zeros, one more than there are keys.
// It is left with where each key's items end.
func CountingSort[T any](items, sorted []T, keys, ends []uint32) {
	for _, key := range keys {
		ends[key+1]++
	}
	for k := 1; k < len(ends); k++ {
		ends[k] += ends[k-1]
	}
	for i, key := range keys {
		sorted[ends[key]] = items[i]
		ends[key]++
	}
}
