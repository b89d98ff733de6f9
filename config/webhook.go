package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"bellwether/pkg/duration"
)

// The events that a webhook can ask for.
const (
	EventEntered = "entered" // an account enters a set
	EventPost    = "post"    // a post takes off
	EventTag     = "tag"     // a tag takes off
	EventRing    = "ring"    // a ring appears
	EventWatched = "watched" // news of an account or a tag on a view's watchlist
	EventStale   = "stale"   // the sets go stale, or are current again
)

var events = []string{EventEntered, EventPost, EventTag, EventRing, EventWatched, EventStale}

// The formats of a webhook's messages.
const (
	FormatSlack = "slack"
	FormatJSON  = "json"
)

// Webhook is one receiver of alerts.
type Webhook struct {
	Name       string `yaml:"-"`
	Format     string `yaml:"format"`
	URLFile    string `yaml:"url-file"`
	SecretFile string `yaml:"secret-file"` // signs JSON

	Events List `yaml:"events"` // all if empty
	Views  List `yaml:"views"`  // all if empty

	Top        int               `yaml:"top"`         // the worst rank at which an entry, or what takes off, is news; 0 for any
	PerHour    int               `yaml:"per-hour"`    // alerts for each view, besides watched and stale; 0 for no limit
	Growth     float64           `yaml:"growth"`      // the least at which a post or a tag takes off
	Audience   int               `yaml:"audience"`    // likewise
	StaleAfter duration.Duration `yaml:"stale-after"` // how long the sets may be stale before that is news
	Every      duration.Duration `yaml:"every"`       // the least time between two messages
}

// Wants reports whether the webhook asks for an event.
func (w Webhook) Wants(event string) bool {
	return len(w.Events) == 0 || slices.Contains(w.Events, event)
}

// Watches reports whether the webhook asks for a view's events.
func (w Webhook) Watches(view string) bool {
	return len(w.Views) == 0 || slices.Contains(w.Views, view)
}

// Secrets reads the URL and, for JSON, the key that signs it.
func (w Webhook) Secrets() (url Secret, key []byte, err error) {
	url, err = requiredSecret("url", w.URLFile, "WEBHOOK_"+w.Name+"_URL")
	if err != nil {
		return url, nil, err
	}
	if !isWebURL(url.Reveal()) {
		return url, nil, errors.New("its URL must be one line that begins with https:// or http://")
	}
	if w.Format != FormatJSON {
		return url, nil, nil
	}
	secret, err := requiredSecret("secret", w.SecretFile, "WEBHOOK_"+w.Name+"_SECRET")
	if err != nil {
		return url, nil, err
	}
	key, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(secret.Reveal(), "whsec_"))
	if err != nil || len(key) < 16 {
		return url, nil, errors.New("its secret must be at least 16 bytes in base 64; make one with: openssl rand -base64 32")
	}
	return url, key, nil
}

// Webhooks is a YAML mapping from names to webhooks.
type Webhooks struct{ List []Webhook }

// UnmarshalText implements [encoding.TextUnmarshaler]. No error quotes a value that may be a URL.
func (w *Webhooks) UnmarshalText(text []byte) error {
	*w = Webhooks{}
	return decodeNamed(text, "webhook", "{team: {format: slack, url-file: slack-url}}", func(name string, node *yaml.Node) error {
		hook := Webhook{Name: name, Top: 10, PerHour: 12, Growth: 3, Audience: 20, StaleAfter: duration.Duration(time.Minute), Every: duration.Duration(30 * time.Second)}
		if err := hook.decode(node); err != nil {
			return err
		}
		w.List = append(w.List, hook)
		return checkPlainName(name)
	})
}

func (w *Webhook) decode(node *yaml.Node) error {
	for i, n := range node.Content { // keys and values in turn
		if i%2 == 0 && (n.Value == "url" || n.Value == "secret") || strings.Contains(n.Value, "://") {
			return errors.New("the URL and the secret do not belong in the settings; put each in a file, and name that in url-file or secret-file")
		}
	}
	if err := decodeKeys(node, w, "format", "url-file", "secret-file", "events", "views", "top", "per-hour", "growth", "audience", "stale-after", "every"); err != nil {
		return err
	}
	for _, event := range w.Events {
		if !slices.Contains(events, event) {
			return fmt.Errorf("unknown event %q; the events are %s", event, strings.Join(events, ", "))
		}
	}
	switch {
	case w.Format != FormatSlack && w.Format != FormatJSON:
		return errors.New("format must be slack or json")
	case w.Format == FormatSlack && w.SecretFile != "":
		return errors.New("secret-file signs only the json format")
	case w.Top < 0 || w.PerHour < 0 || w.Audience < 0 || !(w.Growth >= 1):
		return errors.New("top, per-hour and audience cannot be negative, and growth must be at least 1")
	case w.Every == duration.Off || w.StaleAfter == duration.Off:
		return errors.New("every and stale-after cannot be off; leave stale out of events to hear nothing of it")
	}
	return nil
}

// CheckSecrets reads every webhook's secrets. Validation does not, because most commands have no use for them.
func (w Webhooks) CheckSecrets() error {
	for _, hook := range w.List {
		if _, _, err := hook.Secrets(); err != nil {
			return fmt.Errorf("webhook %s: %w", hook.Name, err)
		}
	}
	return nil
}
