package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/pkg/seedset"
	"bellwether/pkg/voting"
)

// silence is how long after its last heartbeat a view is stale: three of the promised gaps.
const silence = 30 * time.Second

var errNewSchema = errors.New("a record has a schema number that this program does not know")

type row struct {
	View   string    `json:"view"`
	Kind   string    `json:"kind"` // seed, member or post
	ID     string    `json:"id"`
	Author string    `json:"author,omitempty"` // of a post
	Text   string    `json:"text,omitempty"`
	Reach  float64   `json:"reach,omitempty"` // a seed's gain, or what a post is expected to reach
	AsOf   time.Time `json:"as_of"`
	State  string    `json:"state"` // current, catching_up or stale
}

// list is the rows of a view's latest record on one topic.
type list struct {
	version    int64
	made       time.Time
	catchingUp bool
	rows       []row
}

// removal is a record of the topic of removals.
type removal struct {
	Op, Account, Cascade, Reason string
	At                           time.Time
	Sequence                     int64

	published time.Time
}

// compare orders hides and unhides. A hide wins a tie, and sorts before an unhide by name.
func (r removal) compare(other removal) int {
	return cmp.Or(r.At.Compare(other.At), cmp.Compare(r.Sequence, other.Sequence), cmp.Compare(other.Op, r.Op))
}

type table struct {
	seeds, members, posts map[string]list      // by view
	current               map[string]time.Time // when each view's publisher last said that it was
	removals              map[string][]removal // by account
	deleted               map[string]bool      // posts
}

func newTable() *table {
	return &table{map[string]list{}, map[string]list{}, map[string]list{}, map[string]time.Time{}, map[string][]removal{}, map[string]bool{}}
}

// decode passes over unknown fields, which any release may add. Only a new schema number changes what the known ones mean.
func decode(record *kgo.Record, into any) error {
	var head struct{ Schema int }
	if err := json.Unmarshal(record.Value, &head); err != nil {
		return err
	}
	if head.Schema > seedset.Schema {
		return errNewSchema
	}
	return json.Unmarshal(record.Value, into)
}

// keep makes a record its view's latest. A retried write or a change of publisher can repeat a record, or put an old one last.
func keep[T any](lists map[string]list, record *kgo.Record, convert func(*T) list) error {
	view := string(record.Key)
	if record.Value == nil { // a tombstone: the view was removed
		delete(lists, view)
		return nil
	}
	value := new(T)
	if err := decode(record, value); err != nil {
		return err
	}
	if next := convert(value); next.version > lists[view].version {
		lists[view] = next
	}
	return nil
}

func (t *table) readSet(record *kgo.Record) error {
	return keep(t.seeds, record, func(set *seedset.Set) list {
		l := list{version: set.Version, made: set.ComputedAt, catchingUp: set.CatchingUp}
		for _, seed := range set.Seeds {
			l.rows = append(l.rows, row{Kind: "seed", ID: seed.ID, Reach: seed.Gain, AsOf: set.AsOf})
		}
		return l
	})
}

func (t *table) readChange(record *kgo.Record) error {
	return keep(t.members, record, func(change *seedset.Change) list {
		l := list{version: change.Version, made: change.At}
		for _, member := range change.Members {
			l.rows = append(l.rows, row{Kind: "member", ID: member.ID, AsOf: change.AsOf})
		}
		return l
	})
}

func (t *table) readTrends(record *kgo.Record) error {
	type trends struct {
		Version    int64
		ComputedAt time.Time `json:"computed_at"`
		AsOf       time.Time `json:"as_of"`
		Posts      []struct {
			ID, Author, Text string
			Expected         float64
		}
	}
	return keep(t.posts, record, func(found *trends) list {
		l := list{version: found.Version, made: found.ComputedAt}
		for _, post := range found.Posts {
			l.rows = append(l.rows, row{Kind: "post", ID: post.ID, Author: post.Author, Text: post.Text, Reach: post.Expected, AsOf: found.AsOf})
		}
		return l
	})
}

func (t *table) readStatus(record *kgo.Record) error {
	type warning struct{ Kind string }
	var status struct {
		Publishes []string
		Stale     bool
		Warnings  []warning
		Now       time.Time
	}
	err := decode(record, &status)
	for _, view := range status.Publishes {
		t.current[view] = status.Now
		if status.Stale || slices.Contains(status.Warnings, warning{"publish"}) { // its sets are not reaching the topic
			delete(t.current, view)
		}
	}
	return err
}

func (t *table) readRemoval(record *kgo.Record) error {
	r := removal{published: record.Timestamp}
	if err := decode(record, &r); err != nil {
		return err
	}
	repeated := slices.ContainsFunc(t.removals[r.Account], func(old removal) bool { return old.Reason == r.Reason && old.compare(r) == 0 })
	if r.Op == "delete" {
		t.deleted[r.Cascade] = true
	} else if !repeated {
		t.removals[r.Account] = append(t.removals[r.Account], r)
	}
	return nil
}

// removed reports whether an account must be left out of a record that was made at some time.
func (t *table) removed(account string, made time.Time) bool {
	latest := map[string]removal{} // hide or unhide, by reason
	for _, r := range t.removals[account] {
		switch {
		case r.Op == "erase", r.Op == "purge" && made.Before(r.published): // a purged account may come back
			return true
		case (r.Op == "hide" || r.Op == "unhide") && r.compare(latest[r.Reason]) > 0:
			latest[r.Reason] = r
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(latest)), func(r removal) bool { return r.Op == "hide" })
}

// rows returns the table. Removals apply here, and not as records arrive, because the topics are in no order with each other.
func (t *table) rows(now time.Time) (rows []row) {
	for _, view := range slices.Sorted(maps.Keys(t.seeds)) {
		state := "current"
		if now.Sub(t.current[view]) > silence {
			state = "stale"
		} else if t.seeds[view].catchingUp {
			state = "catching_up"
		}
		for _, l := range []list{t.seeds[view], t.members[view], t.posts[view]} {
			removed := func(account string) bool { return t.removed(account, l.made) }
			for _, r := range l.rows {
				gone := removed(r.ID)
				if r.Kind == "post" { // its id may hold its author's, as on Bluesky
					gone = t.deleted[r.ID] || removed(r.Author) || removed(voting.AuthorOf(r.ID))
				}
				if gone {
					continue
				}
				r.View, r.State = view, state
				rows = append(rows, r)
			}
		}
	}
	return rows
}
