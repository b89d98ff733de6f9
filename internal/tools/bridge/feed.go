package bridge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"

	"bellwether/config"
	"bellwether/internal/formats/decode"
	"bellwether/internal/rawjson"
	"bellwether/internal/retry"
	"bellwether/pkg/step"
)

// silence is how long a feed may say nothing before the connection is taken for dead.
const silence = time.Minute

// feed reads Jetstream, over as many connections as it takes.
type feed struct {
	Bluesky
	log     *slog.Logger
	decoder *decode.Decoder
	parser  rawjson.Parser
	silence time.Duration

	read   step.Time // the latest event passed on, which the writer will not lose
	opened time.Time // when the first connection was made
	logged time.Time
	counts map[string]int // of events, by what became of them
}

func newFeed(b Bluesky, from step.Time, memory *decode.Memory, log *slog.Logger) *feed {
	decoder, _ := decode.New(config.Input{InputFormat: "bluesky", Quotes: b.Quotes})
	decoder.Memory = memory
	return &feed{Bluesky: b, log: log, decoder: decoder, silence: silence, read: from, logged: time.Now(), counts: map[string]int{}}
}

// errWrongAddress is for a server that answers, but has never given a feed.
var errWrongAddress = errors.New("check --url, whose path is /subscribe or /xrpc/network.bsky.jetstream.subscribeEvents")

func (f *feed) follow(ctx context.Context, put func(event) error) error {
	return retrying(f.log, "no connection to Jetstream").Do(ctx, func() error { return f.connection(ctx, put) })
}

// address asks for only the collections that matter, in the words of the endpoint's wire format.
func (f *feed) address() *url.URL {
	u, _ := url.Parse(f.URL) // it was validated
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/subscribe"
	}
	query, filter := u.Query(), "wantedCollections"
	if strings.Contains(u.Path, "/xrpc/") {
		filter = "collections"
	}
	query[filter] = []string{decode.BlueskyReposts, decode.BlueskyPosts}
	from := f.read
	if from == step.NoTime && !f.opened.IsZero() { // the first connection broke before its first event
		from = step.At(f.opened)
	}
	if from != step.NoTime {
		query.Set("cursor", strconv.FormatInt(int64(resumeFrom(from)), 10))
	}
	u.RawQuery = query.Encode()
	return u
}

func (f *feed) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, f.silence)
	defer cancel()
	address := f.address()
	now := time.Now()
	conn, response, err := websocket.Dial(ctx, address.String(), nil) //nolint:bodyclose // the library closes it
	if err != nil {
		temporary := response == nil || response.StatusCode >= 500 ||
			response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusRequestTimeout
		if !temporary && f.opened.IsZero() {
			return nil, retry.Permanent(fmt.Errorf("%s answered %s; %w", address.Host, response.Status, errWrongAddress))
		}
		return nil, withoutURL(err)
	}
	if f.opened.IsZero() {
		f.opened = now
	}
	f.log.Info("following Jetstream", "host", address.Host, "cursor", address.Query().Get("cursor"))
	conn.SetReadLimit(-1) // the library would close the connection, and the same message would come again
	return conn, nil
}

// withoutURL takes the URL, which may hold a secret, out of an error.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// connection passes events on until the connection fails.
func (f *feed) connection(ctx context.Context, put func(event) error) error {
	conn, err := f.dial(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseNow() }()
	var buffer bytes.Buffer
	for resumed, from := f.read, resumeFrom(f.read); ; {
		if err := f.receive(ctx, conn, &buffer); err != nil {
			return err
		}
		e, err := f.decode(buffer.String(), from)
		if err == nil {
			err = put(e)
		}
		if err != nil {
			return err
		}
		if e.time != step.NoTime && resumed != step.NoTime {
			// The first wire format skips, without a word, what is older than it keeps.
			if e.time.UTC().Sub(resumed.UTC()) > silence {
				f.log.Warn("Jetstream no longer has the events since the cursor; those in between are missing", "from", resumed, "to", e.time)
			}
			resumed = step.NoTime
		}
		f.read = max(f.read, e.time)
		if time.Since(f.logged) > time.Minute {
			f.logCounts("bridge is running")
		}
	}
}

// receive reads one message, or enough of it to show that it is too large.
func (f *feed) receive(ctx context.Context, conn *websocket.Conn, buffer *bytes.Buffer) error {
	ctx, cancel := context.WithTimeout(ctx, f.silence)
	defer cancel()
	_, message, err := conn.Reader(ctx)
	if err != nil {
		return err
	}
	buffer.Reset()
	n, err := buffer.ReadFrom(io.LimitReader(message, step.MaxBytes+1))
	if err == nil && n > step.MaxBytes {
		_, err = io.Copy(io.Discard, message)
	}
	return err
}

// decode counts a message and makes an event of it. The error is the server's last word on a connection.
func (f *feed) decode(message string, from step.Time) (event, error) {
	frame, _ := f.parser.Parse(message)
	if frame.Get("$type").Text() == "error" {
		return event{}, fmt.Errorf("the server says %s: %s", step.Quote(frame.Get("error").Text()), step.Quote(frame.Get("message").Text()))
	}
	latest := step.Latest(time.Now())
	e := event{time: decode.BlueskyTime(frame)}
	if e.time > latest {
		e.time = step.NoTime
	}
	outcomes := f.decoder.Decode(message, latest) // even of an event that is dropped, for the tags of a post
	if e.time != step.NoTime && e.time < from {   // a server may replay its whole current segment, which can be hours
		f.counts["replayed"]++
		return e, nil
	}
	for _, outcome := range outcomes {
		switch refusal, refused := errors.AsType[*step.Refusal](outcome.Err); {
		case refused:
			name := "refused_" + string(refusal.Reason)
			f.counts[name]++
			if f.counts[name] == 1 {
				f.log.Warn("refused an event; others like it are only counted", "reason", refusal.Reason, "detail", refusal.Detail)
			}
		case outcome.Err != nil:
			f.counts["not_reshares"]++
		default:
			f.counts[outcome.Record.Op.String()]++
			e.records = append(e.records, detach(&outcome.Record))
		}
	}
	return e, nil
}

// detach copies a record, so that while it waits for Kafka it does not keep a large message alive.
func detach(record *step.Record) *step.Record {
	fields := record.Fields()
	for _, texts := range [][]string{fields.Text[:], fields.Tags} {
		for i := range texts {
			texts[i] = strings.Clone(texts[i])
		}
	}
	copied, _ := fields.Record(math.MaxInt64) // it has passed these checks
	return &copied
}

func (f *feed) logCounts(message string) {
	f.logged = time.Now()
	var counts []any
	for _, name := range slices.Sorted(maps.Keys(f.counts)) {
		counts = append(counts, name, f.counts[name])
	}
	if f.read != step.NoTime {
		counts = append(counts, "behind", time.Since(f.read.UTC()).Round(time.Millisecond))
	}
	f.log.Info(message, counts...)
}
