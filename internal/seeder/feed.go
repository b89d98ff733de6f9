package seeder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"bellwether/config"
	"bellwether/pkg/votes"
)

// maxSilence is how long an ingester may say nothing. A healthy one speaks every second.
const maxSilence = 6 * time.Second

// maxHeaderTime is how long a feed's header may take. It lists the deleted posts, of which there may be millions.
const maxHeaderTime = time.Minute

// dialer opens feeds.
type dialer struct {
	transport *http.Transport // used bare, so that no proxy or redirect sees the token
	token     config.Secret
}

func newDialer(settings config.Seeder) (d dialer, err error) {
	secure, err := settings.IngestTLS()
	if err != nil {
		return d, err
	}
	d.transport = &http.Transport{TLSClientConfig: secure, DisableKeepAlives: true, DisableCompression: true}
	d.token, err = settings.IngestToken()
	return d, err
}

// feed is an open feed from one ingester.
type feed struct {
	*votes.Feed
	url      string
	owned    []int32 // the partitions that are taken from it
	heard    bool    // the log has taken an update from it
	ctx      context.Context
	stop     context.CancelCauseFunc
	watchdog *time.Timer
	body     io.Closer
}

func (d dialer) open(ctx context.Context, url string, held votes.Resume) (*feed, error) {
	f := &feed{url: url, body: http.NoBody}
	f.ctx, f.stop = context.WithCancelCause(ctx)
	f.watchdog = time.AfterFunc(maxSilence, func() { f.stop(fmt.Errorf("silent for %v or more", maxSilence)) })
	defer f.watchdog.Stop()
	if err := d.request(f, held); err != nil {
		defer f.close()
		return nil, f.explain(err)
	}
	return f, nil
}

func (d dialer) request(f *feed, held votes.Resume) error {
	request, err := http.NewRequestWithContext(f.ctx, http.MethodGet, strings.TrimSuffix(f.url, "/")+"/v1/feed", nil)
	if err != nil {
		return err
	}
	resume, _ := json.Marshal(held)
	request.Header.Set(votes.ResumeHeader, string(resume))
	if token := d.token.Reveal(); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := d.transport.RoundTrip(request) //nolint:bodyclose // feed.close does
	if err != nil {
		return err
	}
	f.body = response.Body
	switch response.StatusCode {
	case http.StatusOK:
		f.watchdog.Reset(maxHeaderTime)
		f.Feed, err = votes.OpenFeed(response.Body)
		return err
	case http.StatusUnauthorized:
		return errors.New("it wants its token: set --ingest-token-file or BELLWETHER_INGEST_TOKEN")
	}
	answer := struct{ Error string }{response.Status}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1000)).Decode(&answer)
	return errors.New(answer.Error)
}

func (f *feed) resumes(partition int32) bool { return slices.Contains(f.Header.Resumed, partition) }

// loading lists the owned partitions that come as a snapshot.
func (f *feed) loading() []int32 { return slices.DeleteFunc(slices.Clone(f.owned), f.resumes) }

// next waits for an update. The watchdog runs only meanwhile, so a busy seeder does not blame the ingester.
func (f *feed) next() (votes.Update, error) {
	f.watchdog.Reset(maxSilence)
	defer f.watchdog.Stop()
	update, err := f.Next()
	if err != nil {
		return update, f.explain(err)
	}
	return update, nil
}

func (f *feed) explain(err error) error {
	if f.ctx.Err() != nil {
		err = context.Cause(f.ctx)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the feed has ended")
	}
	return fmt.Errorf("ingester %s: %w", f.url, err)
}

func (f *feed) close() {
	f.stop(nil)
	f.body.Close()
}
