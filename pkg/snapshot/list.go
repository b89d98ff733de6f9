package snapshot

import "unsafe"

// list is a slice in two thirds of the room. There is one for every account, and they are most of a seeder's memory.
type list[T any] struct {
	first    *T
	len, cap uint32
}

func (l *list[T]) all() []T { return unsafe.Slice(l.first, l.len) }

// set copies items into the list, and leaves it little room to spare.
func (l *list[T]) set(items []T) {
	room := unsafe.Slice(l.first, l.cap)[:0]
	if len(items) > cap(room) || len(items) <= cap(room)/2 {
		room = nil
	}
	room = append(room, items...)
	*l = list[T]{unsafe.SliceData(room), uint32(len(room)), uint32(cap(room))}
}

// lengthen returns a slice of at least n items, with little room to spare.
func lengthen[T any](items []T, n int) []T {
	if n > cap(items) {
		items = append(make([]T, 0, n+n/16), items...)
	}
	return items[:max(n, len(items))]
}
