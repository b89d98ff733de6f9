package report

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"bellwether/internal/analysis/activity"
	"bellwether/internal/analysis/post"
	"bellwether/internal/analysis/rings"
	"bellwether/pkg/engine"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// The lengths of a report's lists.
const (
	moversListed   = 6
	subjectsListed = 8
	carriersListed = 3
	ringsListed    = 3
)

// Subject is one of the period's top posts or tags.
type Subject struct {
	activity.Reshared
	Author     string           `json:"author,omitempty"` // of a post
	AuthorName string           `json:"author_name,omitempty"`
	Carriers   []engine.Carrier `json:"carriers"` // a reach is how many had it straight from that account
}

// addLeaders adds the period's figures and leaders, and those who moved most among the leaders of this period and the last.
func (d *Data) addLeaders(ctx context.Context, steps steplog.Steps, from, to step.Time) (err error) {
	d.Rose, d.Fell = []activity.Item{}, []activity.Item{}
	d.Activity, err = activity.Measure(ctx, steps, activity.Query{From: from, To: to})
	if err != nil || d.Activity.Before.Partial {
		return err
	}
	earlier, err := activity.Measure(ctx, steps, activity.Query{From: from - (to - from), To: from})
	if err != nil {
		return err
	}
	items := slices.Clone(d.Activity.Items)
	var gone []string
	for _, old := range earlier.Items {
		if !slices.ContainsFunc(items, func(item activity.Item) bool { return item.ID == old.ID }) {
			gone = append(gone, old.ID)
		}
	}
	if len(gone) > 0 {
		others, err := activity.Measure(ctx, steps, activity.Query{From: from, To: to, Of: gone})
		if err != nil {
			return err
		}
		items = append(items, others.Items...)
	}
	d.Rose = movers(items, 1)
	d.Fell = movers(items, -1)
	return nil
}

// movers returns the items whose reach changed most in a direction, which is 1 or −1.
func movers(items []activity.Item, direction int) []activity.Item {
	change := func(item activity.Item) int { return direction * (item.Reach - item.Before.Reach) }
	moved := slices.DeleteFunc(slices.Clone(items), func(item activity.Item) bool { return change(item) <= 0 })
	slices.SortFunc(moved, func(a, b activity.Item) int { return cmp.Or(change(b)-change(a), cmp.Compare(a.ID, b.ID)) })
	return moved[:min(moversListed, len(moved))]
}

// mostReshared returns the period's top posts or tags, with their carriers.
func mostReshared(ctx context.Context, steps steplog.Steps, kind steplog.Subject, from, to step.Time) ([]Subject, error) {
	top, err := activity.MostReshared(ctx, steps, kind, from, to, subjectsListed)
	if err != nil {
		return nil, err
	}
	if kind == steplog.Posts {
		var ids []string
		for _, reshared := range top {
			ids = append(ids, reshared.ID)
		}
		steps = stepsOf(steps, ids)
	}
	subjects := make([]Subject, len(top))
	for i, reshared := range top {
		number, _ := steps.Find(kind, reshared.ID)
		sources, err := activity.MostReshared(ctx, steps.About(kind, number), steplog.Accounts, from, to, carriersListed)
		if err != nil {
			return nil, err
		}
		subjects[i] = Subject{Reshared: reshared, Carriers: []engine.Carrier{}}
		for _, s := range sources {
			subjects[i].Carriers = append(subjects[i].Carriers, engine.Carrier{ID: s.ID, Name: s.Name, Reach: s.Audience})
		}
	}
	return subjects, nil
}

// addPosts adds the top posts, the rings, and the story of each post that either lists.
func (d *Data) addPosts(ctx context.Context, steps steplog.Steps, from, to step.Time) error {
	var work errgroup.Group
	work.Go(func() (err error) {
		if d.Rings == nil {
			d.Rings, err = rings.Find(ctx, steps.Between(from, to), rings.Options{})
		}
		return err
	})
	work.Go(func() (err error) {
		d.Posts, err = mostReshared(ctx, steps, steplog.Posts, from, to)
		return err
	})
	if err := work.Wait(); err != nil {
		return err
	}
	ids := d.listedPosts()
	steps = stepsOf(steps.At(to), ids)
	d.Stories = make([]*post.Story, len(ids))
	work.SetLimit(steplog.Workers)
	for i, id := range ids {
		work.Go(func() (err error) {
			d.Stories[i], err = post.Tell(ctx, steps, id, nil, d.Rings)
			if errors.Is(err, post.ErrUnknown) {
				return nil // a ring's evidence may have no post, or one that must not be shown
			}
			return err
		})
	}
	err := work.Wait()
	for i := range d.Posts {
		if story := d.Stories[i]; story != nil {
			d.Posts[i].Author, d.Posts[i].AuthorName = story.Author, story.AuthorName
		}
	}
	d.Stories = slices.DeleteFunc(d.Stories, func(s *post.Story) bool { return s == nil })
	return err
}

// listedPosts returns the top posts, and then the others that the largest rings have as evidence.
func (d *Data) listedPosts() (ids []string) {
	for _, p := range d.Posts {
		ids = append(ids, p.ID)
	}
	for _, ring := range d.Rings.Rings[:min(ringsListed, len(d.Rings.Rings))] {
		for _, p := range ring.Posts {
			if !slices.Contains(ids, p.ID) {
				ids = append(ids, p.ID)
			}
		}
	}
	return ids
}

// stepsOf copies the steps of some posts, which saves a pass over all the others for each.
func stepsOf(steps steplog.Steps, posts []string) steplog.Steps {
	var numbers []uint32
	for _, id := range posts {
		if number, found := steps.Find(steplog.Posts, id); found {
			numbers = append(numbers, number)
		}
	}
	return steps.About(steplog.Posts, numbers...).Collect()
}
