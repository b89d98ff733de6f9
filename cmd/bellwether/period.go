package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"bellwether/internal/process/cli"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
)

// maxTimes is the most answers that a period gives.
const maxTimes = 10_000

// moment is a time on the command line.
type moment struct {
	Time  step.Time
	given bool
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (m *moment) UnmarshalText(text []byte) (err error) {
	if m.Time, err = step.ParseTime(string(text)); err != nil {
		return fmt.Errorf("%q is not a time such as 2026-03-01 or 2026-03-01T12:00:00Z", text)
	}
	m.given = true
	return nil
}

func (m moment) or(fallback step.Time) step.Time {
	if m.given {
		return m.Time
	}
	return fallback
}

func stamp(t step.Time) string { return t.UTC().Format(time.RFC3339) }

// periodFlags choose the times to answer for, by the steps' own clock.
type periodFlags struct {
	At    moment            `group:"Time" placeholder:"TIME" help:"Answer as at this time, from the steps up to it. A date alone is its start, in UTC."`
	From  moment            `group:"Time" placeholder:"TIME" help:"Answer at this time, and again after each --every. Default: the first round one with a step."`
	To    moment            `group:"Time" placeholder:"TIME" help:"Stop at this time. Default: once all the steps are in."`
	Every duration.Duration `group:"Time" placeholder:"DURATION" help:"The time between answers. Default: 1d."`
}

// series reports whether the flags ask for an answer at each of several times.
func (p periodFlags) series() bool { return p.From.given || p.To.given || p.Every != 0 }

// Validate checks what it can without the steps.
func (p periodFlags) Validate() error {
	switch {
	case p.At.given && p.series():
		return fmt.Errorf("give --at for one time, or --from, --to and --every for several, not both")
	case p.Every == duration.Off:
		return fmt.Errorf("every cannot be off")
	case p.From.given && p.To.given && p.To.Time < p.From.Time:
		return fmt.Errorf("to is %s, which is before from, %s", stamp(p.To.Time), stamp(p.From.Time))
	}
	return nil
}

// times returns those to answer for, given the first and the last step's.
func (p periodFlags) times(first, last step.Time) (times []step.Time, err error) {
	every := step.Time(cmp.Or(p.Every, duration.Duration(24*time.Hour)).Micros())
	from, to := p.From.or(p.At.or((first+every-1)/every*every)), p.To.or(p.At.or(last+every-1))
	if from < first {
		from += (first - from + every - 1) / every * every
	}
	if p.series() { // later answers would only repeat the last
		to = min(to, last+every-1)
	}
	switch {
	case from > to:
		return nil, cli.Usagef("there is no time to answer for; the steps run from %s to %s", stamp(first), stamp(last))
	case (to-from)/every >= maxTimes:
		return nil, cli.Usagef("that is %d answers, and the limit is %d; give a longer --every or a shorter period", (to-from)/every+1, maxTimes)
	case p.From.given && from > p.From.Time, p.To.given && to < p.To.Time, to > last+every:
		fmt.Fprintf(os.Stderr, "the steps run only from %s to %s\n", stamp(first), stamp(last))
	}
	for ; from <= to; from += every {
		times = append(times, from)
	}
	return times, nil
}

// answer gives visit a reader of the view's steps up to each time of a period or, with no period, of all of them.
func (v *fileView) answer(ctx context.Context, p periodFlags, choice engine.Choice, visit func(step.Time, *engine.Reader) error) error {
	if !p.At.given && !p.series() {
		if busy, yes := dataset.TailsOff(v.steps()); yes {
			fmt.Fprintf(os.Stderr, "the steps tail off: under 1%% are in the last half-life, so this is for a quiet time; --at %s is for when 95%% had happened\n", busy)
		}
		r, err := v.open(ctx, choice)
		if err != nil {
			return err
		}
		return visit(v.all.Clock(), r)
	}
	first, found := v.all.Unexpired().First()
	if !found {
		return cli.Usagef("there is no time to answer for, as the input holds no steps")
	}
	times, err := p.times(first, v.all.Clock())
	if err != nil {
		return err
	}
	return engine.Replay(ctx, v.spec, choice, v.all, times, visit)
}
