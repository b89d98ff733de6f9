package notify

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	delivered, dropped, failures *prometheus.CounterVec
	queued, failing              *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	add, labels := promauto.With(prometheus.WrapRegistererWithPrefix("bellwether_seeder_webhook_", registry)), []string{"webhook"}
	return &metrics{
		delivered: add.NewCounterVec(prometheus.CounterOpts{Name: "delivered_alerts_total", Help: "Alerts that the receiver has taken."}, labels),
		dropped:   add.NewCounterVec(prometheus.CounterOpts{Name: "dropped_alerts_total", Help: "Alerts that did not fit in the queue, or that the receiver would not take."}, labels),
		failures:  add.NewCounterVec(prometheus.CounterOpts{Name: "failures_total", Help: "Requests that failed."}, labels),
		queued:    add.NewGaugeVec(prometheus.GaugeOpts{Name: "queued_alerts", Help: "Alerts that wait to be delivered."}, labels),
		failing:   add.NewGaugeVec(prometheus.GaugeOpts{Name: "failing", Help: "1 if the last request failed."}, labels),
	}
}

func (m *metrics) observe(r *receiver) {
	name, failing := r.hook.Name, 0.0
	if r.pause > 0 {
		failing = 1
	}
	m.queued.WithLabelValues(name).Set(float64(r.waiting()))
	m.failing.WithLabelValues(name).Set(failing)
	// A series that starts at zero shows its first rise.
	m.delivered.WithLabelValues(name)
	m.failures.WithLabelValues(name)
}

func (m *metrics) forget(webhook string) {
	for _, vec := range []*prometheus.MetricVec{m.delivered.MetricVec, m.dropped.MetricVec, m.failures.MetricVec, m.queued.MetricVec, m.failing.MetricVec} {
		vec.DeleteLabelValues(webhook)
	}
}
