package engine

import (
	"context"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Replay gives visit a reader of the steps as they stood at each of some times, as [Open] would, and stops at its first error.
func Replay(ctx context.Context, spec Spec, choice Choice, steps steplog.Steps, times []step.Time, visit func(step.Time, *Reader) error) error {
	e, err := New(spec)
	if err != nil {
		return err
	}
	// Each time learns its own weights, which is most of the work, so a few do that side by side.
	type learned struct {
		reader *Reader
		err    error
	}
	var queue []chan learned
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for i, at := range times {
		for next := i + len(queue); next < len(times) && len(queue) < steplog.Workers; next++ {
			if err := e.Refresh(ctx, steps.At(times[next])); err != nil {
				return err
			}
			if err := e.focus(choice); err != nil {
				return err
			}
			frozen := e.freeze()
			done := make(chan learned, 1)
			queue = append(queue, done)
			go func() {
				r, err := frozen.turnedTo(ctx, choice)
				done <- learned{r, err}
			}()
		}
		first := <-queue[0]
		queue = queue[1:]
		if first.err != nil {
			return first.err
		}
		if err := visit(at, first.reader); err != nil {
			return err
		}
	}
	return ctx.Err()
}
