package seedset

import (
	"cmp"
	"slices"
	"time"
)

// Change announces who entered and left a view's seeds. Once shared it is never modified.
type Change struct {
	Schema     int       `json:"schema"`
	View       string    `json:"view"`
	Version    int64     `json:"version"` // rises with each change of the view, as a set's does
	SetVersion int64     `json:"set_version"`
	At         time.Time `json:"at"`
	AsOf       time.Time `json:"as_of,omitzero"` // the stream's clock in that set
	Entered    []Seed    `json:"entered"`
	Left       []string  `json:"left"`
	// Members is everyone announced and not yet gone, so a consumer that missed a change can catch up.
	Members []Member `json:"members"`
	// Break names the settings that have changed. Members then starts afresh, and Entered and Left are empty.
	Break []string `json:"break,omitempty"`
	// Truncated marks a record whose lists were shortened to fit its topic. The API has them whole.
	Truncated bool `json:"truncated,omitempty"`
}

// Member is an account that has been announced as a seed.
type Member struct {
	ID    string    `json:"id"`
	Since time.Time `json:"since"`
}

// Without returns c with no mention of the erased accounts, or c itself if it has none.
func (c *Change) Without(erased func(id string) bool) *Change {
	rest := *c
	rest.Members = slices.DeleteFunc(slices.Clone(c.Members), func(m Member) bool { return erased(m.ID) })
	rest.Left = slices.DeleteFunc(slices.Clone(c.Left), erased)
	if len(rest.Members) == len(c.Members) && len(rest.Left) == len(c.Left) {
		return c
	}
	rest.Entered = slices.DeleteFunc(slices.Clone(c.Entered), func(s Seed) bool { return erased(s.ID) })
	return &rest
}

// Damper turns a view's sets into changes worth telling. An entry is announced
// at once, and a departure only when it has lasted for Delay. So an account that
// wavers at rank k is announced once, and none more than twice in any Delay.
type Damper struct {
	Delay time.Duration
	Last  *Change // the latest announcement; nil before the first

	absent map[string]time.Time // members that are out of the set, and since when
	erased bool                 // Last has lost a member, which consumers must hear of
}

// Erase drops members without naming them. The next change has the shorter list.
func (d *Damper) Erase(erased func(id string) bool) {
	if d.Last != nil {
		before := len(d.Last.Members)
		d.Last = d.Last.Without(erased)
		d.erased = d.erased || len(d.Last.Members) < before
	}
}

// Observe takes the current set, new or not, and returns the change that is due, or nil. It must see every set.
// Nobody enters or leaves by a set that is catching up, since its news is of the past.
func (d *Damper) Observe(set *Set, now time.Time) *Change {
	last := cmp.Or(d.Last, new(Change))
	next := &Change{
		Schema: Schema, View: set.View, Version: max(now.UnixMicro(), last.Version+1), SetVersion: set.Version, At: now.UTC(), AsOf: set.AsOf,
		Entered: []Seed{}, Left: []string{}, Members: []Member{},
	}
	switch {
	case set.Break != nil && set.Version > last.SetVersion:
		next.Break = set.Break
		for _, seed := range set.Seeds {
			next.Members = append(next.Members, Member{seed.ID, next.At})
		}
		d.absent = nil
	case set.CatchingUp:
		next.Members = append(next.Members, last.Members...)
	default:
		d.compare(last.Members, set, now, next)
	}
	if len(next.Entered)+len(next.Left)+len(next.Break) == 0 && !d.erased {
		return nil
	}
	d.Last = next
	d.erased = false
	return next
}

// compare fills in who has entered, who has left and who is now a member.
func (d *Damper) compare(members []Member, set *Set, now time.Time, next *Change) {
	unannounced := map[string]bool{}
	for _, seed := range set.Seeds {
		unannounced[seed.ID] = true
	}
	absent := map[string]time.Time{}
	for _, member := range members {
		if !unannounced[member.ID] {
			since := cmp.Or(d.absent[member.ID], now)
			if now.Sub(since) >= d.Delay {
				next.Left = append(next.Left, member.ID)
				continue
			}
			absent[member.ID] = since
		}
		delete(unannounced, member.ID)
		next.Members = append(next.Members, member)
	}
	d.absent = absent
	for _, seed := range set.Seeds {
		if unannounced[seed.ID] {
			next.Entered = append(next.Entered, seed)
			next.Members = append(next.Members, Member{seed.ID, next.At})
		}
	}
}
