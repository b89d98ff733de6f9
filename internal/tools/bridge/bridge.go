// Package bridge follows Bluesky's Jetstream into the input topic.
//
// The cursor on disk never passes an event that Kafka has not acknowledged, and
// every connection starts a little before it. So nothing is lost. What the server
// sends again is not forwarded again, and the store would drop it by its id anyway.
//
// The bridge also gives each repost its post's tags and text and its source's handle, from
// earlier events or from Bluesky's API. The result is written to the topic once,
// and so is the same for all who read it.
package bridge

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"bellwether/internal/formats/decode"
	"bellwether/internal/retry"
	"bellwether/internal/tools/send"
	"bellwether/pkg/step"
	"bellwether/pkg/stream"
)

// The services that Bluesky runs for the public.
const (
	PublicURL     = "wss://jetstream2.us-east.bsky.network/subscribe"
	PublicAppView = "https://public.api.bsky.app"
)

// NoAppView as [Bluesky.AppView] turns look-ups off.
const NoAppView = "none"

// Bluesky says what to follow.
type Bluesky struct {
	URL        string
	AppView    string // where to look up handles and older posts; if empty, the public one for a public feed, and otherwise none
	Quotes     bool
	CursorFile string // if empty, every run starts from the present
}

// Validate checks the URLs.
func (b Bluesky) Validate() error {
	if !hasScheme(b.URL, "ws", "wss") {
		return errors.New("url must be a WebSocket address, such as " + PublicURL)
	}
	if appView := b.appView(); appView != NoAppView && !hasScheme(appView, "http", "https") {
		return errors.New("appview must be none, or an address such as " + PublicAppView)
	}
	return nil
}

func hasScheme(address string, schemes ...string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && slices.Contains(schemes, u.Scheme)
}

// appView does not tell Bluesky of the accounts on a private feed, unless asked to.
func (b Bluesky) appView() string {
	if b.AppView != "" {
		return b.AppView
	}
	if u, err := url.Parse(b.URL); err == nil && strings.HasSuffix(u.Hostname(), ".bsky.network") {
		return PublicAppView
	}
	return NoAppView
}

// event is one message of the feed.
type event struct {
	time    step.Time      // step.NoTime if it has none that can be believed
	records []*step.Record // none if the event only moves the cursor
}

// Run follows the feed until ctx ends, and then returns nil. It waits out any
// outage of the feed or of Kafka, and creates the topic if need be.
func (b Bluesky) Run(ctx context.Context, writer *stream.Writer, log *slog.Logger) error {
	if err := b.Validate(); err != nil {
		return err
	}
	cursor, err := openCursor(b.CursorFile)
	if err != nil {
		return err
	}
	memory := new(decode.Memory)
	feed := newFeed(b, cursor.time, memory, log)
	appView := newAppView(b.appView(), memory, log)
	kafka := retrying(log, "waiting for Kafka")
	var texts sentTexts
	write := func(ctx context.Context, events []event) error {
		events = cursor.unsent(events)
		var records []*step.Record
		for _, e := range events {
			records = append(records, e.records...)
		}
		if len(records) > 0 {
			appView.complete(ctx, records)
			messages := make([]stream.Message, len(records))
			for i, record := range records {
				texts.dropRepeat(record)
				messages[i] = send.Message(record)
			}
			if err := kafka.Do(ctx, func() error { return writer.Write(ctx, messages...) }); err != nil {
				return err
			}
		}
		return cursor.advance(events)
	}
	err = kafka.Do(ctx, func() error { return writer.EnsureTopic(ctx, stream.Retained) })
	if err == nil {
		err = send.Pipe(ctx, feed.follow, write)
	}
	if ctx.Err() != nil {
		err = nil
	}
	feed.logCounts("bridge stopped")
	return errors.Join(err, cursor.save())
}

// retrying tries for ever, and logs each failure.
func retrying(log *slog.Logger, message string) retry.Policy {
	return retry.Policy{MaxPause: 10 * time.Second, Failed: func(err error, pause time.Duration) {
		log.Warn(message, "error", err, "retry_in", pause.Round(time.Millisecond))
	}}
}
