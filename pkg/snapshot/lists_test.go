package snapshot

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestListsHoldWhatWasSetAndGiveTheirRoomBack(t *testing.T) {
	const targets = 300
	random := rand.New(rand.NewPCG(1, 2))
	var l lists[int]
	l.grow(targets)
	want := make([][]int, targets)
	for range 5000 {
		target := random.Uint32N(targets)
		want[target] = random.Perm(random.IntN(1 << random.IntN(12)))
		l.set(target, want[target])
	}
	for target := range uint32(targets) {
		if got := l.of(target); !slices.Equal(got, want[target]) {
			t.Fatalf("target %d has %v, want %v", target, got, want[target])
		}
		l.set(target, nil)
	}
	for n, c := range l.classes {
		if len(c.blocks) > 0 {
			t.Errorf("class %d still has %d blocks", n, len(c.blocks))
		}
	}
}
