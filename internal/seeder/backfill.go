package seeder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/config"
	"bellwether/internal/process/progress"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// Backfill fills the history of every view from old steps.
type Backfill struct {
	Settings config.Seeder
	Params   voting.Params
	Ask      bool              // take the params from an ingester instead, if one answers
	Every    duration.Duration // between two sets; 0 chooses
	Load     func() (*dataset.Log, error)
	Notes    io.Writer
}

// The most sets for one view: if the period is left to the seeder, and at all.
const (
	usualBackfill = 50
	maxBackfill   = 10_000
)

// Run stores each set as it is made, in place of any earlier one for that time, so it can be stopped and run again.
func (b Backfill) Run(ctx context.Context) (err error) {
	var removed removals
	past, err := removed.openHistory(b.Settings.DataDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, past.Close()) }()
	headers, err := b.askIngesters(ctx)
	if err != nil {
		return err
	}
	removed.start(headers)
	if err := past.Erase(removed.deleted); err != nil {
		return err
	}
	removed.unerased = nil
	removed.save(past)
	source := "as set here, which must be as the ingester has them"
	if b.Ask && len(headers) > 0 {
		b.Params, source = headers[0].Params, "as the ingester has them"
	}
	if err := checkViews(b.Settings.Seeding, b.Params); err != nil {
		return err
	}
	fmt.Fprintf(b.Notes, "half-life %v, horizon %v and tau %v, %s\n", b.Params.HalfLife, b.Params.Horizon, b.Params.Tau, source)

	records, err := b.Load()
	if err != nil {
		return err
	}
	log := records.Load(b.Params, snapshot.Model(b.Settings.Seeding.Model.Model).Weighs())
	log.Enforce(&removed.Standings, func(string) bool { return true })
	steps := log.Steps()
	first, found := steps.Unexpired().First()
	if !found {
		return errors.New("the input holds no steps that count")
	}
	times, err := b.times(first, steps.Clock())
	if err != nil {
		return err
	}
	views := b.Settings.Seeding.AllViews()
	fmt.Fprintf(b.Notes, "making up to %d sets for each view, from %s to %s\n", len(times), times[0], times[len(times)-1])
	bar := progress.New("backfilling", int64(len(times)*len(views)))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2) // each view works on several times at once
	for _, settings := range views {
		group.Go(func() error {
			return b.fill(ctx, view{View: settings}, past, steps, times, func() error { return bar.Add(1) })
		})
	}
	err = group.Wait()
	_ = bar.Finish() // it only draws
	if err == nil {
		fmt.Fprintf(b.Notes, "the history in %s is filled\n", b.Settings.DataDir)
	}
	return err
}

// Backfill fills a running seeder's history from old steps, which must name no removed account.
func (s *Seeder) Backfill(ctx context.Context, params voting.Params, steps steplog.Steps) error {
	b := Backfill{Settings: config.Seeder{Seeding: s.Seeding()}, Params: params}
	first, found := steps.Unexpired().First()
	if !found {
		return nil
	}
	times, err := b.times(first, steps.Clock())
	if err != nil {
		return err
	}
	for _, settings := range b.Settings.Seeding.AllViews() {
		if err := b.fill(ctx, view{View: settings}, s.history, steps, times, ctx.Err); err != nil {
			return err
		}
	}
	return nil
}

// askIngesters returns the headers of those that answer. None need do, since a seeder applies their erasures to the history later.
func (b Backfill) askIngesters(ctx context.Context) (headers []votes.Header, _ error) {
	d, err := newDialer(b.Settings)
	for i := 0; err == nil && i < len(b.Settings.Ingest); i++ {
		if f, unreachable := d.open(ctx, b.Settings.Ingest[i], votes.Resume{}); unreachable == nil {
			headers = append(headers, f.Header)
			f.close()
		}
	}
	return headers, err
}

// times returns the round times, in UTC, between the first step and the last, and then that of the last.
func (b Backfill) times(first, last step.Time) (times []step.Time, _ error) {
	span, chosen := last.UTC().Sub(first.UTC()), 24*time.Hour
	for _, period := range []time.Duration{6 * time.Hour, time.Hour, 10 * time.Minute, time.Minute, time.Second} {
		if span/period <= usualBackfill {
			chosen = period
		}
	}
	every := cmp.Or(time.Duration(b.Every), chosen)
	if span/every > maxBackfill {
		return nil, fmt.Errorf("the steps run from %s to %s, which makes over %d sets for each view; give a longer --every", first, last, maxBackfill)
	}
	for t := first.UTC().Truncate(every); t.Before(last.UTC()); t = t.Add(every) {
		if step.At(t) >= first {
			times = append(times, step.At(t))
		}
	}
	return append(times, last), nil
}

func (b Backfill) fill(ctx context.Context, v view, past *history.Store, steps steplog.Steps, times []step.Time, done func() error) (err error) {
	v.history, err = past.View(v.Name)
	if err != nil {
		return err
	}
	made := map[step.Time]bool{}
	spec := v.Spec(snapshot.Model(b.Settings.Seeding.Model.Model), b.Params)
	err = engine.Replay(ctx, spec, v.Choice(), steps, times, func(at step.Time, r *engine.Reader) error {
		set := r.Seeds()
		v.label(&set)
		v.history.AddBackfilled(&set, at)
		made[step.At(set.AsOf)] = true
		return cmp.Or(past.Flush(), done())
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	first, _ := steps.Unexpired().First()
	// An earlier run may have had other settings or steps, and its sets would alternate with these.
	return v.history.RemoveBackfilled(func(asOf step.Time) bool {
		return asOf >= first && asOf <= times[len(times)-1] && !made[asOf]
	})
}
