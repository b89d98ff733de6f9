package seeder

import (
	"maps"
	"slices"
	"sync"
	"time"

	"bellwether/config"
	"bellwether/internal/seeder/history"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

// sharedState holds what is served. Only the goroutine that refreshes writes to it.
type sharedState struct {
	mu sync.Mutex
	state
	changed chan struct{}
}

// state is a value: a copy of it never changes.
type state struct {
	seeding    config.Seeding
	views      []view
	places     map[string]int // in views, by name
	status     Status
	inputTopic string // as the ingesters name it; "" until one has answered
}

type view struct {
	config.View
	set      *seedset.Set // nil before the first
	fresh    bool         // set was made by this process, and not read from the history
	history  *history.View
	graph    *graph // nil until its engine has given a set
	findings *findings

	// For the goroutine that refreshes.
	damper *seedset.Damper
}

// label marks a set as the view's.
func (v *view) label(set *seedset.Set) {
	tags := slices.Sorted(maps.Keys(step.NewTagFilter(v.Tags)))
	set.View = v.Name
	set.Settings = seedset.Fingerprint(set.Model, tags, sorted(v.Ignore), sorted(v.Exclude), v.Pin)
}

func sorted(list []string) []string { return slices.Sorted(slices.Values(list)) }

func (s state) names() (names []string) {
	for _, v := range s.views {
		names = append(names, v.Name)
	}
	return names
}

func (s state) find(name string) *view {
	if i, found := s.places[name]; found {
		return &s.views[i]
	}
	return nil
}

func (b *sharedState) read() state {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state
}

func (b *sharedState) news() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

// update edits a copy of the state, puts it in place and wakes those who wait.
func (b *sharedState) update(edit func(*state)) {
	next := b.read()
	next.views = slices.Clone(next.views)
	edit(&next)
	b.mu.Lock()
	b.state = next
	b.mu.Unlock()
	b.wake()
}

// wake is for news that is not in the state. Any goroutine may call it.
func (b *sharedState) wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// noteMessage records that an ingester has spoken. It wakes nobody, since that happens with every commit.
func (b *sharedState) noteMessage(in *input) {
	_, lag, _ := in.progress()
	arrivals := in.arrivals()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.status.Lag = lag
	b.status.Heard = time.Now()
	if in.whole() {
		b.status.CountedAt = arrivals.CountedAt
		b.status.Warnings = arrivalWarnings(arrivals)
	}
}

// configure installs the views of the settings. Each goes on from its last set, if it has one.
func (b *sharedState) configure(seeding config.Seeding, past *history.Store) (err error) {
	var views []view
	places := map[string]int{}
	for _, settings := range seeding.AllViews() {
		v := view{damper: new(seedset.Damper)}
		if old := b.read().find(settings.Name); old != nil {
			v = *old
		} else {
			v.history, err = past.View(settings.Name)
			if err == nil {
				v.set, v.damper.Last, err = v.history.Last()
			}
		}
		if err != nil {
			return err
		}
		v.damper.Delay = time.Duration(seeding.Damping)
		if v.findings == nil || !v.SameSeeds(settings) {
			v.graph = nil
			v.Name = settings.Name
			v.findings = newFindings(&v)
		}
		v.View = settings
		places[v.Name] = len(views)
		views = append(views, v)
	}
	b.update(func(s *state) { s.seeding, s.views, s.places = seeding, views, places })
	return nil
}
