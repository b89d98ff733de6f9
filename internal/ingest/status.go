package ingest

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"bellwether/config"
	"bellwether/pkg/votes"
)

// Status describes a data directory.
type Status struct {
	votes.Status
	Service *Service `json:"service"` // nil unless one is running on it
}

// Service describes a running ingester.
type Service struct {
	URL      string          `json:"url"`
	NotReady string          `json:"not_ready,omitempty"` // why
	Lag      map[int32]int64 `json:"lag"`                 // of each partition that it holds
}

// WriteTable writes the status for a person.
func (s Status) WriteTable(out io.Writer) error {
	service, clock := "not running", "no step yet"
	var lags map[int32]int64
	if s.Service != nil {
		service, lags = "ready at "+s.Service.URL, s.Service.Lag
		if s.Service.NotReady != "" {
			service = fmt.Sprintf("not ready at %s: %s", s.Service.URL, s.Service.NotReady)
		}
	}
	if !s.Clock.IsZero() {
		clock = s.Clock.Format(time.RFC3339)
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "service\t%s\ntopic\t%s\n", service, s.Topic)
	if s.ClusterID != "" {
		fmt.Fprintf(w, "topic id\t%s\ncluster id\t%s\n", s.TopicID, s.ClusterID)
	}
	fmt.Fprintf(w, "tau\t%v\nhalf-life\t%v\nhorizon\t%v\nclock\t%s\n", s.Params.Tau, s.Params.HalfLife, s.Params.Horizon, clock)
	fmt.Fprintf(w, "votes\t%d\nfollows\t%d\nerasures\t%d (%d not yet purged from the files)\n", s.Votes, s.Follows, s.Erasures, s.PendingErasures)
	fmt.Fprintf(w, "size\t%v, in format %d\n", config.Size(s.Bytes), s.Format)
	if len(s.Offsets) > 0 {
		fmt.Fprint(w, "\nPARTITION\tOFFSET\tLAG\tSTEPS\n")
	}
	for _, id := range slices.Sorted(maps.Keys(s.Offsets)) {
		lag, steps := "-", "whole"
		if n, held := lags[id]; held {
			lag = fmt.Sprint(n)
		}
		if slices.Contains(s.Partial, id) {
			steps = "partial"
		}
		fmt.Fprintf(w, "%d\t%d\t%s\t%s\n", id, s.Offsets[id], lag, steps)
	}
	return w.Flush()
}
