package seeder

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kfake"

	"bellwether/config"
	"bellwether/internal/process/httpd"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/seedset"
)

// cable is a network in memory that can be cut.
type cable struct {
	kfake.VirtualNetwork
	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

func (c *cable) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cut {
		return nil, &net.OpError{Op: "dial", Err: errors.Join(errors.New("the cable is cut"), conn.Close())}
	}
	c.conns = append(c.conns, conn)
	return conn, nil
}

func (c *cable) set(cut bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.cut = cut; len(c.conns) > 0; c.conns = c.conns[1:] {
		c.conns[0].Close()
	}
}

// Time is simulated, so the outage outlasts every time-out and retry budget of both Kafka clients.
func TestPublishingOutlastsATenMinuteOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		var network cable
		k := kafkatest.NewFake(t, kfake.ListenFn(network.Listen), kfake.Ports(9092))
		k.Dial = network.dial
		s := &Seeder{Server: new(httpd.Server), settings: config.Defaults[config.Seeder](), log: slog.New(slog.DiscardHandler), cluster: k.Cluster}
		s.settings.DataDir, s.metrics = t.TempDir(), newMetrics(prometheus.NewRegistry(), s.Status, 0)
		var err error
		s.history, err = s.removals.openHistory(s.settings.DataDir)
		check(err)
		defer s.history.Close()
		s.state.inputTopic = "steps"
		check(s.state.configure(s.settings.Seeding, s.history))
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- s.publish(ctx) }()
		defer func() {
			stop()
			check(<-done)
			time.Sleep(time.Minute) // for the clients' last goroutines
		}()

		// Each minute has a set with a seed of its own, and so a change.
		const minutes = 12
		for minute := range minutes {
			if minute == 1 || minute == 11 {
				network.set(minute == 1)
			}
			s.state.update(func(st *state) {
				v := &st.views[0]
				set := seedset.Set{View: v.Name, ComputedAt: time.Now(), Seeds: []seedset.Seed{{ID: time.Now().String()}}}
				set.Model.Params = config.Decay{Tau: config.DefaultHalfLife}.Params(config.DefaultHalfLife)
				v.set, v.fresh = set.After(v.set), true
				v.announce(time.Now())
			})
			time.Sleep(time.Minute)
		}

		v := s.state.read().views[0]
		latest, err := k.Latest(t.Context(), s.settings.OutTopic)
		check(err)
		var last seedset.Set
		check(json.Unmarshal(latest[v.Name], &last))
		if last.Version != v.set.Version {
			t.Errorf("the topic has version %d, want %d", last.Version, v.set.Version)
		}
		changes := map[string]bool{}
		for _, record := range k.Read(s.settings.OutTopic+".changes", minutes) {
			changes[string(record.Value)] = true
		}
		if len(changes) != minutes {
			t.Errorf("%d changes were published, want %d", len(changes), minutes)
		}
	})
}
