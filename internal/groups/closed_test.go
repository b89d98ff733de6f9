package groups

import (
	"iter"
	"slices"
	"testing"
)

type pairs [][2]uint32

func (p pairs) all() iter.Seq2[uint32, uint32] {
	return func(yield func(u, v uint32) bool) {
		for _, pair := range p {
			yield(pair[0], pair[1])
		}
	}
}

func upTo(from, to uint32) (accounts []uint32) {
	for u := from; u < to; u++ {
		accounts = append(accounts, u)
	}
	return accounts
}

// allOf has each of some accounts reshare every source.
func allOf(sources, resharers []uint32) (p pairs) {
	for _, u := range sources {
		for _, v := range resharers {
			if u != v {
				p = append(p, [2]uint32{u, v})
			}
		}
	}
	return p
}

// forum is four regulars from some number on, one account that they reshare, and a passer-by.
func forum(from uint32) pairs {
	return append(allOf(upTo(from, from+4), upTo(from, from+4)), [2]uint32{from + 4, from}, [2]uint32{from, from + 5})
}

// stars is twenty sources, each with two passers-by.
var stars = func() (p pairs) {
	for i := range uint32(40) {
		p = append(p, [2]uint32{500 + i/2, 600 + i})
	}
	return p
}()

func TestClosed(t *testing.T) {
	star, triangle := allOf([]uint32{900}, upTo(901, 930)), pairs{{0, 1}, {1, 2}, {2, 0}}
	var forums pairs
	for i := range uint32(20) {
		forums = append(forums, forum(100+10*i)...)
	}
	large := allOf(upTo(0, 90), upTo(0, 90))
	for name, c := range map[string]struct {
		pairs   pairs
		members []uint32
	}{
		"a club and hubs":                   {slices.Concat(star, triangle, allOf(upTo(3, 5), upTo(5, 7))), upTo(0, 7)},
		"two who reshare each other":        {slices.Concat(star, pairs{{0, 1}, {1, 0}}), upTo(0, 2)},
		"a forum with one hit":              {slices.Concat(star, forum(0)), nil},
		"a club with passers-by":            {slices.Concat(stars, forum(0)), upTo(0, 6)},
		"a chain":                           {slices.Concat(star, pairs{{0, 1}, {1, 2}, {2, 3}}), nil},
		"a post whose author replies":       {slices.Concat(star, stars, allOf([]uint32{0}, upTo(1, 5)), pairs{{1, 0}}), nil},
		"a club that reshares others":       {slices.Concat(star, triangle, pairs{{900, 0}}), nil},
		"a stream of closed groups":         {slices.Concat(triangle, allOf(upTo(3, 5), upTo(5, 7))), nil},
		"a forum and a club":                {slices.Concat(forum(100), triangle), upTo(0, 3)},
		"many forums and a club":            {slices.Concat(forums, triangle), upTo(0, 3)},
		"a closed stream with one hit":      {slices.Concat(large, star), nil},
		"a club that outnumbers the stream": {slices.Concat(large, stars), upTo(0, 90)},
	} {
		if members := Closed(1000, c.pairs.all()); !slices.Equal(members, c.members) {
			t.Errorf("%s: got %v", name, members)
		}
	}
}

func TestClubsLeaveOutWhatTheyOnlyReshare(t *testing.T) {
	cascade, hubs := pairs{{20, 21}, {21, 22}, {21, 23}}, allOf(upTo(30, 32), upTo(32, 36))
	all := slices.Concat(stars, allOf(upTo(0, 5), upTo(0, 6)), cascade, pairs{{21, 0}}, hubs)
	if members := Clubs(1000, all.all()); !slices.Equal(members, upTo(0, 6)) {
		t.Errorf("got %v", members)
	}
}

func TestFans(t *testing.T) {
	hubs := slices.Concat(allOf([]uint32{900}, upTo(901, 930)), allOf(upTo(20, 22), upTo(0, 8)))
	for name, c := range map[string]struct {
		more pairs
		fans []uint32
	}{
		"the hubs reshare others": {pairs{{900, 20}, {900, 21}}, upTo(0, 8)},
		"a fan reshares others":   {pairs{{900, 0}}, nil},
		"too many hubs":           {pairs{{22, 0}, {22, 1}}, nil},
	} {
		if fans := Fans(1000, append(c.more, hubs...).all()); !slices.Equal(fans, c.fans) {
			t.Errorf("%s: got %v", name, fans)
		}
	}
}
