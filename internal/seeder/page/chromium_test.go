package page_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"bellwether/internal/testkit/kafkatest"
)

// events gathers what a tab reports. Any goroutine may use it.
type events struct {
	mu               sync.Mutex
	requests, faults []string
}

func (e *events) request(url string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !strings.HasPrefix(url, "data:") { // as the date field's own icon is
		e.requests = append(e.requests, url)
	}
}

func (e *events) fault(text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.faults = append(e.faults, text)
}

func (e *events) seen() (requests, faults []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.requests, e.faults
}

// chromiumTab is a [driver] over the DevTools protocol.
type chromiumTab struct {
	events
	ctx context.Context
}

// idleChromiums are those that no test is using. Each test has one to itself, since only one tab has the focus and the downloads.
var idleChromiums = make(chan context.Context, 1000)

func startChromium(t *testing.T) context.Context {
	path := findBrowser(t, "BELLWETHER_TEST_CHROMIUM", "chromium", "chromium-browser", "google-chrome")
	options := append(chromedp.DefaultExecAllocatorOptions[:], // which turn off background networking and sync
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Env("TZ=UTC"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-smooth-scrolling", true),
	)
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	stops <- stop
	ctx, _ = chromedp.NewContext(ctx)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func openChromium(t *testing.T) driver {
	var chromium context.Context
	select {
	case chromium = <-idleChromiums:
	default:
		chromium = startChromium(t)
	}
	t.Cleanup(func() { idleChromiums <- chromium })
	ctx, closeTab := chromedp.NewContext(chromium)
	t.Cleanup(closeTab)
	c := &chromiumTab{ctx: ctx}
	if err := chromedp.Listen(ctx, c.note); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *chromiumTab) note(event any) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		c.request(e.Request.URL)
	case *runtime.EventExceptionThrown:
		c.fault(e.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			c.fault(e.Entry.Text)
		}
	}
}

func (c *chromiumTab) do(action chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(c.ctx, kafkatest.Patience)
	defer cancel()
	return chromedp.Do(ctx, action)
}

func (c *chromiumTab) navigate(url string) error  { return c.do(chromedp.Navigate(url)) }
func (c *chromiumTab) clickAt(x, y float64) error { return c.do(chromedp.MouseClickXY(x, y)) }

func (c *chromiumTab) setViewport(width, height int64) error {
	return c.do(chromedp.EmulateViewport(width, height))
}

func (c *chromiumTab) evaluate(expression string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}

// pressKey puts a key's text in its key-down event, as a keyboard does. [chromedp.KeyEvent] types it even if a script prevents that.
func (c *chromiumTab) pressKey(key rune) error {
	events := kb.Encode(key)
	down, up := *events[0], *events[len(events)-1]
	down.Text = events[1].Text
	for _, event := range []input.DispatchKeyEventParams{down, up} {
		if _, err := chromedp.Call(c.ctx, input.DispatchKeyEvent, event); err != nil {
			return err
		}
	}
	return nil
}

func (c *chromiumTab) saveTo(dir string) error {
	_, err := chromedp.CallBrowser(c.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir})
	return err
}
