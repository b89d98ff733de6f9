package stream

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrNoTopic says that the topic does not exist.
var ErrNoTopic error = kerr.UnknownTopicOrPartition

// ErrDenied says that the user lacks a right on the topic.
var ErrDenied error = kerr.TopicAuthorizationFailed

// Topic is a topic as it stood at one moment.
type Topic struct {
	ClusterID  string
	ID         string // differs between topics of the same name; empty before Kafka 2.8
	Partitions []Partition

	id [16]byte
}

// Partition is the extent of one partition's log.
type Partition struct {
	Start int64 // the first offset that retention has left
	End   int64 // the next offset to be written

	leader, epoch int32
}

// Describe asks the brokers about the topic. It fails unless every partition has a leader.
func (r *Reader) Describe(ctx context.Context) (Topic, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	topic, err := r.describe(ctx)
	return topic, r.cluster.about(r.topic, err)
}

func (r *Reader) describe(ctx context.Context) (Topic, error) {
	// Not kadm's Metadata, which may answer from a cache.
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &r.topic}}
	metadata, err := request.RequestWith(ctx, r.client)
	if err != nil {
		return Topic{}, err
	}
	if len(metadata.Topics) != 1 {
		return Topic{}, ErrNoTopic
	}
	found := metadata.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); err != nil {
		return Topic{}, err
	}
	topic := Topic{id: found.TopicID, Partitions: make([]Partition, len(found.Partitions))}
	if metadata.ClusterID != nil {
		topic.ClusterID = *metadata.ClusterID
	}
	if topic.id != [16]byte{} {
		topic.ID = base64.RawURLEncoding.EncodeToString(topic.id[:]) // as Kafka's tools print it
	}
	starts, err := listed(r.admin.ListStartOffsets(ctx, r.topic))
	if err != nil {
		return Topic{}, err
	}
	ends, err := listed(r.admin.ListEndOffsets(ctx, r.topic))
	if err != nil {
		return Topic{}, err
	}
	for _, p := range found.Partitions {
		start, hasStart := starts[p.Partition]
		end, hasEnd := ends[p.Partition]
		if p.Leader < 0 || !hasStart || !hasEnd || int(p.Partition) >= len(topic.Partitions) {
			return Topic{}, fmt.Errorf("partition %d has no leader", p.Partition)
		}
		topic.Partitions[p.Partition] = Partition{Start: start, End: end, leader: p.Leader, epoch: p.LeaderEpoch}
	}
	return topic, nil
}

// Ends returns the next offset to be written in each partition whose leader answers soon.
func (r *Reader) Ends(ctx context.Context) map[int32]int64 {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	ends, _ := listed(r.admin.ListEndOffsets(ctx, r.topic))
	maps.DeleteFunc(ends, func(_ int32, end int64) bool { return end < 0 })
	return ends
}

// listed flattens the answer about one topic to an offset for each partition.
func listed(answer kadm.ListedOffsets, err error) (map[int32]int64, error) {
	if err == nil {
		err = answer.Error()
	}
	offsets := map[int32]int64{}
	answer.Each(func(o kadm.ListedOffset) { offsets[o.Partition] = o.Offset })
	return offsets, err
}

// Cursor is a place in a partition.
type Cursor struct {
	Offset int64 // the next to read
	// Epoch is the leader epoch of the last batch read, or -1. It shows up a log
	// that lost its tail and has since grown past Offset again.
	Epoch int32
}

// Gap says that a log does not go on from a cursor. Unless it is Truncated,
// retention has removed records that were never read.
type Gap struct {
	Partition int32
	Offset    int64 // the cursor's
	Resume    int64 // the nearest offset from which the log does go on
}

// Truncated reports whether the log has lost records that were already read.
func (g Gap) Truncated() bool { return g.Resume < g.Offset }

// Missing is the number of offsets lost.
func (g Gap) Missing() int64 { return max(g.Resume-g.Offset, g.Offset-g.Resume) }

// Gaps returns the cursors that the topic, as described, does not go on from, by partition.
func (r *Reader) Gaps(ctx context.Context, topic Topic, cursors map[int32]Cursor) (gaps []Gap, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var older kadm.OffsetForLeaderEpochRequest
	for p, cursor := range cursors {
		if cursor.Epoch >= 0 && cursor.Epoch < topic.Partitions[p].epoch {
			older.Add(r.topic, p, cursor.Epoch)
		}
	}
	var epochs kadm.OffsetsForLeaderEpochs
	if older != nil {
		epochs, err = r.admin.OffsetForLeaderEpoch(ctx, older)
		if err != nil {
			return nil, r.cluster.about(r.topic, err)
		}
	}
	for i, log := range topic.Partitions {
		p := int32(i)
		cursor, wanted := cursors[p]
		if !wanted {
			continue
		}
		shared := log.End // up to where the log is the one that was read
		if epoch, asked := epochs[r.topic][p]; epoch.Err != nil {
			return nil, r.cluster.about(r.topic, epoch.Err)
		} else if asked && epoch.EndOffset >= 0 {
			shared = min(shared, epoch.EndOffset)
		}
		if resume := max(log.Start, min(cursor.Offset, shared)); resume != cursor.Offset {
			gaps = append(gaps, Gap{Partition: p, Offset: cursor.Offset, Resume: resume})
		}
	}
	return gaps, nil
}

// Forever is the retention of a topic that deletes nothing for its age.
const Forever time.Duration = math.MaxInt64

// Retention returns how long the topic keeps a record, and whether it is compacted.
func (r *Reader) Retention(ctx context.Context) (keeps time.Duration, compacted bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	settings, err := TopicSettings(ctx, r.admin, r.topic)
	return settings.Retention(), settings.Compacted(), err
}

// Settings are a topic's, by Kafka's names for them.
type Settings map[string]string

// Retention is how long the topic keeps a record.
func (s Settings) Retention() time.Duration {
	ms, _ := strconv.ParseInt(s["retention.ms"], 10, 64)
	if strings.Contains(s["cleanup.policy"], "delete") && ms > 0 && ms < Forever.Milliseconds() {
		return time.Duration(ms) * time.Millisecond
	}
	return Forever
}

// Compacted reports whether the topic drops all but the last record of a key.
func (s Settings) Compacted() bool { return strings.Contains(s["cleanup.policy"], "compact") }

// FirstTime returns the latest timestamp in the oldest batch that a partition
// still has, and false if it has none.
func (r *Reader) FirstTime(ctx context.Context, topic Topic, partition int32) (time.Time, bool, error) {
	start := map[int32]Cursor{partition: {Offset: topic.Partitions[partition].Start}}
	answers, err := r.fetch(ctx, fetch{topic: topic, partitions: []int32{partition}, cursors: start, bytes: 1})
	if err != nil {
		return time.Time{}, false, r.cluster.about(r.topic, err)
	}
	for _, answer := range answers {
		for batch := range batches(answer.RecordBatches) {
			return batch.latestTime(), true, nil
		}
	}
	return time.Time{}, false, nil
}

// PartitionCount is a cheap way to learn that partitions were added.
func (r *Reader) PartitionCount(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	topics, err := r.admin.ListTopics(ctx, r.topic)
	if err == nil {
		err = topics.Error()
	}
	return len(topics[r.topic].Partitions), r.cluster.about(r.topic, err)
}
