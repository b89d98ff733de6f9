package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

const (
	// A broker sends one whole batch however large, so these never stall a read.
	fetchBytes          = 4 << 20
	partitionFetchBytes = 1 << 20
	// fetchWait only sets how often an idle broker is heard from: it answers as soon as it has a record.
	fetchWait = time.Second
)

// Reader reads the committed records of one topic, from the caller's offsets.
//
// It sends fetch requests itself and has franz-go parse them a batch at a time.
// franz-go's own consumer decompresses a whole response at once, which no
// setting bounds, and does not say how far it got when a log ends in batches
// that compaction has emptied.
type Reader struct {
	// Throttled, if set before the first use, is told how long a broker's quota will hold up the next fetch.
	// It may be called from several goroutines.
	Throttled func(time.Duration)

	cluster   Cluster
	topic     string
	batchSize int
	client    *kgo.Client
	admin     *kadm.Client
}

// Reader returns a reader of the topic, which connects on first use. It opens no
// batch that would take more than batchSize bytes of memory.
func (c Cluster) Reader(topic string, batchSize int) (*Reader, error) {
	client, err := c.Client(kgo.MaxDecompressBatchBytes(batchSize), kgo.RequestRetries(3))
	if err != nil {
		return nil, err
	}
	return &Reader{cluster: c, topic: topic, batchSize: batchSize, client: client, admin: kadm.NewClient(client)}, nil
}

// Close releases the connections.
func (r *Reader) Close() { r.client.Close() }

// Batch is the next stretch of one partition.
type Batch struct {
	Partition int32
	// Records holds no aborted record and no control marker, so it may be empty.
	// The records last only for the call; their keys and values are never reused.
	Records []*kgo.Record
	// Oversize stands in for Records if they would not fit in memory.
	Oversize *Oversize
	Next     Cursor // past all of the batch
	End      int64  // the offset up to which the partition could be read
	// More says that the next batch is already in hand.
	More bool
}

// Oversize is a batch that was not opened.
type Oversize struct {
	Offset  int64
	Records int
	Raw     []byte // as Kafka stores it
}

// ErrEnough ends a [Reader.Read] with no error, when its callback returns it.
var ErrEnough = errors.New("enough was read")

// Read passes batches to deliver, one at a time and in each partition's order,
// and fetches more meanwhile. A broker with nothing new yields an empty batch
// for each of its partitions once a second.
//
// It never skips or resets an offset. It returns on the first error of any kind,
// a leader's move included: describe the topic, look for [Gap]s, and read again.
func (r *Reader) Read(ctx context.Context, topic Topic, from map[int32]Cursor, deliver func(*Batch) error) error {
	led := map[int32][]int32{}
	for p := range from {
		leader := topic.Partitions[p].leader
		led[leader] = append(led[leader], p)
	}
	group, ctx := errgroup.WithContext(ctx)
	fetched := make(chan []kmsg.FetchResponseTopicPartition)
	for _, partitions := range led {
		want := fetch{topic: topic, partitions: partitions, cursors: maps.Clone(from), bytes: min(fetchBytes, r.batchSize/len(led))}
		group.Go(func() error { return r.cluster.about(r.topic, r.fetchLoop(ctx, want, fetched)) })
	}
	group.Go(func() error {
		parser := newParser(r, from)
		for {
			select {
			case answers := <-fetched:
				if err := parser.parse(answers, deliver); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
	if err := group.Wait(); !errors.Is(err, ErrEnough) {
		return err
	}
	return nil
}

// fetchLoop fetches from one leader. It takes the next offsets from the batches'
// headers, so it need not wait for them to be opened.
func (r *Reader) fetchLoop(ctx context.Context, f fetch, fetched chan<- []kmsg.FetchResponseTopicPartition) error {
	for ; ; f.wait = fetchWait {
		answers, err := r.fetch(ctx, f)
		if err != nil {
			return err
		}
		for _, answer := range answers {
			for batch := range batches(answer.RecordBatches) {
				f.cursors[answer.Partition] = batch.next()
			}
		}
		select {
		case fetched <- answers:
		case <-ctx.Done():
			return ctx.Err()
		}
		// A broker fills its answer in the order asked, so take turns at being first.
		f.partitions = append(f.partitions[1:], f.partitions[0])
	}
}

// fetch is a request for partitions that have one leader.
type fetch struct {
	topic      Topic
	partitions []int32
	cursors    map[int32]Cursor
	bytes      int
	wait       time.Duration // for the first record
}

func (r *Reader) fetch(ctx context.Context, f fetch) ([]kmsg.FetchResponseTopicPartition, error) {
	wanted := kmsg.NewFetchRequestTopic()
	wanted.Topic, wanted.TopicID = r.topic, f.topic.id
	for _, p := range f.partitions {
		one := kmsg.NewFetchRequestTopicPartition()
		one.Partition, one.FetchOffset, one.PartitionMaxBytes = p, f.cursors[p].Offset, partitionFetchBytes
		one.CurrentLeaderEpoch = f.topic.Partitions[p].epoch // so that a new leader is checked for gaps first
		wanted.Partitions = append(wanted.Partitions, one)
	}
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{wanted}
	request.ReplicaID, request.IsolationLevel = -1, 1 // a consumer, of committed records
	request.MinBytes = 1
	request.MaxBytes = int32(f.bytes)
	request.MaxWaitMillis = int32(f.wait.Milliseconds())
	leader := f.topic.Partitions[f.partitions[0]].leader
	response, err := r.withinQuota(ctx, leader, request)
	if err != nil {
		return nil, err
	}
	var answers []kmsg.FetchResponseTopicPartition
	for _, t := range response.Topics {
		for _, answer := range t.Partitions {
			if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
				return nil, fmt.Errorf("partition %d: %w", answer.Partition, err)
			}
			answers = append(answers, answer)
		}
	}
	return answers, nil
}

// withinQuota sends a fetch until it is answered. Over a quota, Kafka gives no partitions
// but a time to wait, which franz-go lets pass before it sends again.
func (r *Reader) withinQuota(ctx context.Context, leader int32, request *kmsg.FetchRequest) (*kmsg.FetchResponse, error) {
	for {
		response, err := request.RequestWith(ctx, r.client.Broker(int(leader)))
		if err != nil {
			return nil, err
		}
		wait, fromNow := response.Throttle()
		if wait > 0 && fromNow && r.Throttled != nil {
			r.Throttled(time.Duration(wait) * time.Millisecond)
		}
		if wait == 0 || len(response.Topics) > 0 || response.ErrorCode != 0 {
			return response, kerr.ErrorForCode(response.ErrorCode)
		}
	}
}
