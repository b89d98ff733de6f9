package votes

import (
	"cmp"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
)

// Bind records the cluster and the topic that the store reads, the first time,
// and refuses any others with a [MismatchError]. Call it before [Store.Commit].
func (s *Store) Bind(clusterID, topicID string) error {
	var mismatch error
	err := s.write(pebble.Sync, func(t *txn) error {
		mismatch = cmp.Or(differ("cluster id", t.st.ClusterID, clusterID), differ("topic id", t.st.TopicID, topicID))
		if mismatch == nil {
			t.st.ClusterID, t.st.TopicID = clusterID, topicID
		}
		return nil
	})
	if err != nil {
		return err
	}
	return mismatch
}

// Offsets gives the next offset to read in each partition that has been read.
func (s *Store) Offsets() map[int32]int64 { return s.state.Load().offsets() }

// MarkPartial moves a partition's offset past a gap in the log, to next. The
// partition is partial until the floor passes latest, the latest time that a
// lost step may have had.
func (s *Store) MarkPartial(id int32, next int64, latest step.Time) error {
	return s.write(pebble.Sync, func(t *txn) error {
		t.st.advance(id, next)
		if p := t.st.Partitions[id]; p.Gap == nil || *p.Gap < latest {
			p.Gap = &latest
			t.st.Partitions[id] = p
		}
		return nil
	})
}
