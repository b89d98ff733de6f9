package page_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"bellwether/pkg/step"
)

// proxy serves the seeder under a prefix. A test may answer a route in the seeder's place.
type proxy struct {
	seeder http.Handler
	url    string
	routes sync.Map // of http.HandlerFunc, by path
}

func (d suite) proxy() *proxy {
	target, err := url.Parse(d.Server.URL())
	d.must(err)
	seeder := httputil.NewSingleHostReverseProxy(target)
	seeder.ErrorLog = log.New(io.Discard, "", 0) // a tab that closes cuts its stream
	p := &proxy{seeder: seeder}
	server := httptest.NewServer(http.StripPrefix("/team/trends", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler, found := p.routes.Load(r.URL.Path); found {
			handler.(http.HandlerFunc)(w, r)
		} else {
			seeder.ServeHTTP(w, r)
		}
	})))
	d.t.Cleanup(func() {
		d.open("about:blank")
		server.CloseClientConnections()
		server.Close()
	})
	p.url = server.URL + "/team/trends/"
	return p
}

func (p *proxy) answer(path string, handler http.HandlerFunc) { p.routes.Store(path, handler) }

func TestThePageWorksUnderAProxysPrefix(t *testing.T) {
	d := start(t)
	p := d.proxy()
	d.sendTopics()
	d.open(p.url + "#account=ada")
	d.says("#panel .support", "48 resharers")
	d.download("#report", "report-*.html")
	d.click("#sections a:nth-child(2)")
	d.says("#tags", "#sport")
	for _, address := range d.requested() {
		if !strings.HasPrefix(address, p.url) {
			t.Errorf("the page asked for %s", address)
		}
	}
}

func TestTheListGoesOnWhileAnExplanationHangs(t *testing.T) {
	d := start(t)
	p := d.proxy()
	d.Send(d.Fans("ada", 5))
	d.open(p.url + "#account=ada")
	d.says("#panel .support", "5 resharers")
	p.answer("/v1/explain", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	d.Send(d.Fans("bo", 20))
	d.shows(seeds, "bo,ada")
	d.says(".verdict", "Rank 2")
	d.says("#banner", "The account’s panel could not be updated since")

	// The request that hangs does not hold up the next account's.
	p.routes.Clear()
	d.click("#seeds a")
	d.says("#panel .support", "20 resharers")
	d.shows(state, "Live")
}

func TestOldFiguresComeWithAWarning(t *testing.T) {
	d := start(t)
	p := d.proxy()
	d.Send(on(0, d.Fans("ada", 1)))
	d.awaitRound()
	d.sendTopics()
	d.open(p.url)
	d.says("#rising", "bo")
	d.says(".score .legend", "Reached")
	for _, path := range []string{"/v1/trends", "/v1/scores"} {
		p.answer(path, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	}
	d.says("#banner", "The trends could not be updated")
	d.says("#banner", "The forecasts’ outcomes could not be updated")
	d.shows(state, "Not updating")

	// An answer that may name an erased account cannot stay.
	d.Send([]step.Record{{Op: step.OpErase, Account: "bo"}})
	d.shows(".rising .blank", "The seeder could not answer.")
	p.routes.Clear()
	d.shows(state, "Live")
}

func TestAnOutageHasOneBanner(t *testing.T) {
	d := start(t)
	p := d.proxy()
	p.answer("/v1/seeds/stream", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "event: set\ndata: "+`{"model":{},"seeds":[],"steps":0}`+"\n\nevent: status\ndata: "+
			`{"stale":true,"cause":"no_kafka","now":"2025-03-01T00:00:00Z","warnings":[{"kind":"publish","message":"No sets."},{"kind":"trends","message":"No trends."}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	d.open(p.url)
	d.shows("#banner p", "Stale Kafka cannot be reached.")
	d.shows(state, "Stale")
	d.click("#banner summary")
	d.shows("#banner code", "No sets.\nNo trends.")
}

func TestTheForecastCardCountsEveryFinishedForecast(t *testing.T) {
	d := start(t)
	p := d.proxy()
	p.answer("/v1/scores", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"window":"120h","rounds":[
			{"from":"2025-02-01T00:00:00Z","seeds":900,"resharers":800,"expected":100},
			{"from":"2025-02-02T00:00:00Z","seeds":80,"resharers":80,"expected":100,"range":{"low":80.4,"high":120}},
			{"from":"2025-02-03T00:00:00Z","seeds":1300,"resharers":1020,"expected":1000,"range":{"low":912.6,"high":1214.4}},
			{"from":"2025-02-04T00:00:00Z","seeds":7,"resharers":1,"expected":50,"open":true}]}`)
	})
	d.Send(d.Fans("ada", 5))
	d.open(p.url)
	d.says(".score .summary", "1 of 3 fell in the likely range (1 had none), and the typical one was off by 1.30×. "+
		"The last, of 3 Feb 2025, 00:00, expected 1,000; the seeds reached 1,300, above its range of 913 to 1,214. In all they reached 1.20×")
	d.says(".score header", "5 days ahead")
	d.says(".score .legend", "Still open")
	d.click(".score summary")
	d.shows(".figures tr:last-child td", "1 Feb 2025, 00:00,100,none,900,800")
	d.legible()
}
