package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"bellwether/internal/greedy"
	"bellwether/pkg/forecast"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Trender keeps what the trends need, so that finding them again costs about as much as what is new.
// It serves the readers of one engine, whatever their choices. The zero value is ready. It is not safe for concurrent use.
type Trender struct {
	steps       steplog.Steps // that it has followed so far
	tags, posts tallied
	busiest     [len(busyWindows)]stepCounts
	tracked     map[uint32]bool // the posts in the table
	shortlist   map[uint32]bool // those of them that can be trends now
	counted     map[countsKey]*counts
	carriers    carriers
}

// tallied is the pairs and the signals of posts, or of tags.
type tallied struct {
	table *snapshot.Table
	tally *forecast.Tally
}

func newTallied(spec Spec, kind steplog.Subject, clock step.Time) tallied {
	t := tallied{snapshot.New(snapshot.Options{Subject: kind}), forecast.NewTally(spec.scale(), kind)}
	t.tally.Advance(clock)
	return t
}

func (t tallied) take(changes []snapshot.Change) {
	for i := range changes {
		t.tally.Update(changes[i].Target, changes[i].Changed, nil)
	}
}

// Most posts have a step or two, and signals for all of them would take more memory than the log. So only the
// posts with most steps in each of some windows have signals. A window's length is in eighths of the time ahead.
var busyWindows = [...]struct{ eighths, posts int }{{1, 500}, {8, 1500}, {32, 1000}, {0, 500}}

// stepCounts is how many steps each post has in a window.
type stepCounts struct {
	steps  steplog.Steps
	counts []uint32
}

func (c *stepCounts) follow(steps steplog.Steps) {
	if !steps.Continues(c.steps) || steps.Far(c.steps) {
		c.steps, c.counts = steps, steps.Reshared(steplog.Posts)
		return
	}
	c.counts = append(c.counts, make([]uint32, steps.Len(steplog.Posts)-len(c.counts))...)
	for x, sign := range steps.Since(c.steps) {
		if x.Post != 0 {
			c.counts[x.Post] += uint32(sign)
		}
	}
	c.steps = steps
}

// top returns the n posts with most steps, of those that have enough to be a trend.
func (c *stepCounts) top(n int) []uint32 {
	// A histogram finds the least count that can make it, which spares the millions below it a comparison.
	var having [256]int
	for _, count := range c.counts {
		having[min(count, 255)]++
	}
	least := uint32(len(having) - 1)
	for above := having[least]; least > forecast.LeastResharers && above < n; above += having[least] {
		least--
	}
	enough := func(yield func(uint32) bool) {
		for post, count := range c.counts {
			if count >= least && !yield(uint32(post)) {
				return
			}
		}
	}
	return greedy.First(enough, n, greedy.Falling(func(post uint32) float64 { return float64(c.counts[post]) }, c.steps.Draw(steplog.Posts)))
}

// follow brings the signals of tags and posts to a reader's moment, and turns them to its choice.
func (t *Trender) follow(ctx context.Context, r *Reader) error {
	steps, old := r.steps.WithoutFollows(), t.steps
	t.steps = steplog.Steps{} // after an error, the next call starts afresh
	var err error
	if steps.Continues(old) && old.Clock() != step.NoTime && !steps.Far(old) && t.tags.tally.Advance(steps.Clock()) && t.posts.tally.Advance(steps.Clock()) {
		err = t.tags.table.Follow(ctx, steps, t.tags.take)
	} else {
		*t = Trender{tags: newTallied(r.spec, steplog.Tags, steps.Clock()), counted: map[countsKey]*counts{}}
		err = t.tags.table.Load(ctx, steps, t.tags.take)
	}
	if err == nil {
		err = t.followPosts(ctx, r.spec, steps)
	}
	if err != nil {
		return err
	}
	ignored := steps.Numbers(r.choice.Ignore)
	t.tags.table.Ignore(ignored, t.tags.take)
	t.posts.table.Ignore(ignored, t.posts.take)
	t.steps = steps
	return nil
}

func (t *Trender) followPosts(ctx context.Context, spec Spec, steps steplog.Steps) error {
	t.shortlist = map[uint32]bool{}
	for i, w := range busyWindows {
		window := steps
		if w.eighths > 0 && steps.Clock() != step.NoTime {
			window = steps.Between(steps.Clock()-step.Time(spec.Ahead.Micros()/8*int64(w.eighths)), steps.Clock())
		}
		t.busiest[i].follow(window)
		for _, post := range t.busiest[i].top(w.posts) {
			t.shortlist[post] = true
		}
	}
	about := func(posts map[uint32]bool) steplog.Steps {
		return steps.About(steplog.Posts, slices.Collect(maps.Keys(posts))...)
	}
	if t.tracked == nil || len(t.tracked) > 3*len(t.shortlist) {
		t.posts, t.tracked = newTallied(spec, steplog.Posts, steps.Clock()), maps.Clone(t.shortlist)
		return t.posts.table.Load(ctx, about(t.tracked), t.posts.take)
	}
	if err := t.posts.table.Follow(ctx, about(t.tracked), t.posts.take); err != nil {
		return err
	}
	newcomers := maps.Clone(t.shortlist)
	maps.DeleteFunc(newcomers, func(post uint32, _ bool) bool { return t.tracked[post] })
	maps.Copy(t.tracked, newcomers)
	return t.posts.table.Widen(ctx, about(t.tracked), about(newcomers), t.posts.take)
}

type countsKey struct {
	period
	kind    steplog.Subject
	ignored string
}

// counts is the distinct resharers that some subjects had in one period.
type counts struct {
	steps     steplog.Steps
	resharers map[uint32]int
}

// resharers returns how many each of some subjects had in a period. It counts only those whose steps there have changed.
func (t *Trender) resharers(r *Reader, all steplog.Steps, kind steplog.Subject, subjects []uint32, p period) []int {
	key, steps := countsKey{p, kind, strings.Join(r.choice.Ignore, "\n")}, all.Between(p.from, p.to)
	c := t.counted[key]
	if c == nil {
		c = &counts{steps, map[uint32]int{}}
		t.counted[key] = c
	}
	var changed []uint32
	for x := range steps.Since(c.steps) {
		changed = steps.AppendSubjects(changed[:0], kind, &x)
		for _, subject := range changed {
			delete(c.resharers, subject)
		}
	}
	c.steps = steps
	missing := slices.DeleteFunc(slices.Clone(subjects), func(subject uint32) bool {
		_, known := c.resharers[subject]
		return known
	})
	for i, n := range steps.Resharers(kind, missing) {
		c.resharers[missing[i]] = n
	}
	found := make([]int, len(subjects))
	for i, subject := range subjects {
		found[i] = c.resharers[subject]
	}
	return found
}

// forget drops the counts that no history will ask for again.
func (t *Trender) forget(c calendar) {
	maps.DeleteFunc(t.counted, func(key countsKey, _ *counts) bool {
		length := key.to - key.from
		return length != c.bucket && length != c.window() || key.from != c.boundary(key.from) || key.to < c.clock-(windows+1)*c.window()
	})
}
