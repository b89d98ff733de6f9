package question

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Seeds answers [Rank].
type Seeds struct {
	*seedset.Set
	Unknown []string `json:"unknown,omitempty"` // the view's pins that no step names
}

func (in *inquiry) seeds(set *seedset.Set) Seeds {
	ids := set.IDs()
	return Seeds{set, slices.DeleteFunc(slices.Clone(in.View.Pin), func(pin string) bool { return slices.Contains(ids, pin) })}
}

func rank(_ context.Context, in *inquiry) (any, error) { return in.seeds(in.set()), nil }

// quickSteps is how many steps make a set in about a second.
const quickSteps = 300_000

// keptSeeds gives way to the steps if the history is too short, or has only an older set and no step has been lost since.
// A query for the nearest set, as from a moving slider, does not wait long for that.
func keptSeeds(ctx context.Context, in *inquiry) (any, error) {
	set, asked, err := in.Service.Set()
	if _, missing := errors.AsType[MissingError](err); missing && in.AsOf.Given && in.narrow(ctx, currentSteps) == nil {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if asked.IsZero() {
		in.dated(set.AsOf, set.ComputedAt)
		return in.seeds(set), nil
	}
	last := step.NoTime // the last step up to the time asked for, if that is known
	switch {
	case !in.AsOf.Given || in.Nearest && set.Steps > quickSteps:
	case !set.Nearest:
		last = step.At(set.AsOf)
	case in.narrow(ctx, currentSteps) == nil:
		if in.Stream.Whole() && in.clock.After(set.AsOf) {
			return nil, nil
		}
		last = in.Stream.Clock()
	}
	if set.Model.Ahead != 0 && !in.Nearest {
		err = checkOutlook(last, set.Model.Ahead, step.At(asked))
	}
	in.dated(set.AsOf, time.Now()) // each purge is applied to the history itself
	in.origin = Origin{Basis: FromHistory}
	return Seeds{Set: set}, err
}

// Explanation answers [Explain].
type Explanation struct {
	Age
	engine.Explanation
	engine.Evidence
	Set *seedset.Set `json:"set"` // that the rank and the gain belong to
}

func explain(ctx context.Context, in *inquiry) (any, error) {
	x := Explanation{Age: in.age(), Set: in.set()}
	id := in.Reader.Resolve(in.ID)[0]
	parts, ctx := errgroup.WithContext(ctx)
	var support *float64
	parts.Go(func() (err error) {
		x.Evidence, err = in.Reader.Evidence(ctx, id)
		return err
	})
	parts.Go(func() (err error) {
		x.Explanation, err = in.Reader.Explain(ctx, id)
		return err
	})
	parts.Go(func() error {
		if found := in.anyRings(ctx); found != nil {
			support = new(found.Support[id])
		}
		return ctx.Err()
	})
	err := parts.Wait()
	if errors.Is(err, engine.ErrUnknown) {
		return nil, in.unknown()
	}
	x.Support.Ring = support
	return x, err
}

func plan(ctx context.Context, in *inquiry) (any, error) {
	chosen, err := in.Reader.Plan(ctx, in.Offers, in.Budget)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), Wrongf("%w", err))
	}
	in.label(&chosen.Set)
	return chosen, nil
}

// Evaluation answers [Evaluate].
type Evaluation struct {
	Age
	engine.Evaluation
}

func evaluate(_ context.Context, in *inquiry) (any, error) {
	return Evaluation{in.age(), in.Reader.Evaluate(in.Accounts, in.Additions)}, nil
}

// Surroundings answers [Neighbourhood].
type Surroundings struct {
	Seeds []seedset.Seed
	Links []engine.Link
}

func surround(_ context.Context, in *inquiry) (any, error) {
	return Surroundings{in.set().Seeds, in.Reader.Neighbourhood(cmp.Or(in.Limit, 25))}, nil
}

// Edges answers [Snapshot]. They are worked out as they are read, until the question's context ends.
type Edges struct {
	Offsets map[int32]int64
	All     iter.Seq[engine.Edge]
}

func listEdges(ctx context.Context, in *inquiry) (any, error) {
	return Edges{in.set().Offsets, func(yield func(engine.Edge) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		_ = in.Reader.Edges(ctx, func(edge engine.Edge) { // it fails only if ctx ends
			if ctx.Err() == nil && !yield(edge) {
				stop()
			}
		})
	}}, nil
}

// Matches answers [Search].
type Matches struct {
	Age
	Accounts []Match `json:"accounts"`
	Tags     []Match `json:"tags"`
	Posts    []Match `json:"posts"`
}

// Match is an account, a tag or a post.
type Match struct {
	engine.Label
	Rank       int    `json:"rank,omitempty"`   // of a seed
	Author     string `json:"author,omitempty"` // of a post
	AuthorName string `json:"author_name,omitempty"`
}

func search(ctx context.Context, in *inquiry) (any, error) {
	found := Matches{Age: in.age()}
	steps := in.Reader.Steps()
	seeds := in.set().Seeds
	var kinds errgroup.Group
	for kind, list := range map[steplog.Subject]*[]Match{steplog.Accounts: &found.Accounts, steplog.Tags: &found.Tags, steplog.Posts: &found.Posts} {
		kinds.Go(func() error {
			labels, err := in.Reader.Search(ctx, kind, in.Text, cmp.Or(in.Limit, 10))
			*list = make([]Match, len(labels))
			for i, label := range labels {
				(*list)[i].Label = label
			}
			return err
		})
	}
	if err := kinds.Wait(); err != nil {
		return nil, err
	}
	for i, account := range found.Accounts {
		if seed := slices.IndexFunc(seeds, func(s seedset.Seed) bool { return s.ID == account.ID }); seed >= 0 {
			found.Accounts[i].Rank = seeds[seed].Rank
		}
	}
	numbers, own := make([]uint32, len(found.Posts)), make([][]steplog.Step, len(found.Posts))
	for i, post := range found.Posts {
		numbers[i], _ = steps.Find(steplog.Posts, post.ID)
	}
	for i, x := range steps.Reshares(steplog.Posts, numbers) {
		own[i] = append(own[i], x)
	}
	for i, post := range numbers {
		if author, known := engine.AuthorOf(steps, post, own[i]); known {
			found.Posts[i].Author = steps.ID(steplog.Accounts, author)
			found.Posts[i].AuthorName = steps.Handle(author)
		}
	}
	return found, nil
}
