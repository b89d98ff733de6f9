package seeder

import (
	"context"
	"sync/atomic"
	"time"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/evaluate/score"
	"bellwether/internal/question"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// findings holds the latest results of a view's analyses. A view whose settings change gets new, empty ones.
type findings struct {
	weights      atomic.Pointer[learnedWeights]
	trendWeights atomic.Pointer[trendWeights]
	trends       atomic.Pointer[question.Trends]
	trendsWith   atomic.Pointer[trendWeights] // those that the trends were found with
	rings        atomic.Pointer[question.Rings]
	communities  atomic.Pointer[question.Partition]
	watched      atomic.Pointer[question.Trends]
	card         atomic.Pointer[score.Card]

	communitiesAsked atomic.Int64   // when, in Unix seconds
	lessons          engine.Lessons // for the learning analyses alone
	rounds           score.Rounds   // for the scoring analysis alone
}

func newFindings(v *view) *findings {
	f := new(findings)
	v.history.Load(roundsFile, &f.rounds.Finished)
	f.card.Store(new(f.rounds.Card(v.Name)))
	return f
}

// learnedWeights is those of accounts, and the set whose steps taught them.
type learnedWeights struct {
	forecast.Weights
	from *seedset.Set
}

// learn works out the weights that the view's next sets will use.
func (s *Seeder) learn(ctx context.Context, v *view) error {
	old := v.findings.weights.Load()
	if old != nil && old.from == v.graph.set {
		return nil
	}
	weights, err := v.learn(ctx, steplog.Accounts)
	// A refresh that has learned meanwhile had later steps.
	if err == nil && v.findings.weights.CompareAndSwap(old, &learnedWeights{weights, v.graph.set}) {
		select {
		case s.relearned <- struct{}{}:
		default:
		}
	}
	return err
}

func (v *view) learn(ctx context.Context, kind steplog.Subject) (forecast.Weights, error) {
	return v.findings.lessons.Learn(ctx, v.graph.shared.spec, kind, v.graph.counted)
}

func ageOf(set *seedset.Set) question.Age {
	return question.Age{View: set.View, AsOf: set.AsOf, ComputedAt: set.ComputedAt}
}

// finding returns one of a view's results, without waiting for it. It may name accounts that have since been removed.
func finding[T any](s *Seeder, name string, pick func(*findings) *T) (*T, error) {
	v := s.state.read().find(name)
	if v == nil {
		return nil, ErrNoView
	}
	if result := pick(v.findings); result != nil {
		return result, nil
	}
	return nil, ErrLoading
}

func (s *Seeder) findRings(ctx context.Context, v *view) error {
	report, err := rings.Find(ctx, v.graph.counted, rings.Options{})
	if err == nil {
		v.findings.rings.Store(&question.Rings{Age: ageOf(v.graph.set), Report: report})
	}
	return err
}

// Rings returns the rings last found in a view, as they are kept.
func (s *Seeder) Rings(view string) (*question.Rings, error) {
	return finding(s, view, func(f *findings) *question.Rings { return f.rings.Load() })
}

// communitiesKept is how long they are kept current after someone has asked. They take as much memory as the graph.
const communitiesKept = time.Hour

func (v *view) needsCommunities(last *seedset.Set) bool {
	if time.Since(time.Unix(v.findings.communitiesAsked.Load(), 0)) >= communitiesKept {
		v.findings.communities.Store(nil)
		return false
	}
	return v.findings.communities.Load() == nil || v.hasNewSteps(last)
}

func (s *Seeder) findCommunities(ctx context.Context, v *view) error {
	partition, err := communities.Find(ctx, v.graph.counted)
	if err == nil {
		v.findings.communities.Store(&question.Partition{Age: ageOf(v.graph.set), Partition: partition})
	}
	return err
}

// Communities returns the communities last found in a view, as they are kept. The first call starts the search.
func (s *Seeder) Communities(view string) (*question.Partition, error) {
	return finding(s, view, func(f *findings) *question.Partition {
		last := time.Unix(f.communitiesAsked.Swap(time.Now().Unix()), 0)
		if time.Since(last) >= communitiesKept {
			s.state.wake()
		}
		return f.communities.Load()
	})
}
