package ingest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/pkg/stream"
)

// Redpanda answers 403 for an id that does not exist, and for a subject that the login may not read.
func TestOneWithheldSchemaDoesNotStallTheStream(t *testing.T) {
	t.Parallel()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	t.Cleanup(registry.Close)
	r := newFixture(t, kafkatest.New(t), 1)
	r.settings.Registry.URLs = []string{registry.URL}
	r.Write(r.settings.Topic, stream.Message{Value: []byte{0, 0, 0, 0, 99, 2}})
	s := r.start()
	s.await("/readyz", "check the login") // nothing shows yet whose fault it is
	r.send(2)
	r.wantSteps(0, s.caughtUp(1))
	got := r.rejected(1)
	if got[0]["reason"] != "unknown_schema" {
		t.Errorf("got %q", got)
	}
}

func TestAQuotaIsNoStall(t *testing.T) {
	t.Parallel()
	r := newFixture(t, kafkatest.NewFake(t), 1)
	r.send(3)
	// Over a quota, Kafka answers at once with no partitions and a time to wait.
	var over atomic.Bool
	over.Store(true)
	r.Fake.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.Fake.KeepControl()
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.ThrottleMillis = 6000
		return response, nil, over.Load()
	})
	s := r.start()
	s.await("/readyz", "quota")
	time.Sleep(5 * time.Second) // longer than a silence that counts as a stall
	wantText(t, s.get("/readyz"), "catching up: 3 records", "consumer_byte_rate")
	wantText(t, s.get("/metrics"), "bellwether_ingest_throttled 1", "bellwether_ingest_stalled 0")
	wantText(t, r.statusTable(), "warning", "quota")
	over.Store(false)
	r.wantSteps(0, s.caughtUp(1))
	if n := strings.Count(s.logs.String(), "consumer_byte_rate"); n != 1 {
		t.Errorf("the log names the quota %d times", n)
	}
}
