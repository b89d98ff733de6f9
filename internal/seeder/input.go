package seeder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bellwether/internal/retry"
	"bellwether/pkg/step"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// input is a set of feeds that carry the whole topic, each partition from
// exactly one. It lasts until any of them breaks.
type input struct {
	header  votes.Header // of the first feed; the others agree on the topic and the params
	feeds   []*feed
	owner   []*feed // by partition
	partial []int32
	headers []votes.Header // of every ingester that answered
	updates chan update
	reading sync.WaitGroup
	stalled atomic.Bool // one of the feeds says so

	positions map[*feed]*votes.Position // of the feeds whose snapshots are in
	delivery  delivery
	ended     []*feed
	err       error // of the first that ended
}

// update is a message of a feed, or the error that ended it.
type update struct {
	votes.Update
	from *feed
	err  error
}

// connect opens a feed to every ingester. It needs answers only from enough of them to cover all partitions.
func (d dialer) connect(ctx context.Context, urls []string, held map[string]votes.Resume) (*input, error) {
	feeds, errs := make([]*feed, len(urls)), make([]error, len(urls))
	var asking sync.WaitGroup
	for i, url := range urls {
		asking.Go(func() { feeds[i], errs[i] = d.open(ctx, url, held[url]) })
	}
	asking.Wait()
	in := &input{
		feeds:   slices.DeleteFunc(feeds, func(f *feed) bool { return f == nil }),
		updates: make(chan update, 4), positions: map[*feed]*votes.Position{},
	}
	if len(in.feeds) == 0 {
		return nil, oneLine(errs)
	}
	if err := in.assign(); err != nil {
		in.close()
		return nil, staleError{oneLine(append([]error{err}, errs...)), causeOf(err)}
	}
	in.feeds = slices.DeleteFunc(in.feeds, func(f *feed) bool {
		in.headers = append(in.headers, f.Header)
		if len(f.owned) > 0 {
			return false
		}
		f.close()
		return true
	})
	for _, f := range in.feeds {
		in.reading.Go(func() { in.read(ctx, f) })
	}
	for _, url := range urls {
		if !slices.ContainsFunc(in.feeds, func(f *feed) bool { return f.url == url }) {
			in.reading.Go(func() { in.watchSpare(ctx, d, url) })
		}
	}
	return in, nil
}

// watchSpare ends the input if an ingester that it does not follow takes over from a
// stalled one. No feed would tell of that, for the stalled one cannot hear the group.
func (in *input) watchSpare(ctx context.Context, d dialer, url string) {
	for retry.Sleep(ctx, 2*time.Second) {
		if !in.stalled.Load() {
			continue
		}
		spare, err := d.open(ctx, url, votes.Resume{})
		if err != nil {
			continue
		}
		spare.close()
		for p, owner := range in.owner {
			if spare.Header.Claims[int32(p)].Generation > owner.Header.Claims[int32(p)].Generation {
				select {
				case in.updates <- update{err: fmt.Errorf("ingester %s has taken over from %s", url, owner.url)}:
				case <-ctx.Done():
				}
				return
			}
		}
	}
}

func oneLine(errs []error) error {
	return errors.New(strings.ReplaceAll(errors.Join(errs...).Error(), "\n", "; "))
}

// assign gives each partition to the claim of the highest generation, which an
// ingester that has slept through a rebalance does not have.
func (in *input) assign() error {
	var first *feed
	for _, f := range in.feeds {
		h := f.Header
		if len(h.Claims) == 0 {
			continue
		}
		if first == nil {
			first, in.header = f, h
		}
		if h.TopicID != in.header.TopicID || h.Topic != in.header.Topic || h.Params != in.header.Params {
			return staleError{fmt.Errorf("ingester %s has topic %s (%s) with %+v, and %s has topic %s (%s) with %+v; they must agree",
				first.url, in.header.Topic, in.header.TopicID, in.header.Params, f.url, h.Topic, h.TopicID, h.Params), Mismatch}
		}
		in.header.Partitions = max(in.header.Partitions, h.Partitions)
	}
	if first == nil {
		return staleError{errors.New("no ingester owns a partition yet"), NoOwner}
	}
	var orphans []int32
	for p := range int32(in.header.Partitions) {
		var owner *feed
		for _, f := range in.feeds {
			// An ingester that has yet to see new partitions works out other homes than the rest.
			claim, claimed := f.Header.Claims[p]
			if claimed && f.Header.Partitions == in.header.Partitions && (owner == nil || claim.Generation > owner.Header.Claims[p].Generation) {
				owner = f
			}
		}
		in.owner = append(in.owner, owner)
		if owner == nil {
			orphans = append(orphans, p)
			continue
		}
		owner.owned = append(owner.owned, p)
		if owner.Header.Claims[p].Partial {
			in.partial = append(in.partial, p)
		}
	}
	if len(orphans) > 0 {
		return staleError{fmt.Errorf("no ingester in --ingest owns partitions %v", orphans), NoOwner}
	}
	return nil
}

func (in *input) read(ctx context.Context, f *feed) {
	for {
		u, err := f.next()
		// A change to an account applies to every partition, whichever feed carries it.
		u.Changes = slices.DeleteFunc(u.Changes, func(c voting.Change) bool {
			return !c.Op.Everywhere() && !in.owns(f, c.Partition)
		})
		select {
		case in.updates <- update{u, f, err}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (in *input) owns(f *feed, partition int32) bool {
	return partition >= 0 && int(partition) < len(in.owner) && in.owner[partition] == f
}

// close ends the feeds. The context of connect must have ended first.
func (in *input) close() {
	in.reading.Wait()
	for _, f := range in.feeds {
		f.close()
	}
}

// failure says why the input must end, if it must. It waits for the snapshots under way,
// as they cannot be resumed, and a feed that keeps ending would restart them for ever.
func (in *input) failure() error {
	for _, f := range in.feeds {
		if in.positions[f] == nil && !slices.Contains(in.ended, f) {
			return nil
		}
	}
	return in.err
}

// whole reports whether every snapshot is in, so that the changes so far reflect the offsets exactly.
func (in *input) whole() bool {
	return len(in.positions) == len(in.feeds) && len(in.delivery.done) == len(in.feeds)
}

// offsets needs the input to be whole.
func (in *input) offsets() map[int32]int64 {
	offsets := make(map[int32]int64, len(in.owner))
	for p, f := range in.owner {
		offsets[int32(p)] = in.delivery.done[f].Offsets[int32(p)]
	}
	return offsets
}

// progress returns the clock across ingesters, their lag, and one that is cut off from Kafka, if any.
func (in *input) progress() (clock step.Time, lag int64, stalled *feed) {
	clock = step.NoTime
	for _, f := range in.feeds {
		if p := in.positions[f]; p != nil {
			clock = max(clock, p.Clock)
			lag += p.Lag
			if p.Stalled {
				stalled = f
			}
		}
	}
	return clock, lag, stalled
}

// arrivals sums up what the ingesters say of whether steps are counting.
func (in *input) arrivals() (all voting.Arrivals) {
	for _, p := range in.positions {
		if p.CountedAt.After(all.CountedAt) {
			all.CountedAt = p.CountedAt
		}
		if p.LateSteps(time.Now()) > 0 {
			all.Late += p.Late
			if p.LateAt.After(all.LateAt) {
				all.LateAt = p.LateAt
			}
		}
		if p.Jump != nil && (all.Jump == nil || p.Jump.Expired > all.Jump.Expired) {
			all.Jump = p.Jump
		}
	}
	return all
}
