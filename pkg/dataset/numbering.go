package dataset

import (
	"slices"

	"bellwether/pkg/steplog"
)

// numbering finds the numbers of many names at once, which is several times as quick in a large table.
// Names are queued, then interned, and then their numbers are taken in the same order.
type numbering struct {
	names   []string
	numbers []uint32
	taken   int
}

func (n *numbering) queue(name string) {
	if name != "" {
		n.names = append(n.names, name)
	}
}

func (n *numbering) intern(table *steplog.Names) {
	n.numbers = slices.Grow(n.numbers[:0], len(n.names))[:len(n.names)]
	table.InternAll(n.names, n.numbers)
	clear(n.names)
	n.names, n.taken = n.names[:0], 0
}

// take returns the number of the next name plus one, or 0 if that name is empty.
func (n *numbering) take(name string) uint32 {
	if name == "" {
		return 0
	}
	n.taken++
	return n.numbers[n.taken-1] + 1
}

// text is the name that [numbering.take] gave a number for.
func text(table *steplog.Names, number uint32) string {
	if number == 0 {
		return ""
	}
	return table.Name(number - 1)
}
