package ingest

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/prometheus/client_golang/prometheus"

	"bellwether/internal/process/memory"
	"bellwether/pkg/votes"
)

type metrics struct {
	records  *prometheus.CounterVec
	refusals *prometheus.CounterVec
	commits  prometheus.Histogram
}

// Outcomes besides the store's.
const (
	outcomeRefused   = "refused"
	outcomeIgnored   = "ignored"
	outcomeForwarded = "forwarded"
)

func newMetrics(g *Ingester) *metrics {
	m := &metrics{
		records: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "records_total", Help: "Records read and committed, by what became of them.",
		}, []string{"outcome"}),
		refusals: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "refusals_total", Help: "Records refused, by reason.",
		}, []string{"reason"}),
		commits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "commit_seconds", Help: "Time to apply and sync one batch.", Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
		}),
	}
	m.count(newBatch(), votes.Counts{}) // so that each outcome shows from the start
	registry := prometheus.WrapRegistererWithPrefix("bellwether_ingest_", g.server.Metrics)
	registry.MustRegister(m.records, m.refusals, m.commits, gauges{g})
	memory.Register(registry, g.settings.Memory)
	return m
}

func (m *metrics) committed(b *batch, counts votes.Counts, took time.Duration) {
	m.count(b, counts)
	m.commits.Observe(took.Seconds())
}

func (m *metrics) count(b *batch, counts votes.Counts) {
	for outcome, n := range counts {
		m.records.WithLabelValues(votes.Outcome(outcome).String()).Add(float64(n))
	}
	refused := 0
	for reason, n := range b.refused {
		m.refusals.WithLabelValues(string(reason)).Add(float64(n))
		refused += n
	}
	m.records.WithLabelValues(outcomeRefused).Add(float64(refused))
	m.records.WithLabelValues(outcomeIgnored).Add(float64(b.ignored))
	m.records.WithLabelValues(outcomeForwarded).Add(float64(len(b.forwarded)))
}

// gauges reads the ingester's state at each scrape.
type gauges struct{ *Ingester }

// Describe sends nothing, as the set of partitions changes.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	var labels prometheus.Labels
	gauge := func(name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	ready := g.health.ready()
	claims := g.health.partitions()
	gauge("ready", "1 if /readyz says so.", bit(ready == nil))
	gauge("stalled", "1 if Kafka is out of reach or holds the ingester up.", bit(errors.Is(ready, errStalled)))
	gauge("throttled", "1 if the brokers' quota is slowing the reading.", bit(g.health.isThrottled()))
	gauge("partitions", "Partitions that this ingester holds.", float64(len(claims)))
	if disk, err := vfs.Default.GetDiskUsage(g.settings.DataDir); err == nil {
		gauge("disk_free_bytes", "Free space on the store's file system.", float64(disk.AvailBytes))
	}
	status, err := g.store.Status()
	if err != nil {
		return // the run is ending with that error
	}
	gauge("erasures_unsaved", "1 if the accounts topic lacks erasures that the store has, and cannot be written.", bit(g.accounts.unsaved() != nil))
	if n, err := readNotes(g.store); err == nil {
		gauge("rejects_uncopied", "1 if refused records wait to be copied to the rejects topic.", bit(len(n.Uncopied) > 0))
		gauge("removals_unpublished", "1 if removals wait to be published to their topic.", bit(len(n.Unpublished) > 0))
	}
	expired := int64(0)
	if status.Jump != nil {
		expired = status.Jump.Expired
	}
	gauge("clock_jump_expired_votes", "Votes that one step expired, while that is most of the store.", float64(expired))
	gauge("late_steps", "Steps that came too late to count, since the last ten minutes without one.", float64(status.LateSteps(time.Now())))
	gauge("store_bytes", "Size of the store on disk.", float64(status.Bytes))
	gauge("votes", "Votes in the store.", float64(status.Votes))
	gauge("pending_erasures", "Erasures in force whose names may still be in the files.", float64(status.PendingErasures))
	gauge("feeds", "Feeds being served.", float64(status.Feeds))
	if !status.Clock.IsZero() {
		gauge("clock_seconds", "The latest target time accepted, as Unix time.", float64(status.Clock.UnixMicro())/1e6)
	}
	repartitionLag := g.health.lag()
	for _, p := range claims {
		repartitionLag -= p.lag()
	}
	gauge("repartition_lag_records", "Forwarded records waiting to be read.", float64(max(0, repartitionLag)))
	for id, p := range claims {
		labels = prometheus.Labels{"partition": strconv.Itoa(int(id))}
		gauge("offset", "The next offset to be stored.", float64(p.offset))
		gauge("lag_records", "Offsets waiting to be read.", float64(p.lag()))
		gauge("partial", "1 if steps within the horizon may be missing.", bit(slices.Contains(status.Partial, id)))
	}
}

func bit(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
