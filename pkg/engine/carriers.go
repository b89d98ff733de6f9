package engine

import (
	"cmp"
	"maps"
	"slices"

	"bellwether/internal/greedy"
	"bellwether/internal/reach"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// carriers finds who has spread some posts or tags.
type carriers struct {
	window reach.Window
	links  []reach.Step
	// The window numbers a subject's accounts afresh, so that its tables stay small.
	numbers  []uint32 // by account, plus one
	accounts []uint32 // by number
}

func (c *carriers) number(account uint32) uint32 {
	if c.numbers[account] == 0 {
		c.accounts = append(c.accounts, account)
		c.numbers[account] = uint32(len(c.accounts))
	}
	return c.numbers[account] - 1
}

const (
	plentyOfResharers = 50     // with fewer of late, the older ones are needed to tell who carries a subject
	mostCarried       = 20_000 // the latest steps of a tag that are read; a common one has millions
)

// origin is a post, or a list of tags, that gives a tag at least half of its steps.
type origin struct{ post, list uint32 }

// find fills in the carriers of some trends, and the author and the tags of a post. It returns the origins of each tag.
func (c *carriers) find(steps steplog.Steps, kind steplog.Subject, trends []Trend) [][]origin {
	origins := make([][]origin, len(trends))
	if kind == steplog.Accounts {
		return origins
	}
	recent := steps.Params().Recent(steps.Clock())
	for i, own := range stepsOf(steps, kind, trends) {
		t := &trends[i]
		if kind == steplog.Posts {
			t.setAuthor(steps, own)
			t.Tags = commonestTags(steps, own)
		}
		if t.Audience >= plentyOfResharers {
			own = slices.DeleteFunc(own, func(x steplog.Step) bool { return x.Time <= recent })
		}
		t.Carriers = c.leading(steps, own, steps.Numbers([]string{t.Author}))
		if kind == steplog.Tags {
			origins[i] = originsOf(own)
		}
	}
	return origins
}

// stepsOf returns the steps of each of some posts, or the latest of each of some tags.
func stepsOf(steps steplog.Steps, kind steplog.Subject, trends []Trend) [][]steplog.Step {
	own := make([][]steplog.Step, len(trends))
	var places [2][]int // of the trends that need all their steps, and of those that need only the recent ones
	for i, t := range trends {
		switch {
		case kind == steplog.Posts || t.Audience < plentyOfResharers:
			places[0] = append(places[0], i)
		case t.Audience < mostCarried:
			places[1] = append(places[1], i)
		default:
			own[i] = slices.Collect(steps.About(kind, t.number).Newest(mostCarried).All())
		}
	}
	for n, from := range []step.Time{step.NoTime, steps.Params().Recent(steps.Clock())} {
		var subjects []uint32
		for _, i := range places[n] {
			subjects = append(subjects, trends[i].number)
		}
		for j, x := range steps.Between(from, steps.End()).Reshares(kind, subjects) {
			own[places[n][j]] = append(own[places[n][j]], x)
		}
	}
	return own
}

// leading counts what lies downstream of some accounts and of the likeliest others. Counting it for all could take the square of the steps.
func (c *carriers) leading(steps steplog.Steps, own []steplog.Step, accounts []uint32) []Carrier {
	const tried, shown = 30, 5
	for _, account := range c.accounts {
		c.numbers[account] = 0
	}
	c.numbers = append(c.numbers, make([]uint32, max(0, steps.Accounts().Len()-len(c.numbers)))...)
	c.accounts, c.links = c.accounts[:0], c.links[:0]
	for _, x := range own {
		c.links = append(c.links, reach.Step{Source: c.number(x.Source), Target: c.number(x.Target), Cascade: x.Post})
	}
	c.window.Reset(c.links)
	byName := func(a, b uint32) int { return steps.Accounts().Compare(c.accounts[a], c.accounts[b]) }
	likely := greedy.First(slices.Values(c.window.Sources()), tried, greedy.Falling(func(u uint32) float64 { return float64(c.window.Direct(u)) }, byName))
	for _, account := range accounts {
		if u := c.number(account); !slices.Contains(likely, u) {
			likely = append(likely, u)
		}
	}
	reached := map[uint32]int{}
	for i, n := range c.window.Each(likely) {
		reached[c.accounts[likely[i]]] = n
	}
	return leadingCarriers(steps, reached, shown)
}

// leadingCarriers returns the n accounts that reached most.
func leadingCarriers(steps steplog.Steps, reached map[uint32]int, n int) []Carrier {
	found := []Carrier{}
	for _, u := range greedy.First(maps.Keys(reached), n, greedy.Falling(func(u uint32) float64 { return float64(reached[u]) }, steps.Accounts().Compare)) {
		if id := steps.ID(steplog.Accounts, u); id != "" && reached[u] > 0 {
			found = append(found, Carrier{id, steps.Handle(u), reached[u]})
		}
	}
	return found
}

// setAuthor names the author of a post, given its steps.
func (t *Trend) setAuthor(steps steplog.Steps, own []steplog.Step) {
	if id, handle := steps.NamedAuthor(t.number); id != "" {
		t.Author, t.AuthorName = id, handle
	} else if author, known := AuthorOf(steps, t.number, own); known && steps.ID(steplog.Accounts, author) != "" {
		t.Author = steps.Accounts().Name(author)
		t.AuthorName = steps.Handle(author)
	}
}

// AuthorOf returns the account that a post is from, given the post's steps: the one that a record has named, or that its
// id names, or else the source of its first step, unless that account has itself reshared it.
func AuthorOf(steps steplog.Steps, post uint32, own []steplog.Step) (account uint32, known bool) {
	if author, named := steps.Author(post); named {
		return author, true
	}
	if author, named := steps.Find(steplog.Accounts, voting.AuthorOf(steps.Posts().Name(post-1))); named && slices.ContainsFunc(own, func(x steplog.Step) bool { return x.Source == author }) {
		return author, true
	}
	if len(own) == 0 {
		return 0, false
	}
	first, candidates := slices.MinFunc(own, earlier(steps)).Time, map[uint32]bool{}
	for _, x := range own {
		if x.Time == first {
			candidates[x.Source] = true
		}
	}
	for _, x := range own {
		delete(candidates, x.Target)
	}
	if len(candidates) == 0 {
		return 0, false
	}
	return slices.MinFunc(slices.Collect(maps.Keys(candidates)), steps.Accounts().Compare), true
}

// earlier orders steps by time. Ties go by name, so that the order of arrival has no say.
func earlier(steps steplog.Steps) func(a, b steplog.Step) int {
	return func(a, b steplog.Step) int {
		if a.Time != b.Time {
			return cmp.Compare(a.Time, b.Time)
		}
		return steps.Accounts().Compare(a.Source, b.Source)
	}
}

// commonestTags returns the canonical forms of those that most of some steps have.
func commonestTags(steps steplog.Steps, own []steplog.Step) (tags []string) {
	const most = 8
	lists, counts := map[uint32]int{}, map[uint32]int{}
	for _, x := range own {
		lists[x.Tags]++
	}
	for list, n := range lists {
		for tag := range steps.TagsOf(list) {
			counts[tag] += n
		}
	}
	for _, tag := range greedy.First(maps.Keys(counts), most, greedy.Falling(func(tag uint32) float64 { return float64(counts[tag]) }, steps.Tags().Compare)) {
		tags = append(tags, steps.Tags().Name(tag))
	}
	return tags
}

func originsOf(own []steplog.Step) (origins []origin) {
	counts := map[origin]int{}
	for _, x := range own {
		counts[origin{list: x.Tags}]++
		if x.Post != 0 {
			counts[origin{post: x.Post}]++
		}
	}
	for o, n := range counts {
		if 2*n >= len(own) {
			origins = append(origins, o)
		}
	}
	return origins
}
