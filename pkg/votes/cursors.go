package votes

import "github.com/cockroachdb/pebble/v2"

// Cursor is where a store stands in one partition of the log.
type Cursor struct {
	Offset      int64 // the next to read
	LeaderEpoch int32 // the last one noted, or -1
}

// Cursors has an entry for each partition that a commit has named, even at offset 0.
func (s *Store) Cursors() map[int32]Cursor {
	cursors := map[int32]Cursor{}
	for id, p := range s.state.Load().Partitions {
		cursors[id] = Cursor{Offset: p.Offset, LeaderEpoch: -1}
		if p.LeaderEpoch != nil {
			cursors[id] = Cursor{Offset: p.Offset, LeaderEpoch: *p.LeaderEpoch}
		}
	}
	return cursors
}

// NoteLeaderEpoch records the Kafka leader epoch of entries about to be
// committed, by which a reader can tell later that the log was truncated.
func (s *Store) NoteLeaderEpoch(id, epoch int32) error {
	return s.write(pebble.NoSync, func(t *txn) error { // the commit syncs it
		p := t.st.Partitions[id]
		p.LeaderEpoch = &epoch
		t.st.Partitions[id] = p
		return nil
	})
}

// Rewind moves offsets back, in a log that was cut short or in another topic,
// and keeps the votes. Steps that are read again count as duplicates.
func (s *Store) Rewind(clusterID, topicID string, offsets map[int32]int64) error {
	return s.write(pebble.Sync, func(t *txn) error {
		t.st.ClusterID, t.st.TopicID = clusterID, topicID
		for id, offset := range offsets {
			p := t.st.Partitions[id]
			p.Offset, p.LeaderEpoch = offset, nil
			t.st.Partitions[id] = p
		}
		return nil
	})
}
