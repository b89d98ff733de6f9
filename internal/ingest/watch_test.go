package ingest_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// feedState is what a feed has shown.
type feedState struct {
	votes.Header
	votes.Position
	targets []string // of the votes, sorted
}

// watch follows the feed, through any number of new starts, until done.
func (s *service) watch(what string, done func(*feedState) bool) (p *feedState) {
	s.t.Helper()
	kafkatest.Eventually(s.t, what, func() bool {
		response := s.open("/v1/feed")
		defer response.Body.Close()
		defer time.AfterFunc(kafkatest.Patience, func() { response.Body.Close() }).Stop()
		feed, err := votes.OpenFeed(response.Body)
		if err != nil {
			return false
		}
		p = &feedState{Header: feed.Header}
		for update, err := feed.Next(); err == nil; update, err = feed.Next() {
			for _, change := range update.Changes {
				if change.Op == step.OpErase {
					p.targets = slices.DeleteFunc(p.targets, func(target string) bool { return target == change.Target })
				}
				if _, owned := p.Claims[voting.Home(change.Target, max(1, p.Partitions))]; !owned {
					continue
				}
				switch change.Op {
				case step.OpStep:
					p.targets = append(p.targets, change.Target)
				case step.OpRetract:
					i := slices.Index(p.targets, change.Target)
					p.targets = slices.Delete(p.targets, i, i+1)
				}
			}
			if update.Position != nil {
				p.Position = *update.Position
				if done(p) {
					slices.Sort(p.targets)
					return true
				}
			}
		}
		return false
	})
	return p
}

// caughtUp waits until the service holds so many partitions, and has read to their ends.
func (s *service) caughtUp(partitions int) *feedState {
	s.t.Helper()
	ends := s.Ends(s.settings.Topic)
	return s.watch("it has caught up", func(p *feedState) bool {
		for id, offset := range p.Offsets {
			if offset < ends[id] {
				return false
			}
		}
		return len(p.Offsets) == partitions && p.Lag == 0 && !p.Stalled
	})
}

// wantSteps checks that the feeds hold, between them, each step from the first onwards, once.
func (r *fixture) wantSteps(first int, feeds ...*feedState) {
	r.t.Helper()
	if err := r.compareSteps(first, feeds); err != nil {
		r.t.Error(err)
	}
}

// awaitSteps is like wantSteps, for ingesters that may have records on their way to each other.
func (r *fixture) awaitSteps(first, partitionsEach int, services ...*service) {
	r.t.Helper()
	seedtest.Await(r.t, func() error {
		var feeds []*feedState
		for _, s := range services {
			feeds = append(feeds, s.caughtUp(partitionsEach))
		}
		return r.compareSteps(first, feeds)
	})
}

func (r *fixture) compareSteps(first int, feeds []*feedState) error {
	got, want := map[string]int{}, map[string]int{}
	for _, p := range feeds {
		for _, target := range p.targets {
			got[target]++
		}
	}
	for i := first; i < r.sent; i++ {
		want[nth(i).Target] = 1
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the feeds have %d targets, want %d, each once: %.300s", len(got), len(want), fmt.Sprint(got))
	}
	return nil
}
