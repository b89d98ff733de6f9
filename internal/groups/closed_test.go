package groups

import (
	"slices"
	"testing"
)

func TestClosed(t *testing.T) {
	type pairs = [][2]uint32
	star := pairs{{10, 11}, {10, 12}, {10, 13}, {10, 13}}
	triangle, hubs := pairs{{0, 1}, {1, 2}, {2, 0}}, pairs{{3, 5}, {3, 6}, {4, 5}, {4, 6}}
	for name, c := range map[string]struct {
		pairs            pairs
		members, ofClubs []uint32
	}{
		"a club and hubs":             {slices.Concat(star, triangle, hubs), []uint32{0, 1, 2, 3, 4, 5, 6}, []uint32{0, 1, 2}},
		"two friends":                 {slices.Concat(star, pairs{{0, 1}, {1, 0}}), nil, nil},
		"a club with a passer-by":     {slices.Concat(star, triangle, pairs{{0, 7}}), nil, nil},
		"a club that reshares others": {slices.Concat(star, triangle, pairs{{10, 0}}), nil, nil},
		"a stream of closed groups":   {slices.Concat(star[:1], triangle, hubs), nil, nil},
	} {
		members, ofClubs := Closed(20, func(yield func(u, v uint32) bool) {
			for _, p := range c.pairs {
				yield(p[0], p[1])
			}
		})
		if !slices.Equal(members, c.members) || !slices.Equal(ofClubs, c.ofClubs) {
			t.Errorf("%s: got %v, and in clubs %v", name, members, ofClubs)
		}
	}
}

func TestFans(t *testing.T) {
	var hubs [][2]uint32
	for fan := range uint32(8) {
		hubs = append(hubs, [2]uint32{20, fan}, [2]uint32{21, fan})
	}
	star := [][2]uint32{{10, 11}, {10, 12}, {10, 13}, {10, 14}}
	for name, c := range map[string]struct {
		more [][2]uint32
		fans int
	}{
		"the hubs reshare others": {[][2]uint32{{10, 20}, {10, 21}}, 8},
		"a fan reshares others":   {[][2]uint32{{10, 0}}, 0},
		"too many hubs":           {[][2]uint32{{22, 0}, {22, 1}}, 0},
	} {
		fans := Fans(30, func(yield func(u, v uint32) bool) {
			for _, p := range slices.Concat(star, hubs, c.more) {
				yield(p[0], p[1])
			}
		})
		if !slices.Equal(fans, []uint32{0, 1, 2, 3, 4, 5, 6, 7}[:c.fans]) {
			t.Errorf("%s: got %v", name, fans)
		}
	}
}
