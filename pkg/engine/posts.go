package engine

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"unsafe"

	"bellwether/internal/names"
	"bellwether/pkg/voting"
)

// posts numbers the posts that votes reshare, from 1. 0 stands for none. A post is known
// by the hash of its cascade, because its name is dropped if that gives away an erased account.
type posts struct {
	index   names.Index
	entries []*[postBlock]post // by number, less one; in blocks, so that growing never copies them
	names   names.Texts
	file    *names.Table // a dataset's posts, in place of the above

	erased map[string]bool // accounts that the names have yet to be cleared of
}

type post struct {
	cascade uint64
	votes   uint32
	named   bool
}

const postBlock = 256

func (p *posts) at(entry uint32) *post { return &p.entries[entry/postBlock][entry%postBlock] }

var postSecret = rand.Uint64() | 1

// postHash mixes in a secret, as anyone can work out a cascade's.
func postHash(cascade uint64) uint32 { return uint32(cascade * postSecret >> 32) }

// prefetch draws into the processor's cache what finding the posts of a group of changes will read.
func (p *posts) prefetch(changes []*voting.Change) {
	var hashes, entries [groupSize]uint32
	for i, c := range changes {
		hashes[i] = postHash(c.Cascade)
	}
	p.index.First(hashes[:len(changes)], entries[:])
	var read uint32
	for _, entry := range entries[:len(changes)] {
		if entry != names.Absent {
			read += p.at(entry).votes
		}
	}
	runtime.KeepAlive(read)
}

// find returns the number of a cascade, or [names.Absent].
func (p *posts) find(cascade uint64) uint32 {
	if cascade == 0 {
		return 0
	}
	for entry := range p.index.Candidates(postHash(cascade)) {
		if p.at(entry).cascade == cascade {
			return entry + 1
		}
	}
	return names.Absent
}

// hold returns the number of a vote's post, and keeps it until it is released.
func (p *posts) hold(v *voting.Vote) uint32 {
	number := p.find(v.Cascade)
	if number == 0 {
		return 0
	}
	if number == names.Absent {
		number = p.index.Add(postHash(v.Cascade)) + 1
		if p.index.Len() > postBlock*len(p.entries) {
			p.entries = append(p.entries, new([postBlock]post))
		}
		*p.at(number - 1) = post{cascade: v.Cascade}
	}
	entry := p.at(number - 1)
	if entry.votes++; !entry.named {
		p.setName(number-1, v.Post)
	}
	return number
}

func (p *posts) setName(entry uint32, name string) {
	p.names.Set(entry, name)
	p.at(entry).named = name != ""
}

func (p *posts) release(number uint32) {
	if number == 0 {
		return
	}
	entry := p.at(number - 1)
	if entry.votes--; entry.votes == 0 {
		p.index.Remove(postHash(entry.cascade), number-1)
		p.setName(number-1, "")
	}
}

// name returns nothing for a post whose name is not known, or names an erased account. It is valid until the posts change.
func (p *posts) name(number uint32) []byte {
	if p.file != nil {
		return p.file.Bytes(number - 1)
	}
	return p.names.Bytes(number - 1)
}

// describe returns the name and the hash of a post.
func (p *posts) describe(number uint32) (name string, cascade uint64) {
	if number == 0 {
		return "", 0
	}
	if name = string(p.name(number)); p.file != nil {
		return name, voting.Cascade(name)
	}
	return name, p.at(number - 1).cascade
}

func (p *posts) noteErased(account string) {
	if p.erased == nil {
		p.erased = map[string]bool{}
	}
	p.erased[strings.Clone(account)] = true
}

// blankErased forgets the names that give away an erased author. Many erasures share one pass.
func (p *posts) blankErased() {
	for entry := uint32(0); p.erased != nil && int(entry) < p.index.Len(); entry++ {
		name := p.names.Bytes(entry)
		if voting.Mentions(unsafe.String(unsafe.SliceData(name), len(name)), func(account string) bool { return p.erased[account] }) {
			p.setName(entry, "")
		}
	}
	p.erased = nil
}
