// Package report describes one view's period, and writes that as a single HTML file that needs no server.
//
// What happened is counted from the period's steps. The sets, and their scores, are what was forecast along the way.
package report

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/config"
	"bellwether/internal/analysis/activity"
	"bellwether/internal/analysis/post"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/evaluate/score"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

var (
	// ErrEmpty means that there is nothing to report.
	ErrEmpty = errors.New("the view has no seeds in that period")
	// ErrPeriod is wrapped by the error of a period that no report can have.
	ErrPeriod = errors.New("cannot report on that period")
)

// Query is a period, and all that is known of it.
type Query struct {
	From, To step.Time     // step.NoTime is the first, or the last, that there is
	Every    time.Duration // between the sets; 0 is whatever suits the period
	Spec     engine.Spec
	Choice   engine.Choice
	Steps    steplog.Steps // of the whole stream

	// The rest is what a seeder has kept. Whatever it lacks of the period is worked out from the steps.
	History   History
	Rounds    []score.Round
	Rings     *rings.Report // of the horizon up to RingsAsOf
	RingsAsOf step.Time
}

// History is a view's past sets, by the time of their steps.
type History interface {
	Span() (first, last time.Time)        // zero if there is no set
	At(t time.Time) (*seedset.Set, error) // the set that stood then, or nil
}

// Data is what a report shows. The first four fields are the caller's to fill in.
type Data struct {
	View   string    `json:"view"`
	Source string    `json:"source,omitempty"` // where the steps came from, unless that is a live platform
	MadeAt time.Time `json:"made_at"`
	config.Links

	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Missing []string  `json:"missing"` // sentences that say what the report lacks
	Ignored int       `json:"ignored"` // accounts whose reshares do not count

	// What happened.
	Activity *activity.Activity `json:"activity"`
	Rose     []activity.Item    `json:"rose"` // by reach, against the period before
	Fell     []activity.Item    `json:"fell"`
	Posts    []Subject          `json:"posts"`
	Tags     []Subject          `json:"tags"`
	Rings    *rings.Report      `json:"rings"`
	Stories  []*post.Story      `json:"stories"` // of the posts that the report lists, up to its end

	// What was forecast.
	Sets   []*seedset.Set `json:"sets"` // oldest first
	Rounds []score.Round  `json:"rounds"`
}

// Make works out a report.
func Make(ctx context.Context, q Query) (*Data, error) {
	times, err := q.times()
	if err != nil {
		return nil, err
	}
	from, to := times[0], times[len(times)-1]
	// A seeder's steps may once have begun earlier than anything that it still has.
	if q.From != step.NoTime && !q.Steps.Unexpired().Between(q.From, to).Whole() {
		from = q.From
	}
	d := &Data{From: from.UTC(), To: to.UTC(), Ignored: len(q.Choice.Ignore)}
	if q.hasRingsOf(from, to) {
		d.Rings = q.Rings
	}
	endless := q.Spec
	endless.Params.Horizon = duration.Off
	counted := endless.Select(q.Steps, q.Choice)

	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error { return d.addForecasts(ctx, q, counted, times) })
	work.Go(func() error { return d.addLeaders(ctx, counted, from, to) })
	work.Go(func() error { return d.addPosts(ctx, counted, from, to) })
	work.Go(func() (err error) {
		d.Tags, err = mostReshared(ctx, counted, steplog.Tags, from, to)
		return err
	})
	if err := work.Wait(); err != nil {
		return nil, err
	}
	d.Missing = d.missing(times)
	return d, nil
}

// hasRingsOf reports whether the kept rings are those of a period. They trail a live stream, so each end may be off by a hundredth.
func (q Query) hasRingsOf(from, to step.Time) bool {
	first, _ := q.Steps.Unexpired().First()
	near := func(a, b step.Time) bool { return 100*max(a-b, b-a) <= to-from }
	return q.Rings != nil && near(q.RingsAsOf, to) && near(max(first, q.Spec.Params.Floor(q.RingsAsOf)), max(first, from))
}

// missing says what the report lacks.
func (d *Data) missing(times []step.Time) []string {
	const layout = "2 Jan 2006, 15:04 UTC"
	sentences, a := []string{}, d.Activity
	switch begin := a.HeldFrom.Format(layout); {
	case a.Partial && a.Steps == 0:
		sentences = append(sentences, "The steps of this period are no longer held, so the report has only what was forecast at the time.")
	case a.Partial:
		sentences = append(sentences, fmt.Sprintf("The steps held begin at %s, so the figures cover only the period from then on.", begin))
	case a.Before.Partial:
		sentences = append(sentences, "The steps held do not cover the period before this one, so nothing is compared with it.")
	}
	if first := d.Sets[0].AsOf; len(times) > 1 && step.At(first) > times[1] {
		sentences = append(sentences, fmt.Sprintf("There is no forecast from before %s.", first.UTC().Format(layout)))
	}
	return sentences
}
