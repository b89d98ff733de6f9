// Package post tells the story of one post: who reshared it, when, and through whom. It has no I/O.
package post

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"bellwether/internal/analysis/communities"
	"bellwether/internal/analysis/rings"
	"bellwether/internal/greedy"
	"bellwether/internal/reach"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

const (
	listed     = 10 // the most first resharers, carriers and communities
	ringsShown = 5  // the most rings, and members of each
	mostCounts = 60
)

// ErrUnknown is for a post that no step has, or that must not be shown.
var ErrUnknown = errors.New("no step has that post")

// Story is how a post has travelled. Its counts are of distinct accounts.
type Story struct {
	ID         string    `json:"id"`
	Author     string    `json:"author"`
	AuthorName string    `json:"author_name,omitempty"`
	Text       string    `json:"text,omitempty"`
	AsOf       time.Time `json:"as_of"`
	FirstAt    time.Time `json:"first_at"` // of its reshares
	LastAt     time.Time `json:"last_at"`
	Resharers  int       `json:"resharers"`
	Depth      int       `json:"depth"` // the most hops from the author that a resharer needs
	Star       bool      `json:"star"`  // every reshare is straight from the author

	// The forecast is the caller's to fill in.
	Ahead    duration.Duration `json:"ahead,omitzero"`
	Expected *float64          `json:"expected,omitempty"`
	Range    *seedset.Range    `json:"range,omitempty"`

	History         engine.Axis `json:"history"`
	Counts          []int       `json:"counts"` // its new resharers over time
	First           []Resharer  `json:"first"`
	Carriers        []Carrier   `json:"carriers"` // greatest first, without the author
	AuthorCommunity int         `json:"author_community,omitempty"`
	Communities     []Community `json:"communities"` // those with most of its resharers, in the order that it got to them
	Rings           []Ring      `json:"rings"`       // most resharers first
	Tree            []Node      `json:"tree"`
}

// Resharer is an account, and when it first reshared the post.
type Resharer struct {
	ID   string    `json:"id"`
	Name string    `json:"name,omitempty"`
	At   time.Time `json:"at,omitzero"` // absent for a carrier whose own reshare is not among the steps
}

// Carrier is an account that others reshared the post from.
type Carrier struct {
	Resharer
	Reach   int       `json:"reach"`    // the accounts downstream of it
	MovedAt time.Time `json:"moved_at"` // when the post was first reshared from it
}

// Community is one that the post has reached.
type Community struct {
	ID        int       `json:"id"`
	Resharers int       `json:"resharers"`
	At        time.Time `json:"at"` // of the first of them
}

// Ring is one of which two or more members reshared the post.
type Ring struct {
	Ring      int        `json:"ring"` // its place in the report, from 1
	Size      int        `json:"size"`
	Resharers int        `json:"resharers"`
	At        time.Time  `json:"at"` // of the first of them
	First     []Resharer `json:"first"`
}

// Tell returns the story of a post. The partition and the rings may be nil.
func Tell(ctx context.Context, steps steplog.Steps, id string, partition *communities.Partition, found *rings.Report) (*Story, error) {
	post, known := steps.Find(steplog.Posts, id)
	if !known || steps.PostID(post) == "" {
		return nil, ErrUnknown
	}
	own := slices.Collect(steps.Only(steplog.Post, post).All())
	if len(own) == 0 {
		return nil, ErrUnknown
	}
	c := newCascade(steps, post, own)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for i := range c.holders {
		c.depth = max(c.depth, c.holders[i].depth)
		if partition != nil {
			c.holders[i].community = partition.Of(steps.Accounts().Name(c.holders[i].account))
		}
	}
	author := c.resharer(root)
	s := &Story{
		ID: id, Author: author.ID, AuthorName: author.Name, Text: steps.Text(post), AsOf: steps.Clock().UTC(),
		FirstAt: c.first.UTC(), LastAt: c.last.UTC(), Resharers: len(c.resharers), Depth: int(c.depth),
		Star:  !slices.ContainsFunc(c.links, func(l reach.Step) bool { return l.Source != root }),
		First: c.named(c.resharers, listed), Carriers: c.carriers(own, author.ID),
		AuthorCommunity: c.holders[root].community, Communities: c.communities(), Rings: c.rings(found), Tree: c.tree(),
	}
	s.History, s.Counts = c.history()
	return s, ctx.Err()
}

func (c *cascade) resharer(i uint32) Resharer {
	h := &c.holders[i]
	r := Resharer{ID: c.steps.Accounts().Name(h.account), Name: c.steps.Handle(h.account)}
	if h.reshared != step.NoTime {
		r.At = h.reshared.UTC()
	}
	return r
}

// named returns the first n of some holders.
func (c *cascade) named(holders []uint32, n int) (named []Resharer) {
	for _, i := range holders[:min(n, len(holders))] {
		named = append(named, c.resharer(i))
	}
	return named
}

// history counts the new resharers, in the shortest round step that gives few enough counts.
func (c *cascade) history() (engine.Axis, []int) {
	const s, m, h = time.Second, time.Minute, time.Hour
	round := []time.Duration{s, 2 * s, 5 * s, 10 * s, 30 * s, m, 2 * m, 5 * m, 10 * m, 30 * m, h, 2 * h, 3 * h, 6 * h, 12 * h, 24 * h}
	for i := 0; ; i++ {
		width := round[min(i, len(round)-1)] << max(0, i+1-len(round))
		from := step.At(c.first.UTC().Truncate(width))
		place := func(t step.Time) int64 { return int64(t-from) / width.Microseconds() }
		if place(c.last) >= mostCounts {
			continue
		}
		counts := make([]int, place(c.last)+1)
		for _, i := range c.resharers {
			counts[place(c.holders[i].reshared)]++
		}
		return engine.Axis{From: from.UTC(), Step: duration.Duration(width)}, counts
	}
}

// carriers returns those that the trends give, and more, without the author.
func (c *cascade) carriers(own []steplog.Step, author string) []Carrier {
	carriers := []Carrier{}
	for _, carrier := range engine.CarriersOf(c.steps, own, author, listed+1) {
		account, _ := c.steps.Accounts().Find(carrier.ID)
		if i := c.places[account] - 1; i != root {
			carriers = append(carriers, Carrier{c.resharer(i), carrier.Reach, c.holders[i].moved.UTC()})
		}
	}
	return carriers[:min(listed, len(carriers))]
}

func (c *cascade) communities() []Community {
	byID := map[int]*Community{}
	for _, i := range c.resharers {
		h := &c.holders[i]
		if byID[h.community] == nil {
			byID[h.community] = &Community{ID: h.community, At: h.reshared.UTC()}
		}
		byID[h.community].Resharers++
	}
	delete(byID, 0)
	reached := []Community{}
	for _, community := range greedy.First(maps.Values(byID), listed, func(a, b *Community) int { return cmp.Or(b.Resharers-a.Resharers, a.ID-b.ID) }) {
		reached = append(reached, *community)
	}
	slices.SortStableFunc(reached, func(a, b Community) int { return a.At.Compare(b.At) })
	return reached
}

func (c *cascade) rings(found *rings.Report) []Ring {
	behind := []Ring{}
	if found == nil {
		return behind
	}
	for place, ring := range found.Rings {
		var members []uint32
		for _, account := range c.steps.Numbers(ring.Accounts) {
			if i := c.places[account]; i > 0 && c.holders[i-1].reshared != step.NoTime {
				members = append(members, i-1)
			}
		}
		if len(members) >= 2 {
			slices.SortFunc(members, c.byTime)
			first := c.named(members, ringsShown)
			behind = append(behind, Ring{place + 1, len(ring.Accounts), len(members), first[0].At, first})
		}
	}
	slices.SortStableFunc(behind, func(a, b Ring) int { return b.Resharers - a.Resharers })
	return behind[:min(ringsShown, len(behind))]
}
