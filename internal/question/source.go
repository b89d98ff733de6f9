package question

import (
	"context"
	"time"

	"bellwether/config"
	"bellwether/internal/analysis/communities"
	"bellwether/internal/analysis/report"
	"bellwether/internal/evaluate/score"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/steplog"
)

// Source is one view of some steps.
type Source struct {
	View    config.View
	Links   config.Links
	Label   string // where the steps came from, unless that is a live platform
	Present func(context.Context) (Moment, error)
	Service Service // nil for files
}

// Moment is the steps of a source as they stand, with all that has already been worked out from them.
type Moment struct {
	Stream steplog.Steps // of every view
	Spec   engine.Spec
	Choice engine.Choice
	Fixed  bool // the choice's weights are the user's, so they apply as they are

	// Any of these may be nil.
	Reader  *engine.Reader
	Set     *seedset.Set // the reader's, as a seeder has served it
	Trender *engine.Trender
}

// Service is what a seeder keeps of one view. Each finding waits a while for its first result, or until ctx ends.
type Service interface {
	// Set returns the latest set, or one from the history and the time asked for. A [MissingError] means that none is so early.
	Set() (_ *seedset.Set, asked time.Time, _ error)
	// Past returns the sets that are kept, by the time of their steps, and how they scored.
	Past() (report.History, []score.Round, error)
	Trends(context.Context) (*Trends, error)
	Rings(context.Context) (*Rings, error)
	Communities(context.Context) (*Partition, error)
	// Removed returns what must be left out of something that was made at some time.
	Removed(made time.Time) Removed
}

// Partition is a view's communities, and when they were found.
type Partition struct {
	Age
	*communities.Partition
}
