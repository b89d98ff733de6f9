package question

import (
	"context"
	"errors"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// inquiry is one asking of a question: its source, narrowed to its query.
type inquiry struct {
	Source
	Query
	Moment
	at    step.Time     // that the query asks about
	steps steplog.Steps // that count for the view, the tag and the time

	origin Origin
	clock  time.Time
	made   time.Time // what was removed since then may be in the answer
}

func (in *inquiry) answer(ctx context.Context, q *Question) (any, error) {
	if in.Service != nil && in.Tag == "" && q.kept != nil {
		if body, err := q.kept(ctx, in); body != nil || err != nil {
			return body, err
		}
	}
	err := in.narrow(ctx, q.needs)
	if err == nil && q.needs == outlook && (in.Spec.Model.Learns() || q.weighs != nil) && !in.Nearest {
		err = checkOutlook(in.steps.Clock(), in.Spec.Ahead, in.at)
	}
	if err == nil && q.needs >= graph {
		err = in.open(ctx, q.weighs)
	}
	if err != nil {
		return nil, err
	}
	return q.work(ctx, in)
}

// plain reports whether a seeder's kept findings answer the query.
func (in *inquiry) plain() bool { return in.Service != nil && in.Tag == "" && !in.AsOf.Given }

// narrow selects the steps.
func (in *inquiry) narrow(ctx context.Context, needs need) (err error) {
	in.Moment, err = in.Present(ctx)
	if err != nil {
		return err
	}
	if in.Moment.Set != nil {
		in.made = in.Moment.Set.ComputedAt
	}
	if in.Service != nil && !in.plain() {
		in.origin.Basis = FromSteps
	}
	clock := in.Stream.Clock()
	in.at = in.AsOf.Or(clock, clock)
	if in.at < clock {
		if err := in.goBack(needs); err != nil {
			return err
		}
	}
	if in.Stream.Clock() != step.NoTime {
		in.clock = in.Stream.Clock().UTC()
	}
	in.steps = in.Spec.Select(in.Stream, in.Choice)
	if in.Tag == "" {
		return nil
	}
	in.steps = in.steps.Tagged(in.Tag)
	if _, found := in.steps.First(); !found && needs > heldSteps {
		return in.unknownTag()
	}
	return nil
}

// goBack leaves only what was known at the time asked for.
func (in *inquiry) goBack(needs need) error {
	first, _ := in.Stream.Unexpired().First()
	if in.at < first {
		fault := Missingf
		if in.Service == nil { // files lose no step, so the time is a mistake
			fault = Wrongf
		}
		return fault("there is no step as early as %s; the steps run from %s to %s", in.at, first, in.Stream.Clock())
	}
	in.Stream = in.Stream.At(in.at)
	in.Reader, in.Trender = nil, nil
	if !in.Fixed {
		in.Choice.Weights = nil
	}
	if needs > heldSteps && !in.Stream.Whole() {
		in.origin.HeldFrom = first.UTC()
	}
	return nil
}

// checkOutlook refuses a forecast from the last step up to some time, if its window had ended by then.
func checkOutlook(last step.Time, ahead duration.Duration, at step.Time) error {
	if end := last + step.Time(ahead.Micros()); last != step.NoTime && at > end {
		return Missingf("the last step up to %s is at %s, and a forecast from then ends at %s; ask for a time up to that", at, last, end)
	}
	return nil
}

// open makes the reader. That of a tag forecasts by the view's weights, so that the two agree.
func (in *inquiry) open(ctx context.Context, weighs []steplog.Subject) (err error) {
	if in.Reader == nil && (in.Tag == "" || !in.Fixed) {
		in.Reader, err = engine.Open(ctx, in.Spec, in.Choice, in.Stream)
	}
	if err != nil || in.Tag == "" {
		return err
	}
	in.Trender = nil
	view, choice := in.Reader, in.Choice
	if !in.Fixed {
		choice.Weights = map[steplog.Subject]forecast.Weights{}
		for _, kind := range append([]steplog.Subject{steplog.Accounts, steplog.Tags}, weighs...) {
			choice.Weights[kind], err = view.Weights(ctx, kind)
			if err != nil {
				return err
			}
		}
	}
	in.Reader, err = engine.Open(ctx, in.Spec, choice, in.Stream.Tagged(in.Tag))
	if err != nil || in.Fixed {
		return err
	}
	expected, err := in.expectedOfTag(ctx, view.With(steplog.Tags, choice.Weights[steplog.Tags]))
	if err == nil {
		in.Reader, err = in.Reader.Within(ctx, expected)
	}
	return err
}

// expectedOfTag takes the figure that a seeder's trends show, if they list the tag. Only such tags are costly to work out.
func (in *inquiry) expectedOfTag(ctx context.Context, view *engine.Reader) (float64, error) {
	if in.Service != nil && !in.AsOf.Given {
		if kept, err := in.Service.Trends(atOnce(ctx)); err == nil {
			for _, tag := range kept.Tags {
				if tag.ID == in.Tag {
					return tag.Expected, nil
				}
			}
		}
	}
	tag, err := view.Forecast(ctx, steplog.Tags, in.Tag)
	if errors.Is(err, engine.ErrUnknown) {
		return 0, in.unknownTag()
	}
	return tag.Expected, err
}

// atOnce returns a context that has ended, with which a seeder gives only the findings that it already has.
func atOnce(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}

// set returns the reader's seeds.
func (in *inquiry) set() *seedset.Set {
	if in.plain() {
		return in.Moment.Set
	}
	set := in.Reader.Seeds()
	in.label(&set)
	return &set
}

// label gives a set its view and, for the present of a seeder, what that has read.
func (in *inquiry) label(set *seedset.Set) {
	set.View = in.View.Name
	served := in.Moment.Set
	if served != nil && in.Tag == "" {
		set.Settings = served.Settings
	}
	if served != nil && served.AsOf.Equal(in.clock) {
		set.TopicID, set.Offsets, set.Partial, set.Stale = served.TopicID, served.Offsets, served.Partial, served.Stale
	}
}

// age is that of an answer worked out from the steps. A seeder's dates from when it took them.
func (in *inquiry) age() Age {
	if in.made.IsZero() {
		return Age{in.View.Name, in.clock, time.Now().UTC()}
	}
	return Age{in.View.Name, in.clock, in.made}
}

// dated notes that the answer is a kept one of some age.
func (in *inquiry) dated(asOf, computedAt time.Time) { in.clock, in.made = asOf, computedAt }

func (in *inquiry) removed() Removed {
	if in.Service != nil {
		return in.Service.Removed(in.made)
	}
	return Removed{Account: in.Stream.Removed, Entry: in.Stream.Gone, Post: func(id string) bool {
		post, found := in.Stream.Find(steplog.Posts, id)
		return found && in.Stream.PostID(post) == ""
	}}
}

// unknown is the same for what is removed as for what never was.
func (in *inquiry) unknown() error {
	return Missingf("no step of view %s within the horizon mentions %q", in.View.Name, in.ID)
}

func (in *inquiry) unknownTag() error {
	return Missingf("no step of view %s within the horizon has the tag %s", in.View.Name, step.Quote(in.Tag))
}
