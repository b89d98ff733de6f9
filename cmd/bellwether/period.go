package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"bellwether/internal/process/cli"
	"bellwether/internal/question"
	"bellwether/internal/render"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// maxTimes is the most answers that a period gives.
const maxTimes = 10_000

// moment is a time on the command line that cannot be relative to the steps.
type moment struct{ Time step.Time }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *moment) UnmarshalText(text []byte) (err error) {
	m.Time, err = step.ParseTime(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a time such as 2026-03-01 or 2026-03-01T12:00:00Z", text)
	}
	return nil
}

func stamp(t step.Time) string { return t.UTC().Format(time.RFC3339) }

// seriesFlags ask for an answer at each of several times, by the steps' own clock.
type seriesFlags struct {
	From  question.Time     `group:"Time" placeholder:"TIME" help:"Answer at this time, and again after each --every. Default: the first round one with a step."`
	To    question.Time     `group:"Time" placeholder:"TIME" help:"Stop at this time. Default: once all the steps are in."`
	Every duration.Duration `group:"Time" placeholder:"DURATION" help:"The time between answers. Default: 1d."`
}

// times returns those to answer for.
func (s seriesFlags) times(steps steplog.Steps) (times []step.Time, err error) {
	first, found := steps.Unexpired().First()
	last, every := steps.Clock(), step.Time(cmp.Or(s.Every, duration.Duration(24*time.Hour)).Micros())
	start, end := s.From.Or((first+every-1)/every*every, last), s.To.Or(last+every-1, last)
	from, to := start, min(end, last+every-1) // later answers would only repeat the last
	if from < first {
		from += (first - from + every - 1) / every * every
	}
	switch {
	case !found:
		return nil, cli.Usagef("there is no time to answer for, as the input holds no steps")
	case s.Every == duration.Off:
		return nil, cli.Usagef("every cannot be off")
	case s.From.Given && s.To.Given && end < start:
		return nil, cli.Usagef("to is %s, which is before from, %s", stamp(end), stamp(start))
	case from > to:
		return nil, cli.Usagef("there is no time to answer for; the steps run from %s to %s", stamp(first), stamp(last))
	case (to-from)/every >= maxTimes:
		return nil, cli.Usagef("that is %d answers, and the limit is %d; give a longer --every or a shorter period", (to-from)/every+1, maxTimes)
	case from > start || to < end:
		fmt.Fprintf(os.Stderr, "the steps run only from %s to %s\n", stamp(first), stamp(last))
	}
	for ; from <= to; from += every {
		times = append(times, from)
	}
	return times, nil
}

// answerSeries asks at each time, and passes over those at which a tag has no steps.
func (a asking) answerSeries(ctx context.Context, source question.Source, all question.Moment, out *render.Writer) error {
	times, err := a.series.times(all.Stream)
	if err != nil {
		return err
	}
	var missing error
	answered, trender := false, new(engine.Trender)
	err = engine.Replay(ctx, all.Spec, all.Choice, all.Stream, times, func(at step.Time, r *engine.Reader) error {
		past := all
		past.Stream, past.Reader, past.Trender = all.Stream.At(at), r, trender
		source.Present = func(context.Context) (question.Moment, error) { return past, nil }
		answer, err := a.Ask(ctx, source, a.query)
		if errors.As(err, new(question.MissingError)) {
			missing = err
			return nil
		}
		if err != nil {
			return err
		}
		answer.At, answered = at.UTC(), true
		return out.Write(answer)
	})
	if err == nil && !answered {
		return missing
	}
	return err
}
