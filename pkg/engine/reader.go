package engine

import (
	"context"
	"maps"
	"sync"

	"bellwether/pkg/forecast"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// Reader answers questions about one choice at one moment. It never changes, and is safe for concurrent use.
type Reader struct {
	state  // without its graph
	graphs *graphs
	choice Choice
	seeds  func() seedset.Set
}

// freeze returns a reader of the state as it is now, which has yet to be given a choice.
func (s *state) freeze() Reader {
	r := Reader{state: *s, graphs: s.graph.freeze()}
	r.tally = s.tally.Freeze()
	r.graph = nil
	return r
}

// turnedTo returns a reader of the same moment for a choice.
func (r Reader) turnedTo(ctx context.Context, choice Choice) (_ *Reader, err error) {
	r.seeds = sync.OnceValue(func() (set seedset.Set) {
		r.ask(func(q question) { set, _ = q.solve() })
		return set
	})
	r.choice, err = r.withWeights(ctx, choice)
	return &r, err
}

func (r *Reader) ask(use func(question)) {
	r.graphs.lend(func(g *graph) { use(r.question(r.choice, g)) })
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

// Lessons remembers what was last studied for one view, so that it is studied again only once that has changed.
// The zero value is ready. Calls for the same kind of subject must not overlap.
type Lessons [len(steplog.Subjects)]*forecast.Study

// Learn returns the weights that the steps of [Engine.Steps] teach, for one kind of subject. They depend on those steps
// alone, so a restart loses nothing and an erasure leaves no trace.
func (l *Lessons) Learn(ctx context.Context, spec Spec, kind steplog.Subject, steps steplog.Steps) (forecast.Weights, error) {
	study, err := forecast.NewStudy(ctx, spec.withDefaults().scale(), kind, steps, l[kind])
	if err != nil {
		return forecast.Weights{}, err
	}
	l[kind] = study
	return study.Weights, nil
}

// Learn is [Lessons.Learn] for the reader's steps, with nothing remembered.
func (r *Reader) Learn(ctx context.Context, kind steplog.Subject) (forecast.Weights, error) {
	return new(Lessons).Learn(ctx, r.spec, kind, r.Steps())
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
	return r.Learn(ctx, kind)
}

// withWeights returns a choice that has the weights which its seeds need.
func (s *state) withWeights(ctx context.Context, choice Choice) (Choice, error) {
	if _, given := choice.Weights[steplog.Accounts]; given || !s.spec.Model.Learns() {
		return choice, ctx.Err()
	}
	w, err := new(Lessons).Learn(ctx, s.spec, steplog.Accounts, s.counted(choice))
	others := choice.Weights
	choice.Weights = map[steplog.Subject]forecast.Weights{steplog.Accounts: w}
	maps.Copy(choice.Weights, others)
	return choice, err
}
