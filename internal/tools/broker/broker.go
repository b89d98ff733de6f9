// Package broker is a Kafka broker inside the process, for the demo, for
// development and for tests. The two services must never link it.
package broker

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"bellwether/pkg/stream"
)

// Options are a broker's settings. The zero value is usable.
type Options struct {
	Listen     string // a free loopback port by default
	Partitions int    // of a new topic; 4 by default
	DataDir    string // records stay in memory by default

	CleanEvery time.Duration // between two runs of retention and compaction; an hour by default
}

// Broker is a cluster of one node, which creates topics on first use.
type Broker struct{ fake *kfake.Cluster }

// Start returns a broker that is listening.
func Start(o Options) (*Broker, error) {
	address, err := net.ResolveTCPAddr("tcp", cmp.Or(o.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("listen: %w", err)
	}
	if !address.IP.IsLoopback() {
		return nil, fmt.Errorf("the embedded broker has no login, so it listens on loopback only, not on %s", o.Listen)
	}
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ListenFn(func(network, _ string) (net.Listener, error) { return net.ListenTCP(network, address) }),
		kfake.AllowAutoTopicCreation(),
		kfake.DefaultNumPartitions(cmp.Or(o.Partitions, 4)),
		kfake.GroupMinSessionTimeout(time.Second),
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": fmt.Sprint(cmp.Or(o.CleanEvery, time.Hour).Milliseconds())}),
	}
	if o.DataDir != "" {
		options = append(options, kfake.DataDir(o.DataDir))
	} else {
		// It forgets everything when it stops, so the next one is another cluster.
		options = append(options, kfake.ClusterID("embedded-"+rand.Text()[:8]))
	}
	fake, err := kfake.NewCluster(options...)
	if err != nil {
		return nil, err
	}
	return &Broker{fake}, nil
}

// Addr is the HOST:PORT that the broker listens on.
func (b *Broker) Addr() string { return b.fake.ListenAddrs()[0] }

// Cluster says how to reach the broker.
func (b *Broker) Cluster() stream.Cluster { return stream.Cluster{Brokers: b.fake.ListenAddrs()} }

// ApplyRetention deletes at once what the next periodic run would.
func (b *Broker) ApplyRetention() { b.fake.ApplyRetention() }

// Close stops the broker.
func (b *Broker) Close() { b.fake.Close() }
