package engine

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// Reader answers questions about one choice at one moment. It never changes, and is safe for concurrent use.
type Reader struct {
	state
	choice Choice
	idle   *atomic.Pointer[graph] // a copy that no question is using, with the rows of φ that earlier ones built
	seeds  func() seedset.Set
}

func newReader(ctx context.Context, s state, choice Choice) (*Reader, error) {
	r := &Reader{state: s, choice: choice, idle: new(atomic.Pointer[graph])}
	r.graph.nodes = r.graph.nodes.Clone() // from here on, cloning it writes nothing
	r.seeds = sync.OnceValue(func() (set seedset.Set) {
		r.ask(func(q question) { set, _ = q.solve() })
		return set
	})
	choice, err := r.withWeights(ctx, choice)
	r.choice = choice
	return r, err
}

// ask lends a question a graph of its own, since a search writes in it.
func (r *Reader) ask(use func(question)) {
	g := r.idle.Swap(nil)
	if g == nil {
		g = r.graph.clone()
	}
	use(r.question(r.choice, g))
	r.idle.Store(g)
}

// Spec returns the reader's spec, with the defaults filled in.
func (r *Reader) Spec() Spec { return r.spec }

// Choice returns the reader's choice, with the weights that its seeds are made with.
func (r *Reader) Choice() Choice { return r.choice }

// Steps returns those that count for the choice. Those of a rare tag have numbers of their own.
func (r *Reader) Steps() steplog.Steps { return r.counted(r.choice) }

func (s *state) counted(choice Choice) steplog.Steps {
	return s.steps.WithoutFollows().Ignoring(choice.Ignore...)
}

// Seeds returns the set, which lacks only what the caller knows: view, versions and offsets.
func (r *Reader) Seeds() seedset.Set { return r.seeds() }

// Lessons remembers what [Reader.Learn] last studied for one view, so that it studies again only once that has changed.
// The zero value is ready. Calls for the same kind of subject must not overlap.
type Lessons [len(steplog.Subjects)]*forecast.Study

// Learn returns the weights that the steps teach, for one kind of subject. They depend on those steps
// alone, so a restart loses nothing and an erasure leaves no trace. lessons may be nil.
func (r *Reader) Learn(ctx context.Context, kind steplog.Subject, lessons *Lessons) (forecast.Weights, error) {
	return r.learn(ctx, r.choice, kind, lessons)
}

// With returns the same reader with other weights for posts or for tags.
func (r *Reader) With(kind steplog.Subject, w forecast.Weights) *Reader {
	other := *r
	other.choice.Weights = map[steplog.Subject]forecast.Weights{kind: w}
	for given, w := range r.choice.Weights {
		if given != kind || given == steplog.Accounts {
			other.choice.Weights[given] = w
		}
	}
	return &other
}

// Weights returns those of the choice for one kind of subject, or else learns them.
func (r *Reader) Weights(ctx context.Context, kind steplog.Subject) (forecast.Weights, error) {
	if w, given := r.choice.Weights[kind]; given {
		return w, nil
	}
	return r.Learn(ctx, kind, nil)
}

func (s *state) learn(ctx context.Context, choice Choice, kind steplog.Subject, lessons *Lessons) (forecast.Weights, error) {
	if lessons == nil {
		lessons = new(Lessons)
	}
	study, err := forecast.NewStudy(ctx, s.spec.scale(), kind, s.counted(choice), lessons[kind])
	if err != nil {
		return forecast.Weights{}, err
	}
	lessons[kind] = study
	return study.Weights, nil
}

// withWeights returns a choice that has the weights which its seeds need.
func (s *state) withWeights(ctx context.Context, choice Choice) (Choice, error) {
	if _, given := choice.Weights[steplog.Accounts]; given || !s.spec.Model.Learns() {
		return choice, ctx.Err()
	}
	w, err := s.learn(ctx, choice, steplog.Accounts, nil)
	others := choice.Weights
	choice.Weights = map[steplog.Subject]forecast.Weights{steplog.Accounts: w}
	maps.Copy(choice.Weights, others)
	return choice, err
}
