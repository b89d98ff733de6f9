package rings

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// shown is the most posts, and the most boosted accounts, that a ring lists.
const shown = 5

// Report is the rings of some steps. Once shared it is never modified.
type Report struct {
	Options
	Resharers   int               `json:"resharers"`   // all accounts that reshared anything
	Coordinated int               `json:"coordinated"` // those of them in a ring
	Rings       []Ring            `json:"rings"`       // largest first
	Names       map[string]string `json:"names"`       // the handles of the accounts named above, by id

	// Support gives, for each account that a ring's member reshared, the share of its distinct resharers that are in a ring.
	Support map[string]float64 `json:"-"`
}

// Ring is a group of coordinated accounts.
type Ring struct {
	Accounts    []string  `json:"accounts"`     // in order of name
	Boosts      []string  `json:"boosts"`       // whom they reshared together, most often first
	Support     []float64 `json:"support"`      // for each of Boosts, the share of its resharers that are in a ring
	SharedPosts int       `json:"shared_posts"` // how many times two or more reshared a post together
	TimesChance float64   `json:"times_chance"` // how many times more often members did so than if resharers were shuffled
	Posts       []Post    `json:"posts"`        // those that most members reshared together
}

// Post is evidence for a ring: a run of members' reshares, each within a window of the last.
type Post struct {
	ID       string    `json:"id,omitempty"` // absent for steps without a cascade
	Text     string    `json:"text,omitempty"`
	Source   string    `json:"source"` // whom the first of them reshared
	Time     time.Time `json:"time"`   // when it did
	Accounts int       `json:"accounts"`
	Seconds  float64   `json:"seconds"` // from the first to the last
}

func (s *search) report(ctx context.Context, rings [][]uint32) (*Report, error) {
	r := &Report{Options: s.Options, Resharers: s.index.with(1), Rings: []Ring{}}
	var err error
	r.Support, err = support(ctx, s.steps, slices.Concat(rings...))
	if err != nil {
		return nil, err
	}
	for _, members := range rings {
		r.add(s.describe(members))
	}
	slices.SortFunc(r.Rings, func(a, b Ring) int {
		return cmp.Or(len(b.Accounts)-len(a.Accounts), strings.Compare(a.Accounts[0], b.Accounts[0]))
	})
	r.name(func(id string) string {
		u, _ := s.steps.Accounts().Find(id)
		return s.steps.Handle(u)
	})
	return r, nil
}

func (r *Report) name(handle func(id string) string) {
	r.Names = map[string]string{}
	for _, ring := range r.Rings {
		ids := slices.Concat(ring.Accounts, ring.Boosts)
		for _, post := range ring.Posts {
			ids = append(ids, post.Source)
		}
		for _, id := range ids {
			if name := handle(id); name != "" {
				r.Names[id] = name
			}
		}
	}
}

// Without returns r with no mention of the erased accounts, for use until the rings are next found.
func (r Report) Without(erased func(id string) bool) *Report {
	rings, handles := r.Rings, r.Names
	r.Rings, r.Coordinated = []Ring{}, 0
	for _, ring := range rings {
		ring.Accounts = slices.DeleteFunc(slices.Clone(ring.Accounts), erased)
		ring.Boosts = slices.DeleteFunc(slices.Clone(ring.Boosts), erased)
		ring.Posts = slices.DeleteFunc(slices.Clone(ring.Posts), func(p Post) bool { return erased(p.Source) || erased(voting.AuthorOf(p.ID)) })
		if len(ring.Accounts) >= r.MinAccounts {
			r.add(ring)
		}
	}
	r.name(func(id string) string { return handles[id] })
	return &r
}

func (r *Report) add(ring Ring) {
	ring.Support = []float64{}
	for _, id := range ring.Boosts {
		ring.Support = append(ring.Support, r.Support[id])
	}
	r.Rings = append(r.Rings, ring)
	r.Coordinated += len(ring.Accounts)
}

func (s *search) describe(members []uint32) (ring Ring) {
	names := s.steps.Accounts()
	var windows []window
	var reshares []reshare
	for _, u := range members {
		ring.Accounts = append(ring.Accounts, names.Name(u))
		windows = append(windows, s.index.of(u)...)
		reshares = append(reshares, s.histories.byAccount[u]...)
	}
	slices.Sort(ring.Accounts)
	ring.TimesChance = ownShare(windows) * float64(s.index.total) / float64(len(reshares))

	runs, boosts := s.runs(reshares), map[uint32]int{}
	for _, run := range runs {
		for _, r := range run {
			boosts[r.source]++
		}
	}
	ring.SharedPosts = len(runs)
	for _, run := range runs[:min(shown, len(runs))] {
		first := run[0]
		post := Post{Source: names.Name(first.source), Time: first.time.UTC(), Accounts: len(run), Seconds: float64(run[len(run)-1].time-first.time) / 1e6}
		if first.post < s.index.cascades {
			post.ID = s.steps.PostID(first.post)
		}
		if post.ID != "" {
			post.Text = s.steps.Text(first.post)
		}
		ring.Posts = append(ring.Posts, post)
	}
	sources := slices.SortedFunc(maps.Keys(boosts), func(a, b uint32) int { return cmp.Or(boosts[b]-boosts[a], names.Compare(a, b)) })
	for _, u := range sources[:min(shown, len(sources))] {
		// Members' everyday reshares coincide now and then, which should not name a bystander.
		if 10*boosts[u] >= boosts[sources[0]] {
			ring.Boosts = append(ring.Boosts, names.Name(u))
		}
	}
	return ring
}

// runs groups the reshares of a post that each came within a window of the last. The longest come first, and then the latest.
func (s *search) runs(reshares []reshare) (runs [][]reshare) {
	names := s.steps.Accounts()
	slices.SortFunc(reshares, func(a, b reshare) int {
		if order := byPost(a, b); order != 0 {
			return order
		}
		return names.Compare(a.source, b.source)
	})
	for len(reshares) > 0 {
		n := 1
		for n < len(reshares) && s.index.within(reshares[n-1], reshares[n]) {
			n++
		}
		if n > 1 {
			runs = append(runs, reshares[:n])
		}
		reshares = reshares[n:]
	}
	cascade := func(r reshare) []byte {
		if r.post >= s.index.cascades {
			return nil
		}
		return s.steps.Posts().Bytes(r.post - 1)
	}
	slices.SortFunc(runs, func(a, b []reshare) int {
		return cmp.Or(len(b)-len(a), cmp.Compare(b[0].time, a[0].time), bytes.Compare(cascade(a[0]), cascade(b[0])), names.Compare(a[0].source, b[0].source))
	})
	return runs
}

// ownShare takes the windows of a group's reshares. Of the other reshares in those, it returns the share that is the group's own.
func ownShare(windows []window) float64 {
	places := make([]int32, len(windows))
	for i, w := range windows {
		places[i] = w.place
	}
	slices.Sort(places)
	own, all := 0, 0
	for _, near := range windows {
		from, _ := slices.BinarySearch(places, near.from)
		to, _ := slices.BinarySearch(places, near.to)
		own += to - from - 1
		all += near.len() - 1
	}
	return float64(own) / float64(all)
}

func support(ctx context.Context, steps steplog.Steps, members []uint32) (map[string]float64, error) {
	shares := map[string]float64{}
	if len(members) == 0 {
		return shares, ctx.Err()
	}
	coordinated, err := steps.Only(steplog.Target, members...).Audiences(ctx, steplog.Accounts)
	if err != nil {
		return nil, err
	}
	var boosted []uint32
	for u, n := range coordinated {
		if n > 0 {
			boosted = append(boosted, uint32(u))
		}
	}
	all, err := steps.Only(steplog.Source, boosted...).Audiences(ctx, steplog.Accounts)
	for _, u := range boosted {
		shares[steps.Accounts().Name(u)] = float64(coordinated[u]) / float64(all[u])
	}
	return shares, err
}
