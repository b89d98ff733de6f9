package ingest

import (
	"encoding/json"
	"fmt"
	"maps"

	"bellwether/internal/retry"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
)

// notes is what the ingester keeps in the store besides votes and offsets. It is
// written in the same batch as they are, and a backup carries it.
type notes struct {
	votes.Routing `json:"-"`

	// Partitions is the count by which homes were worked out for the records read so far.
	Partitions int `json:"partitions"`
	// Layout identifies the repartition topic that they were forwarded to. It is
	// empty if this store has never shared its topic.
	Layout string `json:"layout"`
	// Unsent is, for each partition, the first offset that a peer would need and that was not forwarded.
	Unsent map[int32]int64 `json:"unsent"`
	// Reread is how far a partition had been read before it was rewound to forward those, until it is there again.
	Reread map[int32]int64 `json:"reread"`
	// Cursors are the places reached in the repartition topic.
	Cursors map[int32]stream.Cursor `json:"cursors"`
	// Uncopied covers, in each partition, the refused records that the rejects topic still lacks.
	Uncopied map[int32]Span `json:"uncopied"`
	// Unpublished likewise covers the removals that their topic lacks.
	Unpublished map[int32]Span `json:"unpublished"`
}

// Span is the offsets from First to Last, inclusive.
type Span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

func readNotes(store *votes.Store) (*notes, error) {
	n := &notes{
		Routing: store.Routing(), Unsent: map[int32]int64{}, Reread: map[int32]int64{},
		Cursors: map[int32]stream.Cursor{}, Uncopied: map[int32]Span{}, Unpublished: map[int32]Span{},
	}
	if len(n.Note) > 0 {
		if err := json.Unmarshal(n.Note, n); err != nil {
			return nil, retry.Permanent(fmt.Errorf("%w: %w", votes.ErrCorrupt, err))
		}
	}
	return n, nil
}

// noteCommit records what a commit leaves undone, and how far it gets in the repartition topic.
func (n *notes) noteCommit(b *batch, uncopied map[*copyTopic][]origin, sent map[int32]int64, received map[int32]stream.Cursor) {
	for p, offset := range b.unsent {
		if first, noted := n.Unsent[p]; !noted || offset < first {
			n.Unsent[p] = offset
		}
	}
	maps.DeleteFunc(n.Reread, func(p int32, end int64) bool { return b.reached[source{partition: p}].Offset >= end })
	for c, origins := range uncopied {
		spans := c.uncopied(n)
		for _, o := range origins {
			span, noted := spans[o.partition]
			if !noted {
				span.First = o.offset
			}
			spans[o.partition] = Span{min(span.First, o.offset), max(span.Last, o.offset)}
		}
	}
	for p, end := range sent {
		n.Sent[p] = max(n.Sent[p], end)
	}
	for p, at := range received {
		n.Cursors[p], n.Received[p] = at, at.Offset
	}
}

// write commits entries and offsets, which may be nil, together with a change to the notes.
func (g *Ingester) write(entries []votes.Entry, next map[int32]int64, change func(*notes)) (votes.Counts, error) {
	g.writing.Lock()
	defer g.writing.Unlock()
	n, err := readNotes(g.store)
	if err != nil {
		return votes.Counts{}, err
	}
	change(n)
	n.Note, _ = json.Marshal(n) // it holds only numbers and text
	counts, err := g.store.CommitRouted(entries, next, &n.Routing)
	return counts, retry.Permanent(err)
}

func (g *Ingester) changeNotes(change func(*notes)) error {
	_, err := g.write(nil, nil, change)
	return err
}
