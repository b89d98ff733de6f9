package votes

import (
	"maps"
	"slices"
	"time"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Status describes a store.
type Status struct {
	Format    int             `json:"format"`
	Params    Params          `json:"params"`
	Topic     string          `json:"topic"`
	ClusterID string          `json:"cluster_id"`
	TopicID   string          `json:"topic_id"`
	Clock     time.Time       `json:"clock,omitzero"` // zero before the first step
	Offsets   map[int32]int64 `json:"offsets"`
	Partial   []int32         `json:"partial"`

	// Votes and Follows include those that are hidden, and those expired or erased but not yet deleted.
	Votes    int64 `json:"votes"`
	Follows  int64 `json:"follows"`
	Erasures int   `json:"erasures"`
	// PendingErasures, with purges and deleted posts, are in force, but their names may still be in the files.
	PendingErasures int `json:"pending_erasures"`

	// AccountChanges moves when [Store.AccountRows] has news.
	AccountChanges int64 `json:"-"`

	voting.Arrivals

	Bytes uint64 `json:"bytes"` // on disk
	Feeds int    `json:"feeds"` // being written now
}

// Status is cheap enough for every scrape of the metrics.
func (s *Store) Status() (Status, error) {
	var bytes uint64
	if err := s.use(func() error { bytes = s.db.Metrics().DiskSpaceUsage(); return nil }); err != nil {
		return Status{}, err
	}
	st := s.state.Load()
	status := Status{
		Format: s.format, Params: st.Params, Topic: st.Topic, ClusterID: st.ClusterID, TopicID: st.TopicID,
		Offsets: st.offsets(), Partial: []int32{},
		Votes: st.Votes, Follows: st.Follows, Erasures: st.Erasures, PendingErasures: st.Deletions - st.Compacted,
		Bytes: bytes, AccountChanges: st.AccountChanges, Arrivals: st.Arrivals,
	}
	if st.Clock != step.NoTime {
		status.Clock = st.Clock.UTC()
	}
	for _, id := range slices.Sorted(maps.Keys(st.Partitions)) {
		if st.partial(id) {
			status.Partial = append(status.Partial, id)
		}
	}
	s.feeds.mu.Lock()
	defer s.feeds.mu.Unlock()
	status.Feeds = len(s.feeds.subscribers)
	return status, nil
}

// Reading returns the store's clock and params.
func (s *Store) Reading() voting.Reading {
	st := s.state.Load()
	return voting.Reading{Params: st.Params, Clock: st.Clock}
}
