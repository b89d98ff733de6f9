package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// removalsRetention gives a consumer time to act, and bounds how long the topic names an erased account.
const removalsRetention = 7 * 24 * time.Hour

// removal is a record of the removals topic. Only the ingester that reads it from the input writes it.
type removal struct {
	origin
	Op       string    `json:"op"`
	Account  string    `json:"account,omitempty"`
	Cascade  string    `json:"cascade,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	At       time.Time `json:"at"`
	Sequence int64     `json:"sequence,omitempty"`
}

// addRemoval notes the entry if it removes an account or a post, or brings an account back.
func (b *batch) addRemoval(e *votes.Entry) {
	if !e.Op.Everywhere() || e.Op == step.OpName || e.Op == step.OpPost {
		return
	}
	order := voting.OrderOf(&e.Record, cmp.Or(max(0, e.Timestamp), step.At(time.Now())), e.Offset)
	if e.Op != step.OpHide && e.Op != step.OpUnhide {
		order.Sequence = 0
	}
	b.removals = append(b.removals, removal{origin{e.Partition, e.Offset}, e.Op.String(), e.Account, e.Cascade, e.Reason, order.Time.UTC(), order.Sequence})
}

func (b *batch) removalOrigins() (origins []origin) {
	for _, r := range b.removals {
		origins = append(origins, r.origin)
	}
	return origins
}

func (g *Ingester) writeRemovals(ctx context.Context, b *batch) error {
	var messages []stream.Message
	for _, r := range b.removals {
		if r.Op != step.OpErase.String() && g.store.Erased(r.Account) { // it would only name the account again
			continue
		}
		value, _ := json.Marshal(r) // it holds only text, and a time within the years that a record may have
		messages = append(messages, stream.Message{Key: []byte(cmp.Or(r.Account, r.Cascade)), Value: value})
	}
	return g.removals.Write(ctx, messages...)
}
