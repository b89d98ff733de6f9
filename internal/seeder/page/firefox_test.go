package page_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"bellwether/internal/testkit/kafkatest"
)

type object = map[string]any

// bidi is a session of WebDriver BiDi, which Firefox speaks in place of the DevTools protocol.
type bidi struct {
	socket  *websocket.Conn
	sent    int
	answers chan message
	tabs    sync.Map // of *events, by the tab's id
}

// message has the parts of an answer or an event that the tests use.
type message struct {
	ID                     int
	Method, Error, Message string
	Result                 result
	Params                 struct {
		Context, Type, Text string
		Source              struct{ Context string }
		Request             struct{ URL string }
	}
}

type result struct {
	Context          string
	Result           struct{ Value string }
	ExceptionDetails struct{ Text string }
}

// firefoxSettings keep the browser offline but for loopback, and make its scrolling immediate.
const firefoxSettings = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("general.smoothScroll", false);
user_pref("browser.download.alwaysOpenPanel", false);
`

var firefox *bidi

func startFirefox(t *testing.T) *bidi {
	path := findBrowser(t, "BELLWETHER_TEST_FIREFOX", "firefox-esr", "firefox")
	check := (&tab{t: t}).must
	profile, err := os.MkdirTemp("", "bellwether-firefox-") //nolint:usetesting // the browser outlasts the test that starts it
	check(err)
	check(os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600))
	process := exec.CommandContext(context.Background(), path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	process.Env = append(os.Environ(), "TZ=UTC", "HOME="+profile)
	check(process.Start())
	stops <- func() {
		_ = process.Process.Kill() // it may have ended already
		_ = process.Wait()
		_ = os.RemoveAll(profile)
	}

	var server struct {
		Port int `json:"ws_port"`
	}
	kafkatest.Eventually(t, "Firefox listens", func() bool {
		text, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return json.Unmarshal(text, &server) == nil
	})
	socket, _, err := websocket.Dial(context.Background(), fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), nil) //nolint:bodyclose // Dial closes it
	check(err)
	socket.SetReadLimit(-1)
	b := &bidi{socket: socket, answers: make(chan message, 1)}
	go b.read()
	check(b.send("session.new", object{"capabilities": object{}}))
	check(b.send("session.subscribe", object{"events": []string{"log.entryAdded", "network.beforeRequestSent"}}))
	return b
}

func (b *bidi) read() {
	defer close(b.answers)
	for {
		var m message
		if wsjson.Read(context.Background(), b.socket, &m) != nil {
			return
		}
		tab, known := b.tabs.Load(cmp.Or(m.Params.Context, m.Params.Source.Context))
		switch {
		case m.ID != 0:
			b.answers <- m
		case known && m.Method == "network.beforeRequestSent":
			tab.(*events).request(m.Params.Request.URL)
		case known && m.Params.Type == "javascript":
			tab.(*events).fault(m.Params.Text)
		}
	}
}

func (b *bidi) call(method string, params object) (result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), kafkatest.Patience)
	defer cancel()
	b.sent++
	if err := wsjson.Write(ctx, b.socket, object{"id": b.sent, "method": method, "params": params}); err != nil {
		return result{}, err
	}
	for {
		select {
		case <-ctx.Done():
			return result{}, fmt.Errorf("%s: %w", method, ctx.Err())
		case m, open := <-b.answers:
			switch {
			case !open:
				return result{}, errors.New("the browser has gone")
			case m.ID != b.sent: // of a call that timed out
			case m.Error != "" || m.Result.ExceptionDetails.Text != "":
				return result{}, fmt.Errorf("%s: %s", method, cmp.Or(m.Result.ExceptionDetails.Text, m.Message, m.Error))
			default:
				return m.Result, nil
			}
		}
	}
}

func (b *bidi) send(method string, params object) error {
	_, err := b.call(method, params)
	return err
}

// firefoxTab is a [driver].
type firefoxTab struct {
	events
	*bidi
	id string
}

func openFirefox(t *testing.T) driver {
	if firefox == nil {
		firefox = startFirefox(t)
	}
	created, err := firefox.call("browsingContext.create", object{"type": "tab"})
	if err != nil {
		t.Fatal(err)
	}
	f := &firefoxTab{bidi: firefox, id: created.Context}
	f.tabs.Store(f.id, &f.events)
	t.Cleanup(func() {
		if err := f.send("browsingContext.close", object{"context": f.id}); err != nil {
			t.Error(err)
		}
	})
	return f
}

func (f *firefoxTab) navigate(url string) error {
	return f.send("browsingContext.navigate", object{"context": f.id, "url": url, "wait": "complete"})
}

func (f *firefoxTab) evaluate(expression string) (string, error) {
	answer, err := f.call("script.evaluate", object{"target": object{"context": f.id}, "expression": expression, "awaitPromise": true})
	return answer.Result.Value, err
}

func (f *firefoxTab) setViewport(width, height int64) error {
	return f.send("browsingContext.setViewport", object{"context": f.id, "viewport": object{"width": width, "height": height}})
}

func (f *firefoxTab) act(device string, actions ...object) error {
	return f.send("input.performActions", object{"context": f.id, "actions": []object{{"type": device, "id": device, "actions": actions}}})
}

func (f *firefoxTab) clickAt(x, y float64) error {
	return f.act("pointer", object{"type": "pointerMove", "x": x, "y": y}, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

// webDriverKeys gives WebDriver's codes for the keys that have no character.
var webDriverKeys = map[string]string{
	kb.Tab: "\ue004", kb.Enter: "\ue006", kb.Escape: "\ue00c", kb.PageDown: "\ue00f", kb.End: "\ue010", kb.Home: "\ue011", kb.ArrowDown: "\ue015",
}

func (f *firefoxTab) pressKey(key rune) error {
	code := cmp.Or(webDriverKeys[string(key)], string(key))
	return f.act("key", object{"type": "keyDown", "value": code}, object{"type": "keyUp", "value": code})
}

func (f *firefoxTab) saveTo(dir string) error {
	return f.send("browser.setDownloadBehavior", object{"downloadBehavior": object{"type": "allowed", "destinationFolder": dir}})
}
