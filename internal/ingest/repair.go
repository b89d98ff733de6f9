package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bellwether/pkg/step"
	"bellwether/pkg/stream"
	"bellwether/pkg/votes"
	"bellwether/pkg/voting"
)

// comparison is what a store has read, set against what its topic now holds.
type comparison struct {
	store      *votes.Store
	status     votes.Status
	reader     *stream.Reader
	topic      stream.Topic
	partitions []int32 // that the store has read
	replaced   bool    // the topic or the cluster is another
	gaps       []stream.Gap
}

func (o Operator) withComparison(ctx context.Context, open opener, f func(*comparison) error) error {
	cluster, err := o.Settings.Kafka.Cluster()
	if err != nil {
		return err
	}
	reader, err := cluster.Reader(o.Settings.Topic, batchLimit(o.Settings))
	if err != nil {
		return err
	}
	defer reader.Close()
	return o.withStore(open, func(store *votes.Store) (err error) {
		stored := store.Cursors()
		s := &comparison{store: store, reader: reader, partitions: slices.Sorted(maps.Keys(stored))}
		s.status, err = store.Status()
		if err != nil {
			return err
		}
		s.topic, err = reader.Describe(ctx)
		if err != nil {
			return fmt.Errorf("checking the store against the log: %w", err)
		}
		s.replaced = cmp.Or(s.status.ClusterID, s.topic.ClusterID) != s.topic.ClusterID || cmp.Or(s.status.TopicID, s.topic.ID) != s.topic.ID ||
			slices.ContainsFunc(s.partitions, func(p int32) bool { return int(p) >= len(s.topic.Partitions) })
		if !s.replaced {
			s.gaps, err = reader.Gaps(ctx, s.topic, cursors(stored, s.partitions))
			if err != nil {
				return err
			}
		}
		return f(s)
	})
}

// Resume lets the service go on after a gap in the log, or on a topic or cluster
// that has been replaced. It keeps every vote, and says what it did.
func (o Operator) Resume(ctx context.Context) (done []string, err error) {
	err = o.withComparison(ctx, votes.OpenExisting, func(s *comparison) error {
		if s.status.Topic != o.Settings.Topic {
			return &votes.MismatchError{Setting: "topic", Stored: s.status.Topic, Given: o.Settings.Topic}
		}
		if s.replaced {
			done = append(done, "the topic is a new one, and will be read from its start; the store's partitions are partial for one horizon")
			return s.rebind()
		}
		for _, gap := range s.gaps {
			until, err := skipGap(ctx, s.store, s.reader, s.topic, gap)
			if err != nil {
				return err
			}
			done = append(done, fmt.Sprintf("%s; it goes on from %d, and is partial until the horizon passes %s",
				describeGap(gap), gap.Resume, until.UTC().Format(time.RFC3339)))
		}
		return nil
	})
	return done, err
}

func (s *comparison) rebind() error {
	if n := len(s.partitions); n > 0 && int(s.partitions[n-1]) >= len(s.topic.Partitions) {
		return fmt.Errorf("the store holds votes of %d partitions and the topic has %d: add partitions to it, or run `ingest rebuild --accept-loss`",
			s.partitions[n-1]+1, len(s.topic.Partitions))
	}
	starts := map[int32]int64{}
	for _, p := range s.partitions {
		starts[p] = s.topic.Partitions[p].Start
		if err := s.store.MarkPartial(p, 0, step.At(time.Now())); err != nil {
			return err
		}
	}
	return s.store.Rewind(s.topic.ClusterID, s.topic.ID, starts)
}

// Rebuild empties the store of votes and gives it the present settings, so that
// the service reads the topic afresh. Unless acceptLoss is set, it refuses if the
// store has steps that still count and that the log may not.
func (o Operator) Rebuild(ctx context.Context, acceptLoss bool) (voting.Params, error) {
	options := storeOptions(o.Settings, o.Log)
	if !acceptLoss {
		err := o.withComparison(ctx, votes.OpenToRead, func(s *comparison) error {
			losses, err := s.losses(ctx, options.Params)
			if len(losses) > 0 {
				return fmt.Errorf("a rebuild could lose steps that only the store has:\n  %s\nThe store is unchanged. To rebuild all the same, "+
					"take a copy with `ingest backup` and add --accept-loss", strings.Join(losses, "\n  "))
			}
			return err
		})
		if errors.Is(err, votes.ErrCorrupt) {
			return options.Params, fmt.Errorf("%w: it cannot say whether the log still has its steps; run `ingest restore` with a backup, or add --accept-loss", votes.ErrCorrupt)
		} else if err != nil {
			return options.Params, err
		}
	}
	return options.Params, votes.Rebuild(o.Settings.DataDir, options)
}

// losses lists why the log may not give back the steps that count under params.
func (s *comparison) losses(ctx context.Context, params voting.Params) (losses []string, err error) {
	if s.status.Votes == 0 {
		return nil, nil
	}
	if s.replaced {
		return []string{fmt.Sprintf("its %d votes came from another topic or cluster", s.status.Votes)}, nil
	}
	if _, compacted, _ := s.reader.Retention(ctx); compacted {
		losses = append(losses, "the topic is compacted, and keeps only the last step of each key")
	}
	for _, gap := range s.gaps {
		if gap.Truncated() {
			losses = append(losses, describeGap(gap))
		}
	}
	clock := step.At(s.status.Clock)
	floor := max(params.Floor(clock), s.status.Params.Floor(clock))
	for _, p := range s.partitions {
		start := s.topic.Partitions[p].Start
		if start == 0 {
			continue
		}
		until, err := removedUntil(ctx, s.reader, s.topic, p)
		if err != nil {
			return nil, err
		}
		if until >= floor {
			losses = append(losses, fmt.Sprintf("retention has removed the first %d records of partition %d, up to %s, which is within the horizon",
				start, p, until.UTC().Format(time.RFC3339)))
		}
	}
	return losses, nil
}
