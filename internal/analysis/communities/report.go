package communities

import (
	"slices"

	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

const (
	listed  = 20 // the most communities in a report
	leaders = 3
)

// Report says how a set of seeds covers the largest communities.
type Report struct {
	Accounts    int               `json:"accounts"`
	Count       int               `json:"count"`            // of all communities, listed or not
	Modularity  float64           `json:"modularity"`       // near 0 if the split means nothing; over 0.3 if it is clear
	Communities []Community       `json:"communities"`      // the largest, in order of id
	Missed      int               `json:"missed,omitempty"` // the id of the largest with no seed, if it has 1% of the accounts
	Camps       []Camp            `json:"camps"`            // those with a tenth of the accounts, largest first
	Links       []Link            `json:"links"`
	Names       map[string]string `json:"names"` // the handles of the accounts named above, by id
}

// Community is a group of accounts that mostly reshare one another.
type Community struct {
	ID      int      `json:"id"` // its rank by size, from 1
	Size    int      `json:"size"`
	Camp    int      `json:"camp"`
	Leaders []string `json:"leaders"` // the members that most other members reshared
	Seeds   []string `json:"seeds"`   // the seeds among its members
	Covered float64  `json:"covered"` // the share of its members that are seeds or have reshared one
	Best    *Best    `json:"best,omitempty"`
}

// Camp is a group of communities that seldom reshares those outside it.
type Camp struct {
	ID    int `json:"id"` // its rank by size, from 1
	Size  int `json:"size"`
	Seeds int `json:"seeds"`
}

// Best is the member, other than a seed, that the most uncovered members have reshared of late.
type Best struct {
	ID   string `json:"id"`
	Adds int    `json:"adds"` // how many uncovered members have reshared it
}

// Link counts the steps between two listed communities, in both directions, or within one if A equals B.
type Link struct {
	A     int `json:"a"`
	B     int `json:"b"`
	Steps int `json:"steps"`
}

// Report sets the seeds against the communities. No excluded account is offered as a best one.
func (p *Partition) Report(seeds []seedset.Seed, exclude []string) *Report {
	r := &Report{Count: len(p.sizes), Modularity: p.modularity, Communities: []Community{}, Camps: []Camp{}, Links: p.links, Names: map[string]string{}}
	for c, size := range p.sizes {
		r.Accounts += size
		if c < listed {
			r.Communities = append(r.Communities, Community{ID: c + 1, Size: size, Camp: int(p.campOf[c]) + 1, Leaders: []string{}, Seeds: []string{}})
		}
	}
	for c := 0; c < len(p.campSizes) && 10*p.campSizes[c] >= r.Accounts; c++ {
		r.Camps = append(r.Camps, Camp{ID: c + 1, Size: p.campSizes[c]})
	}
	show := func(u uint32) string {
		if handle := p.steps.Handle(u); handle != "" {
			r.Names[p.name(u)] = handle
		}
		return p.name(u)
	}
	covered := make([]bool, len(p.of))
	var known []uint32
	for _, seed := range seeds {
		u, found := p.find(seed.ID)
		if !found {
			continue
		}
		c := p.of[u] - 1
		if c < listed {
			r.Communities[c].Seeds = append(r.Communities[c].Seeds, show(u))
		}
		if camp := p.campOf[c]; int(camp) < len(r.Camps) {
			r.Camps[camp].Seeds++
		}
		covered[u] = true
		known = append(known, u)
	}
	for s := range p.steps.Only(steplog.Source, known...).All() {
		covered[s.Target] = true
	}
	var reshared [listed][]uint32
	for u, c := range p.of {
		if c == 0 || c > listed {
			continue
		}
		if p.fellows[u] > 0 {
			reshared[c-1] = append(reshared[c-1], uint32(u))
		}
		if covered[u] {
			r.Communities[c-1].Covered++
		}
	}
	best := p.best(covered, append(known, p.steps.Numbers(exclude)...))
	for c := range r.Communities {
		community := &r.Communities[c]
		community.Covered /= float64(community.Size)
		for _, u := range p.top(reshared[c], leaders, p.fellows) {
			community.Leaders = append(community.Leaders, show(u))
		}
		if best[c].adds > 0 {
			community.Best = &Best{show(best[c].account), best[c].adds}
		}
	}
	if c := slices.IndexFunc(r.Communities, func(c Community) bool { return len(c.Seeds) == 0 }); c >= 0 && 100*p.sizes[c] >= r.Accounts {
		r.Missed = c + 1
	}
	return r
}
