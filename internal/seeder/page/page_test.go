package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"bellwether/internal/seeder/api/apitest"
	"bellwether/pkg/step"
)

const (
	seeds  = "#seeds .name"
	state  = "#state .pill"
	markup = `<img src=x onerror="document.title='run'">&amp;#/..`
)

// suite is a tab on a pipeline.
type suite struct {
	*tab
	*apitest.Pipeline
}

func start(t *testing.T) suite { return suite{newTab(t), apitest.Start(t, "")} }

func (d suite) visit(fragment string) {
	d.t.Helper()
	d.open(d.Server.URL() + "/#" + fragment)
}

// setViews restarts the seeder with other views.
func (d suite) setViews(yaml string) {
	d.StopSeeder()
	if err := d.Settings.Seeding.Views.UnmarshalText([]byte(yaml)); err != nil {
		d.t.Fatal(err)
	}
	d.StartSeeder()
}

// The parts of this test build on one another.
func TestThePage(t *testing.T) {
	d := start(t)
	d.open(d.Server.URL())
	for _, part := range []func(){d.fills, d.views, d.account, d.search, d.keyboard, d.past, d.markup, d.theme, d.erasure, d.faults} {
		part()
	}
	for _, address := range d.requested() {
		if !strings.HasPrefix(address, d.Server.URL()+"/") {
			t.Errorf("the page asked for %s", address)
		}
	}
	if len(d.requested()) == 0 {
		t.Error("no request was seen")
	}
}

func (d suite) fills() {
	d.says("#notice", "No steps yet")
	d.shows("#notice pre", "bellwether send reshares.csv") // made-up steps would make an older file too late
	d.Send(d.Fans("ada", 20), d.Fans("bo", 9, "sport"), d.Fans("cy", 4), d.Fans("dee", 2),
		[]step.Record{d.Step("ada", "bo"), d.Step("dee", "bo"), d.Step("ada", "eve"), d.Step("bo", "eve")})
	d.shows(seeds, "ada,bo,cy")
	d.shows(state, "Live")
	d.says(".curve", "half comes from")
	d.says(".score header", "12 hours ahead")
	d.Send(d.Fans("cy", 10))
	d.shows(seeds, "ada,cy,bo")
	d.shows("#ranks .series text", "bo,cy,ada")
	d.shows("#seeds .move.up", "▲1")
	d.says("#rising", "cy")
	d.says(".score .summary", "1.00×")
	d.says(".score .legend", "Forecast")
	d.says(".tiles", "Likely rangeNot known yet")
}

func (d suite) views() {
	d.shows("#views a", "all,sport")
	d.click("#views a:last-child")
	d.shows(seeds, "bo")
	d.open(d.Server.URL() + "/#view=gone")
	d.says("#notice", "No such view")
	d.click("#views a")
	d.shows(seeds, "ada,cy,bo")
}

func (d suite) account() {
	d.click("#seeds a")
	d.says("#panel .verdict", "Rank 1")
	d.says("#panel", "Overlaps with seeds")
	d.says("#panel .node.seed", "bo")
	d.is("document.querySelector('#panel .outside').href", "https://social.example/profile/ada")
	d.click("#panel [aria-label=Close]")
	d.shows("#panel", "")
}

func (d suite) search() {
	d.press("/de")
	d.shows("#matches [role=option]", "dee")
	d.click("#matches [role=option]")
	d.says("#panel .verdict", "Not a seed")
	d.says("#panel .verdict", "short")
	d.press(kb.Escape)
	d.shows("#panel", "")

	// These events come in one task, so no answer can arrive between them.
	d.press("/")
	d.is(`(search.value = "ad", search.dispatchEvent(new Event("input")), search.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"})))`, "true")
	d.shows("#panel h2", "ada")
	d.press(kb.Escape + "/nobody" + kb.Enter)
	d.says("#matches", "No account")
	d.shows("#panel", "")
	d.press(kb.Escape)
}

func (d suite) keyboard() {
	d.press("2")
	d.shows(seeds, "bo")
	d.press("1")
	d.shows(seeds, "ada,cy,bo")
	d.is("main.focus()", "undefined")
	d.press("jj" + kb.ArrowDown + "k" + kb.Enter)
	d.shows("#panel h2", "cy")
	d.press(kb.Escape)
	d.is("document.activeElement.querySelector('.name')?.textContent", "cy")
	d.press("p")
}

func (d suite) past() {
	d.Send(d.Fans("dee", 30))
	d.shows(seeds, "dee,ada,cy")
	d.press("t")
	for presses := 0; d.value(texts(seeds)) != "ada,cy,bo"; presses++ {
		if presses > 10 {
			d.t.Fatal("the slider reached its start without showing the earlier seeds")
		}
		d.press(kb.PageDown)
		d.shows(state, "Past")
		d.is("new Promise(requestAnimationFrame).then(() => document.querySelector('main').ariaBusy)", "false")
	}
	d.click("#seeds li:last-child a")
	d.shows("#panel h2", "bo")
	d.open(d.value("location.href"))
	d.shows(seeds, "ada,cy,bo")
	d.shows("#panel h2", "bo")
	d.press("t" + kb.Home)
	d.click("#banner a")
	d.shows(seeds, "dee,ada,cy")
}

func (d suite) markup() {
	d.Send(d.Fans(markup, 50), []step.Record{d.Step("ada", markup)})
	d.shows(seeds, markup+",dee,ada")
	d.press("/<img")
	d.says("#matches", markup)
	d.press(kb.Enter)
	d.shows("#panel h2", markup)
	d.open(d.value("location.href"))
	d.says("#panel .verdict", "Rank 1")
	d.is("decodeURIComponent(document.querySelector('#panel .outside').pathname.split('/')[2])", markup)
	d.is("[document.images.length, document.title]", "1,all · Bellwether")
}

func (d suite) theme() {
	const background = "getComputedStyle(document.body).backgroundColor"
	before := d.value(background)
	d.click("#theme")
	d.open(d.Server.URL())
	d.is(fmt.Sprintf("%s !== %q", background, before), "true")
}

func (d suite) erasure() {
	d.open(d.Server.URL() + "/#account=" + url.QueryEscape(markup))
	d.says("#panel .verdict", "Rank 1")
	d.Send([]step.Record{{Op: step.OpErase, Account: markup}})
	d.says("#panel", "No recent step")
	d.press(kb.Escape)
	d.is("document.body.textContent.includes('<img')", "false")
}

func (d suite) faults() {
	d.StopSeeder()
	d.shows(state, "Disconnected")
	d.shows(seeds, "dee,ada,cy")
	d.StartSeeder()
	d.shows(state, "Live")
	d.StopIngest()
	d.shows(state, "Stale")
	d.says("#banner", "The latest seeds count steps up to")
	d.is(`/dial|tcp|EOF|http/.test(document.querySelector("#banner").innerText)`, "false")
	d.click("#banner summary")
	d.is(`document.querySelector("#banner code").checkVisibility()`, "true")

	d.StopSeeder()
	d.Settings.DataDir = d.t.TempDir()
	d.StartSeeder()
	d.open(d.Server.URL())
	d.says("#notice", "Waiting for the steps")
	d.StopSeeder()
}

func TestThePageWorksWithAToken(t *testing.T) {
	d := suite{newTab(t), apitest.Start(t, "open-sesame")}
	d.Send(d.Fans("ada", 5))
	d.open(d.Server.URL() + "/#account=ada")
	d.shows(state, "Locked")
	d.shows("#search, #views a, #sign-out", "")
	d.press("wrong" + kb.Enter)
	d.says("#login [role=alert]", "refused")
	d.press("open-sesame" + kb.Enter)
	d.says("#panel .verdict", "Rank 1")
	d.Send(d.Fans("bo", 2))
	d.shows(seeds, "ada,bo")

	if csv := string(d.download("#csv", "seeds-all.csv")); !strings.Contains(csv, "\n1,ada,") {
		t.Errorf("the download is %q", csv)
	}
	if addresses := fmt.Sprint(d.requested(), d.value("location.href")); strings.Contains(addresses, "sesame") {
		t.Errorf("the token is in an address: %s", addresses)
	}

	d.click("#sign-out")
	d.shows(state, "Locked")
	d.is("[sessionStorage.length, /ada|sport/.test(document.documentElement.textContent + location.href)]", "0,false")

	// A token that stops working leaves nothing behind either.
	d.press("open-sesame" + kb.Enter)
	d.shows(seeds, "ada,bo")
	d.StopSeeder()
	if err := os.WriteFile(d.Settings.Server.TokenFile, []byte("another-token"), 0o600); err != nil {
		t.Fatal(err)
	}
	d.StartSeeder()
	d.shows(state, "Locked")
	d.shows("#search, #sign-out", "")
	d.is("[/ada|sport/.test(document.body.textContent), document.title]", "false,Locked · Bellwether")
}

func TestAPageOfAnotherOriginReadsNothing(t *testing.T) {
	d := start(t)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<title>Other</title>") }))
	defer other.Close()
	for page, want := range map[string]string{other.URL: "blocked", d.Server.URL() + "/healthz": "200"} {
		d.open(page)
		for path, options := range map[string]string{"/v1/seeds": `{}`, "/v1/evaluate": `{method: "POST", body: '{"accounts": ["ada"]}'}`} {
			d.is(fmt.Sprintf(`fetch(%q, %s).then((r) => r.status, () => "blocked")`, d.Server.URL()+path, options), want)
		}
	}
}
