package votes

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/cockroachdb/pebble/v2"

	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// state is all that a store knows besides its tables. Every write carries it,
// in the same batch. Once published it is never changed.
type state struct {
	Format    int    `json:"format"` // absent in format 1
	Params    Params `json:"params"`
	Topic     string `json:"topic"`
	ClusterID string `json:"cluster_id"`
	TopicID   string `json:"topic_id"`
	Seed      uint64 `json:"seed"` // secret, so that nobody can make two steps collide

	// These place the store for a [cursor].
	Runs     []run  `json:"runs"` // replaced, never changed
	Commit   uint64 `json:"commit"`
	Trimmed  uint64 `json:"trimmed"` // the last commit whose notes have left the journal
	Tail     place  `json:"tail"`
	PostTail place  `json:"post_tail"`

	Clock      step.Time           `json:"clock"`
	Partitions map[int32]partition `json:"partitions"`
	Homes      homes               `json:"homes"`
	Routing    Routing             `json:"routing"`

	Blocks         uint64 `json:"blocks"` // the number of the last
	Votes          int64  `json:"votes"`  // stored, though they may not count
	Follows        int64  `json:"follows"`
	Erasures       int    `json:"erasures"`
	AccountChanges int64  `json:"account_changes"`

	Arrivals   voting.Arrivals `json:"arrivals"`
	LatestLate step.Time       `json:"latest_late"` // the latest time of a late step
	SinceJump  int64           `json:"since_jump"`  // votes, toward making up for the last jump

	KeptFrom step.Time `json:"kept_from"` // no step from this time on has been dropped
	Lost     step.Time `json:"lost"`      // the latest time of one that has
	Garbage  int64     `json:"garbage"`   // entries deleted since the last full compaction

	// Erasures, purges and deleted posts are counted as they come, as they leave the tables, and as they leave the files.
	Deletions int    `json:"deletions"`
	Swept     int    `json:"deletions_swept"`
	Compacted int    `json:"deletions_compacted"`
	Sweep     *sweep `json:"sweeping"` // the one under way
}

type partition struct {
	Offset int64 `json:"offset"` // the next to read, or 0 if none has been
	// Gap is the latest time that a step lost from the log may have had.
	Gap *step.Time `json:"gap,omitempty"`
	// LeaderEpoch is Kafka's, as last noted.
	LeaderEpoch *int32 `json:"leader_epoch,omitempty"`
}

func newState(o Options) *state {
	var seed [8]byte
	_, _ = rand.Read(seed[:]) // it never fails
	return &state{
		Format: Format, Params: o.Params, Topic: o.Topic, Seed: binary.LittleEndian.Uint64(seed[:]),
		Clock: step.NoTime, Partitions: map[int32]partition{}, LatestLate: step.NoTime, KeptFrom: step.NoTime, Lost: step.NoTime,
	}
}

func newRunID() string { return rand.Text() }

// unswept reports whether the tables may hold what an erasure or a purge has deleted.
func (st *state) unswept() bool { return st.Swept < st.Deletions }

func (st *state) clone() *state {
	c := *st
	c.Partitions = maps.Clone(st.Partitions)
	return &c
}

func (st *state) floor() step.Time { return st.Params.Floor(st.Clock) }

// partial reports whether steps that would count are missing: lost from the log, or dropped before the clock went back.
func (st *state) partial(id int32) bool {
	gap := st.Partitions[id].Gap
	return gap != nil && *gap >= st.floor() || st.Lost != step.NoTime && st.Lost >= st.floor()
}

func (st *state) offsets() map[int32]int64 {
	offsets := map[int32]int64{}
	for id, p := range st.Partitions {
		if p.Offset > 0 {
			offsets[id] = p.Offset
		}
	}
	return offsets
}

// advance moves a partition's offset, and never back.
func (st *state) advance(id int32, next int64) {
	p := st.Partitions[id]
	p.Offset = max(p.Offset, next)
	st.Partitions[id] = p
}

// match refuses settings other than the store's.
func (st *state) match(o Options) error {
	return errors.Join(
		differ("tau", st.Params.Tau, o.Params.Tau),
		differ("half-life", st.Params.HalfLife, o.Params.HalfLife),
		differ("horizon", st.Params.Horizon, o.Params.Horizon),
		differ("topic", st.Topic, o.Topic),
	)
}

// differ allows any value where none is stored yet.
func differ[T comparable](setting string, stored, given T) error {
	var none T
	if stored == none || stored == given {
		return nil
	}
	return &MismatchError{Setting: setting, Stored: fmt.Sprint(stored), Given: fmt.Sprint(given)}
}

func (st *state) save(w pebble.Writer, o *pebble.WriteOptions) error {
	value, err := json.Marshal(st)
	if err != nil {
		return err
	}
	return w.Set(stateKey, value, o)
}

func loadState(db *pebble.DB) (*state, error) {
	value, err := get(db, stateKey, nil)
	if err != nil {
		return nil, err
	}
	return decodeState(value)
}

func decodeState(value []byte) (*state, error) {
	st := new(state)
	if json.Unmarshal(value, st) != nil || st.Partitions == nil {
		return nil, fmt.Errorf("its settings and offsets: %w", errMalformed)
	}
	return st, nil
}
