package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bellwether/pkg/duration"
)

// Seeder holds the settings of the seeder.
type Seeder struct {
	Ingest          []string `default:"http://127.0.0.1:7070" placeholder:"URL" help:"Ingester to follow (default: ${default}). Repeat it for each of a group."`
	IngestTokenFile string   `placeholder:"FILE" help:"File with the ingesters' token. Or set BELLWETHER_INGEST_TOKEN. Default: the seeder's own."`
	IngestCA        string   `name:"ingest-ca" placeholder:"FILE" help:"PEM certificates to trust for ingesters on HTTPS."`
	OutTopic        string   `default:"influencer-seeds" help:"Compacted topic for seed sets. Beside it are TOPIC.changes, TOPIC.trends and TOPIC.status."`
	DataDir         string   `default:"data/seeder" help:"Directory of the history."`

	Memory         Size              `placeholder:"SIZE" help:"Memory that the process keeps within, or stops with a message. Default: 75% of the container's or the machine's."`
	SessionTimeout duration.Duration `default:"20s" help:"How long a standby waits for a publisher that has died before it takes over."`

	Seeding Seeding `embed:"" group:"Seeds"`
	Kafka   Kafka   `embed:"" group:"Kafka"`
	Server  Server  `embed:"" group:"HTTP" set:"listen=127.0.0.1:8080"`
}

// Seeding sets what a seeder works out and shows. The demo takes the same settings.
type Seeding struct {
	Model    Model             `embed:""`
	Views    Views             `placeholder:"YAML" help:"Named views, each with tags, k, beta, ahead, exclude, ignore, pin, watch and watch-file. SIGHUP reloads them."`
	Interval duration.Duration `default:"1s" help:"Least time between two sets of a view."`
	Damping  duration.Duration `default:"1m" help:"How long an account must stay out of a set before it is announced as having left."`
	Links
	PageURL  string   `placeholder:"URL" help:"Address at which people open this seeder's page, for the links in alerts. Default: the one that it listens on."`
	Webhooks Webhooks `placeholder:"YAML" help:"Named receivers of alerts, each with a format (slack or json), a url-file and perhaps events and views. SIGHUP reloads them."`
	Tokens   Tokens   `placeholder:"YAML" help:"Further named tokens, each with a token-file and the views that it may read. SIGHUP reloads them."`
}

// ChangesTopic names the topic of who entered and left.
func (s Seeder) ChangesTopic() string { return s.OutTopic + ".changes" }

// TrendsTopic names the topic of the posts and tags that are taking off.
func (s Seeder) TrendsTopic() string { return s.OutTopic + ".trends" }

// StatusTopic names the topic of heartbeats.
func (s Seeder) StatusTopic() string { return s.OutTopic + ".status" }

// PublisherGroup names the consumer group in which seeders choose who publishes.
func (s Seeder) PublisherGroup() string { return s.OutTopic + ".publisher.seeders" }

// Validate checks the addresses of the ingesters, and the ranges.
func (s Seeder) Validate() error {
	if len(s.Ingest) == 0 {
		return errors.New("ingest is empty; it must list URLs, such as http://127.0.0.1:7070")
	}
	for _, address := range s.Ingest {
		if strings.Contains(address, "@") {
			return errors.New("ingest takes no login; use ingest-token-file")
		}
		if !isWebURL(address) {
			return fmt.Errorf("ingest has %q; each must be a URL, such as http://127.0.0.1:7070", address)
		}
	}
	return checkService(cmp.Or(s.Memory, MinMemory), s.SessionTimeout)
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// IngestTLS returns the settings for ingesters on HTTPS.
func (s Seeder) IngestTLS() (*tls.Config, error) { return trusting("ingest-ca", s.IngestCA) }

// IngestToken returns the bearer token for the ingesters, which may be empty.
func (s Seeder) IngestToken() (Secret, error) {
	token, err := readSecret(s.IngestTokenFile, "BELLWETHER_INGEST_TOKEN")
	if err != nil {
		return token, fmt.Errorf("ingest-token-file: %w", err)
	}
	if token.Reveal() == "" {
		return s.Server.Token()
	}
	return token, nil
}

// Validate checks the views against the defaults that they fall back on.
func (s Seeding) Validate() error {
	if s.Interval == duration.Off || s.Damping == duration.Off {
		return errors.New("interval and damping cannot be off; the shortest is 1ms")
	}
	if err := s.Links.Validate(); err != nil {
		return err
	}
	if s.PageURL != "" && (!isWebURL(s.PageURL) || strings.ContainsAny(s.PageURL, "@?#| ")) {
		return errors.New("page-url must be a plain address, such as https://example.org/bellwether/")
	}
	views := s.AllViews()
	if len(views) == 0 {
		return errors.New("views: all is off, and there is no other view")
	}
	for _, view := range views {
		if err := view.validate(); err != nil {
			return fmt.Errorf("view %s: %w", view.Name, err)
		}
	}
	for _, hook := range s.Webhooks.List {
		if err := checkViewsExist(hook.Views, views); err != nil {
			return fmt.Errorf("webhook %s: %w", hook.Name, err)
		}
	}
	for _, token := range s.Tokens.List {
		if err := checkViewsExist(token.Views, views); err != nil {
			return fmt.Errorf("token %s: %w", token.Name, err)
		}
	}
	return nil
}

func checkViewsExist(names List, views []View) error {
	for _, name := range names {
		if !slices.ContainsFunc(views, func(v View) bool { return v.Name == name }) {
			return fmt.Errorf("there is no view %q", name)
		}
	}
	return nil
}

// AllViews returns the views with k, beta and ahead filled in: "all" first, unless it is off, and the rest as listed.
func (s Seeding) AllViews() []View {
	views := []View{{Name: DefaultView}}
	for _, view := range s.Views.list {
		if view.Name == DefaultView {
			views[0] = view
		} else {
			views = append(views, view)
		}
	}
	if s.Views.noDefault {
		views = views[1:]
	}
	for i := range views {
		views[i].K = cmp.Or(views[i].K, &s.Model.K)
		views[i].Beta = cmp.Or(views[i].Beta, new(s.Model.BetaOrDefault()))
		views[i].Ahead = cmp.Or(views[i].Ahead, s.Model.Ahead)
	}
	return views
}
