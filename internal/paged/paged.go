// Package paged has an array that is cheap to copy, so that a reader can keep one moment of it while a writer goes on.
package paged

import (
	"runtime"
	"unsafe"
)

// PageSize is how many items are copied when a shared one is edited.
const PageSize = 32

// Array has an item for every number, which is zero until it is edited. The zero value is ready.
type Array[T any] struct {
	pages []page[T]
	own   bool // no copy shares pages
}

type page[T any] struct {
	items *[PageSize]T
	own   bool // no copy shares items
}

// Len is a number from which on no item has been edited.
func (a *Array[T]) Len() int { return len(a.pages) * PageSize }

// Page returns the items from n·PageSize on, or nil if all are zero. They must not be changed.
func (a *Array[T]) Page(n int) *[PageSize]T {
	if n >= len(a.pages) {
		return nil
	}
	return a.pages[n].items
}

// At returns an item.
func (a *Array[T]) At(i uint32) (item T) {
	if items := a.Page(int(i / PageSize)); items != nil {
		return items[i%PageSize]
	}
	return item
}

// Edit returns an item to change. The pointer is valid until the next Clone.
func (a *Array[T]) Edit(i uint32) *T {
	n := int(i / PageSize)
	// The test for nil spares a read of the page's first byte, which would be another wait for memory.
	if a.own && n < len(a.pages) {
		if p := a.pages[n]; p.own && p.items != nil {
			return &p.items[i%PageSize]
		}
	}
	a.takePage(n)
	return &a.pages[n].items[i%PageSize]
}

// Prefetch draws some items into the processor's cache. The waits for memory overlap here, and would not between edits.
func (a *Array[T]) Prefetch(numbers []uint32) {
	var read byte
	for _, i := range numbers {
		if items := a.Page(int(i / PageSize)); items != nil {
			item := unsafe.Pointer(&items[i%PageSize])
			read += *(*byte)(item) + *(*byte)(unsafe.Add(item, unsafe.Sizeof(items[0])-1))
		}
	}
	runtime.KeepAlive(read)
}

func (a *Array[T]) takePage(n int) {
	if !a.own {
		shared := a.pages
		a.pages = make([]page[T], len(shared))
		for i, p := range shared {
			a.pages[i].items = p.items
		}
		a.own = true
	}
	a.pages = append(a.pages, make([]page[T], max(0, n+1-len(a.pages)))...)
	items := new([PageSize]T)
	if shared := a.pages[n].items; shared != nil {
		*items = *shared
	}
	a.pages[n] = page[T]{items, true}
}

// Clone returns a copy in constant time. Any number of goroutines may read and clone a copy that none edits.
func (a *Array[T]) Clone() Array[T] {
	if a.own {
		a.own = false
	}
	return *a
}
