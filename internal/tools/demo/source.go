package demo

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"bellwether/internal/retry"
	"bellwether/internal/seeder"
	"bellwether/internal/tools/bridge"
	"bellwether/internal/tools/send"
	"bellwether/internal/tools/synth"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// Source is what feeds the demo.
type Source struct {
	Label    string
	Endless  bool
	HalfLife duration.Duration // that suits it, or zero
	Views    string            // likewise, as YAML
	Steps    *dataset.Log      // all that will be sent, if that is known
	Send     func(context.Context, *stream.Writer, *slog.Logger) error
	Progress func() seeder.Source // for the page; nil for a live platform
}

// oneView leaves a place for the line that the page offers for a ring.
const oneView = "all:\n  ignore: []"

// Synthetic is made-up cascades in real time. Speed quickens their world and not
// their clock, which would run into the future.
func Synthetic(speed float64) Source {
	halfLife := time.Duration(float64(20*time.Second) / speed)
	made := synth.Stream{Accounts: 20_000, Seed: 1, Rate: 400 * speed, Fashion: 6 * halfLife, Scenes: true}
	return Source{
		Label: "SYNTHETIC data: made-up accounts and cascades", Endless: true, HalfLife: duration.Duration(halfLife),
		Views: oneView + "\n  watch: ['" + strings.Join(synth.Watchlist, "', '") + "']" +
			"\nnews: {tags: news, k: 20}\nsport: {tags: sport, k: 20}\nmusic: {tags: music, k: 20}",
		Progress: func() seeder.Source { return seeder.Source{Synthetic: true} },
		Send: func(ctx context.Context, writer *stream.Writer, _ *slog.Logger) error {
			made.Start = time.Now().Add(-7 * halfLife) // a past, sent at once, so that the first set is a full one and has lessons
			return (&send.Sender{Writer: writer}).Records(ctx, func(yield func(step.Record) bool) {
				for r := range made.Steps() {
					if !retry.Sleep(ctx, time.Until(r.TargetTime.UTC())) || !yield(r) {
						return
					}
				}
			})
		},
	}
}

// Replay plays files that have been read, at a multiple of their own pace or, if speed is zero, in about a minute.
func Replay(name string, records *dataset.Log, speed float64) Source {
	if speed == 0 {
		span := records.Span()
		speed = max(1, span.Last.UTC().Sub(span.First.UTC()).Minutes())
	}
	records.SortByTime()
	var sent atomic.Int64
	var done atomic.Bool
	total := int64(records.Len())
	return Source{
		Label: fmt.Sprintf("%s, at %.0f times its own pace", name, speed),
		Views: oneView, Steps: records,
		Send: func(ctx context.Context, writer *stream.Writer, _ *slog.Logger) error {
			err := (&send.Sender{Writer: writer, Speed: speed}).Records(ctx, func(yield func(step.Record) bool) {
				for r := range records.Records() {
					if !yield(r) {
						return
					}
					sent.Add(1)
				}
			})
			done.Store(err == nil)
			return err
		},
		Progress: func() seeder.Source {
			return seeder.Source{File: name, Speed: speed, Sent: sent.Load(), Total: total, Done: done.Load()}
		},
	}
}

// Bluesky is a live Jetstream feed.
func Bluesky(feed bridge.Bluesky) Source {
	return Source{Label: "Bluesky, live", Endless: true, HalfLife: duration.Duration(time.Hour), Views: oneView, Send: feed.Run}
}
