package page_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bellwether/internal/testkit/kafkatest"
)

// driver works one tab of a headless browser, whose zone is UTC.
type driver interface {
	navigate(url string) error
	evaluate(expression string) (string, error)
	setViewport(width, height int64) error
	clickAt(x, y float64) error
	pressKey(key rune) error
	saveTo(dir string) error
	// seen returns the addresses that were requested, and the errors of scripts and of the content security policy.
	seen() (requests, faults []string)
}

// tab is a page in a browser. Its helpers fail the test on any error.
type tab struct {
	driver
	t *testing.T
}

// stops end the browsers, which the tests share as starting one is slow.
var stops = make(chan func(), 1000)

func TestMain(m *testing.M) {
	m.Run()
	close(stops)
	for stop := range stops {
		stop()
	}
}

// TestInFirefox runs the main tests again, one after another in one browser. A test's name chooses its browser.
func TestInFirefox(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T){
		"page": TestThePage, "token": TestThePageWorksWithAToken, "labels": TestLabelsFitAndStandOut, "list": TestTheListStaysWhereItIsScrolled,
		"time": TestTheSliderAndTheDateGoByTheStepsClock, "trends": TestTrendsShowWhatTakesOffAndWhoCarriesIt, "report": TestAReportStandsAlone,
		"post": TestThePanelTellsTheStoryOfAPost, "watchlist": TestTheWatchlistPutsMoversFirstAndDrawsAnyTogether,
	} {
		t.Run(name, test)
	}
}

func findBrowser(t *testing.T, variable string, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(cmp.Or(os.Getenv(variable), name)); err == nil {
			return path
		}
	}
	missing := fmt.Sprintf("no browser: put %s on PATH, or name it in %s", names[0], variable)
	if os.Getenv("BELLWETHER_TEST_BROWSER") == "required" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// newTab opens a tab of a laptop's size. The test fails if a script throws, or breaks the content security policy.
func newTab(t *testing.T) *tab {
	open := openFirefox
	if !strings.HasPrefix(t.Name(), "TestInFirefox/") {
		t.Parallel()
		open = openChromium
	}
	b := &tab{open(t), t}
	t.Cleanup(func() {
		_, faults := b.seen()
		for _, fault := range faults {
			t.Error(fault)
		}
	})
	b.resize(1280, 800)
	return b
}

func (b *tab) requested() []string {
	requests, _ := b.seen()
	return requests
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) resize(width, height int64) {
	b.t.Helper()
	b.must(b.setViewport(width, height))
}

// open loads a page afresh, even if only its fragment is new.
func (b *tab) open(url string) {
	b.t.Helper()
	b.must(b.navigate("about:blank"))
	b.must(b.navigate(url))
}

// aim gives the middle of an element. If the next click misses it, that is noted and does nothing else.
const aim = `(() => {
	const target = () => document.querySelector(%q);
	target().scrollIntoView({ block: "nearest", inline: "nearest" });
	window.missed = true;
	addEventListener("click", (e) => {
		missed = !target()?.contains(e.target);
		if (missed) e.preventDefault(), e.stopImmediatePropagation();
	}, { capture: true, once: true });
	const box = target().getClientRects()[0];
	return (box.x + box.width / 2) + " " + (box.y + box.height / 2);
})()`

// click aims again if the page has moved between aiming and pressing, as it may while answers arrive.
func (b *tab) click(selector string) {
	b.t.Helper()
	for range 5 {
		b.is(fmt.Sprintf("document.querySelector(%q)?.checkVisibility()", selector), "true")
		var x, y float64
		if _, err := fmt.Sscan(b.value(fmt.Sprintf(aim, selector)), &x, &y); err != nil {
			continue
		}
		b.must(b.clickAt(x, y))
		if b.value("window.missed") != "true" {
			return
		}
	}
	b.t.Fatalf("clicks do not reach %s", selector)
}

func (b *tab) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		b.must(b.pressKey(key))
	}
}

// value gives a JavaScript expression as text.
func (b *tab) value(expression string) string {
	text, err := b.evaluate("(async () => String(await (" + expression + ")))()")
	if err != nil {
		return err.Error()
	}
	return text
}

func (b *tab) await(expression, want string, matches func(got, want string) bool) {
	b.t.Helper()
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if got := b.value(expression); matches(got, want) {
			return
		} else if time.Since(start) > kafkatest.Patience/3 {
			b.t.Fatalf("%s is %q; want %q", expression, got, want)
		}
	}
}

// is waits until an expression has a value.
func (b *tab) is(expression, want string) {
	b.t.Helper()
	b.await(expression, want, func(got, want string) bool { return got == want })
}

// texts is an expression for the text of the visible elements that match, with commas between.
func texts(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.textContent)", selector)
}

func (b *tab) shows(selector, want string) {
	b.t.Helper()
	b.is(texts(selector), want)
}

func (b *tab) says(selector, words string) {
	b.t.Helper()
	b.await(texts(selector), words, strings.Contains)
}

// download clicks on something and returns the file that it saves, whose name must match a pattern.
func (b *tab) download(selector, pattern string) (content []byte) {
	b.t.Helper()
	dir := b.t.TempDir()
	b.must(b.saveTo(dir))
	b.click(selector)
	kafkatest.Eventually(b.t, pattern+" is saved", func() bool {
		if paths, _ := filepath.Glob(filepath.Join(dir, pattern)); len(paths) > 0 {
			content, _ = os.ReadFile(paths[0])
		}
		return len(content) > 0
	})
	return content
}
