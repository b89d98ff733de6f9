package question

import (
	"cmp"
	"context"
	"iter"
	"time"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/analysis/rings"
)

// Rings answers [Coordination].
type Rings struct {
	Age
	*rings.Report
	Ignored []string `json:"-"` // the accounts that the view already ignores
}

// usualRings reports whether the query asks for the rings that a seeder keeps.
func (in *inquiry) usualRings() bool {
	o, usual := in.Rings, rings.Defaults
	return cmp.Or(o.Window, usual.Window) == usual.Window &&
		cmp.Or(o.MinPosts, usual.MinPosts) == usual.MinPosts && cmp.Or(o.MinAccounts, usual.MinAccounts) == usual.MinAccounts
}

func keptRings(ctx context.Context, in *inquiry) (any, error) {
	if !in.plain() || !in.usualRings() {
		return nil, nil
	}
	found, err := in.Service.Rings(ctx)
	if err != nil {
		return nil, err
	}
	in.dated(found.AsOf, found.ComputedAt)
	return Rings{found.Age, found.Report, in.View.Ignore}, nil
}

func findRings(ctx context.Context, in *inquiry) (any, error) {
	found, err := rings.Find(ctx, in.steps, in.Rings)
	return Rings{in.age(), found, in.View.Ignore}, err
}

func findPairs(ctx context.Context, in *inquiry) (any, error) {
	return rings.Pairs(ctx, in.steps, in.Rings), nil
}

// briefWait is how long an answer waits for a seeder's first finding that only adds to it.
const briefWait = 500 * time.Millisecond

// anyRings returns nil if ctx ends, or a seeder has yet to find them.
func (in *inquiry) anyRings(ctx context.Context) *rings.Report {
	if !in.plain() {
		found, _ := rings.Find(ctx, in.steps, rings.Options{})
		return found
	}
	kept, err := in.Service.Rings(atOnce(ctx))
	if err != nil {
		return nil
	}
	found, _ := Shown(in.Service.Removed(kept.ComputedAt), kept.Report) // so that the rings are numbered as they are listed
	return found
}

// anyCommunities returns nil if ctx ends, or a seeder has yet to find them.
func (in *inquiry) anyCommunities(ctx context.Context) *communities.Partition {
	if in.plain() {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, briefWait)
		defer cancel()
	}
	found, _ := in.communities(ctx)
	return found.Partition
}

func (in *inquiry) communities(ctx context.Context) (Partition, error) {
	if !in.plain() {
		found, err := communities.Find(ctx, in.steps)
		return Partition{in.age(), found}, err
	}
	kept, err := in.Service.Communities(ctx)
	if err != nil {
		return Partition{}, err
	}
	// A partition that knows who is removed offers the next best account in that one's place.
	return Partition{kept.Age, kept.Without(in.Service.Removed(kept.ComputedAt).Account)}, nil
}

// Coverage answers [Community].
type Coverage struct {
	Age
	*communities.Report
	Members iter.Seq[communities.Node] `json:"-"` // every account
}

func cover(ctx context.Context, in *inquiry) (any, error) {
	found, err := in.communities(ctx)
	if err != nil {
		return nil, err
	}
	in.clock = found.AsOf
	return Coverage{found.Age, found.Report(in.set().Seeds, in.View.Exclude), found.Accounts}, nil
}

func draw(ctx context.Context, in *inquiry) (any, error) {
	found, err := in.communities(ctx)
	if err != nil {
		return nil, err
	}
	in.clock = found.AsOf
	return found.Drawing(in.set().Seeds, cmp.Or(in.Nodes, 1000)), nil
}
