package seeder_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/history"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

func (r *rig) backfill(ctx context.Context, steps []step.Record, every time.Duration) error {
	return seeder.Backfill{
		Settings: r.settings, Params: config.Decay{Tau: params.Tau}.Params(config.DefaultHalfLife), Ask: true,
		Every: duration.Duration(every), Notes: io.Discard, Load: func() (*dataset.Log, error) {
			return dataset.New(steps...), nil
		},
	}.Run(ctx)
}

func TestBackfillGivesEachDaysSet(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(3000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	erased := r.want(steps).Seeds[0].ID
	in.read(seedtest.Erase(erased))

	stopped, stop := context.WithCancel(t.Context())
	stop()
	r.settings.Seeding.Model.K = 3
	must(t, r.backfill(t.Context(), steps, 7*time.Hour))
	r.settings.Seeding.Model.K = 10
	if err := r.backfill(t.Context(), steps, time.Second); err == nil || !strings.Contains(err.Error(), "--every") {
		t.Errorf("a set a second gave %v", err)
	}
	if err := r.backfill(stopped, steps, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("a stopped run gave %v", err)
	}
	must(t, r.backfill(t.Context(), steps, 24*time.Hour))

	s := r.start()
	if err := r.backfill(t.Context(), steps, time.Hour); err == nil || !strings.Contains(err.Error(), "stop it") {
		t.Errorf("beside a running seeder: %v", err)
	}
	past, err := s.History(all)
	must(t, err)
	line, days := past.Timeline(history.Steps), 0
	first, last := line.Span()
	for day := first.Truncate(24 * time.Hour).Add(24 * time.Hour); day.Before(last); day, days = day.Add(24*time.Hour), days+1 {
		set, err := line.At(day)
		must(t, err)
		want := r.want(append(slices.DeleteFunc(slices.Clone(steps), func(r step.Record) bool { return r.TargetTime > step.At(day) }), seedtest.Erase(erased)))
		if err := seedtest.Differ(set, want); err != nil || set.Nearest {
			t.Errorf("%v: nearest is %v; %v", day, set.Nearest, err)
		}
	}
	if sets, _ := line.Sample(first, last, 500); days < 3 || len(sets) != days+1 {
		t.Errorf("%d sets are kept for %d days", len(sets), days)
	}
}
