package api

import (
	"cmp"
	"net/http"
	"slices"

	"bellwether/internal/seeder/history"
	"bellwether/pkg/seedset"
)

// ends names the two sets that are compared.
type ends struct {
	From  stamp    `json:"from"`
	To    stamp    `json:"to"`
	Break []string `json:"break,omitempty"` // settings that changed in the period; From is then the first set since

	before, after *seedset.Set
}

func (a *api) ends(r *request) (ends, error) {
	return readHistory(a, r, func(past *history.View) (ends, error) {
		p, err := periodOf(past, r, defaultPeriod)
		if err != nil {
			return ends{}, err
		}
		before, after, broken, err := p.Ends(p.from, p.to)
		if err != nil || after == nil {
			return ends{}, cmp.Or(err, tooEarly(p.Timeline, p.to))
		}
		return ends{stampOf(before), stampOf(after), broken, before, after}, nil
	})
}

func (a *api) diff(_ http.ResponseWriter, r *request) (any, error) {
	e, err := a.ends(r)
	if err != nil {
		return nil, err
	}
	return e.compare(), nil
}

func (a *api) rising(_ http.ResponseWriter, r *request) (any, error) {
	e, err := a.ends(r)
	if err != nil {
		return nil, err
	}
	return e.fastest(cmp.Or(r.Limit, 10)), nil
}

type difference struct {
	ends
	Entered []seedset.Seed `json:"entered"`
	Left    []seedset.Seed `json:"left"` // as they were
	Stayed  []move         `json:"stayed"`
}

type move struct {
	seedset.Seed
	PreviousRank int     `json:"previous_rank,omitempty"` // absent for a newcomer
	PreviousGain float64 `json:"previous_gain"`
}

func byID(set *seedset.Set) map[string]seedset.Seed {
	seeds := make(map[string]seedset.Seed, len(set.Seeds))
	for _, seed := range set.Seeds {
		seeds[seed.ID] = seed
	}
	return seeds
}

func (e ends) compare() difference {
	d := difference{e, []seedset.Seed{}, []seedset.Seed{}, []move{}}
	was, is := byID(e.before), byID(e.after)
	for _, seed := range e.after.Seeds {
		if old, stayed := was[seed.ID]; stayed {
			d.Stayed = append(d.Stayed, move{seed, old.Rank, old.Gain})
		} else {
			d.Entered = append(d.Entered, seed)
		}
	}
	for _, seed := range e.before.Seeds {
		if _, stayed := is[seed.ID]; !stayed {
			d.Left = append(d.Left, seed)
		}
	}
	return d
}

type risers struct {
	ends
	Rising []riser `json:"rising"`
}

type riser struct {
	move
	Growth float64 `json:"growth"`
}

// fastest returns the n seeds whose gain grew by the greatest factor. By difference, the
// biggest accounts would always lead. A newcomer's earlier gain is not on record, so it
// is measured from the last seed chosen then, which it cannot have beaten.
func (e ends) fastest(n int) risers {
	threshold := 0.0
	for _, seed := range e.before.Seeds {
		if !seed.Pinned {
			threshold = seed.Gain
		}
	}
	was, rising := byID(e.before), []riser{}
	for _, seed := range e.after.Seeds {
		old := was[seed.ID]
		if base := cmp.Or(old.Gain, threshold); base > 0 && seed.Gain > base*(1+1e-9) {
			rising = append(rising, riser{move{seed, old.Rank, base}, seed.Gain / base})
		}
	}
	slices.SortStableFunc(rising, func(a, b riser) int { return cmp.Compare(b.Growth, a.Growth) })
	return risers{e, rising[:min(n, len(rising))]}
}
