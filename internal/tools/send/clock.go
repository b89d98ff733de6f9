package send

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"bellwether/internal/formats/input"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/voting"
)

// ClockWatch follows the ingesters' clock through the steps that are sent, to say when they will not count.
// A nil one does nothing.
type ClockWatch struct {
	voting.Reading
	out    io.Writer
	late   int
	jumped bool
}

// WatchClock asks Kafka what the ingesters of a group last noted. It returns nil if
// there are none, or if this user may not ask: a warning is no reason not to send.
func WatchClock(ctx context.Context, cluster stream.Cluster, group, topic string, out io.Writer) *ClockWatch {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var w *ClockWatch
	for _, note := range cluster.GroupNotes(ctx, group, topic) {
		var r voting.Reading
		if json.Unmarshal([]byte(note), &r) == nil && r.Params.Horizon > 0 && (w == nil || r.Clock > w.Clock) {
			w = &ClockWatch{Reading: r, out: out}
		}
	}
	return w
}

func (w *ClockWatch) note(r *step.Record) {
	if w == nil || r.Op != step.OpStep || r.Source == r.Target {
		return
	}
	switch {
	case r.TargetTime < w.Params.Floor(w.Clock):
		w.late++
		if w.late == 1 {
			fmt.Fprintf(w.out, "A step of %s is too late to count: it lies more than the horizon (%v) behind the newest step, of %s. "+
				"If that one's time is wrong, retract it or erase its account.\n", r.TargetTime, w.Params.Horizon, w.Clock)
		}
	case w.Clock != step.NoTime && w.Clock < w.Params.Floor(r.TargetTime) && !w.jumped:
		w.jumped = true
		fmt.Fprintf(w.out, "A step of %s expires every earlier one: the newest so far, of %s, lies more than the horizon (%v) behind it. "+
			"If its time is wrong, retract it or erase its account.\n", r.TargetTime, w.Clock, w.Params.Horizon)
	}
	w.Clock = max(w.Clock, r.TargetTime)
}

// Finish says how many steps were too late.
func (w *ClockWatch) Finish() {
	if w != nil && w.late > 1 {
		fmt.Fprintf(w.out, "In all, %s came too late to count.\n", input.Plural(w.late, "step"))
	}
}
