package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"golang.org/x/sync/errgroup"

	"bellwether/internal/retry"
)

const (
	// maxBatchBytes keeps a request below a broker's default limit of 1 MiB.
	maxBatchBytes = 900 << 10
	// retryLimit outlasts a leader's election and a broker's restart.
	retryLimit = 30 * time.Second
)

// ErrTooLarge says that a single message is more than the topic takes.
var ErrTooLarge error = kafka.MessageSizeTooLarge

// Header is a named value that travels with a [Message].
type Header = kafka.Header

// Message is a record to be written.
type Message struct {
	Key     []byte // nil for none
	Value   []byte
	Headers []Header
}

func (m *Message) size() int {
	n := 32 + len(m.Key) + len(m.Value)
	for _, h := range m.Headers {
		n += 8 + len(h.Key) + len(h.Value)
	}
	return n
}

// Writer writes to one topic, and is safe for concurrent use. It has no
// idempotence: a retry may repeat messages, so they must be harmless twice.
//
// It sends kafka-go's produce requests itself. kafka.Writer fails a batch that is
// over a topic's limit where this one splits it (TestBatchesShrinkToTheTopicsLimit),
// and takes half as much CPU again (BenchmarkWriter).
type Writer struct {
	cluster   Cluster
	topic     string
	transport *kafka.Transport
	client    *kafka.Client
	turn      atomic.Uint32 // rotates the partition of messages without a key
	// plainOnly says that a broker has refused the default compression.
	plainOnly atomic.Bool
}

// Writer returns a writer to the topic. It connects on first use.
func (c Cluster) Writer(topic string) (*Writer, error) {
	if !c.Compression.Known() {
		return nil, fmt.Errorf("unknown compression %q", c.Compression)
	}
	transport := c.transport(topic)
	client := &kafka.Client{Addr: kafka.TCP(c.Brokers...), Transport: transport, Timeout: requestTimeout}
	return &Writer{cluster: c, topic: topic, transport: transport, client: client}, nil
}

// Close releases the connections.
func (w *Writer) Close() { w.transport.CloseIdleConnections() }

// Write returns once every in-sync replica has the messages; the caller may then
// reuse their memory. A key goes to the partition that Java's producer would
// choose, and its messages keep their order. Faults that may pass are retried
// for 30 s. After an error, any of the messages may have been written.
//
// Each call costs a round trip, so pass thousands of messages when there are.
func (w *Writer) Write(ctx context.Context, messages ...Message) error {
	if len(messages) == 0 {
		return nil
	}
	var partitions int
	err := w.retry(ctx, func() (err error) {
		partitions, err = w.partitions(ctx)
		return err
	})
	if err != nil {
		return w.cluster.about(w.topic, err)
	}
	keyless := int(w.turn.Add(1) % uint32(partitions))
	shares := make([][]Message, partitions)
	all := make([]int, partitions)
	for p := range all {
		all[p] = p
	}
	for _, m := range messages {
		p := keyless
		if m.Key != nil {
			p = kafka.Murmur2Balancer{}.Balance(kafka.Message{Key: m.Key}, all...)
		}
		if shares[p] == nil {
			shares[p] = make([]Message, 0, 1+len(messages)/partitions*5/4)
		}
		shares[p] = append(shares[p], m)
	}
	group, ctx := errgroup.WithContext(ctx)
	for p, share := range shares {
		if share != nil {
			group.Go(func() error { _, err := w.WriteTo(ctx, int32(p), share...); return err })
		}
	}
	return group.Wait()
}

// WriteTo is like [Writer.Write], to the given partition whatever the keys.
// It returns the offset after the last message, or 0 if there is none.
func (w *Writer) WriteTo(ctx context.Context, partition int32, messages ...Message) (end int64, err error) {
	for limit := maxBatchBytes; len(messages) > 0; {
		n, size := 1, messages[0].size()
		for ; n < len(messages) && size+messages[n].size() <= limit; n++ {
			size += messages[n].size()
		}
		err := w.retry(ctx, func() (err error) {
			end, err = w.produce(ctx, partition, messages[:n])
			return err
		})
		switch {
		case err == nil:
			messages = messages[n:]
		case errors.Is(err, ErrTooLarge) && n > 1:
			limit = size / 2
		default:
			return 0, w.cluster.about(w.topic, err)
		}
	}
	return end, nil
}

func (w *Writer) produce(ctx context.Context, partition int32, messages []Message) (end int64, err error) {
	// The transport may still be reading a request that has timed out, so it gets a copy.
	size := 0
	for i := range messages {
		size += len(messages[i].Key) + len(messages[i].Value)
	}
	copied := make([]byte, 0, size)
	keep := func(b []byte) []byte {
		if b == nil {
			return nil
		}
		copied = append(copied, b...)
		return copied[len(copied)-len(b):]
	}
	records := make([]kafka.Record, len(messages))
	for i, m := range messages {
		records[i] = kafka.Record{Key: kafka.NewBytes(keep(m.Key)), Value: kafka.NewBytes(keep(m.Value))}
		for _, h := range m.Headers {
			records[i].Headers = append(records[i].Headers, Header{Key: h.Key, Value: keep(h.Value)})
		}
	}
	codec := codecs[w.cluster.Compression]
	if w.plainOnly.Load() {
		codec = codecs[Uncompressed]
	}
	response, err := w.client.Produce(ctx, &kafka.ProduceRequest{
		Topic: w.topic, Partition: int(partition), Records: kafka.NewRecordReader(records...),
		RequiredAcks: kafka.RequireAll, Compression: codec,
	})
	if errors.Is(err, protocol.ErrNoTopic) { // kafka-go also says so when it could not ask
		_, cause := w.partitions(ctx)
		return 0, cmp.Or(cause, err)
	} else if err != nil {
		return 0, err
	}
	refused := errors.Is(response.Error, kafka.UnsupportedForMessageFormat) || errors.Is(response.Error, kafka.UnsupportedCompressionType)
	if refused && codec != codecs[Uncompressed] && w.cluster.Compression == "" {
		w.plainOnly.Store(true)
		return w.produce(ctx, partition, messages)
	}
	return response.BaseOffset + int64(len(messages)), response.Error
}

// partitions counts those of the topic, from the transport's cache.
func (w *Writer) partitions(ctx context.Context) (int, error) {
	metadata, err := w.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{w.topic}})
	if err != nil {
		return 0, err
	}
	topic := metadata.Topics[0]
	if topic.Error == nil && len(topic.Partitions) == 0 {
		return 0, kafka.LeaderNotAvailable
	}
	return len(topic.Partitions), topic.Error
}

func (w *Writer) retry(ctx context.Context, try func() error) error {
	return retry.Policy{Limit: retryLimit}.Do(ctx, func() error {
		err := try()
		if err != nil {
			w.forgetMetadata()
		}
		if !Temporary(err) {
			return retry.Permanent(err)
		}
		return err
	})
}

// forgetMetadata makes kafka-go look up the leaders again, which it has no other call for.
func (w *Writer) forgetMetadata() { w.transport.CloseIdleConnections() }

// Temporary reports whether a [Writer]'s error may pass, as an outage does and a missing right does not.
func Temporary(err error) bool {
	if code, ok := errors.AsType[kafka.Error](err); ok {
		return code.Temporary() || code == kafka.BrokerNotAvailable
	}
	return true
}
