// Package demo runs the real pipeline in one process: an embedded broker, an
// ingester and a seeder, fed by a source, with the seeds shown on the terminal.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"golang.org/x/sync/errgroup"

	"bellwether/config"
	"bellwether/internal/ingest"
	"bellwether/internal/render"
	"bellwether/internal/seeder"
	"bellwether/internal/seeder/api"
	"bellwether/internal/tools/broker"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/stream"
)

// Demo is one run's settings.
type Demo struct {
	Source  Source
	Decay   config.Decay
	Seeding config.Seeding
	Server  config.Server

	// File is the user's settings file. Without one the demo writes its own, so that its views can be edited too.
	File string
	// Read gives the settings with a file. If it is set, SIGHUP reloads them.
	Read func(file string) (config.Seeding, error)
}

// Run shows the demo on out until ctx ends. It leaves nothing on disk.
func (d Demo) Run(ctx context.Context, out *os.File, log *slog.Logger) error {
	dir, err := os.MkdirTemp("", "bellwether-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	if d.File == "" {
		d.File = filepath.Join(dir, "bellwether.yaml")
		text := "views:" + strings.ReplaceAll("\n"+d.Source.Views, "\n", "\n  ") + "\n"
		if err := os.WriteFile(d.File, []byte(text), 0o600); err != nil {
			return err
		}
	}
	kafka, err := broker.Start(broker.Options{CleanEvery: 15 * time.Second})
	if err != nil {
		return err
	}
	defer kafka.Close()

	in := config.Defaults[config.Ingest]()
	in.Kafka.Brokers = []string{kafka.Addr()}
	in.DataDir = filepath.Join(dir, "ingest")
	in.Server.Listen = "127.0.0.1:0"
	in.Server.TokenFile, in.Decay = d.Server.TokenFile, d.Decay
	writer, err := d.openTopic(ctx, kafka.Cluster(), in.Topic)
	if err != nil {
		return err
	}
	defer writer.Close()
	ingester, err := ingest.New(ctx, in, log)
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	group, running := errgroup.WithContext(running)
	group.Go(func() error { return ingester.Run(running) })

	settings := config.Defaults[config.Seeder]()
	settings.Kafka, settings.Seeding, settings.Server = in.Kafka, d.Seeding, d.Server
	settings.DataDir = filepath.Join(dir, "seeder")
	settings.Ingest = []string{ingester.URL()}
	s, err := seeder.New(running, settings, log)
	if err != nil {
		stop()
		return errors.Join(err, group.Wait())
	}
	s.Source = d.Source.Progress
	api.Register(s)
	s.Server.Handle("GET /ingest/metrics", metricsOf(ingester))
	group.Go(func() error { return s.Run(running) })

	filled := d.backfill(running, group, s, log)
	sent := make(chan struct{})
	group.Go(func() error {
		defer close(sent)
		return d.Source.Send(running, writer, log)
	})
	screen := newScreen(out, s)
	group.Go(func() error { return d.reload(running, hangups, screen, log) })
	fmt.Fprintf(out, "Bellwether demo on %s\nOpen %s to see the page. Ctrl-C stops.\n", render.Printable(d.Source.Label), s.Server.URL())
	fmt.Fprintf(out, "To change the views, edit %s and run: kill -HUP %d\n\n", d.File, os.Getpid())
	screen.show(running, sent, filled)
	if err := group.Wait(); ctx.Err() == nil && !errors.Is(err, errHungUp) {
		return err
	}
	return nil
}

// backfill stores a file's sets at round times, so that a past day on the page is what `rank --at` gives.
// A file of years takes minutes, so it runs beside the replay. The channel is closed when it has ended.
func (d Demo) backfill(ctx context.Context, group *errgroup.Group, s *seeder.Seeder, log *slog.Logger) <-chan struct{} {
	if d.Source.Steps == nil {
		return nil
	}
	params := d.Decay.Params(0)
	steps := d.Source.Steps.Load(params, snapshot.Model(d.Seeding.Model.Model).Weighs()).Steps()
	filled := make(chan struct{})
	group.Go(func() error {
		defer close(filled)
		if err := s.Backfill(ctx, params, steps); err != nil && ctx.Err() == nil {
			log.Warn("past times will show only the sets that the replay happens to make", "error", err)
		}
		return nil
	})
	return filled
}

var errHungUp = errors.New("the terminal has closed")

// reload applies the settings file at each SIGHUP. A terminal sends one as it closes too, and that ends the demo.
func (d Demo) reload(ctx context.Context, hangups <-chan os.Signal, screen *screen, log *slog.Logger) error {
	for d.Read != nil {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
		}
		if screen.closed() {
			return errHungUp
		}
		if seeding, err := d.Read(d.File); err != nil {
			log.Error("the edit is refused, and the old views run on", "error", err)
		} else {
			screen.seeder.Reload(ctx, seeding)
		}
	}
	return nil
}

// metricsOf lets Prometheus scrape the ingester, whose own port differs from run to run.
func metricsOf(ingester *ingest.Ingester) http.Handler {
	target, _ := url.Parse(ingester.URL() + "/metrics") // it is a listener's address
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = target, "" },
		Transport: &http.Transport{DisableKeepAlives: true},
	}
}

// openTopic creates the input topic. The broker keeps records in memory, so an endless source's old ones must go.
func (d Demo) openTopic(ctx context.Context, cluster stream.Cluster, topic string) (*stream.Writer, error) {
	client, err := cluster.Client()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	settings := map[string]*string{"retention.ms": new("-1")}
	if d.Source.Endless {
		// Memory is freed a segment at a time.
		settings["retention.bytes"] = new("20000000")
		settings["segment.bytes"] = new("2000000")
	}
	if _, err := kadm.NewClient(client).CreateTopic(ctx, 4, 1, settings, topic); err != nil {
		return nil, err
	}
	return cluster.Writer(topic)
}
