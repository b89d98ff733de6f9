package names

// Texts holds a string for each number, in a few large blocks of memory. The zero value is empty and ready.
type Texts struct {
	spans      []span   // by number
	blocks     [][]byte // apart, so that growing never copies much
	live, dead int      // bytes that a span covers, and that none does
}

// span packs the number of a block, an offset into it and a length.
type span uint64

const offsetBits, lengthBits = 18, 24

// Bytes returns the string of a number without copying it. It is valid until the next change.
func (t *Texts) Bytes(id uint32) []byte { return t.at(t.spans[id]) }

func (t *Texts) at(s span) []byte {
	if s == 0 {
		return nil
	}
	return t.blocks[s>>(offsetBits+lengthBits)][s>>lengthBits%(1<<offsetBits):][:s%(1<<lengthBits)]
}

// Set gives a string to a number, which may be the first that has had none, and wipes the bytes of its old one.
func (t *Texts) Set(id uint32, s string) {
	if int(id) == len(t.spans) {
		t.spans = append(t.spans, 0)
	}
	old := t.Bytes(id)
	clear(old)
	if t.spans[id], t.live, t.dead = 0, t.live-len(old), t.dead+len(old); t.dead > t.live/4+len(t.spans) {
		*t = t.compacted(t.spans)
	}
	t.spans[id] = store(t, s)
}

func store[T string | []byte](t *Texts, text T) span {
	if len(text) == 0 {
		return 0
	}
	last := len(t.blocks) - 1
	if last < 0 || len(t.blocks[last])+len(text) > 1<<offsetBits {
		t.blocks, last = append(t.blocks, make([]byte, 0, min(t.live, 1<<offsetBits))), last+1
	}
	s := (span(last)<<offsetBits|span(len(t.blocks[last])))<<lengthBits | span(len(text))
	t.blocks[last], t.live = append(t.blocks[last], text...), t.live+len(text)
	return s
}

// compacted returns a copy with no gaps, which keeps its spans in the given slice.
func (t *Texts) compacted(spans []span) Texts {
	c := Texts{spans: spans}
	for id, s := range t.spans {
		spans[id] = store(&c, t.at(s))
	}
	return c
}
