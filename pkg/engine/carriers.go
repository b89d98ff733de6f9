package engine

import (
	"cmp"
	"maps"
	"math"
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
	carriersShown     = 5
	plentyOfResharers = 50     // with fewer of late, the older ones are needed to tell who carries a tag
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
			t.Carriers = c.ofPost(steps, own, t.Author, carriersShown)
			continue
		}
		if t.Audience >= plentyOfResharers {
			own = slices.DeleteFunc(own, func(x steplog.Step) bool { return x.Time <= recent })
		}
		t.Carriers = c.ofTag(steps, own)
		origins[i] = originsOf(own)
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

// CarriersOf returns the n accounts that have most accounts downstream of them in the steps of one post. Its author may be among them.
func CarriersOf(steps steplog.Steps, own []steplog.Step, author string, n int) []Carrier {
	return new(carriers).ofPost(steps, own, author, n)
}

func (c *carriers) ofPost(steps steplog.Steps, own []steplog.Step, author string, n int) []Carrier {
	c.link(steps, own)
	var authors []uint32 // one, or none
	for _, account := range steps.Numbers([]string{author}) {
		authors = append(authors, c.number(account))
	}
	sizes, tangled := c.branches()
	if slices.Contains(tangled, true) {
		c.untangle(own, tangled, authors)
		sizes, _ = c.branches()
	}
	c.window.Reset(c.links)
	return c.leading(steps, slices.Concat(authors, c.likeliest(steps, c.window.Direct), c.likeliest(steps, func(u uint32) int { return sizes[u] })), n)
}

func (c *carriers) ofTag(steps steplog.Steps, own []steplog.Step) []Carrier {
	c.link(steps, own)
	c.window.Reset(c.links)
	return c.leading(steps, c.likeliest(steps, c.window.Direct), carriersShown)
}

// link makes a link of each step.
func (c *carriers) link(steps steplog.Steps, own []steplog.Step) {
	for _, account := range c.accounts {
		c.numbers[account] = 0
	}
	c.numbers = append(c.numbers, make([]uint32, max(0, steps.Accounts().Len()-len(c.numbers)))...)
	c.accounts, c.links = c.accounts[:0], c.links[:0]
	for _, x := range own {
		c.links = append(c.links, reach.Step{Source: c.number(x.Source), Target: c.number(x.Target), Cascade: x.Post})
	}
}

// branches sums, from the leaves up, the links below each account of one cascade. It also says which accounts lead to a cycle.
func (c *carriers) branches() (sizes []int, tangled []bool) {
	n := len(c.accounts)
	sizes, tangled = make([]int, n), make([]bool, n)
	unsummed := make([]uint32, n)
	// The links to each account form a list. Both of these hold a link's place plus one, or 0.
	firsts, next := make([]uint32, n), make([]uint32, len(c.links))
	for i, l := range c.links {
		unsummed[l.Source]++
		tangled[l.Source] = true
		next[i] = firsts[l.Target]
		firsts[l.Target] = uint32(i + 1)
	}
	var summed []uint32
	for u := range uint32(n) {
		if !tangled[u] {
			summed = append(summed, u)
		}
	}
	for i := 0; i < len(summed); i++ {
		for l := firsts[summed[i]]; l > 0; l = next[l-1] {
			source := c.links[l-1].Source
			sizes[source] = min(n, sizes[source]+1+sizes[summed[i]])
			unsummed[source]--
			if unsummed[source] == 0 {
				tangled[source] = false
				summed = append(summed, source)
			}
		}
	}
	return sizes, tangled
}

// untangle drops each link to a tangled account that already had the post. Otherwise
// an account whose reshare the author passes on would have the whole cascade downstream of it.
func (c *carriers) untangle(own []steplog.Step, tangled []bool, authors []uint32) {
	had := slices.Repeat([]step.Time{math.MaxInt64}, len(c.accounts))
	for _, u := range authors {
		had[u] = step.NoTime
	}
	for i, l := range c.links {
		had[l.Source] = min(had[l.Source], own[i].Time)
		had[l.Target] = min(had[l.Target], own[i].Time)
	}
	kept := c.links[:0]
	for i, l := range c.links {
		if !tangled[l.Target] || own[i].Time == had[l.Target] {
			kept = append(kept, l)
		}
	}
	c.links = kept
}

// likeliest returns the sources that some measure puts first. To count what lies downstream of all could take the square of the steps.
func (c *carriers) likeliest(steps steplog.Steps, measure func(uint32) int) []uint32 {
	const tried = 30
	byName := func(a, b uint32) int { return steps.Accounts().Compare(c.accounts[a], c.accounts[b]) }
	return greedy.First(slices.Values(c.window.Sources()), tried, greedy.Falling(func(u uint32) float64 { return float64(measure(u)) }, byName))
}

// leading returns the n of some accounts that have most downstream of them.
func (c *carriers) leading(steps steplog.Steps, likely []uint32, n int) []Carrier {
	slices.Sort(likely)
	likely = slices.Compact(likely)
	reached := map[uint32]int{}
	for i, n := range c.window.Each(likely) {
		reached[c.accounts[likely[i]]] = n
	}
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
