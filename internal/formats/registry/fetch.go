package registry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/internal/retry"
	"bellwether/pkg/step"
)

// replicationLag is how long after a record was written its schema may still be on its way to the node that is asked.
const replicationLag = 2 * time.Second

// fetch returns the files of a record's schema. The error is a refusal, or wraps [ErrUnavailable].
func (d *Decoder) fetch(ctx context.Context, id schemaID, r *kgo.Record, firstTry bool) ([]file, error) {
	root, err := d.client.byID(ctx, id, r.Topic)
	if wait := min(replicationLag, time.Until(r.Timestamp.Add(replicationLag))); errors.Is(err, ErrWithheld) && firstTry && wait > 0 {
		retry.Sleep(ctx, wait)
		root, err = d.client.byID(ctx, id, r.Topic)
	}
	if errors.Is(err, ErrWithheld) && !errors.Is(err, errAbsent) {
		if err := d.checkLogin(ctx, id, r); err != nil {
			return nil, err
		}
		root, err = d.client.byID(ctx, id, r.Topic) // the right may have been granted between the two requests
	}
	if errors.Is(err, ErrWithheld) {
		return nil, step.Refuse(UnknownSchema, "the registry has no schema %v for the subject %s; check that --schema-registry is the one that the producer uses, and that the login may read it",
			id, d.client.subjectOf(r.Topic))
	} else if err != nil {
		return nil, err
	}
	return d.client.withReferences(ctx, id, root)
}

// checkLogin returns nil if the login can read the stream, so that a schema that is withheld is one record's fault.
// The topic's subject shows that. Where producers name subjects otherwise, the topic's latest records do.
func (d *Decoder) checkLogin(ctx context.Context, id schemaID, r *kgo.Record) error {
	err := d.client.checkSubject(ctx, r.Topic)
	if !errors.Is(err, ErrWithheld) {
		return err
	}
	if d.Latest != nil {
		latest, err := d.Latest(ctx)
		if err != nil {
			return fmt.Errorf("%w: it withholds schema %v, and the topic's latest records cannot be tried: %w", ErrUnavailable, id, err)
		}
		if d.readsOthers(ctx, r, latest) {
			return nil
		}
	}
	return fmt.Errorf("%w: it shows neither schema %v nor the subject %s; check the login, that it may read the topic's subjects, and that the registry is the producer's",
		ErrUnavailable, id, d.client.subjectOf(r.Topic))
}

// readsOthers reports whether the registry gives the schema of any of the records, or the topic has gone on without needing one.
func (d *Decoder) readsOthers(ctx context.Context, stuck *kgo.Record, records []*kgo.Record) bool {
	tried := map[schemaID]bool{}
	wentOn := false
	for _, r := range records {
		samePartition := r.Partition == stuck.Partition
		id, _, data, framed := splitRecord(r)
		switch {
		case samePartition && r.Offset == stuck.Offset, len(r.Value) == 0, checkFraming(r) != nil:
		case !framed || isJSON(data):
			wentOn = wentOn || samePartition && r.Offset > stuck.Offset || !samePartition && r.Timestamp.After(stuck.Timestamp)
		case !tried[id]:
			tried[id] = true
			if _, err := d.client.byID(ctx, id, r.Topic); err == nil {
				return true
			}
		}
	}
	return wentOn && len(tried) == 0
}
