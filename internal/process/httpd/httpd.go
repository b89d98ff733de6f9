// Package httpd is the HTTP server of both services: safe defaults, the token,
// health, readiness and metrics.
package httpd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"bellwether/config"
	"bellwether/internal/process/cli"
)

const (
	writeTimeout = 30 * time.Second
	maxBody      = 1 << 20
)

// Server is a bound listener and its routes.
type Server struct {
	// Metrics is served at /metrics. It starts with the process's own.
	Metrics *prometheus.Registry
	// Port is the one that it listens on.
	Port int

	listener net.Listener
	scheme   string
	mux      *http.ServeMux
	guard    guard
	tokens   tokens
	log      *slog.Logger
}

// Listen binds the address. ready is the [Server.Probe] at /readyz.
func Listen(ctx context.Context, settings config.Server, ready func() error, log *slog.Logger) (*Server, error) {
	token, err := settings.Token()
	if err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("listen: %w", err)
	}
	if !address.IP.IsLoopback() && token.Reveal() == "" && !settings.NoToken {
		return nil, fmt.Errorf("listening on %s would show the social graph to the network: "+
			"set --token-file or BELLWETHER_TOKEN, or --no-token to go without", settings.Listen)
	}
	s := &Server{Metrics: prometheus.NewRegistry(), scheme: "http", mux: http.NewServeMux(), guard: newGuard(settings, token), tokens: tokens{own: token}, log: log}
	var secure *tls.Config
	if settings.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("tls-cert and tls-key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	s.Port = s.listener.Addr().(*net.TCPAddr).Port
	if secure != nil {
		s.listener = tls.NewListener(s.listener, secure)
		s.scheme = "https"
	}
	s.addCommonRoutes(ready, settings.Pprof)
	return s, nil
}

func (s *Server) addCommonRoutes(ready func() error, profiles bool) {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "bellwether_build_info", Help: "Always 1. Its labels say which release is running.",
		ConstLabels: prometheus.Labels{"version": cli.Version, "goversion": runtime.Version()},
	})
	build.Set(1)
	s.Metrics.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.Handle("GET /metrics", promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{}))
	s.Probe("/healthz", func() error { return nil })
	s.Probe("/readyz", ready)
	if profiles {
		s.Handle("GET /debug/pprof/", http.HandlerFunc(pprof.Index))
		s.Handle("GET /debug/pprof/profile", http.HandlerFunc(pprof.Profile))
	}
}

// PrivateError is the error of a probe whose detail is only for those who may read every view.
type PrivateError struct{ Summary, Detail string }

func (e PrivateError) Error() string { return e.Summary + " " + e.Detail }

// Probe adds a route that needs no token, and answers 503 with the text of check's error, if any.
func (s *Server) Probe(path string, check func() error) {
	s.mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		err := check()
		if private, is := errors.AsType[PrivateError](err); is && !s.tokens.readsAll(r) {
			err = errors.New(private.Summary + " Send the token for the cause.")
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}

// URL is where the server listens.
func (s *Server) URL() string { return s.scheme + "://" + s.listener.Addr().String() }

// PublicURL is like URL, with the host's name in place of an address that stands for every interface.
func (s *Server) PublicURL() string {
	host, err := os.Hostname()
	if err != nil || !s.listener.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		return s.URL()
	}
	return s.scheme + "://" + net.JoinHostPort(host, strconv.Itoa(s.Port))
}

// Handle adds a route that needs the server's own token, if there is one.
func (s *Server) Handle(pattern string, h http.Handler) {
	s.mux.Handle(pattern, s.tokens.require(h, false))
}

// HandleByView adds a route that named tokens may use too. It must show only what [GrantOf] allows.
func (s *Server) HandleByView(pattern string, h http.Handler) {
	s.mux.Handle(pattern, s.tokens.require(h, true))
}

// HandlePublic adds a route that needs no token. It must reveal no data.
func (s *Server) HandlePublic(pattern string, h http.Handler) { s.mux.Handle(pattern, h) }

// Serve answers requests until ctx ends. That also ends each request's context, so streams close.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:        s.guard.sameOrigin(http.MaxBytesHandler(http.HandlerFunc(s.route), maxBody)),
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ErrorLog:       slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(timedWrites{w}, r) }

// timedWrites gives each write the whole time-out. So an answer may take long to
// work out and a stream may last for ever, but a client that stops reading is dropped.
type timedWrites struct{ http.ResponseWriter }

func (w timedWrites) Write(p []byte) (int, error) { return WriteWithin(w, writeTimeout, p) }

func (w timedWrites) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// WriteWithin writes part of an answer, with a time-out in place of the usual one.
func WriteWithin(w http.ResponseWriter, timeout time.Duration, p []byte) (int, error) {
	if timed, ok := w.(timedWrites); ok {
		w = timed.ResponseWriter
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(timeout))
	return w.Write(p)
}
