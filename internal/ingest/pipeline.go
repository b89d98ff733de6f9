package ingest

import (
	"cmp"
	"context"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/internal/retry"
	"bellwether/pkg/stream"
)

const (
	// commitSpacing bounds the syncs and the small blocks that a trickle causes.
	// A step that comes after a quiet spell does not wait at all.
	commitSpacing = 20 * time.Millisecond
	// backlogSpacing takes its place while a backlog is being read, so that batches fill.
	backlogSpacing = 250 * time.Millisecond
)

// pipeline decodes records into one batch while it commits the other.
type pipeline struct {
	*Ingester
	batcher
	stored map[source]stream.Cursor

	// Only whoever has taken a batch from one of these channels may touch it.
	open chan *batch // the one that takes records now
	full chan *batch // or, once it can take no more, here
	// fetched says that the open batch holds the whole of a fetch, and so is worth committing.
	fetched chan struct{}
}

func (g *Ingester) runPipeline(ctx context.Context, topic stream.Topic, r *router, input, repartition map[int32]stream.Cursor) error {
	p := &pipeline{
		Ingester: g, batcher: batcher{decoder: g.decoder, router: r}, stored: sources(input, repartition),
		open: make(chan *batch, 1), full: make(chan *batch, 1), fetched: make(chan struct{}, 1),
	}
	p.open <- newBatch()
	readers, reading := errgroup.WithContext(ctx)
	reading, stopReading := context.WithCancel(reading)
	readers.Go(func() error {
		return g.input.Read(reading, topic, input, func(b *stream.Batch) error { return p.decode(reading, b, false) })
	})
	if len(repartition) > 0 {
		readers.Go(func() error {
			return g.repartition.Read(reading, r.repartition, repartition, func(b *stream.Batch) error { return p.decode(reading, b, true) })
		})
	}
	err := p.commitAll(ctx, reading)
	stopReading()
	readErr := readers.Wait()
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return err
	}
	// What was read before the fault is sound. A source that gave nothing more has made no progress.
	last := p.nextBatch()
	maps.DeleteFunc(last.reached, func(from source, at position) bool { return at.Offset == p.stored[from].Offset })
	if len(last.reached) > 0 {
		err = p.commit(ctx, last)
	}
	return cmp.Or(err, readErr)
}

func sources(input, repartition map[int32]stream.Cursor) map[source]stream.Cursor {
	all := map[source]stream.Cursor{}
	for p, at := range input {
		all[source{p, false}] = at
	}
	for p, at := range repartition {
		all[source{p, true}] = at
	}
	return all
}

// decode adds fetched records to the open batch, and to the next ones if they fill it.
func (p *pipeline) decode(ctx context.Context, in *stream.Batch, repartition bool) (err error) {
	for records, done := in.Records, false; !done; done = len(records) == 0 {
		var b *batch
		select {
		case b = <-p.open:
		case <-ctx.Done():
			return ctx.Err()
		}
		for latest := p.clock.latest(); len(records) > 0 && !b.isFull(); records = records[1:] {
			if repartition {
				p.addForwarded(b, records[0])
				continue
			}
			err = p.add(ctx, b, records[0], latest)
			if err != nil {
				break
			}
		}
		reached := position{in.Next, in.End}
		if len(records) > 0 {
			reached.Offset = records[0].Offset
		} else if !repartition { // ingesters write no batch that large
			b.addOversize(in)
		}
		b.reached[source{in.Partition, repartition}] = reached
		if b.isFull() {
			p.full <- b
		} else {
			p.open <- b
		}
		if err != nil {
			return err
		}
	}
	if !in.More {
		select {
		case p.fetched <- struct{}{}:
		default:
		}
	}
	return nil
}

// commitAll commits each batch when it is full or has waited long enough, until reading ends.
func (p *pipeline) commitAll(ctx, reading context.Context) error {
	var last time.Time
	var due <-chan time.Time
	for spare := newBatch(); ; {
		var b *batch
		select {
		case <-reading.Done():
			return nil
		case <-p.fetched:
			spacing := commitSpacing
			if p.health.lag() > batchEntries {
				spacing = backlogSpacing
			}
			due = time.After(spacing - time.Since(last))
			continue
		case <-due:
			b = p.nextBatch()
		case b = <-p.full:
		}
		p.open <- spare
		last = time.Now()
		due = nil
		if err := p.commit(ctx, b); err != nil {
			return err
		}
		b.reset()
		spare = b
	}
}

// nextBatch waits until no reader is adding to the batch, and takes it.
func (p *pipeline) nextBatch() *batch {
	select {
	case b := <-p.open:
		return b
	case b := <-p.full:
		return b
	}
}

// commit forwards a batch's records and copies its refused ones and its removals, and then stores it with its offsets.
func (p *pipeline) commit(ctx context.Context, b *batch) error {
	if err := p.redactRejects(b); err != nil {
		return err
	}
	p.logRejects(b)
	uncopied := map[*copyTopic][]origin{}
	for _, c := range p.copyTopics() {
		uncopied[c] = p.copyNow(ctx, c, b)
	}
	sent, err := p.forward(ctx, p.router, b.forwarded)
	if err != nil {
		return err
	}
	next, received := map[int32]int64{}, map[int32]stream.Cursor{}
	for from, at := range b.reached {
		was := p.stored[from]
		if at.Offset == was.Offset {
			continue
		}
		p.stored[from] = at.Cursor
		if from.repartition {
			received[from.partition] = at.Cursor
			continue
		}
		next[from.partition] = at.Offset
		if at.Epoch != was.Epoch {
			if err := p.store.NoteLeaderEpoch(from.partition, at.Epoch); err != nil {
				return retry.Permanent(err)
			}
		}
	}
	// The feeds learn of new lag with the commit, and of its end only after it.
	if p.health.noteEnds(b.reached) {
		p.health.publishLag(p.store)
	}
	if len(next)+len(received) > 0 {
		start := time.Now()
		counts, err := p.write(b.entries, next, func(n *notes) { n.noteCommit(b, uncopied, sent, received) })
		if err != nil {
			return err
		}
		p.metrics.committed(b, counts, time.Since(start))
	}
	if p.health.advance(b.reached) {
		p.log.Info("reading", "lag", p.health.lag())
	}
	p.health.publishLag(p.store)
	return nil
}
