package ingest

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"bellwether/config"
	"bellwether/pkg/step"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// Status describes a data directory.
type Status struct {
	votes.Status
	// Uncopied covers, in each partition, the refused records that the rejects topic still lacks.
	Uncopied map[int32]Span `json:"rejects_uncopied,omitempty"`
	// Unpublished likewise covers the removals that their topic lacks.
	Unpublished map[int32]Span `json:"removals_unpublished,omitempty"`
	Service     *Service       `json:"service"` // nil unless one is running on it
}

// Service describes a running ingester.
type Service struct {
	URL      string          `json:"url"`
	NotReady string          `json:"not_ready,omitempty"` // why
	Lag      map[int32]int64 `json:"lag"`                 // of each partition that it holds
	// Throttled says that the brokers' quota is slowing the reading.
	Throttled bool `json:"throttled,omitempty"`
	// ErasuresUnsaved says why the accounts topic cannot be written.
	ErasuresUnsaved string `json:"erasures_unsaved,omitempty"`
}

func readStatus(store *votes.Store) (status Status, err error) {
	status.Status, err = store.Status()
	if err != nil {
		return status, err
	}
	for id, at := range store.Cursors() {
		status.Offsets[id] = at.Offset
	}
	n, err := readNotes(store)
	if err == nil {
		status.Uncopied, status.Unpublished = n.Uncopied, n.Unpublished
	}
	return status, err
}

// warnings lists what an operator should act on.
func (s Status) warnings() (all []string) {
	if s.Jump != nil {
		all = append(all, jumpWarning(s.Jump))
	}
	if s.LateSteps(time.Now()) > 0 {
		all = append(all, lateWarning(s.Status))
	}
	if s.Service != nil && s.Service.Throttled {
		all = append(all, quotaAdvice)
	}
	if s.Service != nil && s.Service.ErasuresUnsaved != "" {
		all = append(all, "erasures are not saved to the accounts topic: "+s.Service.ErasuresUnsaved)
	}
	return slices.Concat(all, waiting("refused records", "rejects", s.Uncopied), waiting("removals", "removals", s.Unpublished))
}

// waiting says which records of the input have yet to reach another topic.
func waiting(records, topic string, spans map[int32]Span) (warnings []string) {
	for _, id := range slices.Sorted(maps.Keys(spans)) {
		warnings = append(warnings, fmt.Sprintf("the %s of partition %d, offsets %d to %d, are not yet in the %s topic", records, id, spans[id].First, spans[id].Last, topic))
	}
	return warnings
}

func jumpWarning(jump *voting.Jump) string {
	return jump.Warning() + " If the sets are partial after that, run `ingest rebuild`."
}

func lateWarning(s votes.Status) string {
	return fmt.Sprintf("%s Steps count from %s on.", voting.LateWarning(s.Late), s.Params.Floor(step.At(s.Clock)).UTC().Format(time.RFC3339))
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
	for _, warning := range s.warnings() {
		fmt.Fprintf(w, "warning\t%s\n", warning)
	}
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
