package dataset

import (
	"fmt"
	"slices"

	"bellwether/internal/input"
	"bellwether/pkg/step"
)

// strayMinRows is how many steps it takes to tell what a file's usual dates are.
const strayMinRows = 100

// refuseStrays drops the few steps among a file's rows whose dates lie further
// from the rest than the rest's whole span. One mistyped year would otherwise
// move the clock, so that all else is forgotten, or stretch the half-life.
func (l *Log) refuseStrays(file *input.File, rows []row) {
	times := make([]step.Time, 0, len(rows))
	for i := range rows {
		if rows[i].op == step.OpStep {
			times = append(times, rows[i].time)
		}
	}
	if len(times) < strayMinRows {
		return
	}
	first, last := usualSpan(times)
	for i := range rows {
		if r := &rows[i]; r.op == step.OpStep && (r.time < first || r.time > last) {
			r.fate = dropped
			l.Report.Refuse(file, int(r.line), &step.Refusal{Reason: step.StrayTime, Detail: fmt.Sprintf(
				"target_time %s lies far from the rest, which run from %s to %s; correct it, or add --keep-strays", r.time, first, last)})
		}
	}
}

// usualSpan starts from all but a few times at each end, and takes in those
// for as long as the next is no further off than the span so far.
func usualSpan(times []step.Time) (first, last step.Time) {
	slices.Sort(times)
	few := max(5, len(times)/100)
	low, high := few, len(times)-1-few
	for {
		switch span := times[high] - times[low]; {
		case low > 0 && times[low]-times[low-1] <= span:
			low--
		case high < len(times)-1 && times[high+1]-times[high] <= span:
			high++
		default:
			return times[low], times[high]
		}
	}
}
