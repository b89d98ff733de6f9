package engine

import (
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

const (
	windows          = 7 // in a history
	bucketsPerWindow = 4
	buckets          = bucketsPerWindow * windows
)

// Axis places the counts of a history in time: count i is of the step that starts at From + i·Step. The last is still filling.
type Axis struct {
	From time.Time         `json:"from,omitzero"`
	Step duration.Duration `json:"step"`
}

// period is the time after from, up to to.
type period struct{ from, to step.Time }

// calendar divides the time before a clock into buckets. They lie on a fixed grid, so the count of a closed one stays good.
type calendar struct{ clock, first, bucket step.Time }

// newCalendar makes a window as long as the time ahead. A young stream gets a shorter one, so that it has a past to rise against.
func newCalendar(steps steplog.Steps, ahead duration.Duration) calendar {
	const fewest = 4 // windows
	const fine = 400 // times that are this many to a window need no allowance
	c := calendar{clock: steps.Clock()}
	first, found := steps.First()
	if !found {
		first = c.clock
	}
	window := step.Time(ahead.Micros())
	for first < c.clock && window > (c.clock-first)/fewest {
		window /= 2
	}
	var grain step.Time // the greatest common divisor of the steps' ages
	for x := range steps.All() {
		for rest := c.clock - x.Time; rest != 0; {
			grain, rest = rest, grain%rest
		}
		if grain > 0 && grain < window/fine {
			break
		}
	}
	if grain >= max(1, window/fine) { // with dates alone, say, every window must hold as many of them
		window = max(1, (window+grain/2)/grain) * grain
	}
	c.first, c.bucket = first, max(1, window/bucketsPerWindow)
	return c
}

func (c calendar) window() step.Time { return bucketsPerWindow * c.bucket }

// boundary returns the latest time of the grid that is no later than t.
func (c calendar) boundary(t step.Time) step.Time { return t - (t%c.bucket+c.bucket)%c.bucket }

// buckets returns those of a history, oldest first.
func (c calendar) buckets() (periods []period) {
	for i := step.Time(1 - buckets); i <= 0 && c.clock != step.NoTime; i++ {
		from := c.boundary(c.clock-1) + i*c.bucket
		periods = append(periods, period{from, from + c.bucket})
	}
	return periods
}

// latest is the window that ends at the clock.
func (c calendar) latest() period { return period{c.clock - c.window(), c.clock} }

// past returns the windows before the latest, and how many windows' worth of them the steps go back to.
func (c calendar) past() (periods []period, covered float64) {
	end := c.boundary(c.latest().from)
	for i := range step.Time(windows - 1) {
		periods = append(periods, period{end - (i+1)*c.window(), end - i*c.window()})
	}
	return periods, min(windows-1, float64(end-c.first)/float64(c.window()))
}

func (c calendar) axis() Axis {
	axis := Axis{Step: micros(c.bucket)}
	if c.clock != step.NoTime {
		axis.From = c.buckets()[0].from.UTC()
	}
	return axis
}

func micros(t step.Time) duration.Duration {
	return duration.Duration(time.Duration(t) * time.Microsecond)
}
