package seeder

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"bellwether/config"
	"bellwether/internal/evaluate/score"
	"bellwether/internal/process/memory"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
)

type metrics struct {
	changes, snapshots, partitionLoads, historyFailures prometheus.Counter
	analysing                                           *prometheus.CounterVec

	refresh                         *prometheus.HistogramVec
	phi, churn, publishFailures     *prometheus.CounterVec
	size, spread, bound, partial    *prometheus.GaugeVec
	computed, published, publishing *prometheus.GaugeVec
	reached, ratio, resharersRatio  *prometheus.GaugeVec

	byView []*prometheus.MetricVec
}

func newMetrics(registry *prometheus.Registry, status func() Status, memoryLimit config.Size) *metrics {
	prefixed := prometheus.WrapRegistererWithPrefix("bellwether_seeder_", registry)
	memory.Register(prefixed, memoryLimit)
	m, add := new(metrics), promauto.With(prefixed)
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		vec := add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"view"}, labels...))
		m.byView = append(m.byView, vec.MetricVec)
		return vec
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		vec := add.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, append([]string{"view"}, labels...))
		m.byView = append(m.byView, vec.MetricVec)
		return vec
	}

	m.changes = counter("changes_total", "Changes taken from the ingesters, snapshots included.")
	m.snapshots = counter("snapshots_total", "Times that the votes were loaded afresh.")
	m.partitionLoads = counter("partition_loads_total", "Partitions whose votes were loaded, as their feed could not be resumed.")
	m.analysing = add.NewCounterVec(prometheus.CounterOpts{
		Name: "analysis_seconds_total", Help: "Time spent beside the refreshes: on weights, trend_weights, trends, watchlist, score, rings and communities.",
	}, []string{"analysis"})
	m.historyFailures = counter("history_failures_total", "Failed writes to the history.")
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "stale", Help: "1 while the sets may be out of date."},
		func() float64 { return gauge(status().Stale != "") })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "lag_records", Help: "Records that the ingesters have yet to read."},
		func() float64 { return float64(status().Lag) })
	for kind := range outputs {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: "failing", Help: "1 while an output fails.", ConstLabels: prometheus.Labels{"output": kind}},
			func() float64 { return gauge(hasKind(status().Warnings, kind)) })
	}

	m.refresh = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "refresh_seconds", Help: "Time from having the changed votes in memory to having the seeds.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 17),
	}, []string{"view"})
	m.byView = append(m.byView, m.refresh.MetricVec)
	m.phi = counters("phi_entries_total", "Entries of φ that refreshes read: reused or recomputed.", "outcome")
	m.churn = counters("churn_total", "Accounts that entered or left the set, undamped.", "direction")
	m.publishFailures = counters("publish_failures_total", "Failed attempts to reach the output topics.")
	m.size = gauges("graph_size", "Steps, accounts, edges and edges_kept behind the set, and its seeds.", "of")
	m.spread = gauges("spread", "Spread of the set.")
	m.bound = gauges("bound", "Share of the best possible spread that the set is known to have.")
	m.partial = gauges("partial_partitions", "Partitions that lack part of the horizon.")
	m.computed = gauges("last_computed_timestamp_seconds", "When the last set was made.")
	m.published = gauges("last_published_timestamp_seconds", "When the last set reached Kafka.")
	m.publishing = gauges("publishing", "1 if this seeder publishes the view, 0 if it stands by.")
	m.reached = gauges("score_reached_accounts", "Accounts reached over the rounds of the live score, by the seeds and by the aged count.", "by")
	m.ratio = gauges("score_ratio", "Accounts that past sets reached, as a ratio to those that the aged count's did.")
	m.resharersRatio = gauges("score_resharers_ratio", "The same ratio to the aged count of distinct resharers.")
	return m
}

func (m *metrics) observeScore(card score.Card) {
	m.reached.WithLabelValues(card.View, "seeds").Set(float64(card.Seeds))
	m.reached.WithLabelValues(card.View, "count").Set(float64(card.Count))
	if card.Count > 0 {
		m.ratio.WithLabelValues(card.View).Set(card.Ratio)
	}
	if card.Resharers > 0 {
		m.resharersRatio.WithLabelValues(card.View).Set(card.ResharersRatio)
	}
}

func (m *metrics) observe(set *seedset.Set, work lim.Work) {
	view := set.View
	m.refresh.WithLabelValues(view).Observe(set.RefreshSeconds)
	m.phi.WithLabelValues(view, "reused").Add(float64(work.Reused))
	m.phi.WithLabelValues(view, "recomputed").Add(float64(work.Recomputed))
	m.churn.WithLabelValues(view, "entered").Add(float64(len(set.Entered)))
	m.churn.WithLabelValues(view, "left").Add(float64(len(set.Left)))
	m.publishFailures.WithLabelValues(view) // a series that starts at zero shows its first rise
	for of, n := range map[string]int{
		"steps": set.Steps, "accounts": set.Accounts, "edges": set.Edges, "edges_kept": set.EdgesKept, "seeds": len(set.Seeds),
	} {
		m.size.WithLabelValues(view, of).Set(float64(n))
	}
	m.spread.WithLabelValues(view).Set(set.Spread)
	m.bound.WithLabelValues(view).Set(set.Bound)
	m.partial.WithLabelValues(view).Set(float64(len(set.Partial)))
	m.computed.WithLabelValues(view).SetToCurrentTime()
}

// forget drops the series of a view that no longer runs.
func (m *metrics) forget(view string) {
	for _, vec := range m.byView {
		vec.DeletePartialMatch(prometheus.Labels{"view": view})
	}
}

func gauge(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
