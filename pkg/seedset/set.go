// Package seedset has the records that Bellwether publishes. A [Set] is a record of
// the output topic, the answer of /v1/seeds and the JSON of `bellwether rank`.
// A [Change] is a record of the changes topic. Both decode with encoding/json.
package seedset

import (
	"cmp"
	"slices"
	"time"

	"bellwether/pkg/duration"
	"bellwether/pkg/voting"
)

// Schema is the version of the record's shape. Adding a field does not change it.
const Schema = 1

// Set is one view's seeds, and what they were worked out from. Once shared it is never modified.
type Set struct {
	Schema          int       `json:"schema"`
	View            string    `json:"view"`
	Version         int64     `json:"version,omitempty"`
	PreviousVersion int64     `json:"previous_version,omitempty"`
	AsOf            time.Time `json:"as_of,omitzero"` // the stream's clock
	ComputedAt      time.Time `json:"computed_at"`
	Model           Model     `json:"model"`

	// Settings is equal for sets that a seeder made with the same model and view. See [Fingerprint].
	Settings string `json:"settings,omitempty"`
	// Break names the settings that differ from the previous set's. Entered and Left are then empty.
	Break []string `json:"break,omitempty"`

	TopicID string          `json:"topic_id,omitempty"`
	Offsets map[int32]int64 `json:"offsets,omitempty"`
	Partial []int32         `json:"partial,omitempty"` // partitions that lack part of the horizon
	Stale   bool            `json:"stale,omitempty"`   // set by the API while the input is cut off
	Nearest bool            `json:"nearest,omitempty"` // set by the API if the history has no set for exactly the time asked for
	// CatchingUp marks a set that was made while a backlog was being read, and so describes the past.
	CatchingUp bool `json:"catching_up,omitempty"`
	// Truncated marks a record whose lists were shortened to fit its topic. The API has them whole.
	Truncated bool `json:"truncated,omitempty"`

	Steps     int `json:"steps"`
	Accounts  int `json:"accounts"`
	Edges     int `json:"edges"`
	EdgesKept int `json:"edges_kept"` // after pruning

	Spread         float64 `json:"spread"`
	Range          *Range  `json:"range,omitempty"` // nil until a forecast has enough outcomes to say
	Bound          float64 `json:"bound"`
	RefreshSeconds float64 `json:"refresh_seconds"`

	Seeds   []Seed   `json:"seeds"`
	Entered []string `json:"entered,omitzero"`
	Left    []string `json:"left,omitzero"`
}

// Model gives the settings behind a set.
type Model struct {
	Name string  `json:"name"`
	K    int     `json:"k"`
	Beta float64 `json:"beta"`
	voting.Params
	// Ahead is how far a forecast looks. Gains are accounts expected in that time if it is set, and a score if not.
	Ahead duration.Duration `json:"ahead,omitzero"`
	// Weights is all that a forecast has learned. With the same steps and settings, it gives the same set.
	Weights map[string]float64 `json:"weights,omitempty"`
}

// Range holds the number of accounts that a set goes on to reach, 80% of the time.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Seed is one chosen account.
type Seed struct {
	Rank     int     `json:"rank"`
	ID       string  `json:"id"`
	Name     string  `json:"name,omitempty"` // the latest handle seen
	Gain     float64 `json:"gain"`
	Audience int     `json:"audience,omitzero"` // distinct accounts that reshared it within the last half-life
	Pinned   bool    `json:"pinned,omitempty"`
	// Since is the AsOf of the set that began its present, unbroken run as a seed.
	Since time.Time `json:"since,omitzero"`
}

// IDs lists the seeds in order of rank.
func (s *Set) IDs() []string {
	ids := make([]string, len(s.Seeds))
	for i, seed := range s.Seeds {
		ids[i] = seed.ID
	}
	return ids
}

// After returns s as the successor of previous, which may be nil: with a higher
// version, whatever the host's clock did, and with who entered and left.
func (s Set) After(previous *Set) *Set {
	previous = cmp.Or(previous, new(Set))
	s.Break = nil
	if previous.Version != 0 {
		s.Break = s.Differences(previous)
	}
	s.PreviousVersion = previous.Version
	s.Version = max(s.Version, s.ComputedAt.UnixMicro(), previous.Version+1)

	since := map[string]time.Time{}
	s.Entered, s.Left = []string{}, []string{}
	if s.Break == nil {
		s.Entered = missing(s.IDs(), previous.IDs())
		s.Left = missing(previous.IDs(), s.IDs())
		for _, seed := range previous.Seeds {
			since[seed.ID] = seed.Since
		}
	}
	s.Seeds = slices.Clone(s.Seeds)
	for i, seed := range s.Seeds {
		s.Seeds[i].Since = cmp.Or(seed.Since, since[seed.ID], s.AsOf)
	}
	return &s
}

// Beyond reports whether s, which may be nil, reflects a record of the topic that these offsets do not.
func (s *Set) Beyond(topicID string, offsets map[int32]int64) bool {
	if s == nil || s.TopicID != topicID {
		return false
	}
	for partition, offset := range s.Offsets {
		if offsets[partition] < offset {
			return true
		}
	}
	return false
}

// Without returns s with no trace of the erased accounts, or s itself if it has none.
// The other seeds keep their ranks and gains, and the spread is the sum of those gains.
func (s *Set) Without(erased func(id string) bool) *Set {
	seeds := slices.DeleteFunc(slices.Clone(s.Seeds), func(seed Seed) bool { return erased(seed.ID) })
	spread := 0.0
	for _, seed := range seeds {
		spread += seed.Gain
	}
	shrunk := spread < s.Spread*(1-1e-9) // a smaller difference is rounding
	if len(seeds) == len(s.Seeds) && !shrunk && !slices.ContainsFunc(s.Left, erased) {
		return s
	}
	rest := *s
	rest.Seeds = seeds
	rest.Entered = slices.DeleteFunc(slices.Clone(s.Entered), erased)
	rest.Left = slices.DeleteFunc(slices.Clone(s.Left), erased)
	if shrunk {
		share := spread / s.Spread
		rest.Spread = spread
		rest.Bound *= share
		if s.Range != nil {
			rest.Range = &Range{s.Range.Low * share, s.Range.High * share}
		}
	}
	return &rest
}

// missing keeps the ids that are not among others.
func missing(ids, others []string) []string {
	slices.Sort(others)
	return slices.DeleteFunc(ids, func(id string) bool {
		_, found := slices.BinarySearch(others, id)
		return found
	})
}
