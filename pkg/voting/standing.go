package voting

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"iter"
	"strings"

	"bellwether/pkg/step"
)

// Standing is what the removals say of an account or a post. The zero value has none.
// It holds no name, and two of them can be compared with ==.
type Standing struct {
	Erased       bool
	Hide, Unhide Order // the latest of each that gave no reason
	Purge        Order
	// DeletedUntil is set for a deleted post. Its steps up to that time are gone.
	DeletedUntil step.Time

	reasons table // for each reason, the latest hide and unhide
	handles table // of an account that has been removed, to tell its posts by their URIs
}

// StandingOf returns what an erase, a hide, an unhide or a purge says of its account.
func StandingOf(r *step.Record, at Order) (s Standing) {
	switch r.Op {
	case step.OpErase:
		return Standing{Erased: true}
	case step.OpPurge:
		return Standing{Purge: at}
	case step.OpHide:
		s.Hide = at
	case step.OpUnhide:
		s.Unhide = at
	}
	if r.Reason == "" {
		return s
	}
	return Standing{reasons: table(hashOf(r.Reason) + hiding{s.Hide, s.Unhide}.encode())}
}

// Called returns the standing which only says that an account has had a handle, if it is not empty.
func Called(handle string) Standing {
	if handle == "" {
		return Standing{}
	}
	return Standing{handles: table(handleHash(handle))}
}

// Deletion returns the standing of a post whose deletion was sent at some time. Like a retraction,
// it stands over the steps that are dated up to one horizon after that, so it need not be kept for ever.
func (p Params) Deletion(sent step.Time) Standing {
	return Standing{DeletedUntil: p.Retraction(sent).Time}
}

// With returns what s and t say together.
func (s Standing) With(t Standing) Standing {
	handles := s.handles.union(t.handles, hashBytes, func(same, _ string) string { return same })
	handles = handles[:min(len(handles), maxHandles*hashBytes)]
	if s.Erased || t.Erased {
		return Standing{Erased: true, handles: handles}
	}
	return Standing{
		Hide: later(s.Hide, t.Hide), Unhide: later(s.Unhide, t.Unhide), Purge: later(s.Purge, t.Purge),
		DeletedUntil: max(s.DeletedUntil, t.DeletedUntil), handles: handles,
		reasons: s.reasons.union(t.reasons, reasonBytes, laterOfReason),
	}
}

// Removed reports whether the account is erased, or hidden for any reason. Then it
// is shown nowhere and its follows do not count. A hide wins a tie with an unhide.
func (s Standing) Removed() bool {
	for h := range s.hidings() {
		if h.hide != (Order{}) && !h.unhide.After(h.hide) {
			return true
		}
	}
	return s.Erased
}

// Deletes reports whether the account's steps and handles of time t are gone for good.
func (s Standing) Deletes(t step.Time) bool {
	return s.Erased || s.Purge != Order{} && t <= s.Purge.Time
}

// RulesOut reports whether the account's steps of time t are gone, for good or for now.
func (s Standing) RulesOut(t step.Time) bool { return s.Removed() || s.Deletes(t) }

// OnlyUnhidden reports whether nothing is known but unhides, which matter only if an earlier hide is yet to come.
func (s Standing) OnlyUnhidden() bool {
	hide, _ := s.Latest()
	return !s.Erased && hide == Order{} && s.Purge == Order{} && s.DeletedUntil == 0
}

// Latest returns the last hide and the last unhide, whatever their reasons.
func (s Standing) Latest() (hide, unhide Order) {
	for h := range s.hidings() {
		hide = later(hide, h.hide)
		unhide = later(unhide, h.unhide)
	}
	return hide, unhide
}

func (s Standing) hidings() iter.Seq[hiding] {
	return func(yield func(hiding) bool) {
		more := yield(hiding{s.Hide, s.Unhide})
		for rest := s.reasons; more && rest != ""; rest = rest[reasonBytes:] {
			more = yield(decodeHiding(string(rest[hashBytes:reasonBytes])))
		}
	}
}

// hiding is the latest hide and unhide for one reason.
type hiding struct{ hide, unhide Order }

func (h hiding) encode() string { return string(appendOrders(nil, h.hide, h.unhide)) }

func decodeHiding(text string) hiding {
	b := []byte(text)
	return hiding{decodeOrder(b), decodeOrder(b[orderBytes:])}
}

func laterOfReason(a, b string) string {
	x := decodeHiding(a[hashBytes:])
	y := decodeHiding(b[hashBytes:])
	return a[:hashBytes] + hiding{later(x.hide, y.hide), later(x.unhide, y.unhide)}.encode()
}

// table is rows of one width, each beginning with a hash and sorted by it. It is a string so that it can be compared.
type table string

const (
	hashBytes   = 8
	orderBytes  = 16
	reasonBytes = hashBytes + 2*orderBytes
	maxHandles  = 256 // of one account
)

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return string(sum[:hashBytes])
}

func handleHash(handle string) string { return hashOf(step.FoldTag(strings.TrimPrefix(handle, "@"))) }

// union calls join for two rows that have the same hash.
func (a table) union(b table, width int, join func(a, b string) string) table {
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b)
	}
	var rows []byte
	for a != "" && b != "" {
		if b[:hashBytes] < a[:hashBytes] {
			a, b = b, a
		}
		row := string(a[:width])
		if a[:hashBytes] == b[:hashBytes] {
			row = join(row, string(b[:width]))
			b = b[width:]
		}
		rows = append(rows, row...)
		a = a[width:]
	}
	return table(rows) + a + b
}

func appendOrders(b []byte, orders ...Order) []byte {
	b, _ = binary.Append(b, binary.LittleEndian, orders) // their size is fixed
	return b
}

func decodeOrder(b []byte) Order {
	return Order{step.Time(binary.LittleEndian.Uint64(b)), int64(binary.LittleEndian.Uint64(b[8:]))}
}

// The encoding of a standing has three orders, and then a tail if there is more to say. A bare erasure has no bytes.
const tailStart = 3 * orderBytes

type standingTail struct {
	Erased       bool
	DeletedUntil step.Time
	Reasons      uint32 // their rows follow, and then those of the handles
}

// Append encodes the standing for [ParseStanding].
func (s Standing) Append(b []byte) []byte {
	if s == (Standing{Erased: true}) {
		return b
	}
	b = appendOrders(b, s.Hide, s.Unhide, s.Purge)
	if s == (Standing{Hide: s.Hide, Unhide: s.Unhide, Purge: s.Purge}) {
		return b
	}
	b, _ = binary.Append(b, binary.LittleEndian, standingTail{s.Erased, s.DeletedUntil, uint32(len(s.reasons) / reasonBytes)})
	return append(append(b, s.reasons...), s.handles...)
}

var errBadStanding = errors.New("a standing is cut short")

// ParseStanding reads what [Standing.Append] wrote.
func ParseStanding(b []byte) (Standing, error) {
	if len(b) == 0 {
		return Standing{Erased: true}, nil
	} else if len(b) < tailStart {
		return Standing{}, errBadStanding
	}
	s := Standing{Hide: decodeOrder(b), Unhide: decodeOrder(b[orderBytes:]), Purge: decodeOrder(b[2*orderBytes:])}
	if len(b) == tailStart {
		return s, nil
	}
	var tail standingTail
	n, err := binary.Decode(b[tailStart:], binary.LittleEndian, &tail)
	rest := table(b[tailStart+n:])
	reasons := int(tail.Reasons) * reasonBytes
	if err != nil || reasons > len(rest) || len(rest)%hashBytes != 0 {
		return Standing{}, errBadStanding
	}
	s.Erased, s.DeletedUntil = tail.Erased, tail.DeletedUntil
	s.reasons, s.handles = rest[:reasons], rest[reasons:]
	return s, nil
}
