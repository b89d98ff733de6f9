// Package engine goes from steps to seeds. It joins the pairs, the forecast and the greedy search.
// The seeder and every file command run this same code, and it has no I/O.
//
// An [Engine] is the writer: it follows a log, at a cost that follows what is new, and gives the seeds.
// A [Reader] is one moment of an engine, and answers every other question without holding it up.
// [Open] makes a Reader with no engine behind it, and [Trender] keeps what the trends need.
package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/pkg/forecast"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
)

// Engine keeps a graph current. It is not safe for concurrent use.
type Engine struct {
	state
	table  *snapshot.Table // nil before the first refresh, and after one that was cancelled
	mirror steplog.Mirror
	spent  time.Duration // on refreshing, since the last Solve
}

// New returns an engine with no steps.
func New(spec Spec) (*Engine, error) {
	return &Engine{state: state{spec: spec.withDefaults()}}, spec.withDefaults().check()
}

// Spec returns the engine's spec, with the defaults filled in.
func (e *Engine) Spec() Spec { return e.spec }

// Refresh brings the engine to a moment of a log. If that continues the last, the work follows the difference.
// The log must keep weights if the model reads them.
func (e *Engine) Refresh(ctx context.Context, steps steplog.Steps) error {
	start := time.Now()
	steps = e.votes(steps)
	if len(e.spec.Tags) > 0 {
		steps = e.mirror.Follow(steps)
	}
	table := e.table
	e.table = nil
	var err error
	if table != nil && steps.Continues(e.steps) && e.advance(steps) {
		err = table.Follow(ctx, steps, e.take)
	} else {
		table = snapshot.New(e.spec.pairs())
		e.start(steps)
		err = table.Load(ctx, steps, e.take)
	}
	if err != nil {
		return err
	}
	e.table = table
	if oneIn := e.spec.sample(table.Targets()); oneIn != e.oneIn {
		e.startGraph(oneIn)
		for target, pairs := range table.All() {
			e.setColumn(target, pairs)
		}
	}
	e.spent += time.Since(start)
	return nil
}

// votes selects what the table holds. It has the ignored accounts' too, so that views can share it.
func (s *state) votes(steps steplog.Steps) steplog.Steps {
	steps = s.spec.Select(steps, Choice{})
	if s.spec.Model.Static() {
		return steps.WithFollows()
	}
	return steps
}

func (s Spec) pairs() snapshot.Options {
	return snapshot.Options{Subject: steplog.Accounts, Limit: forecast.SourcesCounted, Sums: s.Model.Weighs()}
}

var errNoSteps = errors.New("the engine has not been refreshed")

// focus makes the graph and the tally leave out the accounts that a choice ignores.
func (e *Engine) focus(choice Choice) error {
	if e.table == nil {
		return errNoSteps
	}
	e.table.Ignore(e.steps.Numbers(choice.Ignore), e.take)
	return nil
}

// Solve returns the seeds as of the last refresh, in a set that lacks only what the caller knows: view, versions and offsets.
func (e *Engine) Solve(ctx context.Context, choice Choice) (seedset.Set, lim.Work, error) {
	if err := e.focus(choice); err != nil {
		return seedset.Set{}, lim.Work{}, err
	}
	choice, err := e.withWeights(ctx, choice)
	if err != nil {
		return seedset.Set{}, lim.Work{}, err
	}
	start := time.Now()
	set, work := e.question(choice, e.graph).solve()
	set.RefreshSeconds = (e.spent + time.Since(start)).Seconds()
	e.spent = 0
	return set, work, nil
}

// Reader returns the engine's present moment, turned to one choice. It takes a few milliseconds, unless it has to learn.
func (e *Engine) Reader(ctx context.Context, choice Choice) (*Reader, error) {
	if err := e.focus(choice); err != nil {
		return nil, err
	}
	return e.freeze().turnedTo(ctx, choice)
}

// Steps returns what [Reader.Steps] would. Work that needs no more than those should take no reader, which holds a copy of the graph.
func (e *Engine) Steps(choice Choice) steplog.Steps { return e.counted(choice) }

// Open returns a reader of some steps. It is quicker than an engine, and takes less memory, as it keeps no pair.
func Open(ctx context.Context, spec Spec, choice Choice, steps steplog.Steps) (*Reader, error) {
	if err := spec.withDefaults().check(); err != nil {
		return nil, err
	}
	s := state{spec: spec.withDefaults()}
	s.start(s.votes(steps))
	// The pass and learning each have parts that use only one core, so they run side by side.
	var passing errgroup.Group
	votes := s.steps.Ignoring(choice.Ignore...)
	passing.Go(func() error { return snapshot.Pass(ctx, s.spec.pairs(), votes, s.take) })
	choice, err := s.withWeights(ctx, choice)
	err = cmp.Or(passing.Wait(), err)
	if err != nil {
		return nil, err
	}
	r := s.freeze()
	r.graphs.idle.Store(s.graph)
	return r.turnedTo(ctx, choice)
}
