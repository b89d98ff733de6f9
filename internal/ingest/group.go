package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/internal/retry"
	"bellwether/pkg/stream"
	"bellwether/pkg/voting"
)

// retry calls try until it succeeds, fails for good, or ctx ends, which is no error.
func (g *Ingester) retry(ctx context.Context, try func() error) error {
	err := retry.Policy{Failed: g.noteFailure}.Do(ctx, try)
	if err != nil && errors.Is(err, context.Cause(ctx)) {
		return nil
	}
	return err
}

// noteFailure records what holds the ingester up.
func (g *Ingester) noteFailure(err error, _ time.Duration) {
	if errors.Is(err, errTopicsChanged) {
		g.log.Info("starting again from the stored offsets", "cause", err)
		return
	}
	g.health.fail(err)
	g.warnings.waits.Do(func() { g.log.Warn("waiting", "cause", err) })
}

// consume is a member of the group, and reads what the group gives it.
func (g *Ingester) consume(ctx context.Context) error {
	// Checked before joining, so that a store from elsewhere does not disturb the group.
	err := g.retry(ctx, func() error { _, err := g.describe(ctx); return err })
	if err != nil || ctx.Err() != nil {
		return err
	}
	g.health.fail(errors.New("joining the consumer group"))
	if keeps, compacted, err := g.input.Retention(ctx); err == nil { // not every user may ask
		g.retention = keeps
		g.warnOfRetention(keeps, compacted)
	}
	g.rejects.keeps = min(rejectsRetention, g.retention) // a copy is not kept for longer than its original
	for _, c := range g.copyTopics() {
		if err := g.ensure(ctx, c); err != nil && ctx.Err() == nil {
			g.log.Warn(c.what+" cannot be copied until their topic can be written", "cause", err)
		}
	}

	group, ctx := errgroup.WithContext(ctx)
	// The member outlasts the rest, for the last offsets to be mirrored.
	membership, leave := context.WithCancel(context.WithoutCancel(ctx))
	assignments := make(chan stream.Assignment)
	group.Go(func() error {
		return g.member.Run(membership, func(a stream.Assignment) {
			select {
			case assignments <- a:
			case <-ctx.Done():
			}
		})
	})
	group.Go(func() error { return g.runSessions(ctx, assignments) })
	for _, c := range g.copyTopics() {
		group.Go(func() error { return g.copyLater(ctx, c) })
	}
	group.Go(func() error { g.saveAccounts(ctx); return nil })
	group.Go(func() error { g.watchLag(ctx); return nil })
	group.Go(func() error {
		defer leave()
		g.mirrorOffsets(ctx)
		return nil
	})
	return group.Wait()
}

func (g *Ingester) warnOfRetention(keeps time.Duration, compacted bool) {
	horizon := g.params().Horizon
	if compacted {
		g.log.Warn("the topic is compacted, which removes all but the last step of each key, so a store or a partition cannot be rebuilt from it")
	} else if keeps < time.Duration(horizon) {
		g.log.Warn("the topic's retention is shorter than the horizon, so a store or a partition cannot be rebuilt whole from it",
			"retention", keeps, "horizon", horizon)
	}
}

// runSessions reads the partitions of the latest assignment, and starts again after each fault.
func (g *Ingester) runSessions(ctx context.Context, assignments <-chan stream.Assignment) error {
	var current stream.Assignment
	select {
	case current = <-assignments:
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		a := current
		group, sessions := errgroup.WithContext(ctx)
		sessions, cancel := context.WithCancel(sessions)
		group.Go(func() error {
			g.releaseLost(a)
			return g.retry(sessions, func() error { return g.session(sessions, a) })
		})
		select {
		case current = <-assignments:
		case <-sessions.Done():
		}
		cancel()
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// releaseLost gives up the partitions that the assignment takes away. It keeps them while
// the group is merely out of reach: if another member is given them meanwhile, the
// seeder prefers that member, whose generation is higher.
func (g *Ingester) releaseLost(a stream.Assignment) {
	if a.Expelled() {
		g.log.Warn("the group went on without this ingester, which gives up its partitions and joins again", "cause", a.Err)
		g.health.dropClaims(a.Err)
		g.store.SetClaims(0, nil)
	}
	if a.Err != nil {
		return
	}
	g.log.Info("assigned", "partitions", a.Partitions, "generation", a.Generation)
	g.accountsLoaded = false // another ingester may have saved some, and gone
	if g.held == nil {       // a restart looks like a first start
		g.hold(a.Partitions)
	}
	before := len(g.held)
	maps.DeleteFunc(g.held, func(p int32, _ bool) bool { return !slices.Contains(a.Partitions, p) })
	// The new owners lack what this ingester has not forwarded, so its old claims must not be used beside theirs.
	if n, err := readNotes(g.store); err == nil && len(n.Unsent) > 0 && len(g.held) < before {
		g.store.SetClaims(0, nil)
	}
}

func (g *Ingester) hold(partitions []int32) {
	g.held = map[int32]bool{}
	for _, p := range partitions {
		g.held[p] = true
	}
}

// watchLag asks where the partitions end during a stall, when no fetch says so.
func (g *Ingester) watchLag(ctx context.Context) {
	for retry.Sleep(ctx, time.Second) {
		if errors.Is(g.health.ready(), errStalled) {
			g.health.raiseEnds(g.input.Ends(ctx))
		}
	}
}

// mirrorOffsets copies stored offsets to the group as they change, and once more at the end. The clock goes with them, for `send`.
func (g *Ingester) mirrorOffsets(ctx context.Context) {
	var mirrored map[int32]int64
	var noted voting.Reading
	send := func(ctx context.Context) {
		offsets := map[int32]int64{}
		for p, at := range g.health.partitions() {
			offsets[p] = at.offset
		}
		reading := g.store.Reading() // a forwarded step moves the clock and no offset
		if len(offsets) == 0 || maps.Equal(offsets, mirrored) && reading == noted {
			return
		}
		note, _ := json.Marshal(reading) // it holds only numbers
		if err := g.member.Mirror(ctx, offsets, string(note)); err != nil {
			g.log.Debug("the offsets were not mirrored", "cause", err)
			return
		}
		mirrored, noted = offsets, reading
	}
	for retry.Sleep(ctx, 250*time.Millisecond) {
		send(ctx)
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	send(grace)
}
