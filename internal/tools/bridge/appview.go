package bridge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"bellwether/internal/formats/decode"
	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

const (
	// lookupSize is the most posts, or accounts, that one request may ask for.
	lookupSize = 25
	// lookupSpacing keeps the two requests of each write within half of Bluesky's limit of 3,000 in five minutes.
	lookupSpacing = 400 * time.Millisecond
	// lookupTimeout is the longest that steps wait for an answer, and lookupPause how long they go without after a failure.
	lookupTimeout = time.Second
	lookupPause   = 30 * time.Second
)

// appView asks Bluesky's API for what the feed has not said: handles, and the tags and texts of posts that are older than the bridge.
type appView struct {
	address     string
	memory      *decode.Memory
	log         *slog.Logger
	limiter     *rate.Limiter
	pausedUntil time.Time
}

func newAppView(address string, memory *decode.Memory, log *slog.Logger) *appView {
	return &appView{address: strings.TrimSuffix(address, "/"), memory: memory, log: log, limiter: rate.NewLimiter(rate.Every(lookupSpacing), 1)}
}

// complete adds to the steps what one round of look-ups finds. A step is worth more than its tags, so it never fails.
func (a *appView) complete(ctx context.Context, records []*step.Record) {
	if a.address == NoAppView || time.Now().Before(a.pausedUntil) {
		return
	}
	posts, accounts := a.fromMemory(records)
	if len(posts)+len(accounts) == 0 || a.limiter.Wait(ctx) != nil {
		return
	}
	var group errgroup.Group
	group.Go(func() error { return a.lookUp(ctx, "app.bsky.feed.getPosts", "uris", posts) })
	group.Go(func() error { return a.lookUp(ctx, "app.bsky.actor.getProfiles", "actors", accounts) })
	if err := group.Wait(); err != nil && ctx.Err() == nil {
		a.pausedUntil = time.Now().Add(lookupPause)
		a.log.Warn("cannot look up handles and tags; steps go on without them", "error", err, "retry_in", lookupPause)
	}
	a.fromMemory(records)
}

// fromMemory completes the steps as far as it can, and counts how many need each post and account that is unknown.
func (a *appView) fromMemory(records []*step.Record) (posts, accounts map[string]int) {
	posts, accounts = map[string]int{}, map[string]int{}
	for _, record := range records {
		if record.Op != step.OpStep {
			continue
		}
		post, unknown := a.memory.CompleteBluesky(record)
		if validPost.MatchString(post) {
			posts[post]++
		}
		for _, account := range unknown {
			if validAccount.MatchString(account) {
				accounts[account]++
			}
		}
	}
	return posts, accounts
}

// Anyone can repost a made-up URI, and the API refuses a whole request for one that is malformed.
const accountSyntax = `(did:plc:[a-z0-9]{1,64}|(did:web:)?([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.){1,8}[a-z]([a-z0-9-]{0,61}[a-z0-9])?)`

var (
	validAccount = regexp.MustCompile(`^` + accountSyntax + `$`)
	validPost    = regexp.MustCompile(`^at://` + accountSyntax + `/app\.bsky\.feed\.post/[\w-]{1,64}$`)
)

// lookUp asks for the keys that most steps need.
func (a *appView) lookUp(ctx context.Context, method, parameter string, needs map[string]int) error {
	if len(needs) == 0 {
		return nil
	}
	keys := slices.SortedFunc(maps.Keys(needs), func(a, b string) int { return cmp.Compare(needs[b], needs[a]) })
	keys = keys[:min(len(keys), lookupSize)]
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.address+"/xrpc/"+method+"?"+url.Values{parameter: keys}.Encode(), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	var answer rawjson.Value
	switch response.StatusCode {
	case http.StatusOK:
		body, err := io.ReadAll(io.LimitReader(response.Body, step.MaxBytes))
		if err == nil {
			answer, err = new(rawjson.Parser).Parse(string(body))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", method, err)
		}
	case http.StatusBadRequest: // the same keys would only be refused again
	default:
		return fmt.Errorf("%s answered %s", method, response.Status)
	}
	a.memory.AddBluesky(keys, answer)
	return nil
}
